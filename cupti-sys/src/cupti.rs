//! CUPTI's callback and activity calls.

use std::ffi::CStr;
use std::ptr;

use crate::raw::*;
use crate::table::Table;
use crate::{Result, Version};

/// A loaded CUPTI. The library is never unloaded, so copies of this stay valid.
#[derive(Debug, Clone, Copy)]
pub struct Cupti {
    pub(crate) table: &'static Table,
    pub(crate) version: Version,
}

impl Cupti {
    pub fn version(&self) -> Version {
        self.version
    }

    /// Returns the subscriber. The callback runs on the program's threads, with null user data.
    pub fn subscribe(&self, callback: Callback) -> Result<Handle> {
        let mut subscriber = Handle::default();
        // SAFETY: the output is a live local.
        unsafe {
            self.table
                .cuptiSubscribe(&mut subscriber, callback, ptr::null_mut())
        }?;
        Ok(subscriber)
    }

    pub fn unsubscribe(&self, subscriber: Handle) -> Result<()> {
        // SAFETY: CUPTI rejects a subscriber that it does not know.
        unsafe { self.table.cuptiUnsubscribe(subscriber) }
    }

    pub fn enable_domain(&self, subscriber: Handle, domain: Domain, on: bool) -> Result<()> {
        // SAFETY: CUPTI rejects a subscriber or domain that it does not know.
        unsafe { self.table.cuptiEnableDomain(on.into(), subscriber, domain) }
    }

    pub fn enable_callback(
        &self,
        subscriber: Handle,
        domain: Domain,
        id: u32,
        on: bool,
    ) -> Result<()> {
        // SAFETY: CUPTI rejects a subscriber, domain or id that it does not know.
        unsafe {
            self.table
                .cuptiEnableCallback(on.into(), subscriber, domain, id)
        }
    }

    /// The function behind a callback id of the driver or runtime domain.
    pub fn callback_name(&self, domain: Domain, id: u32) -> Option<&'static CStr> {
        let mut name = ptr::null();
        // SAFETY: the output is a live local.
        unsafe { self.table.cuptiGetCallbackName(domain, id, &mut name) }.ok()?;
        // SAFETY: the name is a constant of a library that is never unloaded.
        (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) })
    }

    /// Every id of a domain that has a name.
    pub fn callback_names(&self, domain: Domain) -> impl Iterator<Item = (u32, &'static CStr)> {
        // Ids have gaps, so the first without a name is not the end. CUPTI 13.5 has 877.
        const ID_LIMIT: u32 = 2048;
        let cupti = *self;
        (1..ID_LIMIT).filter_map(move |id| Some((id, cupti.callback_name(domain, id)?)))
    }

    /// The id by which activity records name this context.
    pub fn context_id(&self, context: Context) -> Result<u32> {
        let mut id = 0;
        // SAFETY: the output is a live local, and CUPTI rejects an unknown context.
        unsafe { self.table.cuptiGetContextId(context, &mut id) }.map(|()| id)
    }

    /// The id by which activity records name this context's GPU.
    pub fn device_id(&self, context: Context) -> Result<u32> {
        let mut id = 0;
        // SAFETY: the output is a live local, and CUPTI rejects an unknown context.
        unsafe { self.table.cuptiGetDeviceId(context, &mut id) }.map(|()| id)
    }

    /// The id by which activity records name this graph node.
    ///
    /// # Safety
    /// `node` is a live graph node.
    pub unsafe fn graph_node_id(&self, node: Handle) -> Result<u64> {
        let mut id = 0;
        // SAFETY: the output is a live local, and the caller vouches for the node.
        unsafe { self.table.cuptiGetGraphNodeId(node, &mut id) }.map(|()| id)
    }

    /// Replaces the checksum by which PC samples name a cubin, for modules that are loaded later.
    /// The function runs under a lock of CUPTI's.
    pub fn register_cubin_checksum(&self, compute: ComputeChecksum) -> Result<()> {
        // SAFETY: a function pointer lives for ever.
        unsafe { self.table.cuptiRegisterComputeCrcCallback(compute) }
    }

    /// CUPTI's own checksum of a cubin, whether or not another is registered.
    pub fn cubin_crc(&self, cubin: &[u8]) -> Result<u64> {
        let mut params = CubinCrcParams {
            size: size_of::<CubinCrcParams>(),
            cubin_size: cubin.len(),
            cubin: cubin.as_ptr(),
            crc: 0,
        };
        // SAFETY: the pointer and size are those of one slice.
        unsafe { self.table.cuptiGetCubinCrc(&mut params) }.map(|()| params.crc)
    }

    /// Call it once, before any activity is enabled: a second call mixes clocks.
    pub fn register_clock(&self, clock: Clock) -> Result<()> {
        // SAFETY: a function pointer lives for ever.
        unsafe { self.table.cuptiActivityRegisterTimestampCallback(clock) }
    }

    /// # Safety
    /// `requested` lends buffers that stay valid and untouched until `completed` gets them back.
    pub unsafe fn register_buffers(
        &self,
        requested: BufferRequested,
        completed: BufferCompleted,
    ) -> Result<()> {
        // SAFETY: the caller vouches for the buffers.
        unsafe {
            self.table
                .cuptiActivityRegisterCallbacks(requested, completed)
        }
    }

    pub fn enable_activity(&self, kind: ActivityKind) -> Result<()> {
        // SAFETY: no pointer is passed.
        unsafe { self.table.cuptiActivityEnable(kind) }
    }

    pub fn disable_activity(&self, kind: ActivityKind) -> Result<()> {
        // SAFETY: no pointer is passed.
        unsafe { self.table.cuptiActivityDisable(kind) }
    }

    /// Has Blackwell and later GPUs time kernels in hardware. CUPTI wants it after `cuInit` and
    /// before the first context.
    pub fn enable_hardware_timestamps(&self) -> Result<()> {
        // SAFETY: no pointer is passed.
        unsafe { self.table.cuptiActivityEnableHWTrace(1) }
    }

    /// Delivers the buffers whose records are all complete. Any thread may call it at any time.
    pub fn flush_activity(&self) -> Result<()> {
        // SAFETY: no pointer is passed.
        unsafe { self.table.cuptiActivityFlushAll(0) }
    }

    /// Delivers every buffer. Work that is still running loses its times for good, so this is
    /// for the end of a capture only.
    pub fn force_flush_activity(&self) -> Result<()> {
        // SAFETY: no pointer is passed.
        unsafe { self.table.cuptiActivityFlushAll(FLUSH_FORCED) }
    }

    /// Records lost for want of a buffer since the last call. Pass what `completed` was given.
    pub fn dropped_records(&self, context: Context, stream: u32) -> Result<u64> {
        let mut dropped = 0;
        // SAFETY: the output is a live local.
        unsafe {
            self.table
                .cuptiActivityGetNumDroppedRecords(context, stream, &mut dropped)
        }?;
        Ok(dropped as u64)
    }

    /// Chooses what [`ActivityKind::UNIFIED_MEMORY_COUNTER`] records on all GPUs. CUPTI wants it
    /// after `cuInit`, before the first context and before that kind is enabled.
    pub fn configure_unified_memory(&self, kinds: &[UnifiedMemoryKind]) -> Result<()> {
        let scope = UnifiedMemoryScope::PROCESS_ALL_DEVICES;
        let mut configs: Vec<_> = kinds
            .iter()
            .map(|&kind| UnifiedMemoryConfig {
                scope,
                kind,
                device_id: 0,
                enable: 1,
            })
            .collect();
        // SAFETY: the pointer and count are those of one vector.
        unsafe {
            self.table.cuptiActivityConfigureUnifiedMemoryCounter(
                configs.as_mut_ptr(),
                configs.len() as u32,
            )
        }
    }

    /// Asks whether the GPU's sampling hardware is free: [`Status::HARDWARE_BUSY`] if not.
    ///
    /// Ask before [`PcSampler::enable`](crate::PcSampler::enable). Enabling succeeds on busy
    /// hardware too, and then all callbacks and records of this process stop.
    pub fn counters_available(&self, context: Context) -> Result<()> {
        let answer = self.counters_available_beside_sampler(context);
        let mut end = ProfilerDeinitializeParams {
            size: size_of::<ProfilerDeinitializeParams>(),
            ..Default::default()
        };
        // SAFETY: the parameters are a live local that states its size.
        // A failure to tidy up does not change the answer.
        let _ = unsafe { self.table.cuptiProfilerDeInitialize(&mut end) };
        answer
    }

    /// The same, but leaves the profiler initialized, as it must be while any sampler runs.
    pub fn counters_available_beside_sampler(&self, context: Context) -> Result<()> {
        let mut start = ProfilerInitializeParams {
            size: size_of::<ProfilerInitializeParams>(),
            ..Default::default()
        };
        // SAFETY: the parameters are a live local that states its size.
        let answer = unsafe { self.table.cuptiProfilerInitialize(&mut start) }
            .and_then(|()| self.fetch_availability_image(context));
        match answer {
            // Rubin and newer GPUs cannot be asked, which says nothing against sampling them.
            Err(error) if error.status == Status::LEGACY_PROFILER_NOT_SUPPORTED => Ok(()),
            answer => answer,
        }
    }

    /// The first call gives only the image's size; the second touches the hardware.
    pub(crate) fn fetch_availability_image(&self, context: Context) -> Result<()> {
        let mut params = CounterAvailabilityParams {
            size: size_of::<CounterAvailabilityParams>(),
            context,
            ..Default::default()
        };
        // SAFETY: the parameters are a live local that states its size.
        unsafe { self.table.cuptiProfilerGetCounterAvailability(&mut params) }?;
        let mut image = vec![0; params.image_size];
        params.image = image.as_mut_ptr();
        // SAFETY: the image has the size that CUPTI asked for.
        unsafe { self.table.cuptiProfilerGetCounterAvailability(&mut params) }
    }
}

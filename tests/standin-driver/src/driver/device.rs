//! `cuInit` and questions about devices.

use crate::cupti::{activity, callbacks};
use crate::ffi::{INVALID_VALUE, Outcome, Ptr};
use crate::handles::Handle;
use crate::hardware::{CLOCK_KHZ, NAME, SM_COUNT};
use crate::ids::Resource;
use crate::process;
use crate::sampler::claim;
use crate::settings::SETTINGS;
use std::cell::Cell;
use std::ffi::c_void;
use std::sync::Once;
use std::sync::atomic::Ordering::Release;

const NO_DEVICE: i32 = 100;
const INVALID_DEVICE: i32 = 101;

pub fn check(device: u32) -> Outcome {
    if device < SETTINGS.devices {
        Ok(())
    } else {
        Err(INVALID_DEVICE)
    }
}

fn inject() {
    // SAFETY: the strings end in NUL, and a tool's `InitializeInjection` has this signature.
    unsafe {
        let path = libc::getenv(c"CUDA_INJECTION64_PATH".as_ptr());
        if path.is_null() || *path == 0 {
            return;
        }
        let library = libc::dlopen(path, libc::RTLD_NOW);
        if library.is_null() {
            return;
        }
        let symbol = libc::dlsym(library, c"InitializeInjection".as_ptr());
        if let Some(initialize) =
            std::mem::transmute::<*mut c_void, Option<extern "C" fn() -> i32>>(symbol)
        {
            initialize();
        }
    }
}

pub fn initialize() -> Outcome {
    static STARTED: Once = Once::new();
    thread_local!(static STARTING: Cell<bool> = const { Cell::new(false) });
    if !STARTING.replace(true) {
        STARTED.call_once(|| {
            process::take_ownership(claim::forget_inherited);
            inject();
            if SETTINGS.devices != 0 {
                process::INITIALIZED.store(true, Release);
                activity::announce_devices();
                callbacks::resource(Resource::InitFinished, Handle::NULL, Handle::NULL, &());
            }
        });
    }
    if SETTINGS.devices == 0 {
        Err(NO_DEVICE)
    } else {
        Ok(())
    }
}

/// An H100's answer, by `CUdevice_attribute`.
fn attribute(which: i32) -> Outcome<u32> {
    Ok(match which {
        1..=3 => 1024,
        4 => 64,
        5 | 11 => i32::MAX as u32,
        6 | 7 => 65_535,
        8 => 48 << 10,
        9 | 12 | 82 => 64 << 10,
        10 => 32,
        13 => CLOCK_KHZ,
        14 => 512,
        16 => SM_COUNT,
        31 | 41 | 83 => 1,
        36 => 2_619_000,
        37 => 5120,
        38 => 50 << 20,
        39 => 2048,
        75 if SETTINGS.is_sm_120() => 12,
        75 => 9,
        81 => 228 << 10,
        87 => 2,
        106 => 32,
        ..=0 | 200.. => return Err(INVALID_VALUE),
        _ => 0,
    })
}

driver_api! {
    Anytime cuInit = 1 => (flags: u32) {
        if flags == 0 { initialize() } else { Err(INVALID_VALUE) }
    }
    Anytime cuDriverGetVersion = 2 => (version: Ptr<i32>) { version.set(SETTINGS.driver_version) }
    Query cuDeviceGet = 3 => (device: Ptr<u32>, ordinal: u32) { check(ordinal).and_then(|()| device.set(ordinal)) }
    Query cuDeviceGetCount = 4 => (count: Ptr<u32>) { count.set(SETTINGS.devices) }
    Query cuDeviceGetName = 5 => (name: Ptr<u8>, capacity: u32, device: u32) {
        check(device)?;
        name.write_text(&NAME.to_string_lossy(), capacity as usize).map(drop)
    }
    Query cuDeviceComputeCapability = 6 => (major: Ptr<u32>, minor: Ptr<u32>, device: u32) {
        check(device)?;
        major.set(attribute(75)?)?;
        minor.set(attribute(76)?)
    }
    Query cuDeviceGetProperties = 8 => (properties: Ptr<u32>, device: u32) {
        check(device)?;
        // The fields of `CUdevprop` are the first attributes, in their order.
        (1..=14).try_for_each(|which| properties.at(which as usize - 1).set(attribute(which)?))
    }
    Query cuDeviceGetPCIBusId = 332 => (text: Ptr<u8>, capacity: u32, device: u32) {
        check(device)?;
        text.write_text(&format!("0000:00:{device:02x}.0"), capacity as usize).map(drop)
    }
    Query cuDeviceGetAttribute = 9 => (value: Ptr<u32>, which: i32, device: u32) {
        check(device)?;
        value.set(attribute(which)?)
    }
    Query cuDeviceGetUuid = 482 | cuDeviceGetUuid_v2 = 647 => (uuid: Ptr<[u8; 16]>, device: u32) {
        check(device)?;
        uuid.set(SETTINGS.uuid(device))
    }
    Query cuDeviceTotalMem_v2 = 259 => (bytes: Ptr<usize>, device: u32) { check(device).and_then(|()| bytes.set(SETTINGS.memory_bytes)) }
    Query cuDeviceCanAccessPeer = 312 => (can: Ptr<i32>, device: u32, peer: u32) {
        check(device).and(check(peer))?;
        can.set((device != peer).into())
    }
    Query cuProfilerStart = 308 | cuProfilerStop = 309 => () { Ok(()) }
}

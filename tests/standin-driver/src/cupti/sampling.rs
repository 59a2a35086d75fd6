//! The PC sampling API.

use super::errors::{INVALID_CONTEXT, INVALID_OPERATION};
use super::profiler::{PROFILER_INITIALIZED, check_profiler, permitted};
use crate::clock::{now_ns, sleep_until};
use crate::cubin::stalls;
use crate::ffi::{Code, INVALID_VALUE, Outcome, Ptr, sized};
use crate::gpu::{Context, gpu};
use crate::handles::Handle;
use crate::overlap::while_stopping_sampler;
use crate::process::{Harm, fail};
use crate::sampler::claim;
use crate::sampler::pool::{SampleBuffer, check_buffer};
use crate::sampler::samples::{Loads, Sampler};
use crate::settings::{SETTINGS, Sampling};
use crate::{caller, tape};
use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

const OUT_OF_MEMORY: Code = 8;
const HARDWARE_BUSY: Code = 26;
const LEGACY_PROFILER_NOT_SUPPORTED: Code = 38;
const UNKNOWN: Code = 999;

const PERIOD: u32 = 1;
const STALL_REASONS: u32 = 2;
const SCRATCH_BYTES: u32 = 3;
const HARDWARE_BYTES: u32 = 4;
const MODE: u32 = 5;
const START_STOP_CONTROL: u32 = 6;
const OUTPUT_FORMAT: u32 = 7;
const BUFFER: u32 = 8;
const WORKER_SLEEP: u32 = 9;

const REASON_NAME_BYTES: usize = 128;
const AVAILABILITY_IMAGE_BYTES: usize = 64;

/// The shape of every parameter struct here.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Parameters<T> {
    size: usize,
    private: usize,
    context: Handle,
    rest: T,
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct List<T>(usize, T);

#[repr(C)]
#[derive(Clone, Copy)]
pub struct Attribute {
    kind: u32,
    status: Code,
    value: [usize; 3],
}

#[repr(C)]
#[derive(Clone, Copy)]
pub struct ReasonArrays(Ptr<u32>, Ptr<Ptr<u8>>);

/// The real calls are slow, which is what opens their races. A replay must keep its pace instead.
fn take_time(milliseconds: u64) {
    if tape::tape().is_none() {
        std::thread::sleep(Duration::from_millis(milliseconds));
    }
}

fn device_of(context: Handle) -> Outcome<u32> {
    let device = gpu().context(context).or(Err(INVALID_CONTEXT))?.device;
    permitted(device)
}

fn with_sampler<T: Copy>(
    parameters: Ptr<Parameters<T>>,
    serve: impl FnOnce(&mut Sampler, T) -> Outcome,
) -> Outcome {
    let Parameters {
        context,
        rest,
        private: 0,
        ..
    } = sized(parameters)?
    else {
        return Err(INVALID_VALUE);
    };
    serve(
        gpu()
            .context(context)
            .or(Err(INVALID_CONTEXT))?
            .sampler
            .as_mut()
            .ok_or(INVALID_OPERATION)?,
        rest,
    )
}

fn reasons(device: u32) -> BTreeMap<u32, String> {
    match tape::sampler_setup() {
        _ if SETTINGS.sampling(device) == Sampling::NoStallReasons => BTreeMap::new(),
        Some(setup) => setup.reasons.clone(),
        None => stalls::names(),
    }
}

fn set_attribute(sampler: &mut Sampler, place: Ptr<Attribute>) -> Outcome {
    let Attribute { kind, value, .. } = place.get()?;
    let (words, number) = (place.cast::<usize>().at(1), value[0] as u32);
    match kind {
        PERIOD if !(5..=31).contains(&number) => return Err(INVALID_VALUE),
        MODE if !(1..=2).contains(&number) => return Err(INVALID_VALUE),
        PERIOD..=WORKER_SLEEP if sampler.running => {}
        PERIOD => {
            sampler.period = number;
            sampler.silent |= SETTINGS.sampling(sampler.device) == Sampling::Sm120Silent;
        }
        MODE => sampler.serialized = number == 2,
        HARDWARE_BYTES => {
            sampler.hardware_bytes = value[0];
            sampler.overflowed |= SETTINGS.is_sm_120();
        }
        SCRATCH_BYTES => sampler.scratch_bytes = value[0],
        WORKER_SLEEP => sampler.sleep_ns = u64::from(number) * 1_000_000,
        START_STOP_CONTROL => sampler.start_stop_control = number != 0,
        BUFFER => {
            let buffer = words.cast().get()?;
            check_buffer(buffer)?;
            sampler.buffer = buffer;
        }
        STALL_REASONS => {
            let (List(count, indices), known) = (
                words.cast::<List<Ptr<u32>>>().get()?,
                reasons(sampler.device),
            );
            let read = |at| {
                indices
                    .at(at)
                    .get()
                    .ok()
                    .filter(|index| known.contains_key(index))
            };
            sampler.wanted = Some(
                (0..count.max(1))
                    .map(read)
                    .collect::<Option<_>>()
                    .ok_or(INVALID_VALUE)?,
            );
        }
        OUTPUT_FORMAT => {}
        _ => return Err(INVALID_VALUE),
    }
    Ok(())
}

fn get_attribute(sampler: &mut Sampler, place: Ptr<Attribute>) -> Outcome {
    let (attribute, taped) = (place.get()?, tape::sampler_setup());
    let value = match attribute.kind {
        PERIOD => taped.map_or(sampler.period, |setup| setup.period) as usize,
        MODE => taped.map_or(1 + u32::from(sampler.serialized), |setup| setup.mode) as usize,
        HARDWARE_BYTES => sampler.hardware_bytes,
        START_STOP_CONTROL => sampler.start_stop_control.into(),
        _ => return Err(INVALID_VALUE),
    };
    place.set(Attribute {
        value: [value, 0, 0],
        ..attribute
    })
}

fn each_attribute(
    parameters: Ptr<Parameters<List<Ptr<Attribute>>>>,
    serve: fn(&mut Sampler, Ptr<Attribute>) -> Outcome,
) -> Outcome {
    with_sampler(parameters, |sampler, List(count, attributes)| {
        (0..count)
            .map(|index| attributes.at(index))
            .try_for_each(|place| {
                let outcome = serve(sampler, place);
                place
                    .set(Attribute {
                        status: crate::ffi::status(outcome),
                        ..place.get()?
                    })
                    .and(outcome)
            })
    })
}

fn collect(sampler: &mut Sampler, disabling: bool) -> Outcome {
    let capacity = check_buffer(sampler.buffer)
        .or(Err(INVALID_OPERATION))?
        .capacity;
    sampler.decode(now_ns(), disabling);
    sampler
        .ready
        .absorb(tape::take_samples(capacity, disabling));
    Ok(())
}

fn is_sampled(meant: impl Fn(&Context) -> bool) -> bool {
    let mut gpu = gpu();
    let mut contexts = gpu.contexts.values();
    contexts.any(|context| context.sampler.is_some() && meant(context))
}

/// NVIDIA does not say whether disabling waits for the context's kernels, so here it does.
fn await_kernels(context: Handle) {
    let busy_until_ns = gpu().context(context).map(|context| context.busy_until_ns);
    sleep_until(busy_until_ns.unwrap_or(0));
}

fn set_started(sampler: &mut Sampler, started: bool) -> Outcome {
    sampler.started = started;
    if sampler.start_stop_control {
        Ok(())
    } else {
        Err(INVALID_OPERATION)
    }
}

cupti_api! {
    cuptiProfilerInitialize(parameters: Ptr<[usize; 2]>) { sized(parameters).map(|_| PROFILER_INITIALIZED.store(true, Relaxed)) }
    cuptiProfilerDeInitialize(parameters: Ptr<[usize; 2]>) {
        sized(parameters)?;
        if is_sampled(|_| true) {
            claim::poison();
        }
        PROFILER_INITIALIZED.store(false, Relaxed);
        Ok(())
    }
    cuptiProfilerGetCounterAvailability(place: Ptr<Parameters<List<Ptr<u8>>>>) {
        let mut parameters = place.get()?;
        // Later versions add a flag at the end.
        if ![40, 41].contains(&parameters.size) {
            return Err(INVALID_VALUE);
        }
        check_profiler()?;
        let device = device_of(if parameters.context == Handle::NULL { caller::context() } else { parameters.context })?;
        if SETTINGS.sampling(device) == Sampling::Unaskable {
            return Err(LEGACY_PROFILER_NOT_SUPPORTED);
        }
        // Asking for the size alone does not touch the hardware.
        let List(capacity, image) = parameters.rest;
        if image.is_null() {
            parameters.rest.0 = AVAILABILITY_IMAGE_BYTES;
            return place.set(parameters);
        }
        if gpu().open_captures != 0 {
            fail(Harm::RuinedCapture, "the sampling hardware was tried during a stream capture");
        }
        let busy = claim::held_elsewhere(device);
        take_time(10);
        if busy { Err(HARDWARE_BUSY) } else { image.write(&vec![1; capacity.min(AVAILABILITY_IMAGE_BYTES)]) }
    }
    cuptiPCSamplingEnable(parameters: Ptr<Parameters<()>>) {
        let context = sized(parameters)?.context;
        let device = device_of(context)?;
        let id = gpu().context(context).or(Err(INVALID_CONTEXT))?.id;
        if super::counters::enabled_on(device) || is_sampled(|other| other.device == device && other.id != id) {
            claim::poison();
        }
        let sampler = Sampler::new(device, claim::take(device));
        take_time(10);
        match &mut gpu().context(context).or(Err(INVALID_CONTEXT))?.sampler {
            Some(_) => return Err(INVALID_OPERATION),
            place => *place = Some(sampler),
        }
        Ok(())
    }
    cuptiPCSamplingDisable(parameters: Ptr<Parameters<()>>) {
        with_sampler(parameters, |_, ()| Ok(()))?;
        let context = parameters.get()?.context;
        let mut sampler = while_stopping_sampler(|| {
            await_kernels(context);
            take_time(30);
            gpu().context(context).ok().and_then(|context| context.sampler.take()).ok_or(INVALID_OPERATION)
        })?;
        if sampler.buffer.is_null() || claim::poisoned() {
            return Ok(());
        }
        // What does not fit the configuration buffer goes with the sampler.
        collect(&mut sampler, true)?;
        sampler.ready.deliver(sampler.buffer, sampler.wanted.as_deref(), sampler.overflowed)
    }
    cuptiPCSamplingStart(parameters: Ptr<Parameters<()>>) { with_sampler(parameters, |sampler, ()| set_started(sampler, true)) }
    cuptiPCSamplingStop(parameters: Ptr<Parameters<()>>) {
        with_sampler(parameters, |sampler, ()| set_started(sampler, false))?;
        while_stopping_sampler(|| take_time(30));
        Ok(())
    }
    cuptiPCSamplingGetNumStallReasons(parameters: Ptr<Parameters<Ptr<usize>>>) {
        with_sampler(parameters, |sampler, count| count.set(reasons(sampler.device).len()))
    }
    cuptiPCSamplingGetStallReasons(parameters: Ptr<Parameters<List<ReasonArrays>>>) {
        with_sampler(parameters, |sampler, List(count, ReasonArrays(indices, names))| {
            // The real list is not in index order either.
            reasons(sampler.device).iter().rev().take(count).enumerate().try_for_each(|(at, (&index, name))| {
                names.at(at).get()?.write_text(name, REASON_NAME_BYTES)?;
                indices.at(at).set(index)
            })
        })
    }
    cuptiPCSamplingSetConfigurationAttribute(parameters: Ptr<Parameters<List<Ptr<Attribute>>>>) { each_attribute(parameters, set_attribute) }
    cuptiPCSamplingGetConfigurationAttribute(parameters: Ptr<Parameters<List<Ptr<Attribute>>>>) { each_attribute(parameters, get_attribute) }
    cuptiPCSamplingGetData(parameters: Ptr<Parameters<Ptr<SampleBuffer>>>) {
        with_sampler(parameters, |sampler, buffer| {
            if claim::poisoned() {
                return Err(UNKNOWN);
            }
            collect(sampler, false)?;
            sampler.code = Loads::Read;
            if sampler.overflowed {
                return Err(OUT_OF_MEMORY);
            }
            sampler.ready.deliver(buffer, sampler.wanted.as_deref(), false)
        })
    }
}

//! The floor: what CUPTI itself costs. It asks for launch callbacks, activity records and PC samples
//! at gpuprof's period and buffer sizes, counts what arrives, and prints the counts at exit.
//!
//! Load it with `CUDA_INJECTION64_PATH`. It is for benchmarks only: it takes none of gpuprof's
//! precautions, so it needs an idle GPU and a program with one context that is quiet when it ends.

use std::error::Error;
use std::ffi::{c_int, c_void};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, Once, OnceLock};
use std::time::Duration;

use cupti_sys::raw::CallbackData;
use cupti_sys::{
    Activity, ActivityKind, Batch, CollectionMode, Context, Cupti, Domain, Driver, PcSampler,
    ResourceId, SamplerConfig,
};

const SAMPLING: SamplerConfig = SamplerConfig {
    mode: CollectionMode::CONTINUOUS,
    period: Some(18),
    hardware_buffer_bytes: Some(32 << 20),
    scratch_buffer_bytes: None,
    decoder_sleep: None,
    pc_capacity: 16 << 10,
};
const BUFFER_BYTES: usize = 1 << 20;
const POLL_INTERVAL: Duration = Duration::from_millis(50);

static CUPTI: OnceLock<Cupti> = OnceLock::new();
static SAMPLER: Mutex<Option<PcSampler>> = Mutex::new(None);
static KERNELS: AtomicU64 = AtomicU64::new(0);
static SAMPLES: AtomicU64 = AtomicU64::new(0);
static DROPPED: AtomicU64 = AtomicU64::new(0);

/// A floor that did less than it should must not be measured.
fn or_exit<T>(result: Result<T, impl std::fmt::Display>) -> T {
    result.unwrap_or_else(|error| {
        eprintln!("floor: {error}");
        // SAFETY: takes no pointer.
        unsafe { libc::_exit(1) }
    })
}

fn cupti() -> Cupti {
    *CUPTI.wait()
}

#[unsafe(no_mangle)]
extern "C" fn InitializeInjection() -> c_int {
    or_exit(subscribe());
    1
}

fn subscribe() -> Result<(), Box<dyn Error>> {
    let driver = Driver::loaded().and_then(|driver| driver.version().ok());
    let named = std::env::var_os("GPUPROF_CUPTI");
    let found = Cupti::find(named.as_ref().map(AsRef::as_ref), driver)
        .map_err(|missing| missing.to_string())?;
    let cupti = CUPTI.get_or_init(|| found.cupti);
    let subscriber = cupti.subscribe(on_callback)?;
    for (id, name) in cupti.callback_names(Domain::DRIVER_API) {
        let launches = ["cuLaunchKernel", "cuLaunchCooperative", "cuGraphLaunch"];
        if launches
            .iter()
            .any(|start| name.to_bytes().starts_with(start.as_bytes()))
        {
            cupti.enable_callback(subscriber, Domain::DRIVER_API, id, true)?;
        }
    }
    let destroy = ResourceId::CONTEXT_DESTROY_STARTING;
    cupti.enable_callback(subscriber, Domain::RESOURCE, destroy.0, true)?;
    // SAFETY: a lent buffer is freed only when it comes back.
    unsafe { cupti.register_buffers(lend, take_back) }?;
    for kind in [
        ActivityKind::CONCURRENT_KERNEL,
        ActivityKind::MEMCPY,
        ActivityKind::MEMCPY2,
        ActivityKind::MEMSET,
    ] {
        cupti.enable_activity(kind)?;
    }
    Ok(())
}

unsafe extern "C" fn on_callback(_: *mut c_void, domain: Domain, _: u32, data: *const c_void) {
    static FIRST_LAUNCH: Once = Once::new();
    if domain == Domain::RESOURCE {
        return stop_sampler();
    }
    // SAFETY: the only other callbacks that are enabled are those of driver calls.
    FIRST_LAUNCH.call_once(|| start(unsafe { (*data.cast::<CallbackData>()).context }));
}

fn start(context: Context) {
    *or_exit(SAMPLER.lock()) = Some(or_exit(PcSampler::enable(&cupti(), context, SAMPLING)));
    std::thread::spawn(|| {
        loop {
            std::thread::sleep(POLL_INTERVAL);
            let mut sampler = or_exit(SAMPLER.lock());
            let Some(sampler) = sampler.as_mut() else {
                return;
            };
            or_exit(sampler.drain(count_samples));
            or_exit(cupti().flush_activity());
        }
    });
    // SAFETY: the driver never unloads an injected library.
    unsafe { libc::atexit(finish) };
}

fn count_samples(batch: Batch<'_>) {
    let kept = batch.total_samples.saturating_sub(batch.dropped_samples);
    SAMPLES.fetch_add(kept, Relaxed);
    DROPPED.fetch_add(batch.dropped_samples, Relaxed);
}

fn stop_sampler() {
    let sampler = or_exit(SAMPLER.lock()).take();
    if let Some(sampler) = sampler {
        or_exit(sampler.disable(count_samples));
    }
}

extern "C" fn finish() {
    stop_sampler();
    or_exit(cupti().force_flush_activity());
    let [kernels, samples, dropped] = [&KERNELS, &SAMPLES, &DROPPED].map(|n| n.load(Relaxed));
    eprintln!("recorded: {kernels} kernels, {samples} samples, {dropped} dropped");
}

unsafe extern "C" fn lend(buffer: *mut *mut u8, size: *mut usize, max_records: *mut usize) {
    // SAFETY: CUPTI passes three valid outputs.
    unsafe {
        (*buffer, *size, *max_records) = (libc::malloc(BUFFER_BYTES).cast(), BUFFER_BYTES, 0)
    };
}

unsafe extern "C" fn take_back(
    context: Context,
    stream: u32,
    buffer: *mut u8,
    _size: usize,
    used: usize,
) {
    DROPPED.fetch_add(or_exit(cupti().dropped_records(context, stream)), Relaxed);
    if buffer.is_null() {
        return;
    }
    // SAFETY: this is a buffer from `lend`, of which CUPTI has filled the first `used` bytes.
    unsafe {
        let records = cupti().activities(std::slice::from_raw_parts(buffer, used));
        let kernels = records.filter(|record| matches!(record, Ok(Activity::Kernel(_))));
        KERNELS.fetch_add(kernels.count() as u64, Relaxed);
        libc::free(buffer.cast());
    }
}

//! The names that `list` shows but `-e` does not take.

use gpuprof_counters::EventError;
use gpuprof_record::GpuCounter;
use gpuprof_report::stalls::REASONS;

/// Where `-e` was given one of the GPU's names, says what takes it.
pub fn redirect(mut error: EventError) -> EventError {
    let name = error.unknown_event.as_deref().unwrap_or_default();
    let is_it = |known: &str| known.eq_ignore_ascii_case(name);
    if GpuCounter::ALL.iter().any(|counter| is_it(counter.name())) {
        error.message = format!(
            "`{name}` is a GPU counter, and -e takes the host's events: `gpuprof record --gpu-counters` samples it, and `gpuprof stat` shows it unasked"
        );
    } else if REASONS.iter().any(|reason| is_it(reason.name)) {
        error.message = format!(
            "`{name}` is a GPU stall reason, and -e takes the host's events: `gpuprof record` samples it unasked, and `gpuprof report --kernel PATTERN` shows it"
        );
    }
    error
}

//! Copies between the GPU and host memory that is not pinned.

use gpuprof_model::{Direction, Transfer, Work, WorkTotal, call_site};
use gpuprof_report_types::Rule;
use gpuprof_terms::format::{bytes, counted};
use gpuprof_terms::sum::total;

use super::finding::Finding;
use super::run::{Run, heaviest};

/// A smaller copy costs its latency, pinned or not.
const LEAST_BYTES: u64 = 64 << 10;
/// Fewer copies are taken for the input and the result.
const LEAST_REPEATS: u64 = 4;
const LEAST_SHARE: f64 = 0.03;

pub fn pageable(run: &Run) -> Option<Finding> {
    let profile = run.profile;
    let copies: Vec<(&WorkTotal, u64)> = (run.work.iter())
        .filter_map(|work| match profile[work.shape].work {
            Work::Transfer(
                Transfer::Copy {
                    direction: Direction::HostToDevice | Direction::DeviceToHost,
                    pageable: true,
                },
                size @ LEAST_BYTES..,
            ) => Some((work, size)),
            _ => None,
        })
        .collect();
    let time_ns = total(copies.iter().map(|(work, _)| work.durations.total_ns));
    // What ran beside kernels cost nothing.
    let at_stake_ns = run.judged_ns(time_ns).min(run.verdict.copies_ns);
    if run.share(at_stake_ns) < LEAST_SHARE {
        return None;
    }
    let moved = total(
        copies
            .iter()
            .map(|(work, size)| size.saturating_mul(work.durations.timed())),
    );
    let evidence = format!(
        "{} of {} took {}{}, at {}/s.",
        counted(
            run.each(total(copies.iter().map(|(work, _)| work.durations.timed()))),
            "copy"
        ),
        bytes(run.each(moved)),
        run.duration(time_ns),
        run.a_step(),
        bytes((moved as f64 * 1e9 / time_ns as f64) as u64)
    );
    let (frame, _) = heaviest(copies.iter().map(|(work, _)| {
        (
            work.site
                .and_then(|site| call_site(profile, profile[site].stack)),
            work.durations.total_ns,
        )
    }))?;
    // Pinning a buffer takes about as long as copying it once.
    let advice = match run.phase.is_some()
        || total(copies.iter().map(|(work, _)| work.durations.count)) >= LEAST_REPEATS
    {
        true => Rule::PageableCopies.advice(),
        false => {
            "Pinning pays only for a buffer that is copied again: copy less, or send it in pieces beside the kernels."
        }
    };
    Some(Finding {
        frame,
        advice: advice.into(),
        ..run.finding(Rule::PageableCopies, at_stake_ns, evidence)
    })
}

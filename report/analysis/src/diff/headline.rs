//! A comparison's outcome in words, with the rules that failed.

use gpuprof_report_types::diff::{Change, Comparison, Outcome, PhaseChange, Trend};
use gpuprof_terms::format::name_list;

/// `means` are the kernels that regressed, each with its rise.
pub fn headline(diff: &Comparison, means: Vec<String>) -> (&'static str, String) {
    let threshold = format!("{}%", diff.fail_above_percent);
    match diff.outcome {
        Outcome::NoRegression if diff.per_step => (
            "No regression.",
            format!("The step time did not rise by more than both {threshold} and the noise."),
        ),
        Outcome::NoRegression => (
            "No regression.",
            format!(
                "Neither the total nor a kernel with 1% of it rose by more than both {threshold} and the noise."
            ),
        ),
        Outcome::CannotCompare => (
            "Cannot compare.",
            match diff.warnings.iter().any(|note| note.code == "main_phase_unpaired") {
                true => "The phase with the most time has no like in the other profile. Choose one with --phase.",
                false => "GPU work is missing from a profile, and could hide a regression. Record it again.",
            }
            .into(),
        ),
        Outcome::Regression => {
            let steps = diff.phases.iter().filter(|phase| phase.regressed);
            let rises = (steps.map(|phase| step_rise(diff, phase))).chain(totals(diff)).chain(means);
            let cause = match diff.busy_time_regressed && !diff.total_regressed {
                true => " Work that overlapped now runs in turn.",
                false => "",
            };
            (
                "Regression.",
                format!("Above both {threshold} and the noise: {}.{cause}", name_list(rises, 5)),
            )
        }
    }
}

/// The busy time rises with the totals, so it is named only where they do not explain it.
fn totals(diff: &Comparison) -> impl Iterator<Item = String> {
    let rise = |name: &str, regressed: bool, change: Option<&Change>| {
        Some(format!("{name} {}", change.filter(|_| regressed)?.label))
    };
    let total = (rise(
        "total GPU time",
        diff.gpu_time_regressed,
        Some(&diff.gpu_time),
    ))
    .or(rise(
        "total kernel time",
        diff.kernel_time_regressed,
        Some(&diff.kernel_time),
    ))
    .or(rise(
        "GPU busy time",
        diff.busy_time_regressed,
        diff.busy_time.as_ref(),
    ));
    total.into_iter().chain(rise(
        "exposed communication",
        diff.exposed_communication_regressed,
        diff.exposed_communication.as_ref(),
    ))
}

fn step_rise(diff: &Comparison, phase: &PhaseChange) -> String {
    let (name, change) = match phase.step_time_regressed {
        true => ("step time", &phase.step_time),
        false => ("mean step time", &phase.mean_step_time),
    };
    let which = match diff.phases.len() {
        1 => String::new(),
        _ => format!(" of phase {}", phase.new.number),
    };
    let changed =
        (phase.categories.iter()).find(|own| Some(own.category) == phase.changed_category);
    let lost = (phase.overlap.as_ref()).filter(|time| time.trend == Trend::Faster);
    let causes = [
        changed.map(|own| (own.label, &own.time)),
        lost.map(|time| ("overlap", time)),
    ];
    let cause = (causes.into_iter().flatten())
        .max_by_key(|(_, time)| time.rise_ns.abs() as u64)
        .map(|(name, time)| format!(" ({name} {})", time.label));
    format!(
        "{name}{which} {}{}",
        change.label,
        cause.unwrap_or_default()
    )
}

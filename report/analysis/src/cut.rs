//! A cut, in words and as options.

use gpuprof_model::Cut;
use gpuprof_terms::format::duration;

/// Each is a fact for the summary's first line.
pub fn facts(cut: &Cut) -> Vec<String> {
    let steps = cut
        .steps
        .as_ref()
        .map(|steps| match (steps.start(), *steps.end()) {
            (first, u32::MAX) => format!("steps from {first} on"),
            (&first, last) if first == last => format!("step {first} only"),
            _ => format!("steps {} only", Cut::spell(steps)),
        });
    let time = match (cut.from_ns.map(duration), cut.to_ns.map(duration)) {
        (Some(from), Some(to)) => Some(format!("from {from} to {to}")),
        (Some(from), None) => Some(format!("from {from} on")),
        (None, to) => to.map(|to| format!("up to {to}")),
    };
    let phase = cut.phase.map(|phase| format!("phase {phase} only"));
    [phase, steps, time].into_iter().flatten().collect()
}

pub fn options(cut: &Cut) -> Vec<String> {
    let exact = |ns: u64| {
        let units = [(1_000_000_000, "s"), (1_000_000, "ms"), (1_000, "us")];
        let whole = units.into_iter().find(|(size, _)| ns.is_multiple_of(*size));
        let (size, unit) = whole.unwrap_or((1, "ns"));
        format!("{}{unit}", ns / size)
    };
    let options = [
        cut.from_ns.map(|ns| format!("--from {}", exact(ns))),
        cut.to_ns.map(|ns| format!("--to {}", exact(ns))),
        (cut.steps.as_ref()).map(|steps| format!("--steps {}", Cut::spell(steps))),
        cut.phase.map(|phase| format!("--phase {phase}")),
    ];
    options.into_iter().flatten().collect()
}

//! What a cut could not cut.

use gpuprof_model::intervals::Intervals;
use gpuprof_model::{Activity, Note, Profile};
use gpuprof_terms::format::{counted, duration};

use crate::note::note;

pub fn notes(whole: &Profile, part: &Profile) -> Vec<Note> {
    let (cut, mut notes) = (&part.selection.cut, Vec::new());
    if !whole.sampling.samplers.is_empty() {
        notes.push(note("samples_not_cut", "PC samples carry no time, so they cannot be cut: a kernel's lines and stalls are those of all its launches. To sample only a part of a run, record with --delay and --duration."));
    }
    if part.work.is_empty() && !whole.work.is_empty() {
        let busy = whole.gpus.iter().flat_map(|gpu| {
            let Activity {
                start_ns,
                bucket_ns,
                busy_ns,
            } = &gpu.activity;
            let buckets = (0..).zip(busy_ns).filter(|&(_, &ns)| ns > 0);
            buckets.map(move |(at, _)| start_ns + at * bucket_ns..start_ns + (at + 1) * bucket_ns)
        });
        let hint = Intervals::from_iter(busy).extent().map(|work| {
            let (start, end) = (duration(work.start), duration(work.end));
            format!(" The profile's work runs from about {start} to {end}.")
        });
        notes.push(note(
            "empty_cut",
            format!(
                "No GPU work starts in the chosen time.{}",
                hint.unwrap_or_default()
            ),
        ));
    }
    let capped_ns = whole.processes.iter().filter_map(|own| own.capped_ns).min();
    if let Some(capped_ns) = capped_ns.filter(|&ns| cut.to_ns.is_none_or(|to_ns| to_ns > ns))
        && cut.steps.is_none()
    {
        notes.push(note("cut_at_cap", format!("The timeline reached --max-size {} after the start. Later work has no times, so the cut ends there.", duration(capped_ns))));
    }
    let steps = whole.steps.loops.iter().flat_map(|own| &own.steps);
    let numbers = steps.map(|step| step.number).max().zip(cut.steps.as_ref());
    if let Some((last, wanted)) = numbers.filter(|(last, wanted)| wanted.end() > last)
        && *wanted.end() < u32::MAX
    {
        let missing = counted((wanted.end() - last).into(), "step");
        notes.push(note(
            "cut_past_end",
            format!("The last step is number {last}, so the cut ends {missing} early."),
        ));
    }
    notes
}

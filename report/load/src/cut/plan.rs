//! Where a cut falls in each process, or why it falls nowhere.

use std::collections::BTreeSet;
use std::ops::Range;
use std::path::PathBuf;

use gpuprof_model::intervals::Intervals;
use gpuprof_model::steps::Step;
use gpuprof_model::{Cut, ProcessId, Profile, Shift, Stretch};
use gpuprof_terms::format::{counted, duration, name_list};
use rustc_hash::FxHashMap;

use crate::request::LoadError;

/// By process file. `whole` is the profile without the cut.
pub fn plan(whole: &Profile, cut: &Cut) -> Result<FxHashMap<PathBuf, Stretch>, LoadError> {
    let time = time(whole, cut).map_err(LoadError::BadCut)?;
    let mut chosen = vec![Vec::<&Step>::new(); whole.processes.len()];
    if cut.is_of_steps() {
        check_steps(whole, cut).map_err(LoadError::BadCut)?;
        for own in &whole.steps.loops {
            let steps = own.steps.iter().filter(|step| has_step(cut, step));
            chosen[own.process.index()].extend(
                steps.filter(|step| time.start <= step.start_ns && step.end_ns <= time.end),
            );
        }
    }
    // A process with no loop of its own, such as a data loader, is cut by the others' time.
    let all: Intervals = match cut.is_of_steps() {
        true => chosen.iter().flatten().map(|step| step.span()).collect(),
        false => time.into(),
    };
    if all.extent().is_none() {
        let why = "no step fits all of those options; leave one out";
        return Err(LoadError::BadCut(why.into()));
    }
    let stretches = ProcessId::all(whole).map(|(id, process)| {
        let back = Shift(-process.key.shift.0);
        let own = |span: Range<u64>| back.apply(span.start)..back.apply(span.end);
        let stretch = match &chosen[id.index()][..] {
            [] => Stretch::of_time(all.iter().map(own).collect()),
            steps => Stretch::of_steps(
                steps.iter().map(|step| own(step.span())).collect(),
                steps.iter().map(|step| own(host_span(step))).collect(),
            ),
        };
        (process.file.clone(), stretch)
    });
    Ok(stretches.collect())
}

/// A last launch that took no time lies at the very end of its step.
fn host_span(step: &Step) -> Range<u64> {
    step.host_start_ns..step.host_end_ns.saturating_add(u64::from(!step.timed))
}

fn has_step(cut: &Cut, step: &Step) -> bool {
    let phase = step.phase.map(|position| u32::from(position) + 1);
    (cut.steps.as_ref()).is_none_or(|steps| steps.contains(&step.number))
        && (cut.phase.is_none() || cut.phase == phase)
}

/// It ends where the first timeline does, since totals carry no times.
fn time(whole: &Profile, cut: &Cut) -> Result<Range<u64>, String> {
    let processes = || whole.processes.iter();
    let (from_ns, to_ns) = (cut.from_ns.unwrap_or(0), cut.to_ns.unwrap_or(u64::MAX));
    let end_ns = processes().map(|own| own.end_ns).max().unwrap_or(0);
    let from = duration(from_ns);
    match processes().filter_map(|own| own.capped_ns).min() {
        _ if to_ns <= from_ns => Err(format!(
            "--to {} is not after --from {from}",
            duration(to_ns)
        )),
        _ if end_ns <= from_ns => Err(format!(
            "--from {from} is past the end of the profile, which lasts {}; times count from its start",
            duration(end_ns)
        )),
        Some(capped_ns) if capped_ns <= from_ns => Err(format!(
            "--from {from} is past the end of the timeline, which reached --max-size at {}; record with a larger one",
            duration(capped_ns)
        )),
        capped_ns => Ok(from_ns..to_ns.min(capped_ns.unwrap_or(u64::MAX))),
    }
}

fn check_steps(whole: &Profile, cut: &Cut) -> Result<(), String> {
    let phases = whole.steps.phases.len();
    if whole.selection.range.is_some() {
        return Err("no steps are looked for inside a --range; use one or the other".into());
    }
    if phases == 0 {
        return Err("no loop was found in it, so it has no steps or phases; cut it by time, with --from and --to".into());
    }
    if let Some(phase) = cut
        .phase
        .filter(|&phase| phase == 0 || phase as usize > phases)
    {
        let known = counted(phases as u64, "phase");
        return Err(format!(
            "it has no phase {phase}; it has {known}, counted from 1"
        ));
    }
    let Some(wanted) = &cut.steps else {
        return Ok(());
    };
    let of_phase = Cut {
        phase: cut.phase,
        ..Cut::default()
    };
    let steps = whole.steps.loops.iter().flat_map(|own| &own.steps);
    let known: BTreeSet<u32> = (steps.filter(|step| has_step(&of_phase, step)))
        .map(|step| step.number)
        .collect();
    if known.iter().any(|number| wanted.contains(number)) {
        return Ok(());
    }
    let known = Vec::from_iter(known);
    let runs = known.chunk_by(|a, b| a + 1 == *b);
    let runs = runs.map(|run| Cut::spell(&(run[0]..=run[run.len() - 1])));
    Err(format!(
        "{} has no step {}; its steps are {}",
        cut.phase
            .map_or("it".into(), |phase| format!("phase {phase}")),
        Cut::spell(wanted),
        name_list(runs, 5)
    ))
}

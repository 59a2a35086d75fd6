//! The host's figures.

use gpuprof_counters::{Count, Coverage, Modes, Ratio, ratios};
use gpuprof_record::Note;

use super::figure::{Figure, Partial};
use super::run::Run;

/// Every run has the same events in the same order.
pub fn counts(runs: &[Run]) -> Vec<Figure> {
    let ratios: Vec<Vec<Ratio>> = runs.iter().map(|run| ratios(&run.counts)).collect();
    let places = 0..runs.first().map_or(0, |run| run.counts.len());
    places
        .map(|place| Figure {
            ratios: ratios_of(place, runs, &ratios),
            ..count(runs.iter().map(|run| &run.counts[place]).collect())
        })
        .collect()
}

fn count(counts: Vec<&Count>) -> Figure {
    let shown = counts
        .iter()
        .find(|count| count.result.is_ok())
        .unwrap_or(&counts[0]);
    let value = |count: &&Count| match count.amount() {
        Ok(_) if count.modes != shown.modes => {
            Err(format!("one run counted {} instead", count.label()))
        }
        amount => amount.map_err(ToString::to_string),
    };
    let partials = counts
        .iter()
        .filter_map(|count| match &count.result.as_ref().ok()?.coverage {
            Coverage::Whole => None,
            &Coverage::Scaled { share } => Some(Partial {
                share,
                only_on: None,
            }),
            Coverage::OneKindOfCore { pmu, share } => Some(Partial {
                share: *share,
                only_on: Some(pmu.clone()),
            }),
        });
    Figure {
        event: Some(shown.event.clone()),
        caveat: shown.event.caveat,
        modes: (shown.result.is_ok() && shown.event.tool.is_none()).then(|| words(shown.modes)),
        partial: partials.min_by(|a, b| a.share.total_cmp(&b.share)),
        ..Figure::new(
            shown.label(),
            shown.event.unit.as_ref().map_or("", |unit| &unit.name),
            counts.iter().map(value),
        )
    }
}

fn words(modes: Modes) -> Vec<&'static str> {
    let all = [
        (modes.user, "user"),
        (modes.kernel, "kernel"),
        (modes.hypervisor, "hypervisor"),
    ];
    all.into_iter()
        .filter_map(|(counted, word)| counted.then_some(word))
        .collect()
}

/// A ratio is made within each run, and only then averaged.
fn ratios_of(place: usize, runs: &[Run], ratios: &[Vec<Ratio>]) -> Vec<Figure> {
    let mut figures: Vec<Figure> = Vec::new();
    for ratio in ratios.iter().flatten().filter(|ratio| ratio.of == place) {
        if figures.iter().all(|figure| figure.name != ratio.name) {
            let in_run = |own: &Vec<Ratio>| {
                let same = own
                    .iter()
                    .find(|other| (other.of, other.name) == (place, ratio.name));
                same.map_or(Err("an operand was not counted".into()), |same| {
                    same.value.clone()
                })
            };
            figures.push(Figure::new(
                ratio.name,
                if ratio.percent { "%" } else { "" },
                ratios.iter().map(in_run),
            ));
        }
    }
    let cpus_used = |run: &Run| {
        let clock =
            Some(&run.counts[place]).filter(|count| count.known_as.contains(&"task-clock"))?;
        Some(Ok(
            clock.result.as_ref().ok()?.value / run.times.elapsed.as_nanos() as f64
        ))
    };
    figures.extend(
        runs.iter()
            .map(cpus_used)
            .collect::<Option<Vec<_>>>()
            .map(|values| Figure::new("CPUs used", "", values)),
    );
    figures
}

pub fn times(runs: &[Run]) -> Vec<Figure> {
    let time = |name, of: fn(&Run) -> std::time::Duration| {
        Figure::new(name, "s", runs.iter().map(|run| Ok(of(run).as_secs_f64())))
    };
    vec![
        time("elapsed", |run| run.times.elapsed),
        time("user", |run| run.times.user),
        time("system", |run| run.times.system),
    ]
}

pub fn notes(runs: &[Run], wanted_runs: u32) -> Vec<Note> {
    let note = |code: &str, message: String| Note {
        code: code.into(),
        message,
    };
    let mut notes = Vec::new();
    if runs.iter().any(|run| run.profile.is_some()) {
        notes.push(note("library_counted", "Host counts and times include gpuprof's library and CUPTI inside the program. For the program alone, add --no-gpu.".into()));
    }
    let failures: Vec<&Run> = runs.iter().filter(|run| !run.status.success()).collect();
    if let Some(last) = failures.last() {
        notes.push(note(
            "program_failed",
            format!(
                "The program failed in {} of {} runs, last with {}; those runs are in the figures.",
                failures.len(),
                runs.len(),
                last.status
            ),
        ));
    }
    if runs.len() < wanted_runs as usize {
        notes.push(note(
            "runs_cut_short",
            format!(
                "A signal ended the repeats after {} of {wanted_runs}.",
                runs.len()
            ),
        ));
    }
    notes
}

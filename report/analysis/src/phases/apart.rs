//! How steps were found, and the time that is in no phase.

use std::collections::{BTreeMap, BTreeSet};

use gpuprof_model::steps::Totals;
use gpuprof_model::{Profile, Work};
use gpuprof_report_types::{SetApart, Steady};
use gpuprof_terms::format::{counted, duration, name_list, percent};
use gpuprof_terms::sum::{add, ratio, total};

use super::words;
use crate::context::Context;
use crate::work::kernels_among;

/// Less than this of the steady time is not worth a line.
const LEAST_SHARE: f64 = 0.005;

pub fn steady(cx: &Context) -> Steady {
    let steps = &cx.profile.steps;
    Steady {
        found: found(cx.profile),
        warm_up: set_apart(cx, &steps.warm_up),
        between: set_apart(cx, &steps.between),
    }
}

fn found(profile: &Profile) -> String {
    let loops = &profile.steps.loops;
    if profile.kernels.is_empty() || profile.selection.range.is_some() {
        return String::new();
    }
    if loops.is_empty() && !profile.selection.cut.is_whole() {
        return "no steady one lies wholly in the cut, so all of the cut is judged.".into();
    }
    if loops.is_empty() {
        return "none found, so the whole run is judged.".into();
    }
    let marks: BTreeSet<&str> = loops.iter().filter_map(|own| own.mark.as_deref()).collect();
    let mut parts = Vec::new();
    parts.extend((!marks.is_empty()).then(|| format!("marked by {}", name_list(marks, 3))));
    parts.extend(
        loops
            .iter()
            .any(|own| own.mark.is_none())
            .then(|| "inferred from the launches".into()),
    );
    let mut text = parts.join(", and elsewhere ");
    if profile.steps.phases.len() > 1 {
        text += &format!(
            ", in {}",
            counted(profile.steps.phases.len() as u64, "phase")
        );
    }
    let with_steps: BTreeSet<_> = loops.iter().map(|own| own.gpu).collect();
    if with_steps.len() < profile.gpus.len() {
        text += &format!(
            ", on {} of {}",
            with_steps.len(),
            counted(profile.gpus.len() as u64, "GPU")
        );
    }
    if loops
        .iter()
        .any(|own| profile[own.process].capped_ns.is_some())
    {
        text += ", up to where --max-size ended the timeline";
    }
    if loops.iter().any(|own| own.is_partial) {
        text += ". There are too many to read them all, so the figures are those of the first ones";
    }
    text + "."
}

fn set_apart(cx: &Context, totals: &Totals) -> Option<SetApart> {
    let (profile, usage) = (cx.profile, &totals.usage);
    let steady_ns = total(
        profile
            .steps
            .phases
            .iter()
            .map(|phase| phase.totals.usage.watched_ns()),
    );
    if ratio(usage.watched_ns(), steady_ns) < LEAST_SHARE {
        return None;
    }
    // By cause or kernel, and within that by line: the words of the first, and the time of each.
    let mut causes = BTreeMap::<_, BTreeMap<_, u64>>::new();
    for row in &totals.idle {
        let lines = causes.entry(Err(row.cause)).or_default();
        add(
            lines.entry(cx.labels.site(row.stack)).or_default(),
            row.idle_ns,
        );
    }
    let mut firsts = BTreeMap::new();
    for work in &totals.work {
        let thing = match profile[work.shape].work {
            Work::Kernel(id, _) => Ok(id),
            Work::Transfer(transfer, _) => Err(transfer),
        };
        let lines = causes
            .entry(Ok(*firsts.entry(thing).or_insert(work.shape)))
            .or_default();
        let stack = work.site.and_then(|site| profile[site].stack);
        add(
            lines.entry(cx.labels.site(stack)).or_default(),
            work.durations.total_ns,
        );
    }
    let timed = causes
        .iter()
        .map(|(cause, lines)| (total(lines.values().copied()), cause, lines));
    let (part_ns, &main, lines) = timed.max_by_key(|&(ns, ..)| ns)?;
    let (cause, words) = main.map_or_else(words::of_idle, |shape| words::of_work(profile, shape));
    let line = lines
        .iter()
        .filter(|&(_, &ns)| ns >= part_ns / 2)
        .find_map(|(&frame, _)| frame);
    let place = line.map_or(String::new(), |frame| {
        format!(", in {}", cx.labels.frame(frame).label)
    });

    let gpus = profile
        .steps
        .loops
        .iter()
        .map(|own| own.gpu)
        .collect::<BTreeSet<_>>()
        .len();
    let time_ns = usage.watched_ns() / gpus.max(1) as u64;
    let launches =
        total(kernels_among(profile, &totals.work).map(|(_, work)| work.durations.count));
    let share = percent(ratio(part_ns, usage.watched_ns()).min(1.0));
    Some(SetApart {
        time_ns,
        launches,
        cause,
        about: format!(
            "{} and {}, set apart. Its largest part is {share}: {words}{place}.",
            duration(time_ns),
            counted(launches, "launch")
        ),
        has_much_work: ratio(usage.kernel_sum_ns, cx.kernel_time_ns) >= 0.25,
    })
}

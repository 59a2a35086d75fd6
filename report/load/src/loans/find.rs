//! Tells a helper, whom a range's thread waits for, from a thread that only works at the same time.
//!
//! Nothing records who waits for whom, so the signs are weighed over all the spans of a range: the
//! waiter neither computes nor sleeps, and the helper stops launching when the waiter goes on.

use std::collections::BTreeMap;

use gpuprof_model::intervals::Intervals;
use gpuprof_model::names::range_stem;
use gpuprof_record::RangeId;
use gpuprof_terms::sum::add;
use rustc_hash::{FxHashMap, FxHashSet};

use super::bursts::{Burst, Launch, bursts, free_sites, launches};
use super::graft::{Loan, Loans};
use super::waits::{self, Pause, Samples};
use crate::idle::{Thread, Trace};
use crate::scan::Scan;
use crate::sidecar::Sidecar;

/// With no sample to show a wait, a waiter goes on within this long of its helper's last call.
const WAKE_UP_NS: u64 = 20_000_000;
/// Waits that add up to this much show in the samples.
const SAMPLED_NS: u64 = 200_000_000;

pub fn find(scan: &Scan, trace: &Trace, sidecar: impl FnOnce() -> Sidecar) -> Loans {
    // A trace says whom the autograd engine works for, and its importer has acted on that.
    if scan.imported.is_some() {
        return Loans::default();
    }
    let threads = || trace.threads.iter().enumerate();
    let launchers: FxHashSet<usize> = (scan.sites.values())
        .filter(|total| trace.sites[total.index as usize].makes_work)
        .map(|total| total.thread)
        .collect();
    let waiters: Vec<(usize, Vec<Pause>)> = threads()
        .filter(|(index, thread)| {
            !thread.ranges.is_empty() && launchers.iter().any(|other| other != index)
        })
        .map(|(index, thread)| (index, waits::pauses(trace, thread)))
        .collect();
    let mut loans = Loans::default();
    if waiters.is_empty() {
        return loans;
    }
    let samples = Samples::new(trace, &scan.tables, &sidecar());
    let stems: FxHashMap<RangeId, String> = (scan.tables.ranges.iter())
        .map(|range| (range.id, scan.tables.name(range.name)))
        .map(|(id, name)| {
            (
                id,
                range_stem(&name).map_or_else(|| name.to_string(), |stem| stem.text),
            )
        })
        .collect();
    let stem = |range: RangeId| stems.get(&range).map_or("", String::as_str);

    // The starts and the ends of a thread's spans, each rising, by stem.
    let edges = |thread: &Thread| {
        let mut edges = FxHashMap::<&str, [Vec<u64>; 2]>::default();
        for (span, range) in thread.ranges.iter() {
            let [starts, ends] = edges.entry(stem(range)).or_default();
            starts.push(span.start);
            ends.push(span.end);
        }
        edges
            .values_mut()
            .flatten()
            .for_each(|ns| ns.sort_unstable());
        edges
    };
    let is_free = free_sites(scan, trace);
    let spans: Vec<_> = trace.threads.iter().map(edges).collect();

    for (index, helper) in threads().filter(|(index, _)| launchers.contains(index)) {
        let launches = launches(trace, helper, &is_free);
        let (Some(first), Some(last)) = (launches.first(), launches.last()) else {
            continue;
        };
        // Threads that mark the same ranges are peers.
        let own = &spans[index];
        let mut offers = Vec::new();
        for (waiter, pauses) in waiters.iter().filter(|(waiter, _)| *waiter != index) {
            let mut by_stem = BTreeMap::<&str, Vec<Burst>>::new();
            // Where the program itself hands a range to the helper, that says whose the work is.
            let is_free = |burst: &Burst| {
                launches[burst.launches.clone()]
                    .iter()
                    .all(|launch| launch.is_free)
            };
            for burst in bursts(pauses, &launches).into_iter().filter(is_free) {
                by_stem
                    .entry(stem(burst.pause.range))
                    .or_default()
                    .push(burst);
            }
            by_stem.retain(|stem, bursts| {
                let (thread, [starts, ends]) = (&trace.threads[*waiter], &spans[*waiter][stem]);
                // A helper may be made for one span, and end with it.
                let spans = starts.partition_point(|&ns| ns <= last.start_ns)
                    - ends.partition_point(|&ns| ns < first.start_ns);
                !own.contains_key(stem) && waited(thread, spans, bursts, &launches, &samples)
            });
            let helped: Vec<Burst> = by_stem.into_values().flatten().collect();
            if is_mostly_helping(&helped, pauses, &launches) {
                offers.extend(helped);
            }
        }
        let in_ranges: Intervals = helper.ranges.iter().map(|(span, _)| span).collect();
        for Burst {
            pause,
            launches: own,
        } in undisputed(offers)
        {
            // A range that the helper was in before is no part of the waiter's.
            let with_ranges = !in_ranges.contains(pause.span.start);
            let lent = launches[own].iter();
            let lent = lent.filter(|launch| with_ranges || !launch.has_range);
            let loan = Loan {
                span: pause.span.clone(),
                range: pause.range,
                with_ranges,
            };
            loans.add(helper.id, loan, lent.map(|launch| launch.correlation));
        }
    }
    loans
}

/// Whether `waiter` waited for these bursts, which fell in its ranges of one name. `spans` of those
/// were open between the helper's first launch and its last.
fn waited(
    waiter: &Thread,
    spans: usize,
    bursts: &[Burst],
    launches: &[Launch],
    samples: &Samples,
) -> bool {
    let (mut paused_ns, mut waiting_ns, mut occupied_ns) = (0, 0, 0);
    let (mut ran_on, mut unlikely) = (0, 0);
    for burst in bursts {
        let (pause, inside) = (&burst.pause.span, &launches[burst.launches.clone()]);
        let [waited_ns, other_ns] = samples.divide_ns(waiter, pause);
        add(&mut paused_ns, pause.end - pause.start);
        add(&mut waiting_ns, waited_ns);
        add(&mut occupied_ns, other_ns);
        let rests_ns = inside[1..].iter().map(|launch| launch.rest_ns);
        let usual_ns = rests_ns.max().unwrap_or(inside[0].start_ns - pause.start);
        let next = launches.get(burst.launches.end);
        ran_on += usize::from(next.is_some_and(|next| next.rest_ns / 2 <= usual_ns));
        let after_ns = pause.end.saturating_sub(inside[inside.len() - 1].done_ns);
        let lingered = after_ns > WAKE_UP_NS.max((pause.end - pause.start) / 2);
        unlikely += usize::from(lingered || burst.pause.amid_launches);
    }
    let are_few = |count: usize| count * 2 < bursts.len();
    let was_seen_waiting = waiting_ns > paused_ns / 4;
    // Without samples, it takes the look of one hand-over in each span.
    let looks_like_waiting = (!samples.show_only_waits || paused_ns < SAMPLED_NS)
        && (spans.div_ceil(2)..=spans * 2).contains(&bursts.len())
        && are_few(unlikely);
    let was_occupied = occupied_ns > waiting_ns.max(paused_ns / 4);
    !was_occupied && are_few(ran_on) && (was_seen_waiting || looks_like_waiting)
}

/// A thread that launches now and then meets a pause by chance, and is as often outside one.
fn is_mostly_helping(helped: &[Burst], pauses: &[Pause], launches: &[Launch]) -> bool {
    let (Some(first), Some(last)) = (pauses.first(), pauses.last()) else {
        return false;
    };
    let before = |time_ns| launches.partition_point(|launch| launch.start_ns < time_ns);
    let all = before(last.span.end) - before(first.span.start);
    helped
        .iter()
        .map(|burst| burst.launches.len())
        .sum::<usize>()
        * 2
        >= all
}

/// Where several threads wait, the work goes to one whose wait is much the shortest, or else to none.
fn undisputed(mut offers: Vec<Burst>) -> Vec<Burst> {
    offers.sort_by_key(|burst| burst.launches.start);
    let length_ns = |burst: &Burst| burst.pause.span.end - burst.pause.span.start;
    let mut lost = vec![false; offers.len()];
    for (index, burst) in offers.iter().enumerate() {
        let later = offers.iter().enumerate().skip(index + 1);
        for (other, rival) in
            later.take_while(|(_, rival)| rival.launches.start < burst.launches.end)
        {
            lost[index] |= length_ns(burst) > length_ns(rival) / 2;
            lost[other] |= length_ns(rival) > length_ns(burst) / 2;
        }
    }
    let kept = offers.into_iter().zip(lost).filter(|(_, lost)| !lost);
    kept.map(|(burst, _)| burst).collect()
}

//! Brings the loops of all processes into the model, and joins their phases.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use gpuprof_model::steps::{Loop, Phase, Step, StepAt, Steps};
use gpuprof_model::{ProcessId, Profile};
use gpuprof_terms::order::Order;
use gpuprof_terms::sum::total;

use super::members::{Member, Members};

use crate::gpus::GpuIds;
use crate::host::Host;
use crate::idle::Part;
use crate::loops::{Found, median};

/// `process_ids` are by the positions of host and scan.
pub fn gather(
    profile: &Profile,
    hosts: &[Host],
    gpu_ids: &GpuIds,
    process_ids: &BTreeMap<(usize, usize), ProcessId>,
) -> Steps {
    let mut members = Vec::new();
    for (&(host, position), &process) in process_ids {
        let scan = &hosts[host].scans[position];
        for found in &scan.loops {
            let key = scan.tables.gpu_key(found.device);
            let blame = hosts[host].gpus.iter().find(|blame| blame.gpu == key);
            let known = gpu_ids.get(&(host, key)).zip(blame);
            members.extend(known.map(|(&gpu, blame)| Member {
                process,
                gpu,
                host,
                position,
                found,
                blame,
            }));
        }
    }
    members.order_by_key(|member| (member.process, member.gpu));
    let mut loops: Vec<Loop> = members
        .iter()
        .map(|member| shifted(profile, member))
        .collect();
    let groups = groups(&members, &loops);
    let mut numbers: Vec<Vec<Option<u16>>> = members
        .iter()
        .map(|own| vec![None; own.found.phases.len()])
        .collect();
    for (number, group) in (0..=u16::MAX).zip(&groups) {
        for &(of_loop, own) in &group.phases {
            numbers[of_loop][usize::from(own)] = Some(number);
        }
    }
    for (own, numbers) in loops.iter_mut().zip(numbers) {
        for step in &mut own.steps {
            step.phase = step.phase.and_then(|phase| numbers[usize::from(phase)]);
        }
    }

    let members = Members::new(profile, members, process_ids);
    let phase = |(number, group): (u16, &Group)| {
        let times = times(&loops, number, group);
        Phase {
            totals: members.totals(
                group
                    .phases
                    .iter()
                    .map(|&(of_loop, own)| (of_loop, Part::Phase(own))),
            ),
            last: members.last_steps(&group.phases),
            slow: members.slow_steps(&group.phases),
            slow_count: members.slow_count(&group.phases),
            floors: members
                .floors(&group.phases)
                .map(|own| own.at_most(times.median_ns)),
            ..times
        }
    };
    let all = |part| members.totals((0..loops.len()).map(|of_loop| (of_loop, part)));
    Steps {
        phases: (0..=u16::MAX).zip(&groups).map(phase).collect(),
        warm_up: all(Part::WarmUp),
        between: all(Part::Between),
        loops,
    }
}

fn shifted(profile: &Profile, member: &Member) -> Loop {
    let shift = profile[member.process].key.shift;
    let step = |step: &Step| Step {
        start_ns: shift.apply(step.start_ns),
        end_ns: shift.apply(step.end_ns),
        host_start_ns: shift.apply(step.host_start_ns),
        host_end_ns: shift.apply(step.host_end_ns),
        ..*step
    };
    Loop {
        process: member.process,
        gpu: member.gpu,
        is_partial: member.found.is_partial,
        mark: member.found.mark.as_deref().map(Into::into),
        steps: member.found.steps.iter().map(step).collect(),
    }
}

/// The phases of several loops that are one of the job.
struct Group {
    /// Each is the position of a loop, and of a phase in that loop.
    phases: Vec<(usize, u16)>,
    /// These three are the first one's.
    span: Range<u64>,
    names: u64,
    median_ns: u64,
}

/// Ranks are in one phase if they launch the same kernels, or if they go at one pace at one time, as a pipeline's stages do.
fn groups(members: &[Member], loops: &[Loop]) -> Vec<Group> {
    let mut groups = Vec::<Group>::new();
    for (of_loop, (member, own)) in members.iter().zip(loops).enumerate() {
        let Found { phases, .. } = member.found;
        for (number, phase) in (0..).zip(phases) {
            let mut steps = own.steps.iter().filter(|step| step.phase == Some(number));
            let Some(first) = steps.next() else { continue };
            let span = first.start_ns..steps.next_back().unwrap_or(first).end_ns;
            let fit = |group: &Group| {
                let pace = (phase.median_ns.max(1) as f64 / group.median_ns.max(1) as f64)
                    .ln()
                    .abs();
                let together = span.start < group.span.end && group.span.start < span.end;
                let is_same = group.names == phase.names;
                let is_free = group.phases.last().is_none_or(|&(last, _)| last != of_loop);
                (is_free && (is_same || together && pace < 0.4))
                    .then_some((!is_same, (pace * 1e3) as u64))
            };
            let best = groups
                .iter_mut()
                .filter_map(|group| Some((fit(group)?, group)))
                .min_by_key(|(fit, _)| *fit);
            match best {
                Some((_, group)) => group.phases.push((of_loop, number)),
                None => groups.push(Group {
                    phases: vec![(of_loop, number)],
                    span,
                    names: phase.names,
                    median_ns: phase.median_ns,
                }),
            }
        }
    }
    groups.order_by_key(|group| group.span.start);
    groups
}

/// A phase with all that its steps alone tell.
fn times(loops: &[Loop], number: u16, group: &Group) -> Phase {
    let of_loop = |of_loop: usize| {
        let own = loops[of_loop]
            .steps
            .iter()
            .enumerate()
            .filter(|(_, step)| step.phase == Some(number));
        own.map(move |(step, own)| (StepAt { of_loop, step }, own))
    };
    let all = || group.phases.iter().flat_map(|&(at, _)| of_loop(at));
    let (timed, summed) = (
        || all().filter(|(_, step)| step.timed),
        || all().filter(|(_, step)| step.summed),
    );
    let mut durations: Vec<u64> = timed().map(|(_, step)| step.duration_ns()).collect();
    let median_ns = median(&mut durations).unwrap_or(0);
    let mut percentile =
        |percent: usize| match (durations.len() * percent).div_ceil(100).checked_sub(1) {
            Some(rank) => *durations.select_nth_unstable(rank).1,
            None => 0,
        };
    let mut launches = BTreeMap::<u32, u64>::new();
    all().for_each(|(_, step)| *launches.entry(step.launches).or_default() += 1);
    let usual = launches
        .into_iter()
        .max_by_key(|&(launches, steps)| (steps, Reverse(launches)));
    let usual = usual.map_or(0, |(launches, _)| launches);
    let typical = timed().min_by_key(|(_, step)| {
        (
            step.duration_ns().abs_diff(median_ns),
            step.launches != usual,
        )
    });
    Phase {
        steps: group
            .phases
            .iter()
            .map(|&(at, _)| of_loop(at).count() as u64)
            .max()
            .unwrap_or(0),
        launches_per_step: usual.into(),
        median_ns,
        p99_ns: percentile(99),
        max_ns: percentile(100),
        summed_steps: summed().count() as u64,
        time_ns: total(summed().map(|(_, step)| step.duration_ns())),
        span: all()
            .map(|(_, step)| step.span())
            .reduce(|a, b| a.start.min(b.start)..a.end.max(b.end))
            .unwrap_or_default(),
        typical: typical.map(|(at, _)| at).unwrap_or_default(),
        ..Phase::default()
    }
}

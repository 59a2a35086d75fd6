//! The totals of the loops' parts in the model's terms, and what differed in slow steps.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use gpuprof_model::steps::{CallTotal, Difference, Grown, LastSteps, SlowStep, StepAt, Totals};
use gpuprof_model::{
    Floors, GpuId, IdleCause, IdleRow, ProcessId, Profile, StackId, Usage, Work, WorkTotal,
    call_site,
};
use gpuprof_terms::order::Order;
use gpuprof_terms::sum::{add, total};

use crate::idle::{Cell, GpuBlame, Part};
use crate::loops::{Found, MOST_SLOW, Slow, Sums};

/// A loop, with where it is in the model and among the hosts.
pub struct Member<'a> {
    pub process: ProcessId,
    pub gpu: GpuId,
    pub host: usize,
    pub position: usize,
    pub found: &'a Found,
    pub blame: &'a GpuBlame,
}

pub struct Members<'a> {
    profile: &'a Profile,
    all: Vec<Member<'a>>,
    process_ids: &'a BTreeMap<(usize, usize), ProcessId>,
}

type Rows = BTreeMap<(IdleCause, Option<StackId>), u64>;

impl<'a> Members<'a> {
    pub fn new(
        profile: &'a Profile,
        all: Vec<Member<'a>>,
        process_ids: &'a BTreeMap<(usize, usize), ProcessId>,
    ) -> Self {
        Self {
            profile,
            all,
            process_ids,
        }
    }

    fn cells(&self, of_loop: usize, part: Part) -> impl Iterator<Item = (usize, &'a Cell)> {
        let Member {
            position,
            found,
            blame,
            ..
        } = self.all[of_loop];
        let cells = blame.cells.iter().enumerate();
        cells.filter(move |(_, cell)| {
            cell.parts
                .binary_search(&(position, found.device, part))
                .is_ok()
        })
    }

    fn add_rows(&self, rows: &mut Rows, of_loop: usize, cell: &Cell) {
        for &(culprit, ns) in &cell.rows {
            let process = self
                .process_ids
                .get(&(self.all[of_loop].host, culprit.process));
            let stack = process
                .zip(culprit.stack)
                .and_then(|(&process, stack)| self.profile[process].key.stacks.get(&stack));
            add(rows.entry((culprit.cause, stack.copied())).or_default(), ns);
        }
    }

    fn work(&self, process: ProcessId, sums: &Sums) -> impl Iterator<Item = WorkTotal> {
        let key = &self.profile[process].key;
        (sums.work.iter()).filter_map(move |&((shape, site), durations)| {
            Some(WorkTotal {
                process,
                shape: *key.shapes.get(&shape)?,
                site: site.and_then(|site| key.sites.get(&site).copied()),
                durations,
            })
        })
    }

    pub fn last_steps(&self, phases: &[(usize, u16)]) -> LastSteps {
        let mut last = LastSteps::default();
        for &(at, own) in phases {
            let Member { process, found, .. } = self.all[at];
            let phase = &found.phases[usize::from(own)];
            last.count += phase.last_steps;
            last.work.extend(self.work(process, &phase.last_sums));
        }
        last
    }

    /// Each part comes with the position of its loop. Time on a GPU that several of them share counts once.
    pub fn totals(&self, parts: impl Iterator<Item = (usize, Part)>) -> Totals {
        let (mut totals, mut rows, mut seen) = (Totals::default(), Rows::new(), BTreeSet::new());
        let (mut longest, mut callers) = (BTreeMap::<GpuId, Vec<u64>>::new(), BTreeSet::new());
        for (of_loop, part) in parts {
            let Member {
                process,
                gpu,
                found,
                ..
            } = self.all[of_loop];
            let key = &self.profile[process].key;
            let sums = match part {
                Part::Phase(phase) => &found.phases[usize::from(phase)].sums,
                Part::WarmUp => &found.warm_up,
                Part::Between | Part::Slow(_) => &found.between,
            };
            totals.work.extend(self.work(process, sums));
            // A call is not tied to one GPU, so each of a process's loops has all of them.
            if callers.insert(process) {
                let call = |&(site, calls, host_ns)| {
                    Some(CallTotal {
                        site: *key.sites.get(&site)?,
                        calls,
                        host_ns,
                    })
                };
                totals.calls.extend(sums.calls.iter().filter_map(call));
            }
            for (_, cell) in self
                .cells(of_loop, part)
                .filter(|&(at, _)| seen.insert((gpu, at)))
            {
                totals.usage.merge(&cell.usage);
                self.add_rows(&mut rows, of_loop, cell);
                longest
                    .entry(gpu)
                    .or_default()
                    .extend(&cell.longest_for_host_ns);
            }
        }
        totals.one_off_host_ns = total(longest.into_values().map(Usage::one_off_ns));
        totals.idle = IdleRow::longest_first(rows);
        totals
    }

    pub fn floors(&self, phases: &[(usize, u16)]) -> Option<Floors> {
        let communicate = self
            .profile
            .kernels
            .iter()
            .any(|own| own.is_communication());
        (phases.iter())
            .filter_map(|&(at, own)| self.all[at].found.phases[usize::from(own)].floors)
            .reduce(|all, own| all.with(own, communicate))
    }

    pub fn slow_count(&self, phases: &[(usize, u16)]) -> u64 {
        let counts = phases
            .iter()
            .map(|&(at, own)| self.all[at].found.phases[usize::from(own)].slow_count);
        counts.max().unwrap_or(0)
    }

    /// A step that is slow on one rank is slow on all. It is told where it was not spent waiting for others.
    pub fn slow_steps(&self, phases: &[(usize, u16)]) -> Vec<SlowStep> {
        let mut by_number = BTreeMap::<u32, (u64, Vec<(usize, u16, &Slow)>)>::new();
        for &(of_loop, phase) in phases {
            let found = self.all[of_loop].found;
            for slow in &found.phases[usize::from(phase)].slow {
                let step = &found.steps[slow.step];
                let (longest_ns, all) = by_number.entry(step.number).or_default();
                *longest_ns = step.duration_ns().max(*longest_ns);
                all.push((of_loop, phase, slow));
            }
        }
        let mut slowest: Vec<_> = by_number.into_values().collect();
        slowest.order_by_key(|(longest_ns, _)| Reverse(*longest_ns));
        let told = slowest.iter().take(MOST_SLOW).filter_map(|(_, all)| {
            let explained = all.iter().map(|&(of_loop, phase, slow)| SlowStep {
                at: StepAt {
                    of_loop,
                    step: slow.step,
                },
                difference: self.difference(of_loop, phase, slow),
            });
            explained.max_by_key(|slow| {
                slow.difference
                    .map(|own| (!self.is_waiting(&own), own.time_ns - own.usual_ns))
            })
        });
        let mut told: Vec<SlowStep> = told.collect();
        told.order_by_key(|slow| {
            Reverse(self.all[slow.at.of_loop].found.steps[slow.at.step].duration_ns())
        });
        told
    }

    fn is_waiting(&self, difference: &Difference) -> bool {
        matches!(difference.what, Grown::Work { shape, .. }
            if matches!(self.profile[shape].work, Work::Kernel(kernel, _) if self.profile[kernel].is_communication()))
    }

    fn difference(&self, of_loop: usize, phase: u16, slow: &Slow) -> Option<Difference> {
        let key = &self.profile[self.all[of_loop].process].key;
        let work = slow.work.as_ref().and_then(|growth| {
            let site = growth.site.and_then(|site| key.sites.get(&site));
            Some(Difference {
                what: Grown::Work {
                    shape: *key.shapes.get(&growth.shape)?,
                    count: growth.count,
                    usual_count: growth.usual_count,
                },
                stack: site
                    .and_then(|&site| self.profile[site].captured_by.or(self.profile[site].stack)),
                time_ns: growth.time_ns,
                usual_ns: growth.usual_ns,
            })
        });
        let grown = [work, self.idle_difference(of_loop, phase, slow.step)]
            .into_iter()
            .flatten();
        grown
            .filter(|own| own.time_ns > own.usual_ns)
            .max_by_key(|own| own.time_ns - own.usual_ns)
    }

    /// The cause that grew most, and within it the line and then the stack.
    fn idle_difference(&self, of_loop: usize, phase: u16, step: usize) -> Option<Difference> {
        let (mut own, mut others, found) = (Rows::new(), Rows::new(), self.all[of_loop].found);
        let slow = (self.all[of_loop].position, found.device, Part::Slow(step));
        self.cells(of_loop, slow.2)
            .for_each(|(_, cell)| self.add_rows(&mut own, of_loop, cell));
        let usual_cells = self
            .cells(of_loop, Part::Phase(phase))
            .filter(|(_, cell)| !cell.parts.contains(&slow));
        usual_cells.for_each(|(_, cell)| self.add_rows(&mut others, of_loop, cell));
        let steps = (found.phases[usize::from(phase)].summed_steps
            - u64::from(found.steps[step].summed))
        .max(1);

        let (cause, time_ns, usual_ns) =
            most_grown([&own, &others], steps, |cause, _| Some(cause))?;
        let line = |own, stack| (own == cause).then(|| call_site(self.profile, stack));
        let (site, ..) = most_grown([&own, &others], steps, line)?;
        let (stack, ..) = most_grown([&own, &others], steps, |own, stack| {
            (line(own, stack) == Some(site)).then_some(stack)
        })?;
        Some(Difference {
            what: Grown::Idle(cause),
            stack,
            time_ns,
            usual_ns,
        })
    }
}

/// The group of rows whose time in a step most exceeds its mean over `steps` others, with those two times.
fn most_grown<K: Ord>(
    rows: [&Rows; 2],
    steps: u64,
    group: impl Fn(IdleCause, Option<StackId>) -> Option<K>,
) -> Option<(K, u64, u64)> {
    let mut groups = BTreeMap::<K, [u64; 2]>::new();
    for (side, rows) in rows.into_iter().enumerate() {
        for (&(cause, stack), &ns) in rows {
            group(cause, stack)
                .into_iter()
                .for_each(|key| add(&mut groups.entry(key).or_default()[side], ns));
        }
    }
    let figures = groups
        .into_iter()
        .map(|(key, [own_ns, others_ns])| (key, own_ns, others_ns / steps));
    figures.max_by_key(|&(_, own_ns, usual_ns)| i128::from(own_ns) - i128::from(usual_ns))
}

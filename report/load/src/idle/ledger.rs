//! Adds up one GPU's idle time by culprit. Its parts never overlap, so no sum can overflow.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};
use std::ops::Range;

use gpuprof_model::{IdleCause, SHORT_GAP_NS, Usage};
use gpuprof_record::{HostSample, ThreadState};
use gpuprof_terms::sum;

use super::culprit::{Culprit, LongGap};
use super::tally::Tally;

/// A preempted thread has no samples. A hole up to this long goes to the sample beside it, and so does
/// a longer one between two samples of one stack. Any other is not guessed at.
const PREEMPTED_NS: u64 = 250_000_000;
/// A launch call that takes longer is loading its code, which fewer launches would not cure.
/// Work that is queued for longer is not held up by its launch either.
const LONGEST_LAUNCH_NS: u64 = 5_000_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Phase {
    Startup,
    Steady,
    Exit,
}

impl Phase {
    /// Start-up and exit are causes of their own.
    pub fn or(self, steady: IdleCause) -> IdleCause {
        match self {
            Self::Startup => IdleCause::Startup,
            Self::Steady => steady,
            Self::Exit => IdleCause::Exit,
        }
    }
}

/// Gaps are often shorter than the time between samples. A sample that falls in one then stands for
/// more time than that gap has: it speaks for the similar gaps that no sample fell in.
#[derive(Default)]
struct Pool {
    uncovered_ns: u64,
    spare_ns: BTreeMap<Culprit, u64>,
    samples: u64,
    weight_ns: u64,
}

#[derive(Default)]
pub struct Ledger {
    usage: Usage,
    rows: Tally<Culprit, u64>,
    /// By process, thread and phase.
    pools: Tally<(usize, usize, Phase), Pool>,
    longest: BinaryHeap<Reverse<LongGap>>,
    most_gaps: usize,
    gap: Range<u64>,
    for_host_before_gap_ns: u64,
    /// The open gap's own rows, if it is among the longest so far.
    gap_rows: Option<BTreeMap<Culprit, u64>>,
}

impl Ledger {
    /// It keeps this many of the longest gaps.
    pub fn keeping(most_gaps: usize) -> Self {
        Self {
            most_gaps,
            ..Self::default()
        }
    }

    pub fn open(&mut self, gap: &Range<u64>) {
        let duration_ns = gap.end - gap.start;
        self.usage.idle_ns += duration_ns;
        self.gap = gap.clone();
        self.for_host_before_gap_ns = self.usage.idle_for_host_ns;
        let beats_shortest = self
            .longest
            .peek()
            .is_some_and(|Reverse(shortest)| duration_ns > shortest.duration_ns);
        if self.longest.len() < self.most_gaps || beats_shortest {
            self.gap_rows = Some(BTreeMap::new());
        }
    }

    #[inline]
    pub fn close(&mut self) {
        if self.gap_rows.is_some() {
            self.keep_gap();
        }
    }

    fn keep_gap(&mut self) {
        let Some((culprit, _)) = self
            .gap_rows
            .take()
            .and_then(|rows| rows.into_iter().max_by_key(|&(_, ns)| ns))
        else {
            return;
        };
        self.longest.push(Reverse(LongGap {
            duration_ns: self.gap.end - self.gap.start,
            start_ns: self.gap.start,
            for_host_ns: self.usage.idle_for_host_ns - self.for_host_before_gap_ns,
            culprit,
        }));
        if self.longest.len() > self.most_gaps {
            self.longest.pop();
        }
    }

    #[inline]
    pub fn exact(&mut self, culprit: Culprit, phase: Phase, ns: u64) {
        let stack = culprit.stack.map_or(0, |stack| stack.0 as usize);
        *self
            .rows
            .at(culprit, stack.wrapping_add(culprit.cause as usize)) += ns;
        self.classify(culprit, phase, ns);
    }

    #[cold]
    fn add_to_gap(rows: &mut BTreeMap<Culprit, u64>, culprit: Culprit, ns: u64) {
        *rows.entry(culprit).or_default() += ns;
    }

    #[inline]
    fn classify(&mut self, culprit: Culprit, phase: Phase, ns: u64) {
        if let Some(rows) = &mut self.gap_rows {
            Self::add_to_gap(rows, culprit, ns);
        }
        let usage = &mut self.usage;
        match culprit.cause {
            _ if phase != Phase::Steady => {}
            IdleCause::Profiler => {}
            IdleCause::LaunchCall if ns > LONGEST_LAUNCH_NS => usage.idle_for_host_ns += ns,
            IdleCause::Queued if ns > LONGEST_LAUNCH_NS => usage.idle_for_unseen_ns += ns,
            IdleCause::CopyCall | IdleCause::Migration => usage.idle_for_copies_ns += ns,
            IdleCause::LaunchCall | IdleCause::Queued | IdleCause::InGraph => {
                usage.idle_for_launches_ns += ns
            }
            _ if self.gap.end - self.gap.start < SHORT_GAP_NS => usage.idle_for_launches_ns += ns,
            _ => usage.idle_for_host_ns += ns,
        }
    }

    /// Charges time outside CUDA calls, given the thread's samples within it.
    pub fn sampled(
        &mut self,
        process: usize,
        thread: usize,
        phase: Phase,
        span: Range<u64>,
        samples: &[HostSample],
        sees_all_states: bool,
    ) {
        let (mut at, mut uncovered_ns, mut last) = (span.start, span.end - span.start, None);
        for (index, sample) in samples.iter().enumerate() {
            let cause = phase.or(match sample.state {
                ThreadState::Running => IdleCause::Computing,
                ThreadState::Blocked => IdleCause::Blocked,
                ThreadState::Traced => IdleCause::HostCode,
            });
            let culprit = Culprit {
                process,
                cause,
                stack: Some(sample.stack),
            };
            let own_ns = (sample.time_ns - at).min(sample.weight_ns);
            let (hole_ns, tail_ns) = (sample.time_ns - at - own_ns, span.end - sample.time_ns);
            let before_ns = if sees_all_states && (hole_ns <= PREEMPTED_NS || last == Some(culprit))
            {
                hole_ns
            } else {
                0
            };
            let after_ns =
                if sees_all_states && tail_ns <= PREEMPTED_NS && index + 1 == samples.len() {
                    tail_ns
                } else {
                    0
                };
            let covered_ns = before_ns + own_ns + after_ns;
            self.exact(culprit, phase, covered_ns);
            let pool = self.pools.at((process, thread, phase), thread);
            sum::add(
                pool.spare_ns.entry(culprit).or_default(),
                sample.weight_ns.saturating_sub(covered_ns),
            );
            sum::add(&mut pool.weight_ns, sample.weight_ns);
            pool.samples += 1;
            (at, uncovered_ns, last) = (sample.time_ns, uncovered_ns - covered_ns, Some(culprit));
        }
        self.pools.at((process, thread, phase), thread).uncovered_ns += uncovered_ns;
        self.classify(
            Culprit {
                process,
                cause: phase.or(IdleCause::NotSampled),
                stack: None,
            },
            phase,
            uncovered_ns,
        );
    }

    pub fn finish(mut self) -> (Usage, Vec<(Culprit, u64)>, Vec<LongGap>) {
        for ((process, _, phase), pool) in self.pools.into_items() {
            let spare: Vec<u64> = pool.spare_ns.values().copied().collect();
            let spare_ns = sum::total(spare.iter().copied());
            // Three standard deviations of the time that this many samples stand for.
            let chance_ns =
                (3.0 * pool.weight_ns as f64 / (pool.samples.max(1) as f64).sqrt()) as u64;
            let explained = spare_ns > 0 && pool.uncovered_ns <= spare_ns.saturating_add(chance_ns);
            let shared_ns = if explained {
                pool.uncovered_ns
            } else {
                spare_ns
            };
            let rest = Culprit {
                process,
                cause: phase.or(IdleCause::NotSampled),
                stack: None,
            };
            let parts = pool
                .spare_ns
                .into_keys()
                .zip(sum::apportion(shared_ns, &spare));
            for (culprit, ns) in parts.chain([(rest, pool.uncovered_ns - shared_ns)]) {
                *self.rows.at(culprit, 0) += ns;
            }
        }
        let longest = self
            .longest
            .into_sorted_vec()
            .into_iter()
            .map(|Reverse(gap)| gap)
            .collect();
        (
            self.usage,
            self.rows
                .into_items()
                .into_iter()
                .filter(|&(_, ns)| ns > 0)
                .collect(),
            longest,
        )
    }
}

//! Compares the ranks of each group that does like work.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};

use gpuprof_model::Profile;
use gpuprof_model::communication::{RankTime, Split, Unmatched};
use gpuprof_report_types::Slowness;
use gpuprof_terms::sum::{ratio, total};

use super::align::common_steps;
use super::blame::{self, Blame, Judge};
use super::groups::like_work;
use super::lateness::{late_ranks, step_ns, summed};
use super::mix::{self, Mix};
use super::pattern::{Comparison, RUN_SAMPLES, Straggler};

/// Where nothing tells who waited: how much longer than the others' mean a rank's kernels must take.
const LEAST_FACTOR: f64 = 1.2;
/// How many samples a sampled wait must differ by in one step.
const STEP_SAMPLES: u64 = 3;

/// One late rank in one step.
pub struct Cell {
    pub rank: u32,
    pub step: u32,
    pub start_ns: u64,
    pub step_ns: u64,
    pub late_ns: u64,
    pub is_last: bool,
    pub blame: Blame,
}

#[derive(Default)]
pub struct Job {
    /// The ranks that do like work.
    pub groups: Vec<Vec<u32>>,
    pub unmatched: BTreeSet<Unmatched>,
    /// The numbers of the steps that were compared.
    pub steps: BTreeSet<u32>,
    /// For the ranks that were compared step by step.
    pub steps_last: BTreeMap<u32, u64>,
    /// Empty unless asked for.
    pub cells: Vec<Cell>,
    pub straggler: Option<Straggler>,
    /// A rank that waited for a CPU, and in how many steps that made it last.
    pub starved: Option<(u32, u64)>,
}

impl Job {
    pub fn of(profile: &Profile, with_cells: bool) -> Self {
        let (mixes, times) = (mix::of_ranks(profile), &profile.rank_times);
        let unmatched: BTreeSet<_> = times.iter().flat_map(|it| it.unmatched.clone()).collect();
        let groups = like_work(&mixes, unmatched.contains(&Unmatched::PointToPoint));
        let mut job = Self {
            unmatched,
            ..Self::default()
        };
        let judge = Judge::new(profile);
        for ranks in groups.iter().filter(|group| group.len() > 1) {
            let mixes: Vec<&Mix> = ranks.iter().map(|rank| &mixes[rank]).collect();
            let found = job.compare(profile, &judge, (ranks, &mixes), with_cells);
            let rivals = [job.straggler.take(), found].into_iter().flatten();
            job.straggler = rivals.max_by(|a, b| a.share.total_cmp(&b.share));
        }
        job.groups = groups;
        job
    }

    /// Whether the rank with the most kernel time may be called the slowest.
    pub fn may_rank_by_totals(&self) -> bool {
        self.unmatched.is_empty() && self.groups.len() <= 1
    }

    fn compare(
        &mut self,
        profile: &Profile,
        judge: &Judge,
        (ranks, mixes): (&[u32], &[&Mix]),
        with_cells: bool,
    ) -> Option<Straggler> {
        let mut by_time: Vec<usize> = (0..ranks.len()).collect();
        by_time.sort_by_key(|&member| mixes[member].all.ns);
        let blames = vec![OnceCell::new(); ranks.len()];
        let on_gpu = |member: usize| {
            let middle = (ranks.len() - 2) / 2;
            let usual = by_time[middle + usize::from(by_time[middle] == member)];
            *blames[member].get_or_init(|| blame::on_gpu(mixes[member], mixes[usual]))
        };
        // A rank whose launches are partly missing only looks fast.
        let is_whole = (profile.processes.iter()).all(|it| it.complete && it.lost_launches == 0);
        let by_totals = (is_whole && self.unmatched.is_empty())
            .then(|| by_totals(ranks, mixes, &by_time, &on_gpu))
            .flatten();
        let time_of = |rank: &u32| {
            let at = profile.rank_times.binary_search_by_key(rank, |it| it.rank);
            Some(&profile.rank_times[at.ok()?]).filter(|time| time.waiting_ns.is_some())
        };
        let Some(times) = ranks
            .iter()
            .map(time_of)
            .collect::<Option<Vec<&RankTime>>>()
        else {
            return by_totals;
        };
        let sample_ns = times.iter().map(|time| time.sample_ns).max().unwrap_or(0);
        let comparison = |rows: &[Vec<&Split>]| Comparison {
            ranks,
            on_gpu: &on_gpu,
            judge,
            sample_ns: times
                .iter()
                .all(|it| it.sees_all_states)
                .then_some(sample_ns),
            steps: rows.len(),
            time_ns: total(rows.iter().map(|row| step_ns(row))),
        };
        let rows = common_steps(profile, &times);
        let (by_step, late) = (
            comparison(&rows),
            late_ranks(&rows, sample_ns.saturating_mul(STEP_SAMPLES)),
        );
        self.starved = self.starved.or_else(|| by_step.starved(&late));
        self.steps.extend(rows.iter().map(|row| row[0].number));
        if !rows.is_empty() {
            self.steps_last.extend(ranks.iter().map(|&rank| (rank, 0)));
        }
        for late in &late {
            let (rank, row) = (ranks[late.member], &rows[late.row]);
            *self.steps_last.entry(rank).or_default() += u64::from(late.is_last);
            self.cells.extend(with_cells.then(|| Cell {
                rank,
                step: row[0].number,
                start_ns: row[late.member].start_ns,
                step_ns: row[late.member].duration_ns,
                late_ns: late.late_ns,
                is_last: late.is_last,
                blame: by_step.blame(&[late]),
            }));
        }
        // Steps may be too short for samples to tell one by one, or the ranks may not meet in each.
        let in_all = || {
            let sum = |member: usize| match rows.is_empty() {
                true => is_whole.then(|| times[member].whole.clone()),
                false => Some(summed(rows.iter().map(|row| row[member]))),
            };
            let sums: Vec<Split> = (0..ranks.len()).map(sum).collect::<Option<_>>()?;
            let all = [sums.iter().collect()];
            let late = late_ranks(&all, sample_ns.saturating_mul(RUN_SAMPLES));
            let found = comparison(&all).judge(&late)?;
            Some(Straggler {
                steps: None,
                ..found
            })
        };
        by_step.judge(&late).or_else(in_all).or(by_totals)
    }
}

/// `by_time` has the members by rising kernel time.
fn by_totals(
    ranks: &[u32],
    mixes: &[&Mix],
    by_time: &[usize],
    on_gpu: &dyn Fn(usize) -> Blame,
) -> Option<Straggler> {
    let (&most, others) = by_time.split_last()?;
    let own_ns = mixes[most].all.ns;
    let mean_ns = total(others.iter().map(|&other| mixes[other].all.ns)) / others.len() as u64;
    (ratio(own_ns, mean_ns.max(1)) >= LEAST_FACTOR).then(|| Straggler {
        slowness: Slowness::Always,
        rank: Some(ranks[most]),
        also: Vec::new(),
        steps: None,
        takes_turns: false,
        late_ns: own_ns - mean_ns,
        share: ratio(own_ns - mean_ns, own_ns),
        group_size: ranks.len(),
        blame: on_gpu(most),
        by_totals: Some((own_ns, mean_ns)),
    })
}

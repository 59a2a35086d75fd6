//! GPU time by NVTX range.

use std::cmp::Reverse;

use gpuprof_model::{Durations, Profile, RangeId, Work};

/// The work launched inside a range, those within it included.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RangeWork {
    pub range: RangeId,
    pub depth: usize,
    pub kernels: Durations,
    pub transfers: Durations,
}

impl RangeWork {
    pub fn gpu_time_ns(&self) -> u64 {
        self.kernels
            .total_ns
            .saturating_add(self.transfers.total_ns)
    }
}

/// As a tree: each range is followed by those within it, heaviest first.
pub fn ranges(profile: &Profile) -> Vec<RangeWork> {
    let empty = |(range, _)| RangeWork {
        range,
        depth: 0,
        kernels: Durations::default(),
        transfers: Durations::default(),
    };
    let mut rows: Vec<RangeWork> = RangeId::all(profile).map(empty).collect();
    for work in &profile.work {
        let Some(range) = work.site.and_then(|site| profile[site].range) else {
            continue;
        };
        match profile[work.shape].work {
            Work::Kernel(..) => rows[range.index()].kernels.merge(&work.durations),
            Work::Transfer(..) => rows[range.index()].transfers.merge(&work.durations),
        }
    }
    let (mut children, mut pending) = (vec![Vec::new(); rows.len()], Vec::new());
    for index in (0..rows.len()).rev() {
        let row = rows[index];
        if row.kernels.count == 0
            && row.transfers.count == 0
            && profile[row.range].spans == 0
            && children[index].is_empty()
        {
            continue;
        }
        match profile[row.range].parent {
            Some(parent) => {
                rows[parent.index()].kernels.merge(&row.kernels);
                rows[parent.index()].transfers.merge(&row.transfers);
                children[parent.index()].push(row);
            }
            None => pending.push(row),
        }
    }
    let lightest_first = |rows: &mut Vec<RangeWork>| {
        rows.sort_by_key(|row| {
            (
                row.gpu_time_ns(),
                profile[row.range].host_ns,
                Reverse(row.range),
            )
        })
    };
    lightest_first(&mut pending);
    let mut tree = Vec::new();
    while let Some(row) = pending.pop() {
        let within = &mut children[row.range.index()];
        lightest_first(within);
        pending.extend(within.iter().map(|&child| RangeWork {
            depth: row.depth + 1,
            ..child
        }));
        tree.push(row);
    }
    tree
}

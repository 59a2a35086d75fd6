//! Builds that CUPTI's checksum cannot tell apart. Those that share samples share a row.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::BuildHasher;

use gpuprof_model::{CubinCrc, Text};
use gpuprof_record::Work;

use super::scan::Scan;

type Builds = BTreeSet<CubinCrc>;

/// The builds of one row, and the ids under which samples that fell in any of them were written.
#[derive(Default)]
struct Group {
    builds: Builds,
    ids: Builds,
}

#[derive(Default)]
pub struct Similar {
    /// From a build or an id to that which names its row.
    rows: BTreeMap<(Text, CubinCrc), CubinCrc>,
    builds: BTreeMap<CubinCrc, Builds>,
}

impl Similar {
    pub fn find(scans: &[&Scan]) -> Self {
        let mut groups: BTreeMap<Text, Vec<Group>> = BTreeMap::new();
        for (symbol, mut group) in scans.iter().flat_map(|scan| shared_samples(scan)) {
            let known = groups.entry(symbol).or_default();
            let own = (group.builds.clone(), group.ids.clone());
            let overlaps = |other: &mut Group| {
                !other.builds.is_disjoint(&own.0) || !other.ids.is_disjoint(&own.1)
            };
            for other in known.extract_if(.., overlaps) {
                group.builds.extend(other.builds);
                group.ids.extend(other.ids);
            }
            known.push(group);
        }
        let mut similar = Self::default();
        for (symbol, groups) in groups {
            for Group { builds, ids } in groups {
                let row = match builds.first() {
                    Some(&only) if builds.len() == 1 => only,
                    _ => CubinCrc(rustc_hash::FxBuildHasher.hash_one(&builds)),
                };
                let members = builds.iter().chain(&ids);
                (similar.rows).extend(members.map(|&member| ((symbol.clone(), member), row)));
                if builds.len() > 1 {
                    similar.builds.insert(row, builds);
                }
            }
        }
        similar
    }

    /// What names the row that has this build's launches, or the samples under this id.
    pub fn row_of(&self, symbol: &Text, build: CubinCrc) -> CubinCrc {
        let row = self.rows.get(&(symbol.clone(), build));
        row.copied().unwrap_or(build)
    }

    /// None for the row of one build.
    pub fn builds_of(&self, row: CubinCrc) -> impl Iterator<Item = CubinCrc> {
        self.builds.get(&row).into_iter().flatten().copied()
    }
}

/// A build that never ran a kernel has none of its samples, but only a whole record shows that.
fn shared_samples(scan: &Scan) -> Vec<(Text, Group)> {
    if scan.tables.similar_builds.is_empty() {
        return Vec::new();
    }
    let mut launched = BTreeSet::new();
    for slot in scan.work.values() {
        if let Work::Kernel(kernel) = &slot.shape.work {
            launched.insert((scan.tables.name(kernel.symbol), kernel.build));
        }
    }
    let has_every_launch = scan.is_complete() && !scan.lacks_work() && !scan.info.windowed;
    let group = |&(id, symbol)| {
        let (all, symbol) = (
            scan.tables.similar_builds.get(&id)?,
            scan.tables.name(symbol),
        );
        let ran = |build| launched.contains(&(symbol.clone(), build));
        let is_known = has_every_launch && !ran(None) && all.iter().any(|&build| ran(Some(build)));
        let possible = all.iter().filter(|&&build| !is_known || ran(Some(build)));
        let group = Group {
            builds: possible.copied().collect(),
            ids: [id].into(),
        };
        Some((symbol, group))
    };
    scan.pcs.keys().filter_map(group).collect()
}

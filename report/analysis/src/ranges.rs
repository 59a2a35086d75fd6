//! GPU time by NVTX range. Ranges that differ only by a number are one row.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use gpuprof_model::names::{is_operator, range_stem};
use gpuprof_model::{Durations, Profile, RangeId, Text, Work};
use gpuprof_report_types as types;
use gpuprof_terms::format::duration;
use gpuprof_terms::order::Order;
use gpuprof_terms::sum::{ratio, total};

use crate::context::Context;
use crate::latency::{in_words, latency};

/// Names such as `conv1` are taken for a count when there are many, or a few of which none comes twice.
const MANY_NAMES: usize = 10;
const FEW_NAMES: usize = 3;

/// The work launched inside a range, those within it included.
#[derive(Clone, Debug, PartialEq)]
pub struct RangeWork {
    /// The first of the ranges that the row stands for.
    pub range: RangeId,
    /// The stem, where `names` is more than one.
    pub name: Text,
    pub names: usize,
    pub domain: Option<Text>,
    pub parent: Option<Text>,
    pub depth: usize,
    pub spans: u64,
    pub host_ns: u64,
    /// Spans are missing from those two, while their launches are counted.
    pub partial: bool,
    pub kernels: Durations,
    pub transfers: Durations,
    /// The part of those two that threads other than the range's own launched.
    pub from_other_threads: Durations,
}

impl RangeWork {
    pub fn gpu_time_ns(&self) -> u64 {
        self.kernels
            .total_ns
            .saturating_add(self.transfers.total_ns)
    }

    pub fn other_threads(&self) -> Option<String> {
        let own = &self.from_other_threads;
        match own.count {
            0 => None,
            count if count >= total([self.kernels.count, self.transfers.count]) => {
                Some("from another thread".into())
            }
            _ => Some(format!("{} from another thread", duration(own.total_ns))),
        }
    }
}

pub fn section(cx: &Context) -> Vec<types::Range> {
    let (rows, members): (Vec<_>, Vec<_>) = tree(cx.profile).into_iter().unzip();
    // A range that outlives the one that it began in has a second row, without that parent.
    let ended: BTreeSet<_> = rows
        .iter()
        .filter(|row| row.spans > 0)
        .map(|row| (&row.name, &row.domain))
        .collect();
    let typed = rows.iter().zip(&members).map(|(row, members)| {
        let latency = latency(cx.profile, members);
        types::Range {
            name: row.name.to_string(),
            names: row.names,
            domain: row.domain.as_deref().map(String::from),
            operator: is_operator(&cx.profile[row.range].name),
            parent: row.parent.as_deref().map(String::from),
            depth: row.depth,
            count: row.spans,
            continued: row.spans == 0 && ended.contains(&(&row.name, &row.domain)),
            host_ns: (row.spans > 0).then_some(row.host_ns),
            host_p50_ns: latency.p50_ns,
            host_p99_ns: latency.p99_ns,
            slowest_entry: (latency.slowest.first())
                .map(|entry| in_words(cx.profile, entry, &row.name)),
            slowest: latency.slowest,
            partial: row.partial,
            launches: row.kernels.count,
            gpu_time_ns: row.gpu_time_ns(),
            other_threads_ns: row.from_other_threads.total_ns,
            other_threads: row.other_threads(),
            share: ratio(row.gpu_time_ns(), cx.work_time_ns),
        }
    });
    typed.collect()
}

#[derive(Clone, Default)]
struct Node {
    kernels: Durations,
    transfers: Durations,
    from_other_threads: Durations,
    children: Vec<RangeId>,
}

impl Node {
    fn merge(&mut self, other: &Self) {
        self.kernels.merge(&other.kernels);
        self.transfers.merge(&other.transfers);
        self.from_other_threads.merge(&other.from_other_threads);
    }
}

/// As a tree: each range is followed by those within it, heaviest first.
pub fn ranges(profile: &Profile) -> Vec<RangeWork> {
    tree(profile).into_iter().map(|(row, _)| row).collect()
}

/// By range: the name of its row.
pub fn range_names(profile: &Profile) -> Vec<Text> {
    let mut names: Vec<Text> = profile
        .ranges
        .iter()
        .map(|range| range.name.clone())
        .collect();
    for (row, members) in tree(profile) {
        members
            .iter()
            .for_each(|id| names[id.index()] = row.name.clone());
    }
    names
}

fn tree(profile: &Profile) -> Vec<(RangeWork, Vec<RangeId>)> {
    let (nodes, roots) = nodes(profile);
    let rows_of = |siblings: &[RangeId], parent: Option<&RangeWork>| {
        let groups = groups(profile, siblings).into_iter();
        let mut rows: Vec<_> = groups
            .map(|(name, members)| (row(profile, &nodes, name, &members, parent), members))
            .collect();
        rows.order_by_key(|(row, _)| (row.gpu_time_ns(), row.host_ns, Reverse(row.range)));
        rows
    };
    let (mut pending, mut tree) = (rows_of(&roots, None), Vec::new());
    while let Some((row, members)) = pending.pop() {
        let children = members.iter().flat_map(|id| &nodes[id.index()].children);
        pending.extend(rows_of(&children.copied().collect::<Vec<_>>(), Some(&row)));
        tree.push((row, members));
    }
    tree
}

/// By range, with the work of those within it; and the outermost ranges.
fn nodes(profile: &Profile) -> (Vec<Node>, Vec<RangeId>) {
    let mut nodes = vec![Node::default(); profile.ranges.len()];
    for work in &profile.work {
        let Some(site) = work.site.map(|site| &profile[site]) else {
            continue;
        };
        if let Some(node) = site.range.map(|range| &mut nodes[range.index()]) {
            match profile[work.shape].work {
                Work::Kernel(..) => node.kernels.merge(&work.durations),
                Work::Transfer(..) => node.transfers.merge(&work.durations),
            }
        }
        if let Some(range) = site.foreign_range {
            (nodes[range.index()].from_other_threads).merge(&work.durations);
        }
    }
    let mut roots = Vec::new();
    for id in (0..nodes.len()).rev().map(RangeId::at) {
        let (before, [node, ..]) = nodes.split_at_mut(id.index()) else {
            continue;
        };
        let has_work = node.kernels.count > 0 || node.transfers.count > 0;
        if !has_work && profile[id].spans == 0 && node.children.is_empty() {
            continue;
        }
        match profile[id].parent {
            Some(parent) => {
                before[parent.index()].merge(node);
                before[parent.index()].children.push(id);
            }
            None => roots.push(id),
        }
    }
    (nodes, roots)
}

/// Siblings by the name that they are shown under.
fn groups(profile: &Profile, siblings: &[RangeId]) -> Vec<(Text, Vec<RangeId>)> {
    let mut by_stem = BTreeMap::<_, BTreeMap<&Text, Vec<RangeId>>>::new();
    for &id in siblings {
        let range = &profile[id];
        let stem = range_stem(&range.name).map(|stem| (Text::from(stem.text), stem.glued));
        let names = by_stem.entry((&range.domain, stem)).or_default();
        names.entry(&range.name).or_default().push(id);
    }
    let comes_once = |ids: &Vec<RangeId>| {
        total(ids.iter().map(|&id| profile[id].spans)) <= profile.processes.len() as u64
    };
    let mut groups = BTreeMap::<_, Vec<RangeId>>::new();
    for ((domain, stem), names) in by_stem {
        let stem = stem.filter(|&(_, glued)| match names.len() {
            1 => false,
            MANY_NAMES.. => true,
            count => !glued || count >= FEW_NAMES && names.values().all(comes_once),
        });
        for (name, ids) in names {
            let shown = stem.as_ref().map_or(name, |(stem, _)| stem);
            groups
                .entry((domain, shown.clone()))
                .or_default()
                .extend(ids);
        }
    }
    let named = groups.into_iter().map(|((_, name), ids)| (name, ids));
    named.collect()
}

fn row(
    profile: &Profile,
    nodes: &[Node],
    name: Text,
    members: &[RangeId],
    parent: Option<&RangeWork>,
) -> RangeWork {
    let ranges = || members.iter().map(|&id| &profile[id]);
    let mut work = Node::default();
    members.iter().for_each(|id| work.merge(&nodes[id.index()]));
    let range = members.iter().copied().fold(members[0], RangeId::min);
    RangeWork {
        range,
        name,
        names: ranges()
            .map(|range| &range.name)
            .collect::<BTreeSet<_>>()
            .len(),
        domain: profile[range].domain.clone(),
        parent: parent.map(|parent| parent.name.clone()),
        depth: parent.map_or(0, |parent| parent.depth + 1),
        spans: total(ranges().map(|range| range.spans)),
        host_ns: total(ranges().map(|range| range.host_ns)),
        partial: ranges().any(|range| range.partial),
        kernels: work.kernels,
        transfers: work.transfers,
        from_other_threads: work.from_other_threads,
    }
}

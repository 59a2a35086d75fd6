//! How many collectives each rank has begun on each communicator, and who is behind.

use std::collections::BTreeMap;

use gpuprof_model::Profile;
use gpuprof_report_types::{CollectiveCount, CommunicatorStatus, ProcessStatus};
use gpuprof_terms::format::{count, counted};
use gpuprof_terms::order::Order;

use super::groups::who;
use super::moment::Moment;

/// Different counts that a sentence names, below the highest.
const NAMED: usize = 3;

/// A process, its count, and the communicator's size as it knows that.
type Member<'a> = (&'a ProcessStatus, u64, Option<u32>);

/// The time from which its counts are known to have stood: it has waited for the GPU since.
fn since_ns(process: &ProcessStatus) -> u64 {
    let waiting = process.threads.iter().filter(|it| it.waits_for.is_some());
    let waited_ns = waiting.filter_map(|it| it.call_ns).max().unwrap_or(0);
    process.unix_ns.unwrap_or(0).saturating_sub(waited_ns)
}

/// `moments` and `rows` go together. Communicators with a rank behind come first.
pub fn section(
    profile: &Profile,
    moments: &[Option<Moment>],
    rows: &[ProcessStatus],
) -> Vec<CommunicatorStatus> {
    let mut by_id = BTreeMap::<Option<u64>, Vec<Member>>::new();
    for (at, row) in moments.iter().zip(rows) {
        for own in at.iter().flat_map(|at| &at.snapshot.communicators) {
            let members = by_id.entry(own.communicator).or_default();
            members.push((row, own.collectives, own.ranks));
        }
    }
    let row = |(id, members): (Option<u64>, Vec<Member>)| {
        let mut by_count = BTreeMap::<u64, Vec<&ProcessStatus>>::new();
        (members.iter()).for_each(|it| by_count.entry(it.1).or_default().push(it.0));
        let (most, ahead) = by_count.pop_last().unwrap_or_default();
        let verb = |some: &[&ProcessStatus], one, many| if some.len() == 1 { one } else { many };
        let (leaders, begun) = (who(&ahead), counted(most, "collective"));
        let mut text = format!("{leaders} {} begun {begun}", verb(&ahead, "has", "have"));
        for (&own, late) in by_count.iter().take(NAMED) {
            text += &format!(
                "; {} {} behind, at {}",
                who(late),
                verb(late, "is", "are"),
                count(own)
            );
        }
        if by_count.len() > NAMED {
            text += "; others lie between";
        }
        let size = members.iter().filter_map(|it| it.2).max().unwrap_or(0) as usize;
        if size > members.len() && profile.selection.rank.is_none() {
            text += &format!(
                "; {} of its {size} ranks gave no count",
                size - members.len()
            );
        }
        let late = members.iter().filter(|it| it.1 < most);
        let first_late_ns = late.clone().filter_map(|it| it.0.unix_ns).min();
        if first_late_ns.is_some_and(|late_ns| ahead.iter().all(|it| since_ns(it) > late_ns)) {
            text += ". They answered at different moments, so this shows in a healthy job too";
        }
        let counts = members
            .iter()
            .map(|&(row, collectives, _)| CollectiveCount {
                pid: row.pid,
                rank: row.rank,
                collectives,
            });
        CommunicatorStatus {
            id: id.map(|id| format!("{id:#x}")),
            collectives: most,
            behind: late.filter_map(|it| it.0.rank).collect(),
            counts: counts.collect(),
            text: text + ".",
        }
    };
    let mut all: Vec<_> = by_id.into_iter().map(row).collect();
    all.order_by_key(|it| (it.behind.is_empty(), std::cmp::Reverse(it.collectives)));
    all
}

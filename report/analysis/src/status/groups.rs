//! Folds processes in the same state together, so that the odd one stands out.

use std::collections::BTreeMap;

use gpuprof_report_types::{ProcessStatus, StateGroup};
use gpuprof_terms::format::{counted, name_list, number_list};
use gpuprof_terms::order::Order;

use super::state::State;

/// The headline names the largest group and this many of the smallest.
const ODD_ONES: usize = 3;
/// A larger group is counted rather than listed there.
const LISTED: usize = 3;

/// `rank 3`, `ranks 0-2, 4`, or `pid 41, pid 42`.
pub fn who(members: &[&ProcessStatus]) -> String {
    let ranks: Option<Vec<u32>> = members.iter().map(|member| member.rank).collect();
    match ranks {
        Some(mut ranks) => {
            ranks.dedup();
            let noun = if ranks.len() == 1 { "rank" } else { "ranks" };
            format!("{noun} {}", number_list(ranks))
        }
        None => name_list(members.iter().map(|member| &member.label), 4),
    }
}

/// With the headline.
pub fn fold(processes: &[ProcessStatus], states: &[State]) -> (Vec<StateGroup>, String) {
    let has_ranks = processes.iter().any(|process| process.rank.is_some());
    let uses_cuda = |it: &ProcessStatus| it.threads.iter().any(|thread| thread.calls_cuda);
    // A launcher such as mpirun, a rank's helper, or a worker that is long gone.
    let is_minor = |at: usize| {
        let own = &processes[at];
        let is_idle = own.answered && !uses_cuda(own);
        let has_twin = |it: &ProcessStatus| it.rank == own.rank && uses_cuda(it);
        has_ranks && own.rank.is_none() && !uses_cuda(own)
            || (is_idle || states[at].has_ended_unseen()) && processes.iter().any(has_twin)
    };
    let mut by_state = BTreeMap::<_, Vec<u32>>::new();
    for (at, state) in states.iter().enumerate() {
        by_state
            .entry((is_minor(at), state))
            .or_default()
            .push(at as u32);
    }
    let mut folded = Vec::from_iter(&by_state);
    folded.order_by_key(|((is_minor, _), members)| (*is_minor, members.len(), members[0]));
    let mut uses = BTreeMap::<String, usize>::new();
    (by_state.keys()).for_each(|(_, state)| *uses.entry(state.words(1)).or_default() += 1);
    let (mut groups, mut clauses) = (Vec::new(), Vec::new());
    for ((is_minor, state), positions) in folded {
        let members = Vec::from_iter(positions.iter().map(|&at| &processes[at as usize]));
        let is_one_rank = members
            .iter()
            .all(|it| it.rank.is_some() && it.rank == members[0].rank);
        let size = if is_one_rank { 1 } else { members.len() };
        let group = StateGroup {
            who: who(&members),
            state: match state.place.as_ref().filter(|_| uses[&state.words(1)] > 1) {
                Some(place) => format!("{} at {place}", state.words(size)),
                None => state.words(size),
            },
            members: positions.clone(),
        };
        let subject = match members.iter().all(|it| it.rank.is_some()) {
            _ if size <= LISTED => group.who.clone(),
            true => counted(size as u64, "rank"),
            false => counted(size as u64, "process"),
        };
        clauses.extend((!is_minor).then(|| (format!("{subject} {}", group.state), members.len())));
        groups.push(group);
    }
    (groups, headline(clauses))
}

/// `clauses` come with their numbers of processes, the smallest first.
fn headline(mut clauses: Vec<(String, usize)>) -> String {
    let Some((largest, _)) = clauses.pop() else {
        return "No process has started CUDA.".into();
    };
    let others: usize = clauses.iter().skip(ODD_ONES).map(|it| it.1).sum();
    let mut words = vec![largest];
    words.extend(clauses.into_iter().take(ODD_ONES).map(|it| it.0));
    words.extend(
        (others > 0).then(|| format!("{} elsewhere", counted(others as u64, "more process"))),
    );
    words.join("; ") + "."
}

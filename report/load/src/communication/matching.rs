//! Finds each collective on the other ranks, by communicator and order.
//!
//! A collective ends on all ranks at about the same moment, so the rank that arrived last has the
//! shortest kernel, and the others waited for as long as theirs are longer. No clocks need agree.

use std::collections::{BTreeMap, BTreeSet};

use gpuprof_model::communication::Unmatched;
use gpuprof_model::{Operation, Profile, Text};
use rustc_hash::FxHashMap;

use super::exchange::{Exchange, Meeting};

/// Fewer collectives than this may keep time by chance.
const LEAST_FOR_RHYTHM: usize = 8;

pub struct Member<'a> {
    /// Those on the rank's GPU, in the order of their calls.
    pub exchanges: Vec<&'a mut Exchange>,
    /// Its threads may count for several GPUs at once, and its numbers then say nothing.
    pub has_one_gpu: bool,
    /// The profile has its first collective, if it has any.
    pub is_from_start: bool,
    /// It flushed everything at its end, so that none is missing there.
    pub is_to_end: bool,
    pub unmatched: &'a mut Vec<Unmatched>,
}

/// One rank's part in a communicator.
struct Party<'a> {
    member: usize,
    exchanges: Vec<&'a mut Exchange>,
}

pub fn match_all(profile: &Profile, members: &mut [Member]) {
    let mut communicators: BTreeMap<Option<Text>, Vec<Party>> = BTreeMap::new();
    let mut unmatched = vec![BTreeSet::new(); members.len()];
    for (member, own) in members.iter_mut().enumerate() {
        let mut parts: BTreeMap<Option<Text>, Vec<&mut Exchange>> = BTreeMap::new();
        // A rank with none of the collectives that name no communicator runs another sequence too.
        parts.insert(None, Vec::new());
        for exchange in own.exchanges.drain(..) {
            if exchange.kind.kernel.is_none() {
                continue;
            }
            if !exchange.is_collective() {
                unmatched[member].insert(Unmatched::PointToPoint);
            }
            // Without a communicator, sends and receives are a part of the sequence that must be alike.
            if exchange.is_collective() || exchange.communicator.is_none() {
                let part = parts.entry(exchange.communicator.clone()).or_default();
                part.push(exchange);
            }
        }
        for (name, exchanges) in parts {
            let parties = communicators.entry(name).or_default();
            parties.push(Party { member, exchanges });
        }
    }
    let mut next_id = 0;
    for (name, mut parties) in communicators {
        let has_collectives = |party: &&Party| party.exchanges.iter().any(|it| it.is_collective());
        let concerned: Vec<usize> = (parties.iter().filter(has_collectives))
            .map(|party| party.member)
            .collect();
        let is_numbered = |party: &Party| {
            members[party.member].has_one_gpu
                && party.exchanges.iter().all(|it| it.sequence.is_some())
        };
        let why = if concerned.is_empty() {
            continue;
        } else if parties.len() < 2 {
            Unmatched::Alone
        } else if parties.iter().all(is_numbered) {
            keep_common_numbers(&mut parties);
            if meet(&mut parties, &mut next_id) {
                continue;
            }
            Unmatched::UnlikeRecords
        } else if line_up(profile, members, &mut parties) && meet(&mut parties, &mut next_id) {
            continue;
        } else if name.is_some() {
            Unmatched::UnlikeRecords
        } else {
            Unmatched::UnlikeSequences
        };
        for member in concerned {
            unmatched[member].insert(why);
        }
    }
    for (member, reasons) in members.iter_mut().zip(unmatched) {
        member.unmatched.extend(reasons);
    }
}

/// Leaves the numbers for which every party has as many kernels as the first.
fn keep_common_numbers(parties: &mut [Party]) {
    let mut counts: FxHashMap<Option<u64>, (usize, usize)> = FxHashMap::default();
    for party in parties.iter_mut() {
        party.exchanges.sort_by_key(|it| it.sequence);
        for kernels in party.exchanges.chunk_by(|a, b| a.sequence == b.sequence) {
            let (each, agreeing) =
                (counts.entry(kernels[0].sequence)).or_insert((kernels.len(), 0));
            *agreeing += usize::from(*each == kernels.len());
        }
    }
    let all = parties.len();
    for party in parties {
        party.exchanges.retain(|it| counts[&it.sequence].1 == all);
    }
}

/// Whether the parties run the same sequence, once the ends that only some have on record are cut off.
fn line_up(profile: &Profile, members: &[Member], parties: &mut [Party]) -> bool {
    let all = |test: fn(&Member) -> bool| parties.iter().all(|it| test(&members[it.member]));
    let (from_start, to_end) = (all(|it| it.is_from_start), all(|it| it.is_to_end));
    let is_equally_long =
        (parties.iter()).all(|party| party.exchanges.len() == parties[0].exchanges.len());
    if from_start && (is_equally_long || to_end) {
        return is_equally_long && are_alike(profile, parties);
    }
    if (from_start || is_equally_long) && are_alike(profile, parties) && keep_time(parties) {
        return true;
    }
    // Windows open at other moments. The clocks only suggest where to begin, and the rhythm confirms it.
    let first_ends = parties.iter().filter_map(|it| it.exchanges.first());
    let begin_ns = first_ends.map(|it| it.span.end).max().unwrap_or(0);
    let fewest = |all: &[Party]| all.iter().map(|it| it.exchanges.len()).min().unwrap_or(0);
    let least = (fewest(parties) / 2).max(LEAST_FOR_RHYTHM);
    for party in parties.iter_mut() {
        let distance = |&at: &usize| party.exchanges[at].span.end.abs_diff(begin_ns);
        let nearest = (0..party.exchanges.len()).min_by_key(distance);
        party.exchanges.drain(..nearest.unwrap_or(0));
    }
    fewest(parties) >= least && are_alike(profile, parties) && keep_time(parties)
}

/// As far as both go.
fn are_alike(profile: &Profile, parties: &[Party]) -> bool {
    let symbol = |it: &Exchange| it.kind.kernel.map(|kernel| &profile[kernel].symbol);
    let is_alike = |(a, b): (&&mut Exchange, &&mut Exchange)| {
        // Other operations may move other amounts on each rank.
        let is_even = a.kind.operation == Operation::AllReduce;
        a.kind.operation == b.kind.operation
            && (a.kind.kernel == b.kind.kernel || symbol(a) == symbol(b))
            && (!is_even || a.kind.bytes.zip(b.kind.bytes).is_none_or(|(a, b)| a == b))
    };
    let first = &parties[0].exchanges;
    (parties.iter()).all(|party| party.exchanges.iter().zip(first).all(is_alike))
}

/// Whether the time from one collective's end to the next is about the same on all ranks.
fn keep_time(parties: &[Party]) -> bool {
    fn beats(party: &Party) -> impl Iterator<Item = u64> {
        let pairs = party.exchanges.windows(2);
        pairs.map(|pair| pair[1].span.end.abs_diff(pair[0].span.end))
    }
    parties.iter().all(|party| {
        let (mut off, mut all) = (0u128, 0u128);
        for (own, first) in beats(party).zip(beats(&parties[0])) {
            off += u128::from(own.abs_diff(first));
            all += u128::from(first);
        }
        off * 10 <= all
    })
}

/// The parties' collectives are the same, position by position. Returns whether there were any.
fn meet(parties: &mut [Party], next_id: &mut u64) -> bool {
    let count = parties.iter().map(|it| it.exchanges.len()).min();
    let mut shortest_ns = vec![u64::MAX; count.unwrap_or(0)];
    for party in parties.iter() {
        for (shortest_ns, exchange) in shortest_ns.iter_mut().zip(&party.exchanges) {
            *shortest_ns = exchange.duration_ns().min(*shortest_ns);
        }
    }
    for party in parties {
        let places = (*next_id..).zip(&shortest_ns).zip(&mut party.exchanges);
        for ((id, &shortest_ns), exchange) in places {
            // 0 says that some rank's kernel has no times.
            if exchange.is_collective() && shortest_ns > 0 {
                let waiting_ns = exchange.duration_ns() - shortest_ns;
                exchange.met = Some(Meeting { id, waiting_ns });
            }
        }
    }
    *next_id += shortest_ns.len() as u64;
    !shortest_ns.is_empty()
}

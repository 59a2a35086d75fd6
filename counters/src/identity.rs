//! What an event counts, whichever way it was spelt.

use crate::event::Identity;
use crate::{Event, Machine, names};

/// Those of `candidates` that count what `event` counts, its own name first.
pub(crate) fn known_as(
    event: &Event,
    candidates: impl Iterator<Item = &'static str>,
    machine: &Machine,
) -> Vec<&'static str> {
    let own = sum(event);
    let mut kinds = event.codes().map(|code| code.only_on.as_deref());
    let first = kinds.next().flatten();
    let only = first.filter(|_| kinds.all(|kind| kind == first));
    let only = only.and_then(|name| machine.pmu(name));
    let same = candidates.filter(|&name| {
        !own.is_empty()
            && Some(name) != event.canonical
            && names::portable(name, only, machine).is_some_and(|other| sum(&other) == own)
    });
    event.canonical.into_iter().chain(same).collect()
}

fn sum(event: &Event) -> Vec<(Identity, i32)> {
    let terms = event.terms.iter().flatten();
    let mut sum: Vec<_> = terms
        .flat_map(|term| term.codes.iter().map(|code| (code.identity(), term.factor)))
        .collect();
    sum.sort_unstable();
    sum
}

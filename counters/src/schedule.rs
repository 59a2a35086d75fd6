//! Which events are counted together.
//!
//! The members of a `{group}` and the operands of a difference must be. Those of a sum or a ratio are where they fit.

use crate::groups::{Addition, Class, Counter, GroupId, KernelGroups, Sharing};
use crate::open::{Failure, is_denial, with_true_modes};
use crate::{Event, Machine, Modes, Refusal, Term};

/// An event, and the modes in which it is opened.
type Asked<'a> = (&'a Event, Modes);

/// Where an event's counters are.
pub(crate) struct Seat {
    pub modes: Modes,
    /// The PMU of an event that leaves out some kinds of core.
    pub only_on: Option<String>,
    /// For each term, its counter on each kind of core.
    pub terms: Vec<Vec<(GroupId, Counter)>>,
}

impl Seat {
    pub fn groups(&self) -> impl Iterator<Item = GroupId> {
        self.terms.iter().flatten().map(|&(group, _)| group)
    }
}

pub(crate) struct Schedule<'a> {
    pub groups: KernelGroups,
    machine: &'a Machine,
}

/// Opens `event` and closes it again. The answer is the modes that it would really count.
pub fn try_open(event: &Event, machine: &Machine) -> Result<Modes, Refusal> {
    let modes = Schedule::new(machine).allowed_modes(event)?;
    Ok(event.counted_modes(modes))
}

impl<'a> Schedule<'a> {
    pub fn new(machine: &'a Machine) -> Self {
        Self {
            groups: KernelGroups::default(),
            machine,
        }
    }

    /// Seats one of the user's groups, if possible in the kernel's groups `near`.
    pub fn add(&mut self, events: &[Event], near: &[GroupId]) -> Vec<Result<Seat, Refusal>> {
        if let Some(seats) = self.all_at_once(events, near) {
            return seats.into_iter().map(Ok).collect();
        }
        if let [event] = events {
            return vec![self.alone(event, near)];
        }
        let mut together: Vec<Asked> = Vec::new();
        let mut outcomes = Vec::new();
        for event in events {
            outcomes.push(self.allowed_modes(event).and_then(|modes| {
                let more = [&together[..], &[(event, modes)]].concat();
                self.open(&more, &[], Sharing::Never)
                    .map_err(|failure| match failure {
                        (libc::EINVAL | libc::ENOSPC | libc::E2BIG, _) => Refusal::GroupTooLarge,
                        failure => self.refusal(failure),
                    })?;
                together = more;
                Ok(())
            }));
        }
        let mut seats = (self.seat(&together, near, Sharing::IfRoom))
            .map(Vec::into_iter)
            .map_err(|failure| self.refusal(failure));
        let seat = |(event, outcome): (&Event, _)| match (outcome, &mut seats) {
            (Ok(()), Ok(seats)) => seats.next().ok_or(Refusal::GroupTooLarge),
            (Ok(()), Err(refusal)) => Err(refusal.clone()),
            (Err(Refusal::GroupTooLarge), _) if event.modifiers.weak() => self.alone(event, &[]),
            (Err(refusal), _) => Err(refusal),
        };
        events.iter().zip(outcomes).map(seat).collect()
    }

    /// Whether these would be counted at the same moments in a group of their own.
    pub fn could_group(&self, pair: [Asked; 2]) -> bool {
        let [first, second] = pair.map(|asked| kinds_of_core(&[asked]));
        let same_cores = first == second || first == [None] || second == [None];
        same_cores && self.open(&pair, &[], Sharing::Never).is_ok()
    }

    /// The usual case, which opens nothing in vain.
    fn all_at_once(&mut self, events: &[Event], near: &[GroupId]) -> Option<Vec<Seat>> {
        if events.iter().any(|event| event.terms.is_err()) {
            return None;
        }
        let in_modes = |narrow: bool| -> Vec<Asked> {
            let modes = |event: &Event| match event.modifiers.modes() {
                modes if narrow && event.may_narrow() => modes.user_only(),
                modes => modes,
            };
            events.iter().map(|event| (event, modes(event))).collect()
        };
        match self.seat(&in_modes(false), near, sharing(events)) {
            Err((errno, _)) if is_denial(errno) => {
                self.seat(&in_modes(true), near, sharing(events)).ok()
            }
            seats => seats.ok(),
        }
    }

    /// An event that finds no room as a whole is counted term by term.
    fn alone(&mut self, event: &Event, near: &[GroupId]) -> Result<Seat, Refusal> {
        let modes = self.allowed_modes(event)?;
        let sharing = sharing(std::slice::from_ref(event));
        let seats = self.seat(&[(event, modes)], near, sharing).or_else(|_| {
            let seats = terms(event).map(|term| self.seat(&[(&term, modes)], &[], Sharing::Always));
            let seats = seats.collect::<Result<Vec<_>, _>>()?;
            Ok(seats.into_iter().flatten().collect())
        });
        let seats = seats.map_err(|failure| self.refusal(failure))?;
        Ok(Seat {
            modes,
            only_on: seats.first().and_then(|seat| seat.only_on.clone()),
            terms: seats.into_iter().flat_map(|seat| seat.terms).collect(),
        })
    }

    /// The modes in which each of the event's counters opens by itself.
    fn allowed_modes(&self, event: &Event) -> Result<Modes, Refusal> {
        event.terms.as_ref().map_err(Refusal::clone)?;
        let each = |modes| {
            terms(event)
                .try_for_each(|term| self.open(&[(&term, modes)], &[], Sharing::Never).map(drop))
        };
        with_true_modes(event, self.machine, each).map(|(modes, ())| modes)
    }

    fn seat(
        &mut self,
        events: &[Asked],
        near: &[GroupId],
        sharing: Sharing,
    ) -> Result<Vec<Seat>, Failure> {
        let additions = self.open(events, near, sharing)?;
        let groups = additions.into_iter().map(|added| self.groups.keep(added));
        let lanes: Vec<_> = kinds_of_core(events).into_iter().zip(groups).collect();
        let seat = |&(event, modes): &Asked| {
            let counters = |term| {
                let each = lanes.iter().flat_map(|&(kind, group)| {
                    counters_on(kind, term, modes).map(move |counter| (kind, (group, counter)))
                });
                each.unzip::<_, _, Vec<_>, Vec<_>>()
            };
            let (kinds, terms): (Vec<_>, Vec<_>) =
                event.terms.iter().flatten().map(counters).unzip();
            let some = kinds
                .first()
                .filter(|kinds| kinds.len() < self.machine.core_pmus().count());
            Seat {
                modes,
                only_on: some.and_then(|kinds| kinds.first()?.map(str::to_owned)),
                terms,
            }
        };
        Ok(events.iter().map(seat).collect())
    }

    /// One group for each kind of core, or none.
    fn open(
        &self,
        events: &[Asked],
        near: &[GroupId],
        sharing: Sharing,
    ) -> Result<Vec<Addition>, Failure> {
        let on_kind = |kind: Option<&str>| {
            let counters = events.iter().flat_map(|&(event, modes)| {
                (event.terms.iter().flatten()).flat_map(move |term| counters_on(kind, term, modes))
            });
            let counters: Vec<Counter> = counters.collect();
            let is_on_core = |counter: &Counter| self.machine.is_core_event(counter.code.kind);
            let class = Class {
                only_on: kind.map(str::to_owned),
                on_core: counters.iter().any(is_on_core),
                pinned: events.iter().any(|(event, _)| event.modifiers.pinned()),
                exclusive: events.iter().any(|(event, _)| event.modifiers.exclusive()),
            };
            (self.groups).open(&class, &counters, near, sharing, self.machine)
        };
        kinds_of_core(events).into_iter().map(on_kind).collect()
    }

    fn refusal(&self, (errno, attr): Failure) -> Refusal {
        Refusal::of(errno, &attr, self.machine)
    }
}

/// A sum of estimates is as good as they are, but their difference can be far off.
fn sharing(events: &[Event]) -> Sharing {
    match events {
        [event] if event.terms.iter().flatten().all(|term| term.factor > 0) => Sharing::Always,
        _ => Sharing::IfRoom,
    }
}

/// Each term as an event of its own.
fn terms(event: &Event) -> impl Iterator<Item = Event> {
    event.terms.iter().flatten().map(|term| Event {
        terms: Ok(vec![term.clone()]),
        ..event.clone()
    })
}

/// The PMUs that need a group each. `None` stands for all, where there is one kind of core or none is used.
fn kinds_of_core<'a>(events: &[Asked<'a>]) -> Vec<Option<&'a str>> {
    let codes = events.iter().flat_map(|(event, _)| event.codes());
    let mut kinds: Vec<_> = codes.map(|code| code.only_on.as_deref()).collect();
    kinds.sort_unstable();
    kinds.dedup();
    if kinds.len() > 1 {
        kinds.retain(Option::is_some);
    }
    kinds
}

fn counters_on(kind: Option<&str>, term: &Term, modes: Modes) -> impl Iterator<Item = Counter> {
    (term.codes.iter())
        .filter(move |code| code.only_on.is_none() || code.only_on.as_deref() == kind)
        .map(move |code| Counter {
            code: code.clone(),
            modes,
        })
}

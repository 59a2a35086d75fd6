//! Counting a list of events over one run of a program.

use std::fs::File;

use crate::groups::{GroupId, KernelGroups};
use crate::identity::known_as;
use crate::schedule::{Schedule, Seat};
use crate::{
    Code, Count, Coverage, Event, Group, Machine, Measured, Refusal, TermReadings, Times, ratio,
};

const RESERVED_FILES: usize = 16;

/// Counters for the next programs that the opening thread starts, and for all their descendants.
///
/// They are opened on that thread, switched off. A child inherits them, and its `exec` switches them on.
pub struct Counters {
    members: Vec<Member>,
    groups: KernelGroups,
    watchdog: bool,
}

struct Member {
    event: Event,
    known_as: Vec<&'static str>,
    seat: Result<Seat, Refusal>,
    never_with: Vec<usize>,
}

impl Member {
    fn makes_ratio_with(&self, other: &Self) -> bool {
        ratio::are_operands(&self.known_as, &other.known_as)
    }

    fn groups(&self) -> impl Iterator<Item = GroupId> {
        self.seat.iter().flat_map(Seat::groups)
    }

    /// The kernel's groups that it is counted in.
    fn moments(&self, groups: &KernelGroups) -> Vec<GroupId> {
        let mut ids: Vec<_> = self.groups().map(|id| groups.now(id)).collect();
        ids.sort_unstable();
        ids.dedup();
        ids
    }

    /// Whether its terms take turns. Each kind of core has a group of its own anyway.
    fn is_split(&self, groups: &KernelGroups) -> bool {
        let first_term = self.seat.iter().flat_map(|seat| seat.terms.first());
        self.moments(groups).len() > first_term.flatten().count()
    }
}

impl Counters {
    pub fn open(groups: &[Group], machine: &Machine) -> Self {
        // Held meanwhile, so that counters never take the descriptors that starting a program needs.
        let _reserve: Vec<File> = (0..RESERVED_FILES)
            .flat_map(|_| File::open("/dev/null"))
            .collect();
        let (mut members, mut queue) = (Vec::new(), Vec::new());
        for group in groups {
            queue.push((group, members.len()..members.len() + group.events.len()));
            members.extend(group.events.iter().map(|event| Member {
                event: event.clone(),
                known_as: known_as(event, ratio::operands(), machine),
                seat: Err(Refusal::NeverRan),
                never_with: Vec::new(),
            }));
        }
        // The others must fit into what the pinned ones leave.
        queue.sort_by_key(|(group, _)| !group.events.iter().any(|event| event.modifiers.pinned()));

        let mut schedule = Schedule::new(machine);
        for (group, places) in queue {
            let own = &members[places.clone()];
            let near: Vec<GroupId> = (members.iter())
                .filter(|other| own.iter().any(|member| member.makes_ratio_with(other)))
                .flat_map(Member::groups)
                .collect();
            for (place, seat) in places.zip(schedule.add(&group.events, &near)) {
                members[place].seat = seat;
            }
        }
        for place in 0..members.len() {
            let never =
                |&other: &usize| never_together(&members[place], &members[other], &schedule);
            members[place].never_with = (0..members.len()).filter(never).collect();
        }
        Self {
            members,
            groups: schedule.groups,
            watchdog: machine.has_watchdog(),
        }
    }

    /// Stops counting, in programs that still run too, and gives one count for each event.
    pub fn finish(self, times: &Times) -> Vec<Count> {
        let read = self.groups.read(self.watchdog);
        let measure = |event: &Event, seat: &Seat| {
            if let Some(tool) = event.tool {
                return Ok(Measured {
                    value: tool.of(times).as_nanos() as f64,
                    coverage: Coverage::Whole,
                });
            }
            let mut terms = Vec::new();
            for (term, counters) in event.terms.iter().flatten().zip(&seat.terms) {
                let readings = counters.iter().map(|(id, counter)| read(*id, counter));
                terms.push(TermReadings {
                    factor: term.factor,
                    readings: readings.collect::<Result<_, _>>()?,
                });
            }
            Measured::of(&terms, seat.only_on.as_deref(), self.watchdog)
        };
        let moments: Vec<_> = (self.members.iter())
            .map(|member| member.moments(&self.groups))
            .collect();
        let count = |(place, member): (usize, &Member)| {
            let seat = member.seat.as_ref();
            let first_alike = moments.iter().position(|other| *other == moments[place]);
            Count {
                event: member.event.clone(),
                known_as: member.known_as.clone(),
                modes: seat.map_or(member.event.modifiers.modes(), |seat| {
                    member.event.counted_modes(seat.modes)
                }),
                group: first_alike.filter(|_| !member.is_split(&self.groups)),
                never_with: member.never_with.clone(),
                result: (seat.map_err(Refusal::clone))
                    .and_then(|seat| measure(&member.event, seat)),
            }
        };
        self.members.iter().enumerate().map(count).collect()
    }
}

/// Whether two operands of a ratio are such that grouping them would not help.
fn never_together(one: &Member, other: &Member, schedule: &Schedule) -> bool {
    let (Ok(seat), Ok(other_seat), true) = (&one.seat, &other.seat, one.makes_ratio_with(other))
    else {
        return false;
    };
    let groups = &schedule.groups;
    let are_together = one.moments(groups) == other.moments(groups) && !one.is_split(groups);
    let has_clock = (one.event.codes().chain(other.event.codes())).any(Code::is_clock);
    let always_could = has_clock && !one.is_split(groups) && !other.is_split(groups);
    !are_together
        && !always_could
        && !schedule.could_group([(&one.event, seat.modes), (&other.event, other_seat.modes)])
}

//! The kernel's groups. Events that need the same counter share it, by joining one group as far as the PMU has room.
//!
//! Whether a group fits is asked of the kernel, which refuses the member that could never be scheduled with the rest.

use std::fs::File;
use std::os::fd::AsRawFd;

use perf_event_open_sys::bindings as sys;

use crate::open::{self, Failure, open_on_this_thread};
use crate::{Code, Machine, Modes, Reading, Refusal, names};

#[derive(Clone)]
pub(crate) struct Counter {
    pub code: Code,
    pub modes: Modes,
}

impl PartialEq for Counter {
    fn eq(&self, other: &Self) -> bool {
        (self.code.identity(), self.modes) == (other.code.identity(), other.modes)
    }
}

/// What all the members of a group have in common. Groups of different classes run at different moments.
#[derive(Clone, PartialEq)]
pub(crate) struct Class {
    /// On a hybrid CPU, the PMU of its kind of core.
    pub only_on: Option<String>,
    /// It takes hardware counters, so even its software events count only while it has them.
    pub on_core: bool,
    pub pinned: bool,
    pub exclusive: bool,
}

/// How counters may relate to those that are open already.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sharing {
    /// In a group of their own, to see whether they fit at all.
    Never,
    /// None is opened a second time.
    Always,
    /// One is opened again if the group that has it is too full.
    IfRoom,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct GroupId(usize);

struct KernelGroup {
    class: Class,
    /// The leader comes first. Empty once the group has moved.
    members: Vec<(Counter, File)>,
    /// The group that took over all its counters.
    moved_to: Option<GroupId>,
}

impl KernelGroup {
    fn counters(&self) -> impl Iterator<Item = &Counter> {
        self.members.iter().map(|(counter, _)| counter)
    }

    fn has(&self, wanted: &Counter) -> bool {
        self.counters().any(|counter| counter == wanted)
    }
}

/// Counters that have been opened for a group. Dropping it closes them, and leaves that group as it was.
pub(crate) struct Addition {
    class: Class,
    to: Option<GroupId>,
    members: Vec<(Counter, File)>,
}

#[derive(Default)]
pub(crate) struct KernelGroups(Vec<KernelGroup>);

impl KernelGroups {
    /// Finds room for `wanted` in one group: with the groups `near` too, if that fits.
    pub fn open(
        &self,
        class: &Class,
        wanted: &[Counter],
        near: &[GroupId],
        sharing: Sharing,
        machine: &Machine,
    ) -> Result<Addition, Failure> {
        let alike = |id: &GroupId| self.0[id.0].class == *class && sharing != Sharing::Never;
        let shares = |id: &GroupId| wanted.iter().any(|counter| self.0[id.0].has(counter));
        let holds_all = |id: &GroupId| wanted.iter().all(|counter| self.0[id.0].has(counter));
        let sharers: Vec<_> = self.ids().filter(alike).filter(shares).collect();
        let mut all: Vec<_> = near.iter().map(|&id| self.now(id)).filter(alike).collect();
        all.extend(&sharers);
        all.sort_unstable();
        all.dedup();

        let mut choices = vec![all];
        choices.extend(sharers.iter().copied().find(holds_all).map(|id| vec![id]));
        choices.push(sharers.clone());
        if sharing == Sharing::IfRoom {
            choices.extend(sharers.iter().map(|&id| vec![id]));
            choices.push(Vec::new());
        }
        choices.dedup();
        let join = |groups: &[GroupId]| self.join(class, wanted, groups, machine);
        let first = join(&choices[0]);
        (choices[1..].iter()).fold(first, |found, groups| found.or_else(|_| join(groups)))
    }

    /// Keeps the addition, and closes the groups that it has made needless.
    pub fn keep(&mut self, Addition { class, to, members }: Addition) -> GroupId {
        let id = to.unwrap_or_else(|| {
            self.0.push(KernelGroup {
                class,
                members: Vec::new(),
                moved_to: None,
            });
            GroupId(self.0.len() - 1)
        });
        self.0[id.0].members.extend(members);
        for other in self.ids().filter(|&other| other != id) {
            let (small, large) = (&self.0[other.0], &self.0[id.0]);
            if small.moved_to.is_none()
                && small.class == large.class
                && small.counters().all(|counter| large.has(counter))
            {
                self.0[other.0].members.clear();
                self.0[other.0].moved_to = Some(id);
            }
        }
        id
    }

    /// The group that has the counters of `id` by now.
    pub fn now(&self, id: GroupId) -> GroupId {
        self.0[id.0].moved_to.map_or(id, |next| self.now(next))
    }

    /// Stops all counters, and reads each once.
    pub fn read(&self, watchdog: bool) -> impl Fn(GroupId, &Counter) -> Result<Reading, Refusal> {
        let leaders = self.0.iter().filter_map(|group| group.members.first());
        leaders.for_each(|(_, leader)| open::stop(leader));
        let read = |group: &KernelGroup| -> Vec<_> {
            let members = group.members.iter();
            members
                .map(|(_, file)| open::read(file, watchdog))
                .collect()
        };
        let readings: Vec<_> = self.0.iter().map(read).collect();
        move |id, wanted| {
            let GroupId(place) = self.now(id);
            let mut all = self.0[place].counters().zip(&readings[place]);
            all.find(|(counter, _)| *counter == wanted)
                .map_or(Err(Refusal::NeverRan), |(_, reading)| reading.clone())
        }
    }

    fn ids(&self) -> impl Iterator<Item = GroupId> + use<> {
        (0..self.0.len()).map(GroupId)
    }

    /// Opens what the largest of `groups` lacks of the others and of `wanted`.
    fn join(
        &self,
        class: &Class,
        wanted: &[Counter],
        groups: &[GroupId],
        machine: &Machine,
    ) -> Result<Addition, Failure> {
        let theirs = groups.iter().flat_map(|id| self.0[id.0].counters());
        let all: Vec<&Counter> = theirs.chain(wanted).collect();
        let must_lead = all.iter().find_map(|counter| {
            Some(Counter {
                code: counter.code.leader()?,
                modes: counter.modes,
            })
        });
        let to = (groups.iter().copied())
            .filter(|id| {
                must_lead.is_none() || self.0[id.0].counters().next() == must_lead.as_ref()
            })
            .max_by_key(|id| self.0[id.0].members.len());
        let old = to.map_or(&[][..], |id| &self.0[id.0].members);

        let mut members: Vec<(Counter, File)> = Vec::new();
        for counter in must_lead.iter().chain(all) {
            if !old.iter().chain(&members).any(|(own, _)| own == counter) {
                let leader = old.first().or(members.first()).map(|(_, file)| file);
                members.push((counter.clone(), open_member(counter, class, leader)?));
            }
        }
        let on_core = |(counter, _): &&(Counter, File)| machine.is_core_event(counter.code.kind);
        if let Some((_, leader)) = old.first().or(members.first())
            && !members.is_empty()
            && old.iter().chain(&members).filter(on_core).count() > 1
        {
            self.leaves_room(class, leader, machine)?;
        }
        Ok(Addition {
            class: class.clone(),
            to,
            members,
        })
    }

    /// The kernel tries a group on an empty PMU, so it accepts one that pinned events, such as the NMI watchdog's
    /// cycles, then keep off for ever. Their likes join the group for a moment.
    fn leaves_room(&self, class: &Class, leader: &File, machine: &Machine) -> Result<(), Failure> {
        let only = class.only_on.as_deref().and_then(|name| machine.pmu(name));
        let watchdog = (machine.has_watchdog())
            .then(|| names::portable("cycles", only, machine))
            .flatten();
        let pinned = (self.0.iter())
            .filter(|group| !class.pinned && group.class.pinned)
            .filter(|group| group.class.only_on == class.only_on)
            .flat_map(KernelGroup::counters);
        let mut held = Vec::new();
        let watchdog = watchdog.iter().flat_map(|event| event.codes());
        for code in watchdog.chain(pinned.map(|counter| &counter.code)) {
            let like = Counter {
                code: code.clone(),
                modes: Modes::ALL.user_only(),
            };
            match open_member(&like, class, Some(leader)) {
                Err(full @ (libc::EINVAL | libc::ENOSPC, _)) => return Err(full),
                opened => held.push(opened),
            }
        }
        Ok(())
    }
}

fn open_member(counter: &Counter, class: &Class, leader: Option<&File>) -> Result<File, Failure> {
    let mut attr = counter.code.attr(counter.modes);
    attr.read_format =
        u64::from(sys::PERF_FORMAT_TOTAL_TIME_ENABLED | sys::PERF_FORMAT_TOTAL_TIME_RUNNING);
    attr.set_inherit(1);
    if leader.is_none() {
        attr.set_disabled(1);
        attr.set_enable_on_exec(1);
        attr.set_pinned(class.pinned.into());
        attr.set_exclusive(class.exclusive.into());
    }
    open_on_this_thread(attr, leader.map(File::as_raw_fd))
}

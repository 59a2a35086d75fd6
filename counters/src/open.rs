//! Opening and reading counters.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsRawFd, FromRawFd, RawFd};

use perf_event_open_sys::bindings::{self as sys, perf_event_attr};

use crate::{Code, Count, Event, Group, Machine, Measured, Modes, Reading, Refusal, TermReadings};

const RESERVED_FILES: usize = 16;

/// Counters for the next programs that the opening thread starts, and for all their descendants.
///
/// They are opened on that thread, switched off. A child inherits them, and its `exec` switches them on.
pub struct Counters {
    events: Vec<Member>,
    watchdog: bool,
}

struct Member {
    event: Event,
    group: usize,
    opened: Result<Opened, Refusal>,
}

struct Opened {
    modes: Modes,
    only_on: Option<String>,
    /// For each term, a file for each of its counters.
    files: Vec<Vec<File>>,
}

/// The kernel's groups behind one of ours: one for each kind of core, with its leader once it has one.
type Lanes = Vec<(Option<String>, Option<RawFd>)>;

impl Counters {
    pub fn open(groups: &[Group], machine: &Machine) -> Self {
        // Held meanwhile, so that counters never take the descriptors that starting a program needs.
        let _reserve: Vec<File> = (0..RESERVED_FILES)
            .flat_map(|_| File::open("/dev/null"))
            .collect();
        let mut events = Vec::new();
        let mut numbers = 0..;
        for group in groups {
            let number = numbers.next().unwrap_or_default();
            let mut lanes = lanes(&group.events);
            for event in &group.events {
                let mut member = Member {
                    event: event.clone(),
                    group: number,
                    opened: open_event(event, &mut lanes, machine),
                };
                if member.opened.is_err() && lanes.iter().any(|(_, leader)| leader.is_some()) {
                    member.group = numbers.next().unwrap_or_default();
                    member.opened = open_alone(event, machine).and_then(|alone| {
                        event
                            .modifiers
                            .weak()
                            .then_some(alone)
                            .ok_or(Refusal::GroupTooLarge)
                    });
                }
                events.push(member);
            }
        }
        Self {
            events,
            watchdog: machine.has_watchdog(),
        }
    }

    /// Stops counting, in programs that still run too, and gives one count for each event.
    pub fn finish(self) -> Vec<Count> {
        for file in self
            .events
            .iter()
            .flat_map(|member| &member.opened)
            .flat_map(|opened| &opened.files)
            .flatten()
        {
            // SAFETY: the descriptor is an open perf event, and this request takes no pointer.
            unsafe {
                perf_event_open_sys::ioctls::DISABLE(file.as_raw_fd(), sys::PERF_IOC_FLAG_GROUP)
            };
        }
        let count = |Member {
                         event,
                         group,
                         opened,
                     }: &Member| match opened {
            Ok(opened) => Count::new(
                event,
                opened.modes,
                *group,
                opened.measure(event, self.watchdog),
            ),
            Err(refusal) => {
                Count::new(event, event.modifiers.modes(), *group, Err(refusal.clone()))
            }
        };
        self.events.iter().map(count).collect()
    }
}

/// Opens `event` and closes it again. The answer is the modes that it would really count.
pub fn try_open(event: &Event, machine: &Machine) -> Result<Modes, Refusal> {
    open_alone(event, machine).map(|opened| opened.modes)
}

impl Opened {
    fn measure(&self, event: &Event, watchdog: bool) -> Result<Measured, Refusal> {
        let terms = event
            .terms
            .iter()
            .flatten()
            .zip(&self.files)
            .map(|(term, files)| {
                let readings = files
                    .iter()
                    .map(|file| read(file, watchdog))
                    .collect::<Result<_, _>>()?;
                Ok(TermReadings {
                    subtracted: term.subtracted,
                    readings,
                })
            });
        Measured::of(
            &terms.collect::<Result<Vec<_>, _>>()?,
            self.only_on.as_deref(),
            watchdog,
        )
    }
}

fn read(mut file: &File, watchdog: bool) -> Result<Reading, Refusal> {
    let mut words = [[0; 8]; 3];
    file.read_exact(words.as_flattened_mut())
        .map_err(|error| match error.raw_os_error() {
            Some(errno) => Refusal::Os { errno },
            // A pinned event that lost its counter reads as the end of a file.
            None => Refusal::NeverScheduled { watchdog },
        })?;
    let [value, enabled_ns, running_ns] = words.map(u64::from_ne_bytes);
    Ok(Reading {
        value,
        enabled_ns,
        running_ns,
    })
}

fn lanes(events: &[Event]) -> Lanes {
    let mut pmus: Vec<&String> = events
        .iter()
        .flat_map(Event::codes)
        .filter_map(|code| code.only_on.as_ref())
        .collect();
    pmus.sort();
    pmus.dedup();
    if pmus.is_empty() {
        vec![(None, None)]
    } else {
        pmus.into_iter()
            .map(|pmu| (Some(pmu.clone()), None))
            .collect()
    }
}

fn open_alone(event: &Event, machine: &Machine) -> Result<Opened, Refusal> {
    open_event(event, &mut lanes(std::slice::from_ref(event)), machine)
}

fn open_event(event: &Event, lanes: &mut Lanes, machine: &Machine) -> Result<Opened, Refusal> {
    event.terms.as_ref().map_err(Refusal::clone)?;
    let (modes, (files, joined)) = with_true_modes(event, machine, |modes| {
        open_files(event, modes, lanes.clone())
    })?;
    *lanes = joined;
    let codes = event
        .terms
        .iter()
        .flatten()
        .next()
        .map_or(&[][..], |term| &term.codes);
    let cores: Vec<&String> = match codes {
        [Code { only_on: None, .. }] => lanes.iter().filter_map(|(pmu, _)| pmu.as_ref()).collect(),
        codes => codes
            .iter()
            .filter_map(|code| code.only_on.as_ref())
            .collect(),
    };
    let only_on = cores
        .first()
        .filter(|_| cores.len() < machine.core_pmus().count())
        .map(|&pmu| pmu.clone());
    let modes = if event.codes().any(Code::is_clock) {
        Modes::ALL
    } else {
        modes
    };
    Ok(Opened {
        modes,
        only_on,
        files,
    })
}

/// A failed `perf_event_open`: its errno and what was asked.
pub(crate) type Failure = (i32, Box<perf_event_attr>);

/// Tries `open` with the modes asked for and then, if the event allows it, with user mode alone.
pub(crate) fn with_true_modes<T>(
    event: &Event,
    machine: &Machine,
    mut open: impl FnMut(Modes) -> Result<T, Failure>,
) -> Result<(Modes, T), Refusal> {
    let asked = event.modifiers.modes();
    let (errno, attr) = match open(asked) {
        Ok(opened) => return Ok((asked, opened)),
        Err(failure) => failure,
    };
    let denied = matches!(errno, libc::EACCES | libc::EPERM);
    if denied && event.may_narrow() {
        return match open(asked.user_only()) {
            Ok(opened) => Ok((asked.user_only(), opened)),
            // A PMU other than a core's may be unable to leave out kernel mode: then permission is what is missing.
            Err((libc::EINVAL | libc::EOPNOTSUPP, _)) if !machine.is_core_event(attr.type_) => {
                Err(Refusal::of(errno, &attr, machine))
            }
            Err((errno, attr)) => Err(Refusal::of(errno, &attr, machine)),
        };
    }
    if !denied && asked != Modes::ALL && open(Modes::ALL).is_ok() {
        return Err(Refusal::CannotSeparateModes);
    }
    Err(Refusal::of(errno, &attr, machine))
}

/// Opens all of the event's counters or none. The lanes come back with any new leaders.
fn open_files(
    event: &Event,
    modes: Modes,
    mut lanes: Lanes,
) -> Result<(Vec<Vec<File>>, Lanes), Failure> {
    let mut files = Vec::new();
    for term in event.terms.iter().flatten() {
        let mut term_files = Vec::new();
        for code in &term.codes {
            for (_, leader) in lanes
                .iter_mut()
                .filter(|(pmu, _)| code.only_on.is_none() || code.only_on == *pmu)
            {
                let mut attr = code.attr(modes);
                attr.read_format = u64::from(
                    sys::PERF_FORMAT_TOTAL_TIME_ENABLED | sys::PERF_FORMAT_TOTAL_TIME_RUNNING,
                );
                attr.set_inherit(1);
                if leader.is_none() {
                    attr.set_disabled(1);
                    attr.set_enable_on_exec(1);
                    attr.set_pinned(event.modifiers.pinned().into());
                    attr.set_exclusive(event.modifiers.exclusive().into());
                }
                let file = open_on_this_thread(attr, *leader)?;
                leader.get_or_insert(file.as_raw_fd());
                term_files.push(file);
            }
        }
        files.push(term_files);
    }
    Ok((files, lanes))
}

pub(crate) fn open_on_this_thread(
    mut attr: perf_event_attr,
    leader: Option<RawFd>,
) -> Result<File, Failure> {
    // SAFETY: `attr` is a whole `perf_event_attr` that gives its own size.
    let fd = unsafe {
        perf_event_open_sys::perf_event_open(
            &mut attr,
            0,
            -1,
            leader.unwrap_or(-1),
            sys::PERF_FLAG_FD_CLOEXEC.into(),
        )
    };
    if fd < 0 {
        return Err((
            io::Error::last_os_error()
                .raw_os_error()
                .unwrap_or(libc::EIO),
            Box::new(attr),
        ));
    }
    // SAFETY: the kernel has just made this descriptor, and nothing else owns it.
    Ok(unsafe { File::from_raw_fd(fd) })
}

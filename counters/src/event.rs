//! An event once its name is resolved: which counters to open, and how they add up.

use perf_event_open_sys::bindings::{self as sys, perf_event_attr};

use crate::{Modes, Modifiers, Refusal, Unit};

/// What the kernel needs to identify one counter.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Code {
    /// `perf_event_attr::type`.
    pub kind: u32,
    /// `config`, `config1`, `config2` and `config3`.
    pub config: [u64; 4],
    /// On a hybrid CPU, the PMU of the only kind of core on which this counts.
    pub only_on: Option<String>,
}

impl Code {
    pub fn new(kind: u32, config: u64) -> Self {
        Self {
            kind,
            config: [config, 0, 0, 0],
            only_on: None,
        }
    }

    pub fn attr(&self, modes: Modes) -> perf_event_attr {
        let mut attr = perf_event_attr {
            size: size_of::<perf_event_attr>() as u32,
            type_: self.kind,
            config: self.config[0],
            config3: self.config[3],
            ..Default::default()
        };
        attr.__bindgen_anon_3.config1 = self.config[1];
        attr.__bindgen_anon_4.config2 = self.config[2];
        modes.apply(&mut attr);
        attr
    }

    fn is_software(&self, ids: &[u32]) -> bool {
        self.kind == sys::PERF_TYPE_SOFTWARE
            && ids.iter().any(|&id| u64::from(id) == self.config[0])
    }

    /// The kernel's clocks count every mode, whichever was asked for.
    pub(crate) fn is_clock(&self) -> bool {
        self.is_software(&[sys::PERF_COUNT_SW_CPU_CLOCK, sys::PERF_COUNT_SW_TASK_CLOCK])
    }

    /// These happen only inside the kernel: counted in user mode they open, and read 0 for ever.
    pub(crate) fn is_scheduler_event(&self) -> bool {
        self.is_software(&[
            sys::PERF_COUNT_SW_CONTEXT_SWITCHES,
            sys::PERF_COUNT_SW_CPU_MIGRATIONS,
            sys::PERF_COUNT_SW_CGROUP_SWITCHES,
        ])
    }
}

/// One operand of an event's sum.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Term {
    pub subtracted: bool,
    /// One code, or on a hybrid CPU one for each kind of core.
    pub codes: Vec<Code>,
}

impl Term {
    pub(crate) fn added(codes: Vec<Code>) -> Self {
        Self {
            subtracted: false,
            codes,
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Event {
    /// As typed, without modifiers.
    pub name: String,
    /// One spelling for all the names of a generic event or a preset, by which ratios find their operands.
    pub canonical: Option<&'static str>,
    pub modifiers: Modifiers,
    /// A well-formed name may still have nothing to count on this machine.
    pub terms: Result<Vec<Term>, Refusal>,
    pub unit: Option<Unit>,
    /// From a `period=` term: events between samples.
    pub period: Option<u64>,
}

impl Event {
    pub(crate) fn new(name: &str, terms: Result<Vec<Term>, Refusal>) -> Self {
        Self {
            name: name.to_owned(),
            canonical: None,
            modifiers: Modifiers::default(),
            terms,
            unit: None,
            period: None,
        }
    }

    pub(crate) fn codes(&self) -> impl Iterator<Item = &Code> {
        self.terms.iter().flatten().flat_map(|term| &term.codes)
    }

    /// Whether the event may drop to user mode when the kernel refuses it the others.
    pub(crate) fn may_narrow(&self) -> bool {
        !self.modifiers.names_modes()
            && !self
                .codes()
                .any(|code| code.is_scheduler_event() || code.kind == sys::PERF_TYPE_TRACEPOINT)
    }
}

/// Events that the CPU counts at the same moments or not at all.
#[derive(Debug, Clone, PartialEq)]
pub struct Group {
    pub events: Vec<Event>,
}

//! An event once its name is resolved: which counters to open, and how they add up.

use perf_event_open_sys::bindings::{self as sys, perf_event_attr};

use crate::{Mapping, Modes, Modifiers, Refusal, Tool, Unit};

/// A type and its config words, the same for all spellings of a counter.
pub(crate) type Identity = (u32, [u64; 4]);

/// What the kernel needs to identify one counter.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Code {
    /// `perf_event_attr::type`.
    pub kind: u32,
    /// `config`, `config1`, `config2` and `config3`.
    pub config: [u64; 4],
    /// On a hybrid CPU, the PMU of the only kind of core on which this counts.
    pub only_on: Option<String>,
    /// For a generic event: the type and raw code that the kernel makes of it.
    pub(crate) same_as: Option<(u32, u64)>,
    /// The `config` of the event that must lead its group.
    pub(crate) led_by: Option<u64>,
}

impl Code {
    pub fn new(kind: u32, config: u64) -> Self {
        Self {
            kind,
            config: [config, 0, 0, 0],
            only_on: None,
            same_as: None,
            led_by: None,
        }
    }

    /// The address and length share their places with `config1` and `config2`. The defaults are perf's.
    pub(crate) fn breakpoint(address: u64, bytes: Option<u64>, access: u32) -> Self {
        let usual = if access == sys::HW_BREAKPOINT_X && cfg!(target_arch = "x86_64") {
            8
        } else {
            4
        };
        Self {
            config: [access.into(), address, bytes.unwrap_or(usual), 0],
            ..Self::new(sys::PERF_TYPE_BREAKPOINT, 0)
        }
    }

    pub(crate) fn identity(&self) -> Identity {
        (self.same_as).map_or((self.kind, self.config), |(kind, raw)| {
            (kind, [raw, 0, 0, 0])
        })
    }

    pub(crate) fn leader(&self) -> Option<Self> {
        Some(Self {
            only_on: self.only_on.clone(),
            ..Self::new(self.kind, self.led_by?)
        })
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
        if self.kind == sys::PERF_TYPE_BREAKPOINT {
            attr.bp_type = std::mem::take(&mut attr.config) as u32;
        }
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
    /// Negative for one that is subtracted.
    pub factor: i32,
    /// One code, or on a hybrid CPU one for each kind of core.
    pub codes: Vec<Code>,
}

impl Term {
    pub(crate) fn added(codes: Vec<Code>) -> Self {
        Self { factor: 1, codes }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Event {
    /// Exactly as typed.
    pub requested: String,
    /// As typed, without modifiers; for a pattern, the name that it matched.
    pub name: String,
    /// The name is from a `name=` term, and stays as it is.
    pub renamed: bool,
    /// One spelling for all the names of a generic event or a preset.
    pub canonical: Option<&'static str>,
    pub modifiers: Modifiers,
    /// A well-formed name may still have nothing to count on this machine.
    pub terms: Result<Vec<Term>, Refusal>,
    pub unit: Option<Unit>,
    /// From a `period=` term: events between samples.
    pub period: Option<u64>,
    /// What a preset is here.
    pub mapping: Option<Mapping>,
    /// Where it does not count what its name plainly means.
    pub caveat: Option<&'static str>,
    /// Set for a time, which has no terms.
    pub tool: Option<Tool>,
}

impl Event {
    /// With no name yet.
    pub(crate) fn new(terms: Result<Vec<Term>, Refusal>) -> Self {
        Self {
            requested: String::new(),
            name: String::new(),
            renamed: false,
            canonical: None,
            modifiers: Modifiers::default(),
            terms,
            unit: None,
            period: None,
            mapping: None,
            caveat: None,
            tool: None,
        }
    }

    pub(crate) fn of(code: Code) -> Self {
        Self::new(Ok(vec![Term::added(vec![code])]))
    }

    /// The name with the modes, unless it was given with `name=`.
    pub fn label(&self, modes: Modes) -> String {
        if self.renamed {
            self.name.clone()
        } else {
            modes.label(&self.name)
        }
    }

    /// The modes that it counts when it is opened in `modes`.
    pub(crate) fn counted_modes(&self, modes: Modes) -> Modes {
        if self.tool.is_some() || self.codes().any(Code::is_clock) {
            Modes::ALL
        } else {
            modes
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

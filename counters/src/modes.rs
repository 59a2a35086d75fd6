//! The letters after an event's name: which modes of the processor it counts, and how it is scheduled.

use perf_event_open_sys::bindings::perf_event_attr;

/// When a counter advances.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Modes {
    pub user: bool,
    pub kernel: bool,
    pub hypervisor: bool,
    pub idle: bool,
    pub host: bool,
    pub guest: bool,
}

impl Modes {
    pub const ALL: Self = Self {
        user: true,
        kernel: true,
        hypervisor: true,
        idle: true,
        host: true,
        guest: true,
    };

    /// What is left where the kernel lets this user watch only the program's own code.
    pub fn user_only(self) -> Self {
        Self {
            user: true,
            kernel: false,
            hypervisor: false,
            ..self
        }
    }

    /// perf's letters for these modes: none for all of them.
    pub fn letters(self) -> String {
        let narrowed = !(self.user && self.kernel && self.hypervisor);
        [
            (narrowed && self.user, 'u'),
            (narrowed && self.kernel, 'k'),
            (narrowed && self.hypervisor, 'h'),
            (!self.idle, 'I'),
            (!self.host, 'G'),
            (!self.guest, 'H'),
        ]
        .into_iter()
        .filter_map(|(shown, letter)| shown.then_some(letter))
        .collect()
    }

    /// `name` as perf spells it with these modes: `cycles:u`, `cpu/event=0x3c/u`.
    pub fn label(self, name: &str) -> String {
        match self.letters() {
            letters if letters.is_empty() || name.ends_with('/') => format!("{name}{letters}"),
            letters => format!("{name}:{letters}"),
        }
    }

    pub(crate) fn apply(self, attr: &mut perf_event_attr) {
        attr.set_exclude_user((!self.user).into());
        attr.set_exclude_kernel((!self.kernel).into());
        attr.set_exclude_hv((!self.hypervisor).into());
        attr.set_exclude_idle((!self.idle).into());
        attr.set_exclude_host((!self.host).into());
        attr.set_exclude_guest((!self.guest).into());
    }
}

/// The modifiers as they were typed.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Modifiers(String);

impl Modifiers {
    /// `S` and `b` choose how perf reads a count, which changes none.
    pub(crate) const LETTERS: &str = "ukhIGHpPSDWeb";

    pub(crate) fn new(letters: &str) -> Self {
        Self(letters.to_owned())
    }

    /// These and those of the enclosing group.
    pub(crate) fn within(&self, group: &Self) -> Self {
        Self(format!("{}{}", self.0, group.0))
    }

    fn has(&self, letter: char) -> bool {
        self.0.contains(letter)
    }

    /// Modes that were asked for by name are never narrowed.
    pub fn names_modes(&self) -> bool {
        self.0.contains(['u', 'k', 'h'])
    }

    pub fn modes(&self) -> Modes {
        let all = !self.names_modes();
        Modes {
            user: all || self.has('u'),
            kernel: all || self.has('k'),
            hypervisor: all || self.has('h'),
            idle: !self.has('I'),
            host: self.has('H') || !self.has('G'),
            guest: self.has('G') || !self.has('H'),
        }
    }

    /// `perf_event_attr::precise_ip`. `P` asks for the most that the CPU has, and the sampler may lower it.
    pub(crate) fn precision(&self) -> u64 {
        if self.has('P') {
            3
        } else {
            self.0.matches('p').count().min(3) as u64
        }
    }

    pub(crate) fn any_precision(&self) -> bool {
        self.has('P')
    }

    pub(crate) fn pinned(&self) -> bool {
        self.has('D')
    }

    pub(crate) fn exclusive(&self) -> bool {
        self.has('e')
    }

    /// The event may leave a group that has no room for it.
    pub(crate) fn weak(&self) -> bool {
        self.has('W')
    }
}

//! Why an event is not counted. Every reason has a cause and a cure.

use std::{fmt, io};

use perf_event_open_sys::bindings::perf_event_attr;

use crate::Machine;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Refusal {
    NoPerfEvents,
    Seccomp,
    /// `kernel.perf_event_paranoid` is `level`, and the event needs `needed` or less.
    Paranoid {
        level: i32,
        needed: i32,
    },
    SecurityPolicy,
    NoHardwareCounters {
        virtualized: bool,
    },
    NotOnThisCpu,
    CannotSeparateModes,
    CannotSample,
    Busy,
    TooManyFiles,
    GroupTooLarge,
    SystemWide {
        pmu: String,
    },
    KernelModeOnly,
    NoTracepoints {
        mounted: bool,
        /// The user is not root, to whom alone tracefs is open.
        needs_access: bool,
        /// `kernel.perf_event_paranoid` would be the next obstacle.
        needs_kernel_mode: bool,
    },
    /// A preset or a vendor's event that has no true meaning on this core.
    NoMapping {
        core: &'static str,
        why: String,
    },
    NeverScheduled {
        watchdog: bool,
    },
    NeverOnCore {
        pmu: String,
    },
    NeverRan,
    NegativeDifference,
    Os {
        errno: i32,
    },
}

impl Refusal {
    /// Why `perf_event_open` failed with `errno` for `attr`.
    pub fn of(errno: i32, attr: &perf_event_attr, machine: &Machine) -> Self {
        let no_counters = machine.is_core_event(attr.type_) && machine.core_pmus().next().is_none();
        match errno {
            libc::EMFILE | libc::ENFILE => Self::TooManyFiles,
            libc::EPERM | libc::ENOSYS
                if machine.has_seccomp_filter() && machine.paranoid().is_some() =>
            {
                Self::Seccomp
            }
            libc::ENOSYS => Self::NoPerfEvents,
            // No permission would help here, so this goes before them.
            _ if no_counters && !machine.pmus.is_empty() => Self::NoHardwareCounters {
                virtualized: machine.virtualized,
            },
            libc::EACCES | libc::EPERM => {
                let needed = if attr.exclude_kernel() == 0 { 1 } else { 2 };
                match machine.paranoid() {
                    Some(level) if level > needed && !machine.is_privileged() => {
                        Self::Paranoid { level, needed }
                    }
                    _ if machine.has_seccomp_filter() => Self::Seccomp,
                    _ => Self::SecurityPolicy,
                }
            }
            libc::ENOENT | libc::ENODEV | libc::ENXIO | libc::EINVAL | libc::EOPNOTSUPP => {
                Self::NotOnThisCpu
            }
            libc::EBUSY => Self::Busy,
            errno => Self::Os { errno },
        }
    }

    pub(crate) fn no_tracepoints(mounted: bool, machine: &Machine) -> Self {
        Self::NoTracepoints {
            mounted,
            needs_access: mounted || !machine.is_privileged(),
            needs_kernel_mode: machine.paranoid() > Some(1) && !machine.is_privileged(),
        }
    }

    pub fn cause(&self) -> String {
        match self {
            Self::NoPerfEvents => "this kernel or sandbox has no perf_event_open".into(),
            Self::Seccomp => {
                "a seccomp filter, such as a container's, blocks perf_event_open".into()
            }
            Self::Paranoid { level, needed: 2.. } => format!(
                "kernel.perf_event_paranoid is {level}, which forbids perf events to ordinary users"
            ),
            Self::Paranoid { level, .. } => format!(
                "kernel.perf_event_paranoid is {level}, which forbids counting in kernel mode"
            ),
            Self::SecurityPolicy => {
                "a security policy (SELinux, AppArmor or lockdown) denies perf_event_open".into()
            }
            Self::NoHardwareCounters { virtualized: true } => {
                "this virtual machine exposes no hardware counters".into()
            }
            Self::NoHardwareCounters { virtualized: false } => {
                "the kernel shows no CPU PMU in /sys/bus/event_source/devices".into()
            }
            Self::NotOnThisCpu => {
                "the kernel does not support this event, as written, on this CPU".into()
            }
            Self::CannotSeparateModes => "this PMU cannot tell user mode from kernel mode".into(),
            Self::CannotSample => "this event can be counted here, but not sampled as asked".into(),
            Self::Busy => "another program holds the PMU exclusively".into(),
            Self::TooManyFiles => "the limit on open files is reached".into(),
            Self::GroupTooLarge => {
                "the CPU cannot count this together with the rest of its group".into()
            }
            Self::SystemWide { pmu } => {
                format!("{pmu} counts for a whole socket or device, not for a program")
            }
            Self::KernelModeOnly => {
                "this happens only in kernel mode, so a count without that mode is always 0".into()
            }
            Self::NoTracepoints { mounted: false, .. } => {
                "tracefs is not mounted, so tracepoints have no names".into()
            }
            Self::NoTracepoints { mounted: true, .. } => {
                "this user may not read /sys/kernel/tracing".into()
            }
            Self::NoMapping { core, why } => format!("no true mapping on {core}: {why}"),
            Self::NeverScheduled { .. } => {
                "it never got a hardware counter while the program ran".into()
            }
            Self::NeverOnCore { pmu } => {
                format!("the program never ran on a {pmu} core with a counter free")
            }
            Self::NeverRan => "the program never ran".into(),
            Self::NegativeDifference => {
                "the events that this subtracts exceeded their total".into()
            }
            Self::Os { errno } => format!(
                "the kernel answered: {}",
                io::Error::from_raw_os_error(*errno)
            ),
        }
    }

    pub fn cure(&self) -> String {
        match self {
            Self::NoPerfEvents => "run on a Linux kernel built with CONFIG_PERF_EVENTS, outside sandboxes such as gVisor".into(),
            Self::Seccomp => "start the container with `docker run --cap-add PERFMON`, or allow perf_event_open in its seccomp profile".into(),
            Self::Paranoid { needed, .. } => format!("run `sudo sysctl kernel.perf_event_paranoid={needed}`"),
            Self::SecurityPolicy => "look for the denial in `sudo dmesg`, and allow perf events in that policy".into(),
            Self::NoHardwareCounters { virtualized: true } => "turn on the virtual PMU (QEMU: `-cpu host,pmu=on`) or use a bare-metal machine".into(),
            Self::NoHardwareCounters { virtualized: false } => "in a virtual machine, turn on its virtual PMU; otherwise see `sudo dmesg | grep -i -e pmu -e 'perf.*events'`".into(),
            Self::NotOnThisCpu | Self::NoMapping { .. } => "choose an event that `gpuprof list` shows as available, or a raw code from the vendor's manual".into(),
            Self::CannotSeparateModes => "leave out the modifiers".into(),
            Self::CannotSample => "leave out `:p`, or count it with `gpuprof stat`".into(),
            Self::Busy => "stop the other profiler, such as VTune".into(),
            Self::TooManyFiles => "run `ulimit -n \"$(ulimit -Hn)\"`, or if that is the limit already, ask for fewer events".into(),
            Self::GroupTooLarge => "add `:W` to the group, or leave out its braces, to let its events take turns".into(),
            Self::SystemWide { .. } => "count it with `sudo perf stat -a`".into(),
            Self::KernelModeOnly => "leave out the modifiers, or add `k`".into(),
            &Self::NoTracepoints { mounted, needs_access, needs_kernel_mode } => {
                // `mode` opens only the top folder. The `id` files are for their owner and group, which `gid` sets.
                let steps = [
                    (!mounted, "sudo mount -t tracefs nodev /sys/kernel/tracing"),
                    (needs_access, "sudo mount -o remount,mode=750,gid=$(id -g) /sys/kernel/tracing"),
                    (needs_kernel_mode, "sudo sysctl kernel.perf_event_paranoid=1"),
                ];
                let needed: Vec<&str> = steps.into_iter().filter_map(|(needed, step)| needed.then_some(step)).collect();
                format!("run `{}`", needed.join(" && "))
            }
            Self::NeverScheduled { watchdog: true } => "ask for fewer events or smaller groups, or free a counter with `sudo sysctl kernel.nmi_watchdog=0`".into(),
            Self::NeverScheduled { watchdog: false } => "ask for fewer events or smaller groups".into(),
            Self::NeverOnCore { pmu } => format!("run it under `taskset -c \"$(cat /sys/bus/event_source/devices/{pmu}/cpus)\"`"),
            Self::NeverRan => "check that the program starts".into(),
            Self::NegativeDifference => "count the operands, which `gpuprof list` names, on their own".into(),
            Self::Os { .. } => "see ERRORS in `man perf_event_open`".into(),
        }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}; {}", self.cause(), self.cure())
    }
}

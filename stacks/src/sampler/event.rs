//! Which perf event is sampled, and how it is opened.

use std::io;
use std::os::fd::{FromRawFd, OwnedFd};

use gpuprof_counters::{Code, Machine, Modes, Pace, Refusal, SamplingEvent, sampling_event};
use gpuprof_record::options::Options;
use gpuprof_record::{Notice, ThreadId};
use perf_event_open_sys::bindings as perf;

use gpuprof_record::outbox::Outbox;

/// Not a round number, so that it does not keep step with the program's timers.
const DEFAULT_FREQUENCY_HZ: u32 = 997;

/// The frame pointer, the stack pointer and the program counter, in that order.
#[cfg(target_arch = "x86_64")]
const REGISTERS: u64 = 1 << 6 | 1 << 7 | 1 << 8;
/// The frame pointer, the link register, the stack pointer and the program counter, in that order.
#[cfg(target_arch = "aarch64")]
const REGISTERS: u64 = 1 << 29 | 1 << 30 | 1 << 31 | 1 << 32;

#[derive(Clone)]
pub struct Event {
    /// As perf spells it.
    pub name: String,
    /// What is counted, and in which modes.
    counter: perf::perf_event_attr,
    /// 0 when a sample is taken once in `period` events instead.
    pub frequency_hz: u32,
    pub period: u64,
}

pub fn frequency_hz(options: &Options) -> u32 {
    options.host_frequency_hz.unwrap_or(DEFAULT_FREQUENCY_HZ)
}

/// The events to try, best first. The first that opens is sampled.
pub fn candidates(options: &Options, outbox: &Outbox) -> Vec<Event> {
    let allowed_hz =
        setting("perf_event_max_sample_rate").and_then(|rate| u32::try_from(rate).ok());
    let frequency_hz = frequency_hz(options)
        .min(allowed_hz.unwrap_or(u32::MAX))
        .max(1);
    let event = |name: &str, kind, config: u32| Event {
        name: name.into(),
        counter: Code::new(kind, config.into()).attr(Modes::ALL.user_only()),
        frequency_hz,
        period: 0,
    };
    if let Some(text) = &options.event {
        match chosen(text, frequency_hz, outbox) {
            Ok(event) => return vec![event],
            Err(notice) => outbox.note(notice),
        }
    }
    // On a processor with two kinds of core, `cycles` would count on one kind only.
    let is_hybrid = std::path::Path::new("/sys/bus/event_source/devices/cpu_atom").exists();
    let cycles = event(
        "cycles:u",
        perf::PERF_TYPE_HARDWARE,
        perf::PERF_COUNT_HW_CPU_CYCLES,
    );
    let clock = event(
        "cpu-clock:u",
        perf::PERF_TYPE_SOFTWARE,
        perf::PERF_COUNT_SW_CPU_CLOCK,
    );
    (!is_hybrid)
        .then_some(cycles)
        .into_iter()
        .chain([clock])
        .collect()
}

/// The event that `--event` names.
fn chosen(text: &str, frequency_hz: u32, outbox: &Outbox) -> Result<Event, Notice> {
    let found = sampling_event(text, &Machine::here()).map_err(|error| Notice::BadOption {
        error: format!("GPUPROF_EVENT={text}: {}", error.message),
    })?;
    let SamplingEvent { name, attrs, pace } = found.map_err(|refusal| Notice::EventRefused {
        event: text.into(),
        cause: refusal.cause(),
        cure: refusal.cure(),
    })?;
    if attrs.len() > 1 {
        outbox.note(Notice::EventOnOneKind {
            event: name.clone(),
        });
    }
    let (frequency_hz, period) = match pace {
        Pace::Time { period_ns: None } => (frequency_hz, 0),
        Pace::Time {
            period_ns: Some(period_ns),
        } => ((1_000_000_000 / period_ns).clamp(1, 20_000) as u32, 0),
        Pace::Every(period) => {
            outbox.note(Notice::EventSamples {
                event: name.clone(),
                period,
            });
            (0, period)
        }
    };
    Ok(Event {
        name,
        counter: attrs[0],
        frequency_hz,
        period,
    })
}

impl Event {
    /// Gives a running thread's first sample within a fifth of a millisecond.
    pub fn clock() -> Self {
        let code = Code::new(
            perf::PERF_TYPE_SOFTWARE,
            perf::PERF_COUNT_SW_CPU_CLOCK.into(),
        );
        Self {
            name: "cpu-clock:u".into(),
            counter: code.attr(Modes::ALL.user_only()),
            frequency_hz: 0,
            period: 200_000,
        }
    }

    /// The time that a sample stands for: none, if the event is not time.
    pub fn period_ns(&self) -> u64 {
        1_000_000_000_u64
            .checked_div(self.frequency_hz.into())
            .unwrap_or(0)
    }

    /// Such as a context switch. It always happens in the Linux kernel, so its place is the code that caused it.
    pub fn is_of_kernel(&self) -> bool {
        let kinds = [perf::PERF_TYPE_SOFTWARE, perf::PERF_TYPE_TRACEPOINT];
        self.frequency_hz == 0 && kinds.contains(&self.counter.type_)
    }

    /// A sample has the time, the user-space registers and a copy of the stack. The kernel also tells
    /// when the thread maps code, and when it execs.
    fn attributes(&self, copy_bytes: u32) -> perf::perf_event_attr {
        let mut attributes = perf::perf_event_attr {
            sample_type: u64::from(
                perf::PERF_SAMPLE_TIME | perf::PERF_SAMPLE_REGS_USER | perf::PERF_SAMPLE_STACK_USER,
            ),
            sample_regs_user: REGISTERS,
            sample_stack_user: copy_bytes,
            clockid: libc::CLOCK_MONOTONIC,
            ..self.counter
        };
        if self.frequency_hz == 0 {
            attributes.__bindgen_anon_1.sample_period = self.period;
        } else {
            attributes.__bindgen_anon_1.sample_freq = self.frequency_hz.into();
            attributes.set_freq(1);
        }
        attributes.__bindgen_anon_2.wakeup_events = 1;
        attributes.set_use_clockid(1);
        attributes.set_mmap(1);
        attributes.set_comm(1);
        attributes
    }

    /// The cause and cure of a failure to open it.
    pub fn explain(&self, error: &io::Error) -> Notice {
        match Refusal::of(
            error.raw_os_error().unwrap_or(0),
            &self.attributes(0),
            &Machine::here(),
        ) {
            Refusal::TooManyFiles => Notice::HostDescriptorLimit,
            refusal => Notice::PerfRefused {
                cause: refusal.cause(),
                cure: refusal.cure(),
            },
        }
    }

    pub fn open(&self, thread: ThreadId, copy_bytes: u32) -> io::Result<OwnedFd> {
        let mut attributes = self.attributes(copy_bytes);
        let flags = perf::PERF_FLAG_FD_CLOEXEC.into();
        // SAFETY: the attributes are valid, and a descriptor that comes back is new.
        unsafe {
            match perf_event_open_sys::perf_event_open(
                &mut attributes,
                thread.0 as libc::pid_t,
                -1,
                -1,
                flags,
            ) {
                ..0 => Err(io::Error::last_os_error()),
                descriptor => Ok(OwnedFd::from_raw_fd(descriptor)),
            }
        }
    }
}

fn setting(name: &str) -> Option<i64> {
    std::fs::read_to_string(format!("/proc/sys/kernel/{name}"))
        .ok()?
        .trim()
        .parse()
        .ok()
}

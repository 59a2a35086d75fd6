//! One event to take host samples on.

use perf_event_open_sys::bindings::{PERF_TYPE_SOFTWARE, PERF_TYPE_TRACEPOINT, perf_event_attr};

use crate::identity::known_as;
use crate::open::{open_on_this_thread, with_true_modes};
use crate::{Code, Event, EventError, Machine, Modes, Refusal, resolve, try_open};

/// The period of a trial opening. It takes no sample, being switched off.
const TRIAL_PERIOD: u64 = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pace {
    /// A clock or cycles: at even steps of CPU time, which a clock's `period=` term may give.
    Time { period_ns: Option<u64> },
    /// Once in this many events. A period that the kernel adapts would make samples follow time instead.
    Every(u64),
}

#[derive(Clone)]
pub struct SamplingEvent {
    /// With the modes that are really sampled, such as `cycles:u`.
    pub name: String,
    /// Type, config, modes and precision: one for each kind of core that has the event.
    pub attrs: Vec<perf_event_attr>,
    pub pace: Pace,
}

/// Resolves `text`, which must be one event, and finds by trial what the kernel will allow.
///
/// The outer error is a mistake in the text; the inner one is this machine's refusal.
pub fn sampling_event(
    text: &str,
    machine: &Machine,
) -> Result<Result<SamplingEvent, Refusal>, EventError> {
    let events: Vec<Event> = resolve(text, machine)?
        .into_iter()
        .flat_map(|group| group.events)
        .collect();
    let [event] = events.as_slice() else {
        return Err(EventError::new(
            text,
            text.rfind(',').unwrap_or(0),
            "samples are taken on one event at a time; `gpuprof stat -e` counts several",
        ));
    };
    if event.terms.as_ref().is_ok_and(|terms| terms.len() > 1) {
        let message = format!(
            "{0} is derived from several events here, so it cannot be sampled; `gpuprof stat -e {0}` counts it, and `gpuprof list {0}` names them",
            event.name
        );
        return Err(EventError::new(text, 0, message));
    }
    if event.tool.is_some() {
        let message = format!(
            "{0} is a total, so it cannot be sampled; `gpuprof stat -e {0}` gives it",
            event.name
        );
        return Err(EventError::new(text, 0, message));
    }
    Ok(try_sampling(event, machine))
}

fn try_sampling(event: &Event, machine: &Machine) -> Result<SamplingEvent, Refusal> {
    event.terms.as_ref().map_err(Refusal::clone)?;
    let open = |modes: Modes, precision: u64| {
        let trial = |code: &Code| {
            let mut attr = code.attr(modes);
            attr.set_precise_ip(precision);
            let mut trial = attr;
            trial.set_disabled(1);
            trial.__bindgen_anon_1.sample_period = TRIAL_PERIOD;
            open_on_this_thread(trial, None).map(|_| attr)
        };
        event.codes().map(trial).collect::<Result<Vec<_>, _>>()
    };
    let highest = event.modifiers.precision();
    let lowest = if event.modifiers.any_precision() {
        0
    } else {
        highest
    };
    let most_precise = |modes| {
        (lowest..highest)
            .rev()
            .fold(open(modes, highest), |best, lower| {
                best.or_else(|_| open(modes, lower))
            })
    };
    match with_true_modes(event, machine, most_precise) {
        Ok((modes, attrs)) => Ok(SamplingEvent {
            name: event.label(modes),
            attrs,
            pace: pace(event, machine),
        }),
        Err(Refusal::NotOnThisCpu) if try_open(event, machine).is_ok() => {
            Err(Refusal::CannotSample)
        }
        Err(refusal) => Err(refusal),
    }
}

/// The default periods are primes, so that they do not keep step with a loop.
fn pace(event: &Event, machine: &Machine) -> Pace {
    const COMMON: [&str; 4] = ["cycles", "ref-cycles", "instructions", "branches"];
    let names = known_as(event, COMMON.into_iter(), machine);
    let any = |is: fn(&Code) -> bool| event.codes().any(is);
    match (event.period, names.last().copied()) {
        (period_ns, _) if any(Code::is_clock) => Pace::Time { period_ns },
        (Some(period), _) => Pace::Every(period),
        (None, Some("cycles" | "ref-cycles" | "PAPI_TOT_CYC" | "PAPI_REF_CYC")) => {
            Pace::Time { period_ns: None }
        }
        (None, Some("instructions" | "PAPI_TOT_INS")) => Pace::Every(4_000_037),
        (None, Some("page-faults" | "minor-faults")) => Pace::Every(101),
        _ if any(|code| matches!(code.kind, PERF_TYPE_SOFTWARE | PERF_TYPE_TRACEPOINT)) => {
            Pace::Every(1)
        }
        (
            None,
            Some(
                "branches" | "PAPI_BR_INS" | "PAPI_BR_CN" | "PAPI_LD_INS" | "PAPI_SR_INS"
                | "PAPI_L1_DCA" | "PAPI_L1_ICA",
            ),
        ) => Pace::Every(1_000_003),
        _ => Pace::Every(100_003),
    }
}

//! The terms between an event's slashes.

use crate::number::number;
use crate::parsed::{Setting, Word};
use crate::pmu::{Pmu, TermError};
use crate::{Code, Event, EventError, Machine, Refusal, Term, names};

/// Any event takes these. The last two change no count of a single program.
const GENERAL: [&str; 4] = ["name", "period", "percore", "metric-id"];

/// Terms of perf's that have no place here, and why.
#[rustfmt::skip]
const REFUSED: [(&[&str], &str); 4] = [
    (&["freq"], "`gpuprof record --host-frequency` sets the rate of a clock or of cycles, and `period=` that of any event"),
    (&["call-graph", "stack-size", "max-stack", "time"], "`gpuprof record` always takes each sample's time and stack"),
    (&["inherit", "no-inherit"], "the program's children are always followed"),
    (&["branch_type", "nr", "overwrite", "no-overwrite", "aux-output", "aux-action", "aux-sample-size", "cpu"], "it sets up a part of perf that gpuprof does not have"),
];

/// The general terms, and those that only a PMU can know.
pub(crate) fn divide<'a>(
    settings: &[Setting<'a>],
) -> Result<(Vec<Setting<'a>>, Vec<Setting<'a>>), EventError> {
    for Setting { key, .. } in settings {
        if let Some((_, why)) = REFUSED.iter().find(|(keys, _)| keys.contains(&key.text)) {
            return Err(key.error(format!("the term `{}` is not supported: {why}", key.text)));
        }
    }
    let all = settings.iter().copied();
    Ok(all.partition(|setting| GENERAL.contains(&setting.key.text)))
}

pub(crate) fn not_taken(setting: Setting, event: Word) -> EventError {
    setting.key.error(format!(
        "`{}` is not a term of `{}`, which takes only name and period",
        setting.key.text, event.text
    ))
}

pub(crate) fn apply(general: &[Setting], event: &mut Event) -> Result<(), EventError> {
    for &Setting { key, value } in general {
        let value = value.ok_or_else(|| key.error(format!("`{}` needs a value", key.text)));
        match key.text {
            "name" => {
                value?.text.clone_into(&mut event.name);
                event.renamed = true;
            }
            "period" => {
                let value = value?;
                let period = number(value.text).filter(|&period| period > 0);
                event.period =
                    Some(period.ok_or_else(|| value.error("expected a number above 0"))?);
            }
            _ => {}
        }
    }
    Ok(())
}

pub(crate) fn on_pmu(
    pmu: &Pmu,
    settings: &[Setting],
    machine: &Machine,
) -> Result<Event, EventError> {
    if let ([Setting { key, value: None }], Some(_)) = (settings, pmu.core)
        && let Some(event) = names::portable(key.text, Some(pmu), machine)
    {
        return Ok(event);
    }
    let mut code = names::code_on(pmu, 0, machine);
    let mut unit = None;
    for &Setting { key, value } in settings {
        if let Some((terms, own_unit)) = pmu.event(key.text).filter(|_| value.is_none()) {
            unit = own_unit;
            set_named_event(pmu, &mut code, &terms, key, settings)?;
        } else if let Some(raw) = names::raw_code(key.text).filter(|_| value.is_none()) {
            code.config[0] = raw;
        } else {
            let amount = value.map_or(Ok(1), |word| {
                number(word.text).ok_or_else(|| word.error("expected a number of at most 64 bits"))
            })?;
            pmu.set_term(&mut code.config, key.text, amount)
                .map_err(|error| match error {
                    TermError::TooLarge { max } => value
                        .unwrap_or(key)
                        .error(format!("`{}` is at most {max:#x}", key.text)),
                    TermError::Unknown => key.unknown(
                        &format!("{} term or event", pmu.name),
                        &[pmu.term_names(), pmu.event_names()].concat(),
                        "`gpuprof list` shows the events",
                    ),
                })?;
        }
    }
    code.led_by = pmu.leader_of(code.config[0]);
    let terms = if pmu.system_wide {
        Err(Refusal::SystemWide {
            pmu: pmu.name.clone(),
        })
    } else {
        Ok(vec![Term::added(vec![code])])
    };
    Ok(Event {
        unit,
        ..Event::new(terms)
    })
}

/// Applies the terms from a PMU's event file. A term that the user gave wins; one that the file leaves as `?` must be given.
fn set_named_event(
    pmu: &Pmu,
    code: &mut Code,
    terms: &str,
    name: Word,
    given: &[Setting],
) -> Result<(), EventError> {
    for (term, value) in terms
        .split(',')
        .map(|term| term.split_once('=').unwrap_or((term, "1")))
    {
        if term == "period" || given.iter().any(|setting| setting.key.text == term) {
            continue;
        }
        if number(value).is_none_or(|value| pmu.set_term(&mut code.config, term, value).is_err()) {
            return Err(name.error(format!(
                "this event needs a value for its term: {}/{},{term}=VALUE/",
                pmu.name, name.text
            )));
        }
    }
    Ok(())
}

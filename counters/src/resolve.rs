//! From names to counters. A mistake in the text is an error; a fine name that this machine cannot count is an
//! [`Event`] that carries its [`Refusal`].

use crate::names::{self, known_names};
use crate::parsed::{EventSyntax, Form, Setting, Word};
use crate::pmu::Pmu;
use crate::settings;
use crate::syntax;
use crate::tracepoints::{Tracepoints, matches};
use crate::{Code, Event, EventError, Group, Machine, Refusal, Term, Unit};

/// The groups of a list such as `task-clock,{cycles,instructions}:u,cpu/event=0xc0/`.
pub fn resolve(text: &str, machine: &Machine) -> Result<Vec<Group>, EventError> {
    let mut groups = Vec::new();
    for members in syntax::parse(text)? {
        let each = members.iter().map(|syntax| events(syntax, machine));
        let events = each.collect::<Result<Vec<_>, _>>()?.concat();
        if members.len() > 1 {
            groups.push(Group { events });
        } else {
            // What a pattern stands for is no group.
            groups.extend(events.into_iter().map(|event| Group {
                events: vec![event],
            }));
        }
    }
    Ok(groups)
}

/// One event, or all that a pattern stands for.
fn events(syntax: &EventSyntax, machine: &Machine) -> Result<Vec<Event>, EventError> {
    let (general, own) = settings::divide(syntax.settings.as_deref().unwrap_or_default())?;
    let pmu = match syntax.form {
        Form::Name(head) if syntax.settings.is_some() => pmu_called(head.text, machine),
        _ => None,
    };
    let mut events = match (syntax.form, pmu) {
        (_, Some(pmu)) => vec![settings::on_pmu(pmu, &own, machine)?],
        (Form::Name(head), _) if syntax.settings.is_some() => {
            vec![without_pmu(head, &own, machine)?]
        }
        (Form::Name(name), _) => vec![named(name, machine)?],
        _ if !own.is_empty() => return Err(settings::not_taken(own[0], syntax.name)),
        (Form::Code { kind, config }, _) => vec![names::numbered(kind, config, machine)],
        (Form::Breakpoint(watch), _) => vec![Event::of(Code::breakpoint(
            watch.address,
            watch.bytes,
            watch.access,
        ))],
        (Form::Tracepoints { system, event }, _) => tracepoints(system, event, machine)?,
    };
    for event in &mut events {
        syntax.whole.clone_into(&mut event.requested);
        if event.name.is_empty() || syntax.settings.is_some() && !syntax.is_pattern() {
            syntax.name.text.clone_into(&mut event.name);
        }
        settings::apply(&general, event)?;
        event.modifiers = syntax.modifiers.clone();
        if event.codes().any(Code::is_clock) {
            event.unit = Some(Unit {
                scale: 1e-6,
                name: "msec".into(),
            });
        }
        if !event.modifiers.modes().kernel && event.codes().any(Code::is_scheduler_event) {
            event.terms = Err(Refusal::KernelModeOnly);
        }
    }
    Ok(events)
}

fn named(name: Word, machine: &Machine) -> Result<Event, EventError> {
    if let Some(event) = names::portable(name.text, None, machine) {
        return Ok(event);
    }
    let owners: Vec<&Pmu> = (machine.pmus.iter())
        .filter(|pmu| pmu.event(name.text).is_some())
        .collect();
    let alias = [Setting {
        key: name,
        value: None,
    }];
    let mut events = (owners.iter()).map(|pmu| settings::on_pmu(pmu, &alias, machine));
    let Some(mut event) = events.next().transpose()? else {
        const ELSE: &str = "`gpuprof list` shows the events; give any other of the vendor's by its code, which `perf list --details` shows";
        return names::foreign(name.text, machine).ok_or_else(|| EventError {
            unknown_event: Some(name.text.to_owned()),
            ..name.unknown("event", &known_names(machine), ELSE)
        });
    };
    // Each kind of core has the event in its own folder.
    if let (true, Ok([term])) = (
        owners.iter().all(|pmu| pmu.core.is_some()),
        event.terms.as_deref_mut(),
    ) {
        for other in events {
            term.codes.extend(other?.codes().cloned());
        }
    }
    Ok(event)
}

/// As in perf, `uncore_` and a number at the end may be left out, and the name may be a pattern.
fn pmu_called<'a>(name: &str, machine: &'a Machine) -> Option<&'a Pmu> {
    let fits = |pmu: &&Pmu| {
        let stem = (pmu.name.rsplit_once('_'))
            .filter(|(_, end)| end.bytes().all(|byte| byte.is_ascii_hexdigit()))
            .map_or(&*pmu.name, |(stem, _)| stem);
        [&pmu.name, stem, stem.trim_start_matches("uncore_")]
            .into_iter()
            .any(|own| matches(name, own))
    };
    let mut like = machine.pmus.iter().filter(fits);
    (machine.pmu(name)).or_else(|| {
        like.next()
            .filter(|pmu| pmu.system_wide || like.count() == 0)
    })
}

/// `head/…/`, where `head` is no PMU.
fn without_pmu(head: Word, own: &[Setting], machine: &Machine) -> Result<Event, EventError> {
    if head.text == "cpu" && machine.core_pmus().next().is_none() {
        let virtualized = machine.virtualized;
        return Ok(Event::new(Err(Refusal::NoHardwareCounters { virtualized })));
    }
    match own.first() {
        None => named(head, machine),
        Some(&setting) if names::portable(head.text, None, machine).is_some() => {
            Err(settings::not_taken(setting, head))
        }
        Some(_) => {
            let pmus: Vec<&str> = machine.pmus.iter().map(|pmu| &*pmu.name).collect();
            Err(head.error(format!(
                "there is no PMU `{}` here; there are {}",
                head.text,
                pmus.join(", ")
            )))
        }
    }
}

fn tracepoints(system: Word, event: Word, machine: &Machine) -> Result<Vec<Event>, EventError> {
    const ELSE: &str = "they are the folders in /sys/kernel/tracing/events";
    let files = match Tracepoints::of(machine) {
        Ok(files) => files,
        Err(refusal) => return Ok(vec![Event::new(Err(refusal))]),
    };
    let mut systems = files.systems();
    if !systems.iter().any(|name| matches(system.text, name)) {
        return Err(system.unknown("tracepoint system", &systems, ELSE));
    }
    systems.retain(|name| matches(system.text, name));
    let (mut events, mut others) = (Vec::new(), Vec::new());
    for system in &systems {
        for name in files.events(system) {
            if matches(event.text, &name) {
                let terms = (files.code(system, &name)).map(|code| vec![Term::added(vec![code])]);
                events.push(Event {
                    name: format!("{system}:{name}"),
                    ..Event::new(terms)
                });
            } else {
                others.push(name);
            }
        }
    }
    if events.is_empty() {
        return Err(event.unknown("tracepoint", &others, ELSE));
    }
    Ok(events)
}

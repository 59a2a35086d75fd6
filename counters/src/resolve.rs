//! From names to counters. A mistake in the text is an error; a fine name that this machine cannot count is an
//! [`Event`] that carries its [`Refusal`].

use std::io::ErrorKind;

use perf_event_open_sys::bindings::PERF_TYPE_TRACEPOINT;

use crate::error::suggestion;
use crate::names::{self, known_names};
use crate::pmu::{Pmu, TermError, file_names, line};
use crate::syntax::{self, EventSyntax, Form, Setting, Word, number};
use crate::{Code, Event, EventError, Group, Machine, Refusal, Term, Unit};

/// The groups of a list such as `task-clock,{cycles,instructions}:u,cpu/event=0xc0/`.
pub fn resolve(text: &str, machine: &Machine) -> Result<Vec<Group>, EventError> {
    let resolver = Resolver { text, machine };
    let group = |events: &Vec<EventSyntax>| {
        Ok(Group {
            events: events
                .iter()
                .map(|event| resolver.event(event))
                .collect::<Result<_, _>>()?,
        })
    };
    syntax::parse(text)?.iter().map(group).collect()
}

struct Resolver<'a> {
    text: &'a str,
    machine: &'a Machine,
}

impl Resolver<'_> {
    fn event(&self, syntax: &EventSyntax) -> Result<Event, EventError> {
        let mut event = match &syntax.form {
            Form::Name => self.named(syntax.name)?,
            Form::Tracepoint { system, event } => Event::new("", self.tracepoint(*system, *event)?),
            Form::Settings { head, settings } => self.with_settings(*head, settings)?,
        };
        if event.name.is_empty() {
            syntax.name.text.clone_into(&mut event.name);
        }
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
        Ok(event)
    }

    fn named(&self, name: Word) -> Result<Event, EventError> {
        if let Some(event) = names::portable(name.text, None, self.machine) {
            return Ok(event);
        }
        let owners: Vec<&Pmu> = self
            .machine
            .pmus
            .iter()
            .filter(|pmu| pmu.event(name.text).is_some())
            .collect();
        let alias = [Setting {
            key: name,
            value: None,
        }];
        let mut events = owners.iter().map(|pmu| self.on_pmu(pmu, &alias));
        let Some(mut event) = events.next().transpose()? else {
            return names::foreign(name.text, self.machine)
                .ok_or_else(|| self.unknown("event", name, &known_names(self.machine)));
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

    fn with_settings(&self, head: Word, settings: &[Setting]) -> Result<Event, EventError> {
        let (general, own) = settings
            .iter()
            .copied()
            .partition::<Vec<Setting>, _>(|setting| matches!(setting.key.text, "name" | "period"));
        let mut event = match (self.machine.pmu(head.text), own.first()) {
            (Some(pmu), _) => self.on_pmu(pmu, &own)?,
            (None, _) if head.text == "cpu" && self.machine.core_pmus().next().is_none() => {
                Event::new(
                    "",
                    Err(Refusal::NoHardwareCounters {
                        virtualized: self.machine.virtualized,
                    }),
                )
            }
            (None, None) => self.named(head)?,
            (None, Some(setting)) if names::portable(head.text, None, self.machine).is_some() => {
                return Err(self.error(
                    setting.key,
                    format!("`{}` takes only the terms name and period", head.text),
                ));
            }
            (None, Some(_)) => {
                let pmus: Vec<&str> = self
                    .machine
                    .pmus
                    .iter()
                    .map(|pmu| pmu.name.as_str())
                    .collect();
                return Err(self.error(
                    head,
                    format!(
                        "there is no PMU `{}` here; there are {}",
                        head.text,
                        pmus.join(", ")
                    ),
                ));
            }
        };
        for setting in general {
            let value = setting.value.ok_or_else(|| {
                self.error(setting.key, format!("`{}` needs a value", setting.key.text))
            })?;
            match setting.key.text {
                "name" => value.text.clone_into(&mut event.name),
                _ => {
                    event.period = Some(
                        number(value.text)
                            .filter(|&period| period > 0)
                            .ok_or_else(|| self.error(value, "expected a number above 0".into()))?,
                    )
                }
            }
        }
        Ok(event)
    }

    fn on_pmu(&self, pmu: &Pmu, settings: &[Setting]) -> Result<Event, EventError> {
        if let ([Setting { key, value: None }], Some(_)) = (settings, pmu.core)
            && let Some(event) = names::portable(key.text, Some(pmu), self.machine)
        {
            return Ok(event);
        }
        let mut code = names::code_on(pmu, 0, self.machine);
        let mut unit = None;
        for &Setting { key, value } in settings {
            if let Some((terms, own_unit)) = pmu.event(key.text).filter(|_| value.is_none()) {
                unit = own_unit;
                self.set_named_event(pmu, &mut code, &terms, key, settings)?;
            } else if let Some(raw) = names::raw_code(key.text).filter(|_| value.is_none()) {
                code.config[0] = raw;
            } else {
                let amount = value.map_or(Ok(1), |word| {
                    number(word.text).ok_or_else(|| {
                        self.error(word, "expected a number of at most 64 bits".into())
                    })
                })?;
                pmu.set_term(&mut code.config, key.text, amount)
                    .map_err(|error| match error {
                        TermError::TooLarge { max } => self.error(
                            value.unwrap_or(key),
                            format!("`{}` is at most {max:#x}", key.text),
                        ),
                        TermError::Unknown => self.unknown(
                            &format!("{} term or event", pmu.name),
                            key,
                            &[pmu.term_names(), pmu.event_names()].concat(),
                        ),
                    })?;
            }
        }
        let terms = if pmu.system_wide {
            Err(Refusal::SystemWide {
                pmu: pmu.name.clone(),
            })
        } else {
            Ok(vec![Term::added(vec![code])])
        };
        Ok(Event {
            unit,
            ..Event::new("", terms)
        })
    }

    /// Applies the terms from a PMU's event file. A term that the user gave wins; one that the file leaves as `?` must be given.
    fn set_named_event(
        &self,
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
            if number(value)
                .is_none_or(|value| pmu.set_term(&mut code.config, term, value).is_err())
            {
                return Err(self.error(
                    name,
                    format!(
                        "this event needs a value for its term: {}/{},{term}=VALUE/",
                        pmu.name, name.text
                    ),
                ));
            }
        }
        Ok(())
    }

    fn tracepoint(
        &self,
        system: Word,
        event: Word,
    ) -> Result<Result<Vec<Term>, Refusal>, EventError> {
        let places = [
            "sys/kernel/tracing/events",
            "sys/kernel/debug/tracing/events",
        ]
        .map(|place| self.machine.path(place));
        let Some(events) = places.iter().find(|place| place.read_dir().is_ok()) else {
            let mounted = places[0]
                .read_dir()
                .is_err_and(|error| error.kind() == ErrorKind::PermissionDenied);
            return Ok(Err(Refusal::NoTracepoints { mounted }));
        };
        let folder = events.join(system.text);
        match line(&folder.join(event.text).join("id")).and_then(|id| number(&id)) {
            Some(id) => Ok(Ok(vec![Term::added(vec![Code::new(
                PERF_TYPE_TRACEPOINT,
                id,
            )])])),
            None if folder.join(event.text).is_dir() => {
                Ok(Err(Refusal::NoTracepoints { mounted: true }))
            }
            None if folder.is_dir() => Err(self.unknown("tracepoint", event, &file_names(&folder))),
            None => Err(self.unknown("tracepoint system", system, &file_names(events))),
        }
    }

    fn unknown(&self, what: &str, word: Word, known: &[String]) -> EventError {
        let hint = match suggestion(word.text, known.iter().map(String::as_str)) {
            none if none.is_empty() => "; `gpuprof list` shows the events".to_owned(),
            some => some,
        };
        self.error(word, format!("unknown {what} `{}`{hint}", word.text))
    }

    fn error(&self, word: Word, message: String) -> EventError {
        EventError::new(self.text, word.at, message)
    }
}

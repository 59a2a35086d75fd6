//! Names that need no sysfs file: generic events, raw codes, presets and the vendors' events behind presets.

use perf_event_open_sys::bindings::{PERF_PMU_TYPE_SHIFT, PERF_TYPE_RAW, PERF_TYPE_SOFTWARE};

use crate::generic::{self, Generic};
use crate::pmu::Pmu;
use crate::presets::{Native, Preset};
use crate::{Code, Core, Event, Machine, Refusal, Term};

/// A kind of core to count on. With no PMU in sysfs there is still one, so that opening tells the reason.
#[derive(Clone, Copy)]
struct Place<'a> {
    pmu: Option<&'a Pmu>,
    core: Core,
}

/// The event called `name`, on the cores of `only` or on all of them. Its own name is left empty.
pub(crate) fn portable(name: &str, only: Option<&Pmu>, machine: &Machine) -> Option<Event> {
    let places = places(only, machine);
    if let Some(preset) = Preset::find(name) {
        return Some(Event {
            canonical: Some(preset.name),
            ..Event::new("", preset_terms(preset, &places, machine))
        });
    }
    let generic = generic::find(name);
    let codes = match &generic {
        Some(event) if event.kind == PERF_TYPE_SOFTWARE => {
            vec![Code::new(event.kind, event.config)]
        }
        _ => places
            .iter()
            .filter_map(|&place| code_in(name, place, machine))
            .collect(),
    };
    let canonical = generic.and_then(|event| event.canonical);
    (!codes.is_empty()).then(|| Event {
        canonical,
        ..Event::new("", Ok(vec![Term::added(codes)]))
    })
}

/// An event of another CPU: a fine name, with nothing to count here.
pub(crate) fn foreign(name: &str, machine: &Machine) -> Option<Event> {
    let why = format!(
        "{} is listed only for other CPUs",
        Native::named(name).next()?.name
    );
    Some(Event::new(
        "",
        Err(Refusal::NoMapping {
            core: machine.cores().first()?.name(),
            why,
        }),
    ))
}

/// The names from which a mistyped one gets suggestions.
pub(crate) fn known_names(machine: &Machine) -> Vec<String> {
    let cores = machine.cores();
    let natives = Native::all()
        .filter(|native| cores.iter().any(|&core| native.is_on(core)))
        .map(|native| native.name);
    let fixed = generic::NAMED
        .iter()
        .flat_map(|event| event.names.iter().copied())
        .chain(Preset::all().map(|preset| preset.name));
    let sysfs = machine.pmus.iter().flat_map(Pmu::event_names);
    fixed
        .chain(natives)
        .map(str::to_owned)
        .chain(generic::cache_names())
        .chain(sysfs)
        .collect()
}

/// `r1a8` or `r0x1a8`.
pub(crate) fn raw_code(name: &str) -> Option<u64> {
    let digits = name.strip_prefix('r')?;
    u64::from_str_radix(digits.strip_prefix("0x").unwrap_or(digits), 16).ok()
}

pub(crate) fn code_on(pmu: &Pmu, config: u64, machine: &Machine) -> Code {
    let only_on = (pmu.core.is_some() && machine.is_hybrid()).then(|| pmu.name.clone());
    Code {
        only_on,
        ..Code::new(pmu.kind, config)
    }
}

fn places<'a>(only: Option<&'a Pmu>, machine: &'a Machine) -> Vec<Place<'a>> {
    let pmus = machine
        .core_pmus()
        .filter(|pmu| only.is_none_or(|only| only.name == pmu.name));
    let places: Vec<Place> = pmus
        .filter_map(|pmu| {
            Some(Place {
                pmu: Some(pmu),
                core: pmu.core?,
            })
        })
        .collect();
    if places.is_empty() {
        machine
            .cores()
            .into_iter()
            .map(|core| Place { pmu: None, core })
            .collect()
    } else {
        places
    }
}

fn code_in(name: &str, place: Place, machine: &Machine) -> Option<Code> {
    if let Some(Generic { kind, config, .. }) = generic::find(name) {
        // On a hybrid CPU a generic event names its PMU in the upper half of `config`.
        return Some(match place.pmu.filter(|_| machine.is_hybrid()) {
            Some(pmu) => Code {
                kind,
                ..code_on(
                    pmu,
                    config | u64::from(pmu.kind) << PERF_PMU_TYPE_SHIFT,
                    machine,
                )
            },
            None => Code::new(kind, config),
        });
    }
    let raw =
        raw_code(name).or_else(|| Native::find(name, place.core).map(|native| native.raw_code))?;
    Some(place.pmu.map_or(Code::new(PERF_TYPE_RAW, raw), |pmu| {
        code_on(pmu, raw, machine)
    }))
}

/// A preset must be the same sum on every kind of core, or its total would leave some of the run out.
fn preset_terms(preset: Preset, places: &[Place], machine: &Machine) -> Result<Vec<Term>, Refusal> {
    let same_everywhere = |core: Core| {
        let mapping = preset.on(core).ok()?;
        let term = |(name, subtracted)| {
            Some(Term {
                subtracted,
                codes: places
                    .iter()
                    .map(|&place| code_in(name, place, machine))
                    .collect::<Option<_>>()?,
            })
        };
        mapping.operands().map(term).collect::<Option<Vec<Term>>>()
    };
    if let Some(terms) = places.iter().find_map(|place| same_everywhere(place.core)) {
        return Ok(terms);
    }
    let mut refusal = None;
    for place in places {
        match (preset.on(place.core), place.pmu) {
            (Ok(_), Some(pmu)) => {
                let why = format!(
                    "it is not the same sum on each kind of core; {}/{}/ counts on one kind",
                    pmu.name, preset.name
                );
                return Err(Refusal::NoMapping {
                    core: "this hybrid CPU",
                    why,
                });
            }
            (result, _) => refusal = refusal.or(result.err()),
        }
    }
    Err(refusal.unwrap_or(Refusal::NotOnThisCpu))
}

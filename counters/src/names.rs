//! Names that need no sysfs file: generic events, raw codes, presets and the vendors' events behind presets.

use perf_event_open_sys::bindings::{
    PERF_PMU_TYPE_SHIFT, PERF_TYPE_HARDWARE, PERF_TYPE_RAW, PERF_TYPE_SOFTWARE,
};

use crate::generic::{self, Generic};
use crate::pmu::Pmu;
use crate::presets::{Native, Preset};
use crate::{Code, Core, Event, Machine, Mapping, Refusal, Term, Tool, Unit, cache};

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
        let found = preset_terms(preset, &places, machine);
        let mapping = found.as_ref().ok().map(|&(mapping, _)| mapping);
        return Some(Event {
            canonical: Some(preset.name),
            mapping,
            caveat: mapping.and_then(|mapping| mapping.caveat),
            ..Event::new(found.map(|(_, terms)| terms))
        });
    }
    if let Some(tool) = Tool::find(name) {
        return Some(Event {
            tool: Some(tool),
            unit: Some(Unit {
                scale: 1.0,
                name: "ns".into(),
            }),
            ..Event::new(Ok(Vec::new()))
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
        caveat: cache::caveat(name),
        ..Event::new(Ok(vec![Term::added(codes)]))
    })
}

/// `TYPE:CONFIG`, which may be a spelling of a named event.
pub(crate) fn numbered(kind: u32, config: u64, machine: &Machine) -> Event {
    let mut named = generic::NAMED.iter();
    let name = named.find(|event| (event.kind, event.config) == (kind, config));
    let raw = (kind == PERF_TYPE_RAW).then(|| format!("r{config:x}"));
    (name.map(|event| event.names[0]).or(raw.as_deref()))
        .and_then(|name| portable(name, None, machine))
        .unwrap_or_else(|| Event::of(Code::new(kind, config)))
}

/// An event of another CPU, or one of PAPI's for a GPU: a fine name, with nothing to count here.
pub(crate) fn foreign(name: &str, machine: &Machine) -> Option<Event> {
    let (core, why) = if name.starts_with("PAPI_CUDA_") {
        let why =
            "PAPI replays kernels to count this, as Nsight Compute does and gpuprof never does";
        ("the GPU", why.to_owned())
    } else {
        let known = Native::named(name).next()?.name;
        let why = format!("gpuprof knows the code of {known} only on other CPUs");
        (machine.cores().first()?.name(), why)
    };
    Some(Event::new(Err(Refusal::NoMapping { core, why })))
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
        .chain(Tool::ALL.map(|(_, name, _)| name))
        .chain(Preset::listed().map(|preset| preset.name));
    let sysfs = machine.pmus.iter().flat_map(Pmu::event_names);
    fixed
        .chain(natives)
        .map(str::to_owned)
        .chain(cache::names())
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
        let code = match place.pmu.filter(|_| machine.is_hybrid()) {
            Some(pmu) => {
                let on_pmu = config | u64::from(pmu.kind) << PERF_PMU_TYPE_SHIFT;
                Code {
                    kind,
                    ..code_on(pmu, on_pmu, machine)
                }
            }
            None => Code::new(kind, config),
        };
        let same_as = (place.pmu.filter(|_| kind == PERF_TYPE_HARDWARE))
            .and_then(|pmu| Some((pmu.kind, pmu.raw_code_of_generic(config)?)));
        return Some(Code { same_as, ..code });
    }
    let native = || Native::find(name, place.core).map(|native| (native.raw_code, native.config1));
    let (raw, config1) = raw_code(name).map(|raw| (raw, 0)).or_else(native)?;
    let mut code = (place.pmu).map_or(Code::new(PERF_TYPE_RAW, raw), |pmu| {
        code_on(pmu, raw, machine)
    });
    code.config[1] = config1;
    Some(code)
}

/// A preset must be the same sum on every kind of core, or its total would leave some of the run out.
fn preset_terms(
    preset: Preset,
    places: &[Place],
    machine: &Machine,
) -> Result<(Mapping, Vec<Term>), Refusal> {
    let same_everywhere = |core: Core| {
        let mapping = preset.on(core).ok()?;
        let term = |(name, factor)| {
            Some(Term {
                factor,
                codes: places
                    .iter()
                    .map(|&place| code_in(name, place, machine))
                    .collect::<Option<_>>()?,
            })
        };
        Some((
            mapping,
            mapping.operands().map(term).collect::<Option<_>>()?,
        ))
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
            (result, _) => {
                refusal = refusal.or(result.err().map(|why| Refusal::NoMapping {
                    core: place.core.name(),
                    why: why.into(),
                }))
            }
        }
    }
    Err(refusal.unwrap_or(Refusal::NotOnThisCpu))
}

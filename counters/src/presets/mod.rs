//! The two data tables beside this file: presets, and the vendors' events that they are sums of.

use crate::syntax::number;
use crate::{Core, Refusal};

const EVENTS: &str = include_str!("events.txt");
const PRESETS: &str = include_str!("presets.txt");

/// Names that older manuals and libpfm4 use.
const OLDER_NAMES: [(&str, &str); 3] = [
    ("L1I_CACHE_ACCESS", "L1I_CACHE"),
    ("L1D_CACHE_ACCESS", "L1D_CACHE"),
    ("L2D_CACHE_ACCESS", "L2D_CACHE"),
];

/// One of a vendor's events.
#[derive(Clone, Copy)]
pub(crate) struct Native {
    pub name: &'static str,
    pub raw_code: u64,
    cores: &'static str,
    listed_in: &'static str,
}

impl Native {
    pub fn all() -> impl Iterator<Item = Self> {
        EVENTS
            .lines()
            .filter(|line| !line.starts_with('#'))
            .filter_map(|line| {
                let mut cells = line.split('|').map(str::trim);
                Some(Self {
                    name: cells.next()?,
                    raw_code: number(cells.next()?)?,
                    cores: cells.next()?,
                    listed_in: cells.next()?,
                })
            })
    }

    /// The rows for `name`, on whichever cores.
    pub fn named(name: &str) -> impl Iterator<Item = Self> {
        let name = OLDER_NAMES
            .iter()
            .find(|(older, _)| older.eq_ignore_ascii_case(name))
            .map_or(name, |(_, now)| now);
        Self::all().filter(move |native| native.name.eq_ignore_ascii_case(name))
    }

    pub fn find(name: &str, core: Core) -> Option<Self> {
        Self::named(name).find(|native| native.is_on(core))
    }

    pub fn is_on(&self, core: Core) -> bool {
        fits(self.cores, core)
    }

    pub fn older_name(&self) -> Option<&'static str> {
        OLDER_NAMES
            .iter()
            .find(|(_, now)| *now == self.name)
            .map(|&(older, _)| older)
    }

    pub fn source(&self, core: Core) -> String {
        match self.listed_in.strip_prefix("linux:") {
            Some(file) => format!(
                "Linux 6.12, tools/perf/pmu-events/arch/x86, {file} for {}",
                core.name()
            ),
            None if self.listed_in == "arm" => format!(
                "github.com/ARM-software/data, pmu/neoverse-{}.json",
                core.words().0
            ),
            None => self.listed_in.to_owned(),
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Preset {
    pub name: &'static str,
    pub meaning: &'static str,
    rows: &'static str,
}

/// What a preset is on one core.
pub(crate) struct Mapping {
    pub formula: &'static str,
    pub caveat: Option<&'static str>,
}

impl Preset {
    pub fn all() -> impl Iterator<Item = Self> {
        PRESETS
            .split("\n\n")
            .filter(|block| block.starts_with("PAPI_"))
            .filter_map(|block| {
                let (heading, rows) = block.split_once('\n')?;
                let (name, meaning) = heading.split_once(": ")?;
                Some(Self {
                    name,
                    meaning,
                    rows,
                })
            })
    }

    pub fn find(name: &str) -> Option<Self> {
        Self::all().find(|preset| preset.name.eq_ignore_ascii_case(name))
    }

    pub fn on(&self, core: Core) -> Result<Mapping, Refusal> {
        let row = self.rows.lines().find_map(|line| {
            let mut cells = line.split('|').map(str::trim);
            fits(cells.next()?, core).then_some(Mapping {
                formula: cells.next()?,
                caveat: cells.next(),
            })
        });
        match row {
            Some(mapping) if mapping.formula != "none" => Ok(mapping),
            row => Err(Refusal::NoMapping {
                core: core.name(),
                why: row
                    .and_then(|row| row.caveat)
                    .unwrap_or("no event has been checked to count this")
                    .to_owned(),
            }),
        }
    }
}

impl Mapping {
    /// Each event of the sum, and whether it is subtracted.
    pub fn operands(&self) -> impl Iterator<Item = (&'static str, bool)> {
        let words = self.formula.split(' ');
        let signs = std::iter::once("+").chain(words.clone().skip(1).step_by(2));
        words.step_by(2).zip(signs.map(|sign| sign == "-"))
    }
}

fn fits(cores: &str, core: Core) -> bool {
    let (own, family, _) = core.words();
    cores
        .split(' ')
        .any(|word| word == own || word == family || word == "any")
}

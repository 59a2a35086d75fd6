//! The vendors' events, from `events.txt`.

use std::sync::LazyLock;

use crate::Core;
use crate::number::number;

static ROWS: LazyLock<Vec<Native>> = LazyLock::new(|| {
    let lines = include_str!("events.txt").lines();
    lines
        .filter(|line| !line.starts_with('#'))
        .filter_map(Native::parse)
        .collect()
});

/// Names that older manuals and libpfm4 use.
const OLDER_NAMES: [(&str, &str); 7] = [
    ("L1I_CACHE_ACCESS", "L1I_CACHE"),
    ("L1D_CACHE_ACCESS", "L1D_CACHE"),
    ("L2D_CACHE_ACCESS", "L2D_CACHE"),
    ("CYCLES_NOT_IN_HALT", "ls_not_halted_cyc"),
    ("RETIRED_INSTRUCTIONS", "ex_ret_instr"),
    ("RETIRED_BRANCH_INSTRUCTIONS", "ex_ret_brn"),
    (
        "RETIRED_BRANCH_INSTRUCTIONS_MISPREDICTED",
        "ex_ret_brn_misp",
    ),
];

#[derive(Clone, Copy)]
pub(crate) struct Native {
    pub name: &'static str,
    pub raw_code: u64,
    pub config1: u64,
    cores: &'static str,
    listed_in: &'static str,
}

impl Native {
    fn parse(line: &'static str) -> Option<Self> {
        let mut cells = line.split('|').map(str::trim);
        let name = cells.next()?;
        let mut words = cells.next()?.split(' ');
        Some(Self {
            name,
            raw_code: number(words.next()?)?,
            config1: words.next().map_or(Some(0), number)?,
            cores: cells.next()?,
            listed_in: cells.next()?,
        })
    }

    pub fn all() -> impl Iterator<Item = Self> {
        ROWS.iter().copied()
    }

    /// The rows for `name`, on whichever cores. libpfm4 writes a colon where perf has a dot.
    pub fn named(name: &str) -> impl Iterator<Item = Self> + use<> {
        let name = OLDER_NAMES
            .iter()
            .find(|(older, _)| older.eq_ignore_ascii_case(name))
            .map_or(name, |(_, now)| now)
            .replace(':', ".");
        Self::all().filter(move |native| native.name.eq_ignore_ascii_case(&name))
    }

    pub fn find(name: &str, core: Core) -> Option<Self> {
        Self::named(name).find(|native| native.is_on(core))
    }

    pub fn is_on(&self, core: Core) -> bool {
        self.cores.split(' ').any(|word| core.is_called(word))
    }

    pub fn older_name(&self) -> Option<&'static str> {
        OLDER_NAMES
            .iter()
            .find(|(_, now)| *now == self.name)
            .map(|&(older, _)| older)
    }

    /// As perf would take it.
    pub fn spelt_raw(&self) -> String {
        match self.config1 {
            0 => format!("r{:x}", self.raw_code),
            more => format!("cpu/config={:#x},config1={more:#x}/", self.raw_code),
        }
    }

    pub fn source(&self, core: Core) -> String {
        match self.listed_in.strip_prefix("linux:") {
            Some(file) => format!(
                "Linux 6.12, tools/perf/pmu-events/arch/x86, {file} for {}",
                core.name()
            ),
            None if self.listed_in == "arm" => format!(
                "github.com/ARM-software/data, pmu/neoverse-{}.json",
                core.word()
            ),
            None => self.listed_in.to_owned(),
        }
    }
}

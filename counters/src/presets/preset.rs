//! The presets, from `presets.txt`.

use std::sync::LazyLock;

use crate::Core;

static PRESETS: LazyLock<Vec<Preset>> = LazyLock::new(|| {
    let blocks = include_str!("presets.txt").split("\n\n");
    blocks
        .filter(|block| block.starts_with("PAPI_"))
        .filter_map(Preset::parse)
        .collect()
});

#[derive(Clone, Copy)]
pub(crate) struct Preset {
    pub name: &'static str,
    pub meaning: &'static str,
    rows: &'static str,
}

/// What a preset is on one core.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Mapping {
    pub formula: &'static str,
    /// Where the sum is not what the name plainly means.
    pub caveat: Option<&'static str>,
    /// Whether PAPI has the preset on this core. Not known of a core with no table.
    pub in_papi: Option<bool>,
    difference: Option<&'static str>,
}

impl Preset {
    fn parse(block: &'static str) -> Option<Self> {
        let (heading, rows) = block.split_once('\n').unwrap_or((block, ""));
        let (name, meaning) = heading.split_once(": ")?;
        Some(Self {
            name,
            meaning,
            rows,
        })
    }

    /// Those that some core has.
    pub fn listed() -> impl Iterator<Item = Self> {
        let all = PRESETS.iter().copied();
        all.filter(|preset| !preset.rows.is_empty())
    }

    pub fn find(name: &str) -> Option<Self> {
        let mut all = PRESETS.iter().copied();
        all.find(|preset| preset.name.eq_ignore_ascii_case(name))
    }

    /// The error is why there is none.
    pub fn on(&self, core: Core) -> Result<Mapping, &'static str> {
        let row = self.rows.lines().find_map(|line| {
            let mut cells = line.split('|').map(str::trim);
            let mut words = cells.next()?.split(' ');
            let word = words.find(|word| core.is_called(word.trim_start_matches('+')))?;
            Some(Mapping {
                formula: cells.next()?,
                caveat: cells.next().filter(|cell| !cell.is_empty()),
                in_papi: (core != Core::Other).then_some(!word.starts_with('+')),
                difference: cells.next(),
            })
        });
        match row {
            Some(mapping) if mapping.formula != "none" => Ok(mapping),
            Some(Mapping {
                caveat: Some(why), ..
            }) => Err(why),
            _ if core == Core::Other => Err("only the kernel's generic events are known"),
            _ => Err("PAPI has no such preset for this core, and gpuprof adds none"),
        }
    }
}

impl Mapping {
    /// Each event of the sum, and its signed factor.
    pub(crate) fn operands(&self) -> impl Iterator<Item = (&'static str, i32)> + use<> {
        let words = self.formula.split(' ');
        let signs = std::iter::once("+").chain(words.clone().skip(1).step_by(2));
        words.step_by(2).zip(signs).map(|(word, sign)| {
            let (factor, name) = word.split_once('*').unwrap_or(("1", word));
            let factor: i32 = factor.parse().unwrap_or(1);
            (name, if sign == "-" { -factor } else { factor })
        })
    }

    /// How this differs from what PAPI counts under the name.
    pub fn differs_from_papi(&self) -> Option<&'static str> {
        match self.in_papi {
            Some(false) => Some("PAPI has no such preset for this core"),
            _ => self.difference,
        }
    }
}

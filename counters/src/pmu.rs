//! One folder of `/sys/bus/event_source/devices`: a PMU, its named events, and where each term's bits go.

use std::fs;
use std::path::{Path, PathBuf};

use crate::generic::MAPPED_TO;
use crate::number::number;
use crate::presets::Native;
use crate::{Core, Unit};

const CONFIG_WORDS: [&str; 4] = ["config", "config1", "config2", "config3"];

#[derive(Debug, Clone)]
pub(crate) struct Pmu {
    pub name: String,
    /// `perf_event_attr::type`.
    pub kind: u32,
    /// Set for the PMU of a CPU core.
    pub core: Option<Core>,
    /// The PMU belongs to a socket or device, and cannot tell processes apart.
    pub system_wide: bool,
    /// The `config` of generic hardware events, each with the raw code that the kernel makes of it.
    raw_codes: Vec<(u64, u64)>,
    folder: PathBuf,
}

pub(crate) enum TermError {
    Unknown,
    TooLarge { max: u64 },
}

impl Pmu {
    pub fn read(folder: &Path, cpuinfo: &str) -> Option<Self> {
        let name = folder.file_name()?.to_str()?.to_owned();
        let kind = line(&folder.join("type"))?.parse().ok()?;
        let cpus = line(&folder.join("cpus"));
        let first_cpu = cpus
            .as_ref()
            .and_then(|list| number(list.split([',', '-']).next()?));
        // A hybrid Intel CPU has one model number, which stands for its large cores.
        let core = match name.as_str() {
            "cpu" | "cpu_core" => Some(Core::detect(cpuinfo, None)),
            _ if first_cpu.is_none() => None,
            _ if name.starts_with("cpu_") => Some(Core::Other),
            _ => Some(Core::detect(cpuinfo, first_cpu)),
        };
        let system_wide = core.is_none() && folder.join("cpumask").exists();
        let mut pmu = Self {
            name,
            kind,
            core,
            system_wide,
            raw_codes: Vec::new(),
            folder: folder.to_owned(),
        };
        let raw_code = |&(config, names): &(u64, &[&str])| {
            let core = core?;
            let listed = || names.iter().find_map(|name| Native::find(name, core));
            let shown = names.iter().find_map(|name| pmu.config_of(name));
            Some((config, shown.or_else(|| Some(listed()?.raw_code))?))
        };
        pmu.raw_codes = MAPPED_TO.iter().filter_map(raw_code).collect();
        Some(pmu)
    }

    pub fn raw_code_of_generic(&self, config: u64) -> Option<u64> {
        let mut known = self.raw_codes.iter();
        known.find_map(|&(own, raw)| (own == config).then_some(raw))
    }

    /// Intel's topdown shares (event 0, umask 0x80 to 0x87) open only in a group that `slots` leads.
    pub fn leader_of(&self, config: u64) -> Option<u64> {
        (config & !0x700 == 0x8000)
            .then(|| self.config_of("slots"))
            .flatten()
    }

    fn config_of(&self, event: &str) -> Option<u64> {
        let mut config = [0; 4];
        for term in line(&self.folder.join("events").join(event))?.split(',') {
            let (term, value) = term.split_once('=').unwrap_or((term, "1"));
            self.set_term(&mut config, term, number(value)?).ok()?;
        }
        Some(config[0])
    }

    pub fn event_names(&self) -> Vec<String> {
        let describes_another = |name: &String| {
            [".scale", ".unit", ".per-pkg", ".snapshot"]
                .iter()
                .any(|end| name.ends_with(end))
        };
        file_names(&self.folder.join("events"))
            .into_iter()
            .filter(|name| !describes_another(name))
            .collect()
    }

    pub fn term_names(&self) -> Vec<String> {
        file_names(&self.folder.join("format"))
    }

    /// The terms of a named event, such as `event=0x3c,umask=0x01`, and its unit.
    pub fn event(&self, name: &str) -> Option<(String, Option<Unit>)> {
        let name = self
            .event_names()
            .into_iter()
            .find(|known| known.eq_ignore_ascii_case(name))?;
        let file = |ending: &str| line(&self.folder.join("events").join(format!("{name}{ending}")));
        let unit = match (
            file(".scale").and_then(|scale| scale.parse().ok()),
            file(".unit"),
        ) {
            (None, None) => None,
            (scale, name) => Some(Unit {
                scale: scale.unwrap_or(1.0),
                name: name.unwrap_or_default(),
            }),
        };
        Some((file("")?, unit))
    }

    /// Puts `value` in the bits that the term's format file names, such as `config:0-7,32-35`.
    pub fn set_term(&self, config: &mut [u64; 4], term: &str, value: u64) -> Result<(), TermError> {
        if let Some(word) = CONFIG_WORDS.iter().position(|&word| word == term) {
            config[word] = value;
            return Ok(());
        }
        let (word, mask) = line(&self.folder.join("format").join(term))
            .and_then(|format| bits(&format))
            .ok_or(TermError::Unknown)?;
        let max = u64::MAX >> mask.count_zeros();
        if value > max {
            return Err(TermError::TooLarge { max });
        }
        let places = (0..64).filter(|place| mask >> place & 1 == 1);
        config[word] = places
            .enumerate()
            .fold(config[word] & !mask, |all, (bit, place)| {
                all | (value >> bit & 1) << place
            });
        Ok(())
    }
}

/// A format's config word and its mask, which is never empty.
fn bits(format: &str) -> Option<(usize, u64)> {
    let (word, ranges) = format.split_once(':')?;
    let mut mask = 0;
    for range in ranges.split(',') {
        let (low, high) = range.split_once('-').unwrap_or((range, range));
        let (low, high) = (number(low)?, number(high)?);
        if low > high || high > 63 {
            return None;
        }
        mask |= (u64::MAX >> (63 - high)) & (u64::MAX << low);
    }
    Some((CONFIG_WORDS.iter().position(|&known| known == word)?, mask))
}

pub(crate) fn line(path: &Path) -> Option<String> {
    Some(
        String::from_utf8_lossy(&fs::read(path).ok()?)
            .trim()
            .to_owned(),
    )
}

pub(crate) fn file_names(folder: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut names: Vec<String> = entries
        .map(|entry| entry.file_name().to_string_lossy().into_owned())
        .collect();
    names.sort();
    names
}

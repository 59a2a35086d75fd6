//! The recording options. Each is a flag of `gpuprof record` and a variable `GPUPROF_<OPTION>`,
//! both made from its one row in [`TABLE`].

mod table;
mod values;

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::time::Duration;

pub use table::TABLE;
pub use values::{Capture, JitInfo, RankSet, parse_source_map};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Options {
    pub output: Option<PathBuf>,
    pub jit_info: JitInfo,
    pub period: Option<u8>,
    pub sampler_defaults: bool,
    pub no_pc_sampling: bool,
    pub exact: bool,
    pub gpu_counters: bool,
    pub counter_interval: Option<Duration>,
    pub no_host: bool,
    pub event: Option<String>,
    pub host_frequency_hz: Option<u32>,
    pub stack_every: Option<u32>,
    pub delay: Option<Duration>,
    pub duration: Option<Duration>,
    pub capture: Capture,
    pub job: Option<String>,
    pub ranks: Option<RankSet>,
    pub max_size_bytes: Option<u64>,
    pub source_map: Vec<(String, String)>,
    pub no_source: bool,
    pub no_command_line: bool,
    pub cupti: Option<PathBuf>,
    pub yield_cupti: bool,
    pub hardware_timestamps: bool,
    pub no_migrations: bool,
}

pub struct OptionSpec {
    /// The long flag, without its dashes.
    pub name: &'static str,
    pub short: Option<char>,
    /// What `--help` calls the value; `None` for a switch, whose variable is `1` or `0`.
    pub value: Option<&'static str>,
    pub help: &'static str,
    /// The error says what a right value looks like.
    pub apply: fn(&mut Options, &OsStr) -> Result<(), String>,
}

impl OptionSpec {
    pub fn variable(&self) -> String {
        format!("GPUPROF_{}", self.name.to_uppercase().replace('-', "_"))
    }
}

impl Options {
    /// A bad value leaves its option at the default and adds a message to the list.
    pub fn from_variables(lookup: impl Fn(&str) -> Option<OsString>) -> (Self, Vec<String>) {
        let (mut options, mut errors) = (Self::default(), Vec::new());
        for spec in TABLE {
            let variable = spec.variable();
            if let Some(value) = lookup(&variable).filter(|value| !value.is_empty())
                && let Err(error) = (spec.apply)(&mut options, &value)
            {
                errors.push(format!("{variable}={value:?}: {error}"));
            }
        }
        (options, errors)
    }

    /// Whether only a part of the run is recorded.
    pub fn windowed(&self) -> bool {
        self.delay.is_some() || self.duration.is_some() || self.capture == Capture::Api
    }

    /// Whether `--ranks` lets a process record.
    pub fn selects(&self, rank: Option<u32>) -> bool {
        self.ranks
            .as_ref()
            .zip(rank)
            .is_none_or(|(ranks, rank)| ranks.contains(rank))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(name: &str, value: &str) -> (Options, Vec<String>) {
        Options::from_variables(|wanted| (wanted == name).then(|| value.into()))
    }

    #[test]
    fn variables_set_their_options() {
        assert_eq!(
            parse("GPUPROF_JIT_INFO", "lines").0.jit_info,
            JitInfo::Lines
        );
        assert_eq!(
            parse("GPUPROF_DELAY", "1.5").0.delay,
            Some(Duration::from_millis(1500))
        );
        assert_eq!(
            parse("GPUPROF_DURATION", "200ms").0.duration,
            Some(Duration::from_millis(200))
        );
        assert_eq!(
            parse("GPUPROF_MAX_SIZE", "2MB").0.max_size_bytes,
            Some(2_000_000)
        );
        assert!(parse("GPUPROF_NO_HOST", "1").0.no_host);
        assert!(!parse("GPUPROF_NO_HOST", "0").0.no_host);
        let ranks = parse("GPUPROF_RANKS", "0, 8-15,9").0;
        assert_eq!(
            [0, 1, 8, 15, 16].map(|rank| ranks.selects(Some(rank))),
            [true, false, true, true, false]
        );
        assert_eq!(ranks.ranks.unwrap().count_below(12), 5);
    }

    #[test]
    fn a_bad_value_is_named_and_changes_nothing() {
        for (name, value) in [
            ("GPUPROF_PERIOD", "4"),
            ("GPUPROF_JIT_INFO", "all"),
            ("GPUPROF_DELAY", "-1"),
            ("GPUPROF_DURATION", "0"),
            ("GPUPROF_RANKS", "5-2"),
            ("GPUPROF_SOURCE_MAP", "nowhere"),
            ("GPUPROF_EXACT", "maybe"),
        ] {
            let (options, errors) = parse(name, value);
            assert_eq!(options, Options::default());
            assert!(
                errors[0].starts_with(name) && errors[0].contains("expected"),
                "{errors:?}"
            );
        }
    }
}

//! Reads the options from their variables.

use std::ffi::OsString;

use super::settings::Options;
use super::table::TABLE;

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
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::options::JitInfo;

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
            ("GPUPROF_COMMUNICATION", "allreduse=mine"),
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

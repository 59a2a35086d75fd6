//! Runs of `tests/programs/sampler.c`.

use crate::harness::{Ran, Report, Run, Sandbox};

pub struct Scene {
    pub sandbox: Sandbox,
    pub ran: Ran,
    pub report: Report,
}

/// `line` is variables, options and steps, in any order, with spaces between them.
pub fn play(line: &str) -> Scene {
    let sandbox = Sandbox::new();
    let program = sandbox.compile("sampler.c", &[]);
    let (variables, words): (Vec<_>, Vec<_>) =
        (line.split(' ')).partition(|word| word.starts_with("STANDIN_"));
    let (options, steps): (Vec<_>, Vec<_>) =
        words.into_iter().partition(|word| word.starts_with("--"));
    let ran = (sandbox.record(&options).arg("--no-host"))
        .envs(variables.iter().filter_map(|word| word.split_once('=')))
        .arg(program)
        .args(steps)
        .succeeds();
    let report = sandbox.report(&[]);
    Scene {
        sandbox,
        ran,
        report,
    }
}

impl Scene {
    /// Every sample of that much work on that many SMs came, at period 18.
    #[track_caller]
    pub fn assert_whole(&self, kernel: &str, sms: u64, microseconds: u64) {
        let (samples, expected) = (
            self.report.samples(kernel),
            (sms * microseconds * 1980) >> 18,
        );
        assert!(
            samples.abs_diff(expected) <= 2 + expected / 200,
            "{kernel} has {samples} samples, not {expected}: {:#}",
            self.report.0["notes"]
        );
        assert_eq!(self.report.kernel(kernel)["lines"][0]["line"], 10);
    }

    /// The codes of the notes about the sampler.
    pub fn notes(&self) -> Vec<&str> {
        let codes = self.report.rows("notes").iter();
        let mut codes: Vec<_> = (codes.filter_map(|note| note["code"].as_str()))
            .filter(|code| {
                ["sampler_", "sampling_", "second_", "exact_", "cupti_"]
                    .iter()
                    .any(|start| code.starts_with(start))
            })
            .collect();
        codes.sort_unstable();
        codes.dedup();
        codes
    }
}

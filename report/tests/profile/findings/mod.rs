//! Each rule on a case where it fires, and on a near one where it stays silent.

mod advice;
pub mod kernels;
mod recorded;
mod run;

use gpuprof_report::findings::{Finding, Rule, findings};
use gpuprof_report::model::Profile;

fn rules(profile: &Profile) -> Vec<Rule> {
    findings(profile)
        .iter()
        .map(|finding| finding.rule)
        .collect()
}

/// The one finding of a profile.
#[track_caller]
fn only(profile: &Profile, rule: Rule) -> Finding {
    assert_eq!(rules(profile), [rule]);
    findings(profile).remove(0)
}

#[track_caller]
fn silent(profile: &Profile) {
    assert_eq!(findings(profile), []);
}

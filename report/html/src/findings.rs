//! What to try next.

use gpuprof_analysis::Labels;
use gpuprof_analysis::findings::Finding;
use serde_json::{Value, json};

use super::list;
use super::sources::Files;

pub fn value<'a>(labels: &Labels<'a>, found: Vec<Finding>, files: &mut Files<'a>) -> Value {
    list(found, |finding| {
        let line = finding.kernel.zip(finding.line.as_ref());
        json!({
            "title": finding.rule.title(),
            "evidence": finding.evidence,
            "advice": finding.advice,
            "share": finding.share,
            "time_ns": finding.at_stake_ns,
            "where": finding.place(labels),
            "kernel": finding.kernel.map(|kernel| kernel.0),
            "place": line.map(|(kernel, place)| files.place(&labels.profile[kernel], place)),
            "rank": finding.rank,
        })
    })
}

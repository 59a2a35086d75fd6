//! The findings in JSON.

use gpuprof_analysis::findings::Finding;
use gpuprof_model::Profile;
use serde_json::{Value, json};

use super::list;

pub fn findings(profile: &Profile, found: Vec<Finding>) -> Value {
    list(found, |finding| {
        let frame = finding.frame.map(|id| &profile[id]);
        let (file, line) = match (&finding.line, frame) {
            (Some(place), _) => (Some(&*place.file), Some(place.line)),
            (None, Some(frame)) => (frame.file.as_deref(), frame.line),
            (None, None) => (None, None),
        };
        json!({
            "rule": finding.rule,
            "title": finding.rule.title(),
            "share": finding.share,
            "at_stake_ns": finding.at_stake_ns,
            "place": finding.place(profile),
            "kernel": finding.kernel.map(|id| &profile[id].id),
            "function": frame.map(|frame| &*frame.function),
            "file": file,
            "line": line,
            "rank": finding.rank,
            "other_kernels": list(&finding.also, |&id| profile[id].id.as_str().into()),
            "evidence": finding.evidence,
            "advice": finding.advice,
        })
    })
}

//! What a rule found.

use gpuprof_model::{FrameId, KernelId, Place};
use gpuprof_report_types::{self as types, Rule};
use gpuprof_terms::format::{counted, shortened};

use crate::labels::Labels;

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub rule: Rule,
    /// The time that the symptom covers, summed over GPUs. It is no promise of a gain.
    pub at_stake_ns: u64,
    /// That time as a fraction of the verdict's `working_ns`.
    pub share: f64,
    /// Only in a phase.
    pub gain: Option<Gain>,
    pub kernel: Option<KernelId>,
    /// The device line to look at, in the user's own code where there is any.
    pub line: Option<Place>,
    /// The host code to look at.
    pub frame: Option<FrameId>,
    pub rank: Option<u32>,
    /// Other kernels with the same symptom, heaviest first. Their time is part of `at_stake_ns`.
    pub also: Vec<KernelId>,
    /// Sentences of raw text, which may hold names from the profile.
    pub evidence: String,
    pub advice: String,
    /// The kernel is a library's, so the advice is about how to call it.
    pub is_for_caller: bool,
}

/// The most that a fix could take off a mean step.
#[derive(Clone, Debug, PartialEq)]
pub struct Gain {
    pub time_ns: u64,
    pub share: f64,
    pub words: String,
}

impl Finding {
    /// `gather (truth.cu:29)`, `step (train.py:12)`, `rank 3`, or nothing.
    pub fn place(&self, labels: &Labels) -> String {
        let profile = labels.profile;
        if let Some(frame) = self.frame {
            return labels.frame(frame).label.clone();
        }
        let Some(kernel) = self.kernel.map(|id| &profile[id]) else {
            return self
                .rank
                .map(|rank| format!("rank {rank}"))
                .unwrap_or_default();
        };
        let mut place = shortened(&kernel.name, 48);
        if let Some(line) = &self.line {
            place += &format!(" ({})", labels.files.place(kernel, line));
        }
        if !self.also.is_empty() {
            place += &format!(" and {}", counted(self.also.len() as u64, "other kernel"));
        }
        place
    }

    pub(crate) fn row(self, labels: &Labels) -> types::Finding {
        let profile = labels.profile;
        let frame = self.frame.map(|id| &profile[id]);
        let (file, line) = match (&self.line, frame) {
            (Some(place), _) => (Some(&place.file), Some(place.line)),
            (None, Some(frame)) => (frame.file.as_ref(), frame.line),
            (None, None) => (None, None),
        };
        types::Finding {
            rule: self.rule,
            title: self.rule.title(),
            share: self.share,
            at_stake_ns: self.at_stake_ns,
            most_gain_ns: self.gain.as_ref().map(|gain| gain.time_ns),
            most_gain_share: self.gain.as_ref().map(|gain| gain.share),
            place: self.place(labels),
            gain: self.gain.map(|gain| gain.words),
            kernel: self.kernel.map(|id| profile[id].id.clone()),
            function: frame.map(|frame| (&frame.function).into()),
            file: file.map(Into::into),
            line,
            rank: self.rank,
            other_kernels: self.also.iter().map(|&id| profile[id].id.clone()).collect(),
            evidence: self.evidence,
            advice: self.advice,
            frame: self.frame.map(|id| id.0),
        }
    }
}

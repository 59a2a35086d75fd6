//! The operators among a profile's ranges, and what the ranges around them say.

use gpuprof_model::names::BACKWARD;
use gpuprof_model::{Profile, RangeId, Site};
use gpuprof_report_types::Pass;

use super::call::Call;

/// Each list is by range.
pub struct Tree<'a> {
    pub calls: Vec<Option<Call<'a>>>,
    pub passes: Vec<Pass>,
    /// Itself, or the innermost operator around it.
    owners: Vec<Option<RangeId>>,
}

impl<'a> Tree<'a> {
    pub fn of(profile: &'a Profile) -> Self {
        let (mut calls, mut passes, mut owners) = (Vec::new(), Vec::new(), Vec::new());
        for (id, range) in RangeId::all(profile) {
            let parent = range.parent.map(RangeId::index);
            passes.push(match &*range.name {
                name if name.starts_with(BACKWARD) => Pass::Backward,
                name if name.starts_with("Optimizer.") => Pass::Optimizer,
                _ => parent.map_or(Pass::Forward, |parent| passes[parent]),
            });
            let mut call = Call::parse(&range.name);
            // The engine's own range stands for the function that it evaluates.
            if let Some(call) = &mut call {
                let function = call
                    .name
                    .strip_prefix(BACKWARD)
                    .and_then(|it| it.strip_prefix(": "));
                call.name = function.unwrap_or(call.name);
            }
            owners.push(match call {
                Some(_) => Some(id),
                None => parent.and_then(|parent| owners[parent]),
            });
            calls.push(call);
        }
        Self {
            calls,
            passes,
            owners,
        }
    }

    /// The operator of a graph's work is the one that was captured.
    pub fn owner(&self, site: &Site) -> Option<RangeId> {
        let owner = |range: Option<RangeId>| self.owners[range?.index()];
        owner(site.captured_in).or_else(|| owner(site.range))
    }

    /// The next operator outwards.
    pub fn parent(&self, profile: &Profile, range: RangeId) -> Option<RangeId> {
        self.owners[profile[range].parent?.index()]
    }

    pub fn call(&self, range: RangeId) -> Option<&Call<'a>> {
        self.calls[range.index()].as_ref()
    }
}

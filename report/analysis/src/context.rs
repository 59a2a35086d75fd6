//! What every section is made from.

use std::sync::Arc;

use gpuprof_model::{Durations, FrameId, KernelId, Profile, StackId};
use gpuprof_report_types::{Needs, Stack, StackFrames, Stacks};
use gpuprof_terms::sum::{ratio, total};

use crate::labels::Labels;
use crate::selection::{NoSuchKernel, matching_kernels};

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// List only the kernels that match this pattern.
    pub kernel: Option<String>,
    pub needs: Needs,
}

pub struct Context<'a> {
    pub profile: &'a Profile,
    pub request: Request,
    pub labels: Labels<'a>,
    /// Those of the report's `kernels`, rising.
    pub listed: Vec<KernelId>,
    /// In the model's order. Empty without [`Needs::details`] or a snapshot.
    pub stacks: Arc<Stacks>,
    pub kernel_time_ns: u64,
    /// Of kernels and transfers.
    pub work_time_ns: u64,
}

impl<'a> Context<'a> {
    /// With every kernel listed.
    pub fn whole(profile: &'a Profile, needs: Needs) -> Self {
        let labels = Labels::of(profile);
        let has_snapshot = (profile.processes.iter())
            .any(|own| own.snapshots.failure.is_some() || own.snapshots.last.is_some());
        Self {
            profile,
            request: Request {
                kernel: None,
                needs,
            },
            listed: KernelId::all(profile).map(|(id, _)| id).collect(),
            stacks: Arc::new(if needs.details || has_snapshot {
                stacks(&labels, needs)
            } else {
                Stacks::default()
            }),
            labels,
            kernel_time_ns: profile.kernel_time_ns(),
            work_time_ns: total(profile.work.iter().map(|work| work.durations.total_ns)),
        }
    }

    pub fn new(profile: &'a Profile, request: Request) -> Result<Self, NoSuchKernel> {
        let Some(pattern) = &request.kernel else {
            return Ok(Self::whole(profile, request.needs));
        };
        let listed = matching_kernels(profile, pattern)?;
        let whole = Self::whole(profile, request.needs);
        Ok(Self {
            listed,
            request,
            ..whole
        })
    }

    /// Rows that the summary does not show are made only on request.
    pub fn detail<T>(&self, rows: impl FnOnce() -> Vec<T>) -> Vec<T> {
        if self.request.needs.details {
            rows()
        } else {
            Vec::new()
        }
    }

    /// Only within [`Self::detail`], or for a snapshot.
    pub fn stack(&self, id: Option<StackId>) -> Stack {
        Stack {
            id: id.map(|id| id.0),
            table: self.stacks.clone(),
        }
    }

    pub fn share_of_work(&self, work: &Durations) -> Option<f64> {
        work.measured_ns().map(|ns| ratio(ns, self.work_time_ns))
    }
}

fn stacks(labels: &Labels, needs: Needs) -> Stacks {
    let frames = FrameId::all(labels.profile).map(|(id, _)| labels.frame(id).clone());
    let stacks = StackId::all(labels.profile).map(|(id, stack)| StackFrames {
        frames: stack.frames.iter().map(|frame| frame.0).collect(),
        site: labels.site(Some(id)).map(|frame| frame.0),
        borrowed: stack.borrowed,
        truncated: stack.truncated,
    });
    Stacks {
        frames: frames.collect(),
        stacks: stacks.collect(),
        as_ids: needs.stack_ids,
    }
}

//! What a span on the timeline is. Many spans share a label.

use gpuprof_model::{
    CallKind, IdleCause, Profile, RangeId, ShapeId, SiteId, StackId, ThreadState, Work,
};
use gpuprof_terms::format::dimensions;
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Label {
    Op(ShapeId, Option<SiteId>),
    Call(SiteId),
    Range(RangeId),
    Sample(ThreadState, StackId),
    Gap(IdleCause, Option<StackId>),
}

#[derive(Default)]
pub struct Labels {
    positions: FxHashMap<Label, usize>,
    pub values: Vec<Value>,
}

impl Labels {
    pub fn position(&mut self, profile: &Profile, label: Label) -> usize {
        *self.positions.entry(label).or_insert_with(|| {
            self.values.push(value(profile, label));
            self.values.len() - 1
        })
    }
}

fn value(profile: &Profile, label: Label) -> Value {
    let position = |stack: Option<StackId>| stack.map(|stack| stack.0);
    match label {
        Label::Op(shape, site) => {
            let stack =
                position(site.and_then(|site| profile[site].captured_by.or(profile[site].stack)));
            match profile[shape].work {
                Work::Kernel(kernel, config) => {
                    json!({ "kind": "kernel", "kernel": kernel.0, "grid": dimensions(config.grid), "block": dimensions(config.block), "stack": stack })
                }
                Work::Transfer(kind, bytes) => {
                    json!({ "kind": "transfer", "name": kind.describe(), "bytes": bytes, "stack": stack })
                }
            }
        }
        Label::Call(site) if profile[site].kind == CallKind::Profiler => {
            json!({ "kind": "call", "name": IdleCause::Profiler.describe(), "stack": null })
        }
        Label::Call(site) => {
            let site = &profile[site];
            let waits = matches!(site.kind, CallKind::Sync | CallKind::BlockingCopy);
            json!({ "kind": if waits { "wait" } else { "call" }, "name": *site.api, "stack": position(site.stack) })
        }
        Label::Range(range) => {
            json!({ "kind": "range", "name": *profile[range].name, "stack": null })
        }
        Label::Sample(ThreadState::Running, stack) => {
            json!({ "kind": "running", "stack": stack.0 })
        }
        Label::Sample(ThreadState::Blocked, stack) => {
            json!({ "kind": "blocked", "stack": stack.0 })
        }
        Label::Gap(cause, stack) => {
            json!({ "kind": "gap", "name": cause.describe(), "stack": position(stack) })
        }
    }
}

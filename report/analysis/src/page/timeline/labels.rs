//! What a span on the timeline is.

use gpuprof_model::{
    CallKind, FrameId, IdleCause, KernelId, RangeId, ShapeId, SiteId, StackId, Text, ThreadState,
    Work,
};
use gpuprof_report_types::page::{SpanKind, SpanLabel};
use gpuprof_terms::Category;
use gpuprof_terms::format::{bytes, dimensions, shortened};
use rustc_hash::FxHashMap;

use super::spans::Tag;
use crate::context::Context;
use crate::ranges::range_names;

/// Cheap to look up for each span.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Origin {
    Op(ShapeId, Option<SiteId>),
    Call(SiteId),
    Range(RangeId),
    Sample(ThreadState, StackId),
    /// Only the longest gaps have a cause.
    Gap(Option<IdleCause>, Option<StackId>),
    /// Its number, and the position of its phase.
    Step(Option<u32>, Option<u16>),
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Label {
    kind: SpanKind,
    name: Text,
    kernel: Option<KernelId>,
    category: Option<Category>,
    site: Option<FrameId>,
    /// This and the next are lost in a merge.
    detail: String,
    stack: Option<StackId>,
}

pub struct SpanLabels<'a> {
    cx: &'a Context<'a>,
    range_names: Vec<Text>,
    tags: FxHashMap<Origin, Tag>,
    positions: FxHashMap<Label, u32>,
    all: Vec<Label>,
    /// From a position in `all` to one in `used`.
    renumbered: FxHashMap<u32, u32>,
    pub used: Vec<SpanLabel>,
}

impl<'a> SpanLabels<'a> {
    pub fn new(cx: &'a Context<'a>) -> Self {
        Self {
            cx,
            range_names: range_names(cx.profile),
            tags: FxHashMap::default(),
            positions: FxHashMap::default(),
            all: Vec::new(),
            renumbered: FxHashMap::default(),
            used: Vec::new(),
        }
    }

    pub fn tag(&mut self, origin: Origin) -> Tag {
        if let Some(&tag) = self.tags.get(&origin) {
            return tag;
        }
        let own = self.label(origin);
        let mut kind = Label {
            detail: String::new(),
            stack: None,
            ..own.clone()
        };
        match origin {
            Origin::Range(range) => kind.name = self.range_names[range.index()].clone(),
            Origin::Step(..) => kind.name = "step".into(),
            _ => {}
        }
        let [own, kind] = [own, kind].map(|label| {
            *self.positions.entry(label).or_insert_with_key(|label| {
                self.all.push(label.clone());
                self.all.len() as u32 - 1
            })
        });
        *self.tags.entry(origin).or_insert(Tag { own, kind })
    }

    /// The position in [`Self::used`] of either half of a tag.
    pub fn keep(&mut self, position: u32) -> u32 {
        *self.renumbered.entry(position).or_insert_with(|| {
            let label = &self.all[position as usize];
            self.used.push(SpanLabel {
                kind: label.kind,
                name: shortened(&label.name, 300),
                detail: label.detail.clone(),
                kernel: label.kernel.map(|id| id.0),
                category: label.category,
                site: label.site.map(|id| id.0),
                stack: label.stack.map(|id| id.0),
            });
            self.used.len() as u32 - 1
        })
    }

    fn label(&self, origin: Origin) -> Label {
        let (profile, labels) = (self.cx.profile, &self.cx.labels);
        let named = |kind, name: &str, stack| Label {
            kind,
            name: name.into(),
            kernel: None,
            category: None,
            site: labels.site(stack),
            detail: String::new(),
            stack,
        };
        match origin {
            Origin::Op(shape, site) => {
                let stack = site.and_then(|site| profile[site].captured_by.or(profile[site].stack));
                match profile[shape].work {
                    Work::Kernel(kernel, config) => Label {
                        kernel: Some(kernel),
                        category: Some(profile[kernel].category()),
                        detail: format!(
                            "grid {}, block {}",
                            dimensions(config.grid),
                            dimensions(config.block)
                        ),
                        ..named(SpanKind::Kernel, &profile[kernel].name, stack)
                    },
                    Work::Transfer(kind, size) => Label {
                        detail: bytes(size),
                        category: Some(kind.category()),
                        ..named(SpanKind::Transfer, &kind.describe(), stack)
                    },
                }
            }
            Origin::Call(site) => match (&profile[site], profile[site].kind) {
                (_, CallKind::Profiler) => {
                    named(SpanKind::Call, IdleCause::Profiler.describe(), None)
                }
                (site, CallKind::Sync | CallKind::BlockingCopy) => {
                    named(SpanKind::Wait, &site.api, site.stack)
                }
                (site, _) => named(SpanKind::Call, &site.api, site.stack),
            },
            Origin::Range(range) => named(SpanKind::Range, &profile[range].name, None),
            Origin::Sample(state, stack) => {
                let (kind, otherwise) = match state {
                    ThreadState::Running => (SpanKind::Running, "running"),
                    ThreadState::Traced => (SpanKind::Traced, "host code"),
                    ThreadState::Blocked => (SpanKind::Blocked, "blocked"),
                };
                let site = labels.site(Some(stack));
                named(
                    kind,
                    site.map_or(otherwise, |site| &labels.frame(site).label),
                    Some(stack),
                )
            }
            Origin::Step(number, phase) => {
                let name = number.map_or("step".into(), |number| format!("step {number}"));
                Label {
                    detail: match phase.map(|at| &profile.steps.phases[usize::from(at)]) {
                        Some(phase) => format!("phase {}", phase.number),
                        None => "warm-up, or unlike the other steps".into(),
                    },
                    ..named(SpanKind::Step, &name, None)
                }
            }
            Origin::Gap(cause, stack) => named(
                SpanKind::Gap,
                cause.map_or("idle", IdleCause::describe),
                stack,
            ),
        }
    }
}

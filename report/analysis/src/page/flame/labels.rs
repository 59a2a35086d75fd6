//! What the boxes of flame graphs stand for.

use gpuprof_model::{FrameId, FrameKind, KernelId, RangeId, StackId};
use gpuprof_report_types::page::{FlameKind, FlameLabel};
use gpuprof_terms::format::shortened;
use rustc_hash::FxHashMap;

use crate::context::Context;
use crate::page::sources::Files;
use crate::ranges::range_names;

pub struct FlameLabels {
    pub all: Vec<FlameLabel>,
    positions: FxHashMap<FlameLabel, u32>,
    /// This and the next two are by the model's ids.
    frames: Vec<u32>,
    ranges: Vec<u32>,
    kernels: Vec<u32>,
    /// By kernel and by its line: the path through inlined code.
    lines: Vec<Vec<Vec<u32>>>,
}

pub fn named(name: &str, kind: FlameKind) -> FlameLabel {
    FlameLabel {
        name: shortened(name, 300),
        kind,
        detail: String::new(),
        kernel: None,
        place: None,
        frame: None,
    }
}

impl FlameLabels {
    pub fn new<'a>(cx: &Context<'a>, files: &mut Files<'a, '_>) -> Self {
        let mut labels = Self {
            all: Vec::new(),
            positions: FxHashMap::default(),
            frames: Vec::new(),
            ranges: Vec::new(),
            kernels: Vec::new(),
            lines: Vec::new(),
        };
        for (id, frame) in FrameId::all(cx.profile) {
            let kind = match frame.kind {
                FrameKind::Python => FlameKind::Python,
                _ => FlameKind::Native,
            };
            let label = labels.add(FlameLabel {
                detail: frame.file.as_deref().unwrap_or(frame.image_name()).into(),
                frame: Some(id.0),
                ..named(&cx.labels.frame(id).label, kind)
            });
            labels.frames.push(label);
        }
        let ranges = range_names(cx.profile).into_iter();
        labels.ranges = ranges
            .map(|name| labels.add(named(&name, FlameKind::Range)))
            .collect();
        for (id, kernel) in KernelId::all(cx.profile) {
            let of_kernel = |name: &str, kind| FlameLabel {
                kernel: Some(id.0),
                ..named(name, kind)
            };
            let label = labels.add(of_kernel(&kernel.name, FlameKind::Kernel));
            labels.kernels.push(label);
            let mut of_place = |place| {
                let code = kernel.text_at(place).unwrap_or_default().trim();
                let name = format!("{}  {code}", cx.labels.files.place(kernel, place));
                labels.add(FlameLabel {
                    place: Some(files.place(kernel, place)),
                    ..of_kernel(&name, FlameKind::DeviceLine)
                })
            };
            let paths =
                (kernel.lines.iter()).map(|line| line.chain().rev().map(&mut of_place).collect());
            let paths = paths.collect();
            labels.lines.push(paths);
        }
        labels
    }

    pub fn add(&mut self, label: FlameLabel) -> u32 {
        *self.positions.entry(label).or_insert_with_key(|label| {
            self.all.push(label.clone());
            self.all.len() as u32 - 1
        })
    }

    /// Outermost first.
    pub fn of_stack(&self, cx: &Context, stack: Option<StackId>, python_only: bool) -> Vec<u32> {
        let frames = stack.map_or(&[][..], |stack| &cx.profile[stack].frames);
        let is_python = |&frame: &FrameId| cx.profile[frame].kind == FrameKind::Python;
        let python_only = python_only && frames.iter().any(is_python);
        let kept = frames
            .iter()
            .filter(|frame| !python_only || is_python(frame));
        kept.map(|frame| self.frames[frame.index()]).collect()
    }

    /// Outermost first.
    pub fn of_ranges(&self, cx: &Context, innermost: Option<RangeId>) -> Vec<u32> {
        let ranges = cx.profile.enclosing(innermost);
        let mut path: Vec<u32> = ranges.map(|range| self.ranges[range.index()]).collect();
        path.reverse();
        path
    }

    pub fn of_kernel(&self, kernel: KernelId) -> u32 {
        self.kernels[kernel.index()]
    }

    pub fn of_line(&self, kernel: KernelId, line: usize) -> impl Iterator<Item = u32> {
        self.lines[kernel.index()][line].iter().copied()
    }
}

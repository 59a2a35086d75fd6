//! Turns the stacks of process files into the model's: named, folded and interned.

use gpuprof_model::fold::{self, Role};
use gpuprof_model::names::file_name;
use gpuprof_model::{Frame, FrameId, FrameKind, LINUX_KERNEL, Stack, StackId, Text};
use gpuprof_record::resolved::{ImageState, Symbol};
use gpuprof_record::{self as record, limits};
use rustc_hash::{FxHashMap, FxHashSet};

use super::sidecar::Sidecar;
use super::tables::Tables;

#[derive(Default)]
pub struct Stacks {
    pub frames: Vec<Frame>,
    pub stacks: Vec<Stack>,
    /// By path; `None` for an image that was never looked up.
    pub images: FxHashMap<Text, Option<ImageState>>,
    roles: Vec<Role>,
    frame_ids: FxHashMap<Frame, FrameId>,
    stack_ids: FxHashMap<Stack, StackId>,
    texts: FxHashSet<Text>,
}

impl Stacks {
    pub fn add_process(
        &mut self,
        tables: &Tables,
        sidecar: &Sidecar,
    ) -> FxHashMap<record::StackId, StackId> {
        let mut expanded: FxHashMap<record::Frame, Vec<FrameId>> = FxHashMap::default();
        let mut ids = FxHashMap::default();
        for stack in tables.stacks.values() {
            let (mut frames, mut borrowed) = (Vec::new(), 0);
            for (depth, &frame) in stack.frames.iter().enumerate() {
                frames.extend_from_slice(
                    expanded
                        .entry(frame)
                        .or_insert_with(|| self.expand(frame, tables, sidecar)),
                );
                if depth < stack.borrowed as usize {
                    borrowed = frames.len();
                }
            }
            ids.insert(stack.id, self.folded(&frames, borrowed, stack.truncated));
        }
        ids
    }

    fn folded(&mut self, frames: &[FrameId], borrowed: usize, truncated: bool) -> StackId {
        let with_roles: Vec<_> = frames
            .iter()
            .map(|id| (&self.frames[id.index()], self.roles[id.index()]))
            .collect();
        let keep = fold::kept(&with_roles);
        let stack = Stack {
            frames: frames
                .iter()
                .zip(&keep)
                .filter(|(_, keep)| **keep)
                .map(|(&id, _)| id)
                .collect(),
            leaf: frames.last().copied(),
            truncated,
            borrowed: keep[..borrowed].iter().filter(|&&keep| keep).count(),
        };
        *self.stack_ids.entry(stack).or_insert_with_key(|stack| {
            self.stacks.push(stack.clone());
            StackId::at(self.stacks.len() - 1)
        })
    }

    fn expand(&mut self, frame: record::Frame, tables: &Tables, sidecar: &Sidecar) -> Vec<FrameId> {
        match frame {
            record::Frame::Python { code, line } => {
                let Some(code) = tables.codes.get(&code) else {
                    return self.expand(record::Frame::Unknown, tables, sidecar);
                };
                vec![self.frame(
                    &code.function,
                    Some(&*code.file).filter(|file| !file.is_empty()),
                    Some(line),
                    None,
                    FrameKind::Python,
                )]
            }
            record::Frame::Native { image: id, address } => {
                let Some(image) = tables.images.get(&id) else {
                    return self.expand(record::Frame::Unknown, tables, sidecar);
                };
                let path = self.text(&image.path);
                let state = self.images.entry(path.clone()).or_default();
                *state = state.or(sidecar.images.get(&id).copied());
                let unknown = [Symbol::default()];
                let symbols = sidecar
                    .addresses
                    .get(&(id, address))
                    .filter(|symbols| !symbols.is_empty())
                    .map_or(&unknown[..], Vec::as_slice);
                let named = |(depth, symbol): (usize, &Symbol)| {
                    let (function, kind) = match &symbol.function {
                        Some(function) if depth == 0 => (function.clone(), FrameKind::Native),
                        Some(function) => (function.clone(), FrameKind::Inlined),
                        None => (
                            format!("{}+{address:#x}", file_name(&path)),
                            FrameKind::Unnamed,
                        ),
                    };
                    self.frame(
                        &function,
                        symbol.file.as_deref(),
                        symbol.line,
                        Some(path.clone()),
                        kind,
                    )
                };
                symbols
                    .iter()
                    .take(limits::STACK_DEPTH)
                    .enumerate()
                    .map(named)
                    .collect()
            }
            record::Frame::Kernel => {
                vec![self.frame(LINUX_KERNEL, None, None, None, FrameKind::Unnamed)]
            }
            record::Frame::Profiler => {
                vec![self.frame("[gpuprof]", None, None, None, FrameKind::Unnamed)]
            }
            record::Frame::Unknown => {
                vec![self.frame("[unknown]", None, None, None, FrameKind::Unnamed)]
            }
        }
    }

    fn frame(
        &mut self,
        function: &str,
        file: Option<&str>,
        line: Option<u32>,
        image: Option<Text>,
        kind: FrameKind,
    ) -> FrameId {
        let frame = Frame {
            function: self.text(function),
            file: file.map(|file| self.text(file)),
            line: line.filter(|&line| line > 0),
            image,
            kind,
        };
        *self.frame_ids.entry(frame).or_insert_with_key(|frame| {
            self.roles.push(fold::role(frame));
            self.frames.push(frame.clone());
            FrameId::at(self.frames.len() - 1)
        })
    }

    fn text(&mut self, text: &str) -> Text {
        self.texts.get(text).cloned().unwrap_or_else(|| {
            let text = Text::from(text);
            self.texts.insert(text.clone());
            text
        })
    }
}

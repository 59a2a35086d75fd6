//! Stacks of Python calls and operators, as a tree of which only the nodes in use are written.

use gpuprof_record::limits::STACK_DEPTH;
use gpuprof_record::{Frame, NameId, PythonCode, PythonCodeId, Record, Stack, StackId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::output::Output;
use crate::error::Error;
use crate::table::{Table, check_distinct};

/// Written frames count against the limit on distinct things in such bunches.
const FRAMES_AS_ONE: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Node {
    pub parent: Option<u32>,
    pub name: NameId,
    /// The nodes above it are those of another thread.
    pub borrows: bool,
}

#[derive(Default)]
pub struct Stacks {
    pub nodes: Table<Node>,
    written: FxHashSet<u32>,
    written_frames: usize,
    frames: FxHashMap<NameId, Frame>,
}

impl Stacks {
    pub fn id(&mut self, node: u32, texts: &[String], out: &mut Output) -> Result<StackId, Error> {
        let id = StackId(node);
        if !self.written.insert(node) {
            return Ok(id);
        }
        let mut stack = Stack {
            id,
            ..Stack::default()
        };
        let (mut next, mut own) = (Some(node), None);
        while let Some(node) = next.filter(|_| stack.frames.len() < STACK_DEPTH) {
            let Node {
                parent,
                name,
                borrows,
            } = self.nodes[node];
            let define = || frame(name, &texts[name.0 as usize], out);
            (stack.frames).push(*self.frames.entry(name).or_insert_with(define));
            own = own.or(borrows.then_some(stack.frames.len()));
            next = parent;
        }
        stack.frames.reverse();
        stack.truncated = next.is_some();
        stack.borrowed = own.map_or(0, |own| stack.frames.len() - own) as u32;
        self.written_frames += stack.frames.len();
        check_distinct(self.written_frames / FRAMES_AS_ONE)?;
        out.push(Record::Stack(stack));
        Ok(id)
    }
}

/// A Python call is named `train.py(12): step`. Any other frame has no file.
fn frame(name: NameId, text: &str, out: &mut Output) -> Frame {
    let python = || {
        let (place, function) = text.rsplit_once("): ")?;
        let (file, line) = place.rsplit_once('(')?;
        Some((function, file, line.parse().ok()?))
    };
    let (function, file, line) = python().unwrap_or((text, "", 0));
    let unclosed = function.starts_with("<built-in") && !function.ends_with('>');
    let code = PythonCodeId(name.0);
    out.push(Record::PythonCode(PythonCode {
        id: code,
        function: match unclosed {
            true => gpuprof_record::limits::name_text(format!("{function}>").as_bytes()),
            false => function.into(),
        },
        file: file.into(),
    }));
    Frame::Python { code, line }
}

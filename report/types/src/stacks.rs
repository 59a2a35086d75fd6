//! Host stacks. A row holds only a stack's position in one table, and its frames are spelt out while
//! the row is serialized: a report may have millions of them.

use std::sync::Arc;

use serde::{Serialize, Serializer};

use crate::shared::{Shared, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum FrameKind {
    Native,
    Inlined,
    Python,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Frame {
    pub function: Text,
    pub file: Option<Text>,
    pub line: Option<u32>,
    pub kind: FrameKind,
    /// Its position in [`Stacks::frames`].
    #[serde(skip)]
    pub id: u32,
    /// `step (train.py:12)`. No two call sites have the same.
    #[serde(skip)]
    pub label: String,
    /// Of the C library and its like.
    #[serde(skip)]
    pub system: bool,
}

#[derive(Debug, Default)]
pub struct Stacks {
    pub frames: Vec<Shared<Frame>>,
    pub stacks: Vec<StackFrames>,
    /// See [`Needs::stack_ids`](crate::Needs::stack_ids).
    pub as_ids: bool,
}

#[derive(Debug)]
pub struct StackFrames {
    /// Positions in [`Stacks::frames`], outermost first.
    pub frames: Box<[u32]>,
    /// The one of them that stands for the stack: the innermost of the user's own code.
    pub site: Option<u32>,
    /// How many of the outermost belong to another thread, which waited for this one.
    pub borrowed: usize,
    /// Outer frames are missing.
    pub truncated: bool,
}

/// Outermost first.
#[cfg_attr(
    feature = "schema",
    derive(schemars::JsonSchema),
    schemars(with = "Vec<StackFrame>")
)]
pub struct Stack {
    /// A position in [`Stacks::stacks`], which is `stack_id` in Parquet. `None` if no stack was taken.
    pub id: Option<u32>,
    pub table: Arc<Stacks>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct StackFrame<'a> {
    #[serde(flatten)]
    pub frame: &'a Frame,
    /// Only on a frame of another thread, which waited for this one.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub borrowed: bool,
}

impl Stack {
    pub fn entry(&self) -> Option<&StackFrames> {
        Some(&self.table.stacks[self.id? as usize])
    }

    /// Outermost first.
    pub fn frames(&self) -> impl DoubleEndedIterator<Item = StackFrame<'_>> {
        let (frames, borrowed) = self
            .entry()
            .map_or((&[][..], 0), |entry| (&entry.frames, entry.borrowed));
        frames
            .iter()
            .enumerate()
            .map(move |(depth, &id)| StackFrame {
                frame: &self.table.frames[id as usize],
                borrowed: depth < borrowed,
            })
    }
}

impl Serialize for Stack {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        if self.table.as_ids {
            self.id.serialize(out)
        } else {
            out.collect_seq(self.frames())
        }
    }
}

impl std::fmt::Debug for Stack {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.debug_list().entries(self.frames()).finish()
    }
}

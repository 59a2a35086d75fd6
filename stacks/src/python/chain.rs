//! Follows a thread's chain of Python frames.

use gpuprof_record::{Frame, limits};

use super::layout::{ENTRY_OWNER, Entries, Layout, TopFrame};
use crate::memory::Memory;

/// The anchor of a frame whose native frame is not known. It lies outside every one.
const NO_ANCHOR: u64 = u64::MAX;

#[derive(Clone, Copy, Debug)]
pub struct PythonFrame {
    pub frame: Frame,
    /// An address within the native frame that runs it.
    pub anchor: u64,
}

/// A frame as it stands in memory.
#[derive(Clone, Copy)]
pub struct Link {
    /// The address of the code object.
    pub code: u64,
    /// The instruction, in two-byte units; -1 before the first.
    pub position: i64,
    pub anchor: u64,
}

/// Fills `links`, innermost first, with one more than a stack can hold at most. Gives `None` for a
/// chain that cannot be read.
#[inline]
pub fn read(
    layout: &Layout,
    thread: u64,
    memory: &mut impl Memory,
    links: &mut Vec<Link>,
) -> Option<()> {
    links.clear();
    let mut cframe = match layout.thread_cframe {
        Some(offset) => field(memory, thread, offset)?,
        None => 0,
    };
    let mut frame = match layout.top_frame {
        TopFrame::InThread(offset) => field(memory, thread, offset)?,
        TopFrame::InCFrame(offset) => field(memory, cframe, offset)?,
    };
    let mut anchored = 0;
    // Markers count too, so that a torn chain cannot loop for ever.
    for _ in 0..2 * (limits::STACK_DEPTH + 1) {
        if frame == 0 || links.len() > limits::STACK_DEPTH {
            break;
        }
        let mut leave_cframe = |memory: &mut _, offset| {
            let previous = field(memory, cframe, offset).unwrap_or(0);
            Some(std::mem::replace(&mut cframe, previous))
        };
        let anchor = match layout.entries {
            Entries::EachFrame { cframe_previous } => {
                links.push(link(layout, frame, memory)?);
                leave_cframe(memory, cframe_previous)
            }
            Entries::Flagged {
                cframe_previous,
                frame_is_entry,
            } => {
                links.push(link(layout, frame, memory)?);
                let is_entry = memory.byte(frame.wrapping_add(frame_is_entry))? != 0;
                is_entry
                    .then(|| leave_cframe(memory, cframe_previous))
                    .flatten()
            }
            Entries::Marker { frame_owner } => {
                let is_marker = memory.byte(frame.wrapping_add(frame_owner))? >= ENTRY_OWNER;
                if !is_marker {
                    links.push(link(layout, frame, memory)?);
                }
                is_marker.then_some(frame)
            }
        };
        if let Some(anchor) = anchor {
            links[anchored..]
                .iter_mut()
                .for_each(|link| link.anchor = anchor);
            anchored = links.len();
        }
        frame = field(memory, frame, layout.frame_previous)?;
    }
    Some(())
}

/// Adds a word to a digest.
#[inline]
pub fn mix(digest: u64, word: u64) -> u64 {
    let product = u128::from(digest ^ word ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

#[inline]
pub fn field(memory: &mut impl Memory, object: u64, offset: u64) -> Option<u64> {
    memory.word(object.wrapping_add(offset))
}

#[inline]
fn link(layout: &Layout, frame: u64, memory: &mut impl Memory) -> Option<Link> {
    // From 3.14 the low bits are a tag.
    let code = field(memory, frame, layout.frame_code)? & !7;
    let position = field(memory, frame, layout.frame_position)?;
    let position = match layout.code_instructions {
        Some(offset) => position.wrapping_sub(code.wrapping_add(offset)) as i64 >> 1,
        None => (position as i32).into(),
    };
    Some(Link {
        code,
        position,
        anchor: NO_ANCHOR,
    })
}

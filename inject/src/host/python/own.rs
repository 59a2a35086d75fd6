//! The calling thread's Python frames. They stand still while it is inside a call, with or without the
//! GIL, and they keep their code objects alive, so plain loads are safe.

use super::chain::{self, Link};
use super::code::{self, Stamp};
use super::{Interpreter, Python, PythonFrame, mix};
use crate::host::memory::Direct;

#[derive(Default)]
pub struct OwnFrames {
    links: Vec<Link>,
}

#[inline]
fn memory() -> Direct {
    // SAFETY: only what the thread's own frames point to is read, and null is refused.
    unsafe { Direct::new(4096..u64::MAX) }
}

impl OwnFrames {
    /// Gives a digest of the frames, which is 0 for none.
    #[inline]
    pub fn read(&mut self, interpreter: &Interpreter) -> u64 {
        // While the interpreter shuts down, it frees the frames of daemon threads under them.
        let thread = if (interpreter.is_finalizing)() == 0 {
            (interpreter.this_thread)()
        } else {
            0
        };
        if thread == 0
            || chain::read(&interpreter.layout, thread, &mut memory(), &mut self.links).is_none()
        {
            self.links.clear();
        }
        self.links.iter().fold(0, |digest, link| {
            let Stamp(stamp) =
                code::stamp(interpreter, link.code, &mut memory()).unwrap_or(Stamp(0));
            mix(digest, stamp.wrapping_add(link.position as u64))
        })
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.links.is_empty()
    }

    /// The frames that were last read, innermost first. The thread must still be in the same call.
    pub fn resolve(&self, python: &Python) -> Vec<PythonFrame> {
        let frame = |link: &Link| {
            let interpreter = python
                .interpreter()
                .filter(|interpreter| (interpreter.is_finalizing)() == 0)?;
            let stamp = code::stamp(interpreter, link.code, &mut memory())?;
            let learn = || {
                python.codes.learn(
                    &interpreter.layout,
                    (link.code, stamp),
                    &mut memory(),
                    |_| true,
                )
            };
            python
                .codes
                .known(stamp)
                .or_else(learn)?
                .frame(&interpreter.layout, link)?
        };
        self.links.iter().filter_map(frame).collect()
    }
}

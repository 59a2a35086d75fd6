//! The calling thread's Python frames. They stand still while it is inside a call, with or without the
//! GIL, and they keep their code objects alive, so plain loads are safe.

use std::ffi::c_int;

use gpuprof_record::limits;

use super::chain::{self, Link, PythonFrame, mix};
use super::code::{self, Stamp};
use super::finder::Python;
use super::interpreter::Interpreter;
use crate::memory::Direct;

pub struct OwnFrames {
    pub interpreter: Interpreter,
    /// Both only read a variable of the runtime, so any thread may call them at any time.
    this_thread: extern "C" fn() -> u64,
    is_finalizing: extern "C" fn() -> c_int,
    links: Vec<Link>,
}

#[inline]
fn memory() -> Direct {
    // SAFETY: only what the thread's own frames point to is read, and null is refused.
    unsafe { Direct::new(4096..u64::MAX) }
}

impl OwnFrames {
    /// # Safety
    /// The interpreter must be that of this process, and stay loaded while its frames are read.
    pub unsafe fn new(interpreter: Interpreter) -> Self {
        // SAFETY: these are the addresses of functions with those types.
        unsafe {
            Self {
                interpreter,
                this_thread: std::mem::transmute::<u64, extern "C" fn() -> u64>(
                    interpreter.this_thread,
                ),
                is_finalizing: std::mem::transmute::<u64, extern "C" fn() -> c_int>(
                    interpreter.is_finalizing,
                ),
                links: Vec::with_capacity(limits::STACK_DEPTH + 1),
            }
        }
    }

    pub fn clear(&mut self) {
        self.links.clear();
    }

    /// Gives a digest of the frames, which is 0 for none. It allocates nothing.
    #[inline]
    pub fn read(&mut self) -> u64 {
        let interpreter = &self.interpreter;
        // While the interpreter shuts down, it frees the frames of daemon threads under them.
        let thread = if (self.is_finalizing)() == 0 {
            (self.this_thread)()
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
            let interpreter = Some(&self.interpreter).filter(|_| (self.is_finalizing)() == 0)?;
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

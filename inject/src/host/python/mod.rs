//! Reads CPython's frames from its memory. It never takes or waits for the GIL, and writes nothing.

mod chain;
mod code;
mod layout;
mod lines;
mod other;
mod own;

use std::ffi::{CStr, c_char, c_int};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use gpuprof_record::{Frame, Notice};

pub use code::Backward;
pub use other::{OtherFrames, PythonThread};
pub use own::OwnFrames;

use super::unwind::{NativeFrame, Role};
use crate::outbox::Outbox;

#[derive(Clone, Copy, Debug)]
pub struct PythonFrame {
    pub frame: Frame,
    /// An address within the native frame that runs it.
    pub anchor: u64,
}

/// The functions only read a variable of the runtime, so any thread may call them at any time.
pub struct Interpreter {
    layout: layout::Layout,
    code_type: u64,
    this_thread: extern "C" fn() -> u64,
    is_finalizing: extern "C" fn() -> c_int,
    main_state: extern "C" fn() -> u64,
    first_thread: unsafe extern "C" fn(u64) -> u64,
}

pub struct Python {
    outbox: &'static Outbox,
    interpreter: OnceLock<Interpreter>,
    /// 0: not looked for; 1: looked for in what was loaded at first; 2: also after a sign of it.
    searches: AtomicU32,
    codes: code::Codes,
}

impl Python {
    pub fn new(outbox: &'static Outbox) -> Self {
        Self {
            outbox,
            interpreter: OnceLock::new(),
            searches: AtomicU32::new(0),
            codes: code::Codes::new(outbox),
        }
    }

    #[inline]
    pub fn interpreter(&self) -> Option<&Interpreter> {
        self.interpreter.get()
    }

    /// Looks once, and once more when a stack shows that libpython has been loaded since.
    pub fn look_for_interpreter(&self, frames: &[NativeFrame]) {
        let in_sight = frames
            .iter()
            .any(|frame| frame.code.role == Role::Interpreter);
        let wanted = 1 + u32::from(in_sight);
        if self.interpreter().is_some() || self.searches.load(Relaxed) >= wanted {
            return;
        }
        // SAFETY: the function has this type, and may be called before the interpreter starts.
        let version = unsafe { symbol::<extern "C" fn() -> *const c_char>(c"Py_GetVersion") };
        if let Some(version) = version {
            // SAFETY: it returns a static C string.
            let version = unsafe { CStr::from_ptr(version()) }.to_string_lossy();
            match Interpreter::find(&version) {
                Some(interpreter) => drop(self.interpreter.set(interpreter)),
                None => {
                    let name = version.split(['(', '|']).next().unwrap_or_default();
                    self.outbox.note(Notice::UnknownPython {
                        version: name.trim().into(),
                    });
                }
            }
        }
        // Only now, so that a thread that comes meanwhile looks for itself and misses no frames.
        self.searches.fetch_max(wanted, Relaxed);
    }
}

impl Interpreter {
    fn find(version: &str) -> Option<Self> {
        // SAFETY: each symbol has the type that it is given.
        unsafe {
            // A build with Py_TRACE_REFS has larger object headers.
            if symbol::<u64>(c"PyModule_Create2TraceRefs").is_some() {
                return None;
            }
            Some(Self {
                layout: layout::for_version(version)?,
                code_type: symbol(c"PyCode_Type")?,
                this_thread: symbol(c"PyGILState_GetThisThreadState")?,
                is_finalizing: symbol(c"Py_IsFinalizing")
                    .or_else(|| symbol(c"_Py_IsFinalizing"))?,
                main_state: symbol(c"PyInterpreterState_Main")?,
                first_thread: symbol(c"PyInterpreterState_ThreadHead")?,
            })
        }
    }
}

/// The loader keeps a library loaded once a symbol has been taken from it in this way.
///
/// # Safety
/// `T` must be the type of the symbol's address.
unsafe fn symbol<T>(name: &CStr) -> Option<T> {
    // SAFETY: the name is a C string, and the caller vouches for the type.
    unsafe {
        let address = libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
        if address.is_null() {
            // The program must not find our error.
            libc::dlerror();
            return None;
        }
        Some(std::mem::transmute_copy(&address))
    }
}

/// Adds a word to a digest.
#[inline]
fn mix(digest: u64, word: u64) -> u64 {
    let product = u128::from(digest ^ word ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
    product as u64 ^ (product >> 64) as u64
}

//! Which interpreter an image holds, by its symbols alone: from outside, none of it can be called.

use super::chain::field;
use super::layout::{self, Layout, Roots};
use crate::memory::Memory;
use crate::unwind::{Lookup, PythonHome};

/// The last version with no `Py_Version`, and the first with `Py_NewRef`.
const VERSION_3_10: u32 = 0x030a_00f0;

/// With the addresses of its variables and functions.
#[derive(Clone, Copy)]
pub struct Interpreter {
    pub(super) layout: Layout,
    code: (u64, u64),
    runtime: u64,
    pub(super) code_type: u64,
    pub(super) this_thread: u64,
    pub(super) is_finalizing: u64,
}

impl Interpreter {
    /// The error names an interpreter whose frames cannot be read. `None` means that it is too early or
    /// too late to tell.
    pub(super) fn examine(home: &PythonHome, code: &Lookup) -> Option<Result<Self, String>> {
        let symbol = |name| code.python_symbol(home, name);
        symbol("Py_GetVersion")?;
        let version = match symbol("Py_Version") {
            // An executable's copy of it is 0 until the loader has filled it in.
            Some(address) => code.constant_at(address).filter(|&it| it != 0)? as u32,
            None if symbol("Py_NewRef").is_some() && symbol("PyType_GetName").is_none() => {
                VERSION_3_10
            }
            None => return Some(Err(format!("in {}", home.path))),
        };
        if symbol("_Py_MergeZeroLocalRefcount").is_some() {
            return Some(Err(name_of(version) + " free-threading build"));
        }
        // A build with Py_TRACE_REFS has larger object headers.
        if symbol("PyModule_Create2TraceRefs").is_some() {
            return Some(Err(name_of(version) + " with Py_TRACE_REFS"));
        }
        let known = || {
            Some(Self {
                layout: layout::for_version(version)?,
                code: (home.code.start, home.code.end),
                runtime: symbol("_PyRuntime")?,
                code_type: symbol("PyCode_Type")?,
                this_thread: symbol("PyGILState_GetThisThreadState")?,
                is_finalizing: symbol("Py_IsFinalizing").or_else(|| symbol("_Py_IsFinalizing"))?,
            })
        };
        Some(known().ok_or_else(|| name_of(version)))
    }

    pub fn has_code_at(&self, address: u64) -> bool {
        (self.code.0..self.code.1).contains(&address)
    }

    /// The state of the main interpreter's newest thread.
    pub(super) fn first_thread(&self, memory: &mut impl Memory) -> Option<u64> {
        let (main_state, first_thread) = match self.layout.roots {
            Roots::Fixed {
                main_state,
                first_thread,
            } => (main_state, first_thread),
            Roots::Published {
                first_state_at,
                first_thread_at,
            } => (
                field(memory, self.runtime, first_state_at)?.wrapping_add(8),
                field(memory, self.runtime, first_thread_at)?,
            ),
        };
        let state = field(memory, self.runtime, main_state).filter(|&state| state != 0)?;
        field(memory, state, first_thread)
    }
}

fn name_of(version: u32) -> String {
    let [major, minor, patch, release] = version.to_be_bytes();
    let stage = match (release >> 4, release & 15) {
        (0xa, serial) => format!("a{serial}"),
        (0xb, serial) => format!("b{serial}"),
        (0xc, serial) => format!("rc{serial}"),
        _ => String::new(),
    };
    format!("{major}.{minor}.{patch}{stage}")
}

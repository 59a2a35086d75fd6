//! Every function of `cuda.h`. One that no `driver_api!` imitates is exported here, and refuses.

use crate::ffi::{Code, NOT_SUPPORTED};
use std::ffi::c_char;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub struct Function {
    /// Ends in a NUL.
    name: &'static str,
    callback_id: u32,
    /// The CUDA version from which `cuGetProcAddress` means this variant by the plain name.
    pub since: i32,
    pub address: unsafe extern "C" fn() -> Code,
}

impl Function {
    pub fn name(&self) -> &'static str {
        &self.name[..self.name.len() - 1]
    }
}

macro_rules! catalog {
    ($($kind:ident $name:ident $id:literal $since:literal)*) => {
        $(catalog!(@$kind $name);)*
        /// In the order of their callback ids.
        pub static FUNCTIONS: &[Function] = &[$(Function {
            name: concat!(stringify!($name), "\0"), callback_id: $id, since: $since, address: $name,
        },)*];
    };
    // Only the address is taken, so the parameters do not matter.
    (@imitated $name:ident) => { unsafe extern "C" { fn $name() -> Code; } };
    (@refused $name:ident) => {
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> Code {
            static LOGGED: AtomicBool = AtomicBool::new(false);
            refuse_once(stringify!($name), &LOGGED)
        }
    };
}

include!(concat!(env!("OUT_DIR"), "/catalog.rs"));

#[inline(never)]
fn refuse_once(name: &str, logged: &AtomicBool) -> Code {
    if logged.swap(true, Relaxed) {
        NOT_SUPPORTED
    } else {
        refuse(name)
    }
}

/// The answer to a call, or to one use of it, that is not imitated.
pub fn refuse(what: &str) -> Code {
    eprintln!("stand-in: {what} is not supported");
    NOT_SUPPORTED
}

pub fn callback_name(id: u32) -> Option<*const c_char> {
    let found = FUNCTIONS.binary_search_by_key(&id, |function| function.callback_id);
    Some(
        FUNCTIONS[found.ok().filter(|_| id != 0)?]
            .name
            .as_ptr()
            .cast(),
    )
}

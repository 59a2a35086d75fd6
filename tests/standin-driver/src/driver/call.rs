//! What happens around every driver call: checks, callbacks, and the watch for a fatal overlap.

use crate::caller::{CURRENT, Current};
use crate::clock::now_ns;
use crate::cupti::callbacks::{self, ApiCall};
use crate::ffi::{Code, Name, Outcome, Ptr, status};
use crate::gpu::gpu;
use crate::handles::Handle;
use crate::ids::DRIVER_DOMAIN;
use crate::overlap::{ACTIVE_CALLS, SAMPLERS_STOPPING};
use crate::process::{self, Harm, fail};
use crate::settings::{BadTimes, SETTINGS};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed, Ordering::SeqCst};

const NOT_INITIALIZED: Code = 3;

#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    /// Works before `cuInit`.
    Anytime,
    /// Only reads or selects, and does not use the GPU.
    Query,
    Active,
    /// Active, with a function as its first parameter.
    Launch,
    /// Active, with a function as its second parameter.
    LaunchEx,
}

pub struct Entry {
    /// Ends in a NUL.
    name: &'static str,
    pub id: u32,
    class: Class,
    per_thread_stream: bool,
}

impl Entry {
    pub const fn new(name: &'static str, id: u32, class: Class) -> Self {
        let per_thread_stream = matches!(name.as_bytes(), [.., b'_', b'p', b't', _, _, 0]);
        Self {
            name,
            id,
            class,
            per_thread_stream,
        }
    }

    pub fn name(&self) -> &'static str {
        &self.name[..self.name.len() - 1]
    }

    pub fn c_name(&self) -> *const std::ffi::c_char {
        self.name.as_ptr().cast()
    }
}

/// Exports driver functions, each under one or more `name = callback id`. A body reads its
/// arguments from the block that callbacks see and may have changed.
macro_rules! driver_api {
    ($($class:ident $($name:ident = $id:literal)|+ => $parameters:tt $body:block)*) => {
        $($(driver_api!(@export $class $name $id $parameters $body);)+)*
    };
    (@export $class:ident $name:ident $id:literal ($($argument:ident: $type:ty),*) $body:block) => {
        #[unsafe(no_mangle)]
        pub extern "C" fn $name($($argument: $type),*) -> $crate::ffi::Code {
            #[repr(C)]
            #[derive(Clone, Copy)]
            struct Parameters { $($argument: $type),* }
            let entry = const {
                &$crate::driver::call::Entry::new(concat!(stringify!($name), "\0"), $id, $crate::driver::call::Class::$class)
            };
            $crate::driver::call::dispatch(entry, Parameters { $($argument),* }, |Parameters { $($argument),* }| $body)
        }
    };
}

pub static ANY_FAULT: AtomicBool = AtomicBool::new(false);
static NEXT_CORRELATION: AtomicU32 = AtomicU32::new(1);

pub fn dispatch<P: Copy>(
    entry: &Entry,
    mut parameters: P,
    body: impl FnOnce(P) -> Outcome,
) -> Code {
    let ready = entry.class == Class::Anytime || process::initialized();
    if process::forked_after_init() || !ready {
        return NOT_INITIALIZED;
    }
    let outer = CURRENT.get();
    let active = !matches!(entry.class, Class::Anytime | Class::Query);
    let current = Current {
        correlation: NEXT_CORRELATION.fetch_add(1, Relaxed),
        per_thread_stream: entry.per_thread_stream,
        entered_ns: if active && SETTINGS.bad_times == Some(BadTimes::Early) {
            now_ns()
        } else {
            0
        },
        active_calls: outer.active_calls + u32::from(active),
    };
    let block = &raw mut parameters;
    let mut traced = callbacks::wants_api(DRIVER_DOMAIN, entry.id).then(|| {
        let symbol = launched_symbol(entry.class, block.cast());
        ApiCall::new(
            DRIVER_DOMAIN,
            entry.id,
            entry.c_name(),
            block.cast(),
            symbol,
            current.correlation,
        )
    });
    if let Some(call) = &mut traced {
        call.enter();
    }
    // A thread that waits in its entry callback has not reached the GPU yet.
    if active {
        ACTIVE_CALLS.fetch_add(1, SeqCst);
        if SAMPLERS_STOPPING.load(SeqCst) != 0 {
            fail(
                Harm::Hang,
                &format!(
                    "{} was called while another thread was stopping the PC sampler",
                    entry.name()
                ),
            );
        }
    }
    CURRENT.set(current);
    let fault = || (active && ANY_FAULT.load(SeqCst)).then(|| sticky_error(entry))?;
    let result = fault().unwrap_or_else(|| {
        // SAFETY: `block` points at our own local, which only the callback has touched.
        let result = status(body(unsafe { block.read() }));
        // A wait ends in the error; a launch has returned before its kernel can fault.
        let waits = || entry.name.contains("Synchronize") || entry.name.contains("DtoH_");
        fault().filter(|_| waits()).unwrap_or(result)
    });
    CURRENT.set(outer);
    if active {
        ACTIVE_CALLS.fetch_sub(1, SeqCst);
    }
    traced.as_mut().map_or(result, |call| call.exit(result))
}

/// Once a kernel of the current context has faulted, only the calls that replace the context work.
fn sticky_error(entry: &Entry) -> Option<Code> {
    let (time_ns, error) = gpu().context(crate::caller::context()).ok()?.fault?;
    let replaces = ["CtxCreate", "CtxDestroy", "PrimaryCtx"].map(|it| entry.name.contains(it));
    (crate::clock::resolved(time_ns) <= now_ns() && !replaces.contains(&true)).then_some(error)
}

fn launched_symbol(class: Class, block: *const Handle) -> Option<Name> {
    let position = match class {
        Class::Launch => 0,
        Class::LaunchEx => 1,
        _ => return None,
    };
    // SAFETY: the class says that the block has a handle there, after nothing but a pointer.
    let function = unsafe { block.add(position).read() };
    Some(gpu().functions.get(function).ok()?.name)
}

/// An output parameter for a handle.
pub type OutHandle = Ptr<Handle>;

//! Every way for a process to end that we can hear of.

use std::ffi::{CStr, c_char, c_int, c_void};

use gpuprof_process::environment::Block;
use gpuprof_process::loader::Next;
use gpuprof_process::{Guest, guest, signals, trampoline};

use crate::ending::{self, Ending};
use crate::process;
use crate::recorder::ENDING_LIMIT;
use crate::session::Session;

unsafe extern "C" {
    /// What `at_quick_exit` calls.
    fn __cxa_at_quick_exit(handler: extern "C" fn(), library: *mut c_void) -> c_int;
}

pub fn watch_exit() {
    extern "C" fn handler() {
        guest::enter(|guest| before(guest, Ending::Final));
    }
    // SAFETY: the handler takes no arguments, and the library is never unloaded.
    unsafe {
        libc::atexit(handler);
        __cxa_at_quick_exit(handler, std::ptr::null_mut());
    }
}

pub fn watch_signals(session: &Session) {
    if !session.recorder.options.no_signal_handlers {
        signals::catch_endings(|aside| {
            if let Some(session) = own_session() {
                ending::end(aside, session, Ending::Final, signals::GRACE);
            }
        });
    }
}

fn own_session() -> Option<&'static Session> {
    process::session().filter(|session| session.pid == std::process::id())
}

fn before(guest: Guest, ending: Ending) {
    match own_session() {
        Some(session) => guest.aside(|aside| {
            ending::end(aside, session, ending, ENDING_LIMIT);
            signals::wait_for_death(aside);
        }),
        None => check_own_environment(guest),
    }
}

fn check_own_environment(guest: Guest) {
    if let Some(loaded) = process::loaded().filter(|_| !process::cuda_has_begun()) {
        loaded.witness.check_own(guest);
    }
}

#[used]
#[unsafe(link_section = ".fini_array")]
static ON_UNLOAD: extern "C" fn() = {
    extern "C" fn on_unload() {
        guest::enter(|guest| match own_session() {
            Some(session) => guest.aside(|aside| ending::once_more(aside, session)),
            None => check_own_environment(guest),
        });
    }
    on_unload
};

/// Recording goes on afterwards, because an exec can fail.
///
/// # Safety
/// `program` is null or a C string.
unsafe fn before_exec(guest: Guest, program: *const c_char, environment: Option<Block>) {
    if own_session().is_some() {
        before(guest, Ending::MayGoOn);
    }
    if let (Some(loaded), Some(environment), false) =
        (process::loaded(), environment, program.is_null())
    {
        // SAFETY: the caller vouches for it.
        let program = unsafe { CStr::from_ptr(program) };
        loaded.witness.check_exec(guest, program, environment);
    }
}

/// These end a process without its exit handlers. The C library's calls among them bypass the
/// loader, so each needs its own.
macro_rules! interpose {
    ($($name:ident => |$guest:ident, $first:pat_param, $third:pat_param| $body:expr;)*) => {$(
        #[allow(non_snake_case)]
        mod $name {
            use super::*;

            static ORIGINAL: Next = match CStr::from_bytes_with_nul(concat!(stringify!($name), "\0").as_bytes()) {
                Ok(name) => Next::new(name),
                Err(_) => unreachable!(),
            };

            #[allow(unused_unsafe)]
            extern "C" fn hook($first: *const c_char, _: usize, $third: *const *const c_char) -> *mut c_void {
                // SAFETY: these are the program's own arguments for the function.
                guest::enter(|$guest| unsafe { $body });
                ORIGINAL.get()
            }

            #[unsafe(naked)]
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $name() {
                trampoline!(hook)
            }
        }
    )*};
}

interpose! {
    _exit => |guest, _, _| before(guest, Ending::Final);
    _Exit => |guest, _, _| before(guest, Ending::Final);
    execve => |guest, path, variables| before_exec(guest, path, Some(Block::at(variables)));
    execvpe => |guest, path, variables| before_exec(guest, path, Some(Block::at(variables)));
    execv => |guest, path, _| before_exec(guest, path, Some(Block::own()));
    execvp => |guest, path, _| before_exec(guest, path, Some(Block::own()));
    execl => |guest, path, _| before_exec(guest, path, Some(Block::own()));
    execlp => |guest, path, _| before_exec(guest, path, Some(Block::own()));
    execle => |guest, path, _| before_exec(guest, path, None);
    fexecve => |guest, _, _| before_exec(guest, std::ptr::null(), None);
}

//! The functions that NVTX calls. Every library that includes NVTX's header has tables of its own, and
//! hands them over at its first call.

use std::borrow::Cow;
use std::ffi::{c_char, c_int, c_uint, c_void};

use gpuprof_record::ThreadId;

use super::text::{Attributes, Handle, Message, UNNAMED};
use crate::host::Host;
use crate::host::local::{self, Local};
use crate::{guard, process};

const CALLBACKS_TABLE: u32 = 1;
const CORE_MODULE: c_int = 1;
const DOMAIN_MODULE: c_int = 5;
/// `NVTX_NO_PUSH_POP_TRACKING`.
const NO_LEVEL: c_int = -2;

type Ascii = *const c_char;
type Wide = *const u32;
type Extended = *const Attributes;
type Function = *const ();

/// `NvtxExportTableCallbacks`.
#[repr(C)]
struct Callbacks {
    size: usize,
    module_table:
        Option<unsafe extern "C" fn(c_int, *mut *const *mut Function, *mut c_uint) -> c_int>,
}

/// # Safety
/// `export_table` must be NVTX's `nvtxGetExportTable`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn InitializeInjectionNvtx2(
    export_table: Option<unsafe extern "C" fn(u32) -> *const c_void>,
) -> c_int {
    let core = [
        (4, start::<Extended> as Function),
        (5, start::<Ascii> as Function),
        (6, start::<Wide> as Function),
        (7, end as Function),
        (8, push::<Extended> as Function),
        (9, push::<Ascii> as Function),
        (10, push::<Wide> as Function),
        (11, pop as Function),
        (14, name_thread::<Ascii> as Function),
        (15, name_thread::<Wide> as Function),
    ];
    let with_domain = [
        (2, start_in::<Extended> as Function),
        (3, end_in as Function),
        (4, push_in::<Extended> as Function),
        (5, pop_in as Function),
        (10, register_in::<Ascii> as Function),
        (11, register_in::<Wide> as Function),
        (12, register::<Ascii> as Function),
        (13, register::<Wide> as Function),
    ];
    // SAFETY: the tables are as NVTX's header describes them, and each is used only within its size.
    let install = || unsafe {
        let callbacks = export_table?(CALLBACKS_TABLE)
            .cast::<Callbacks>()
            .as_ref()?;
        let module_table = callbacks
            .module_table
            .filter(|_| callbacks.size >= size_of::<Callbacks>())?;
        for (module, functions) in [(CORE_MODULE, &core[..]), (DOMAIN_MODULE, &with_domain[..])] {
            let (mut table, mut size) = (std::ptr::null(), 0);
            if module_table(module, &mut table, &mut size) == 0 || table.is_null() {
                continue;
            }
            for &(index, function) in functions.iter().filter(|&&(index, _)| index < size) {
                if let Some(slot) = (*table.add(index as usize)).as_mut() {
                    *slot = function;
                }
            }
        }
        Some(())
    };
    guard::catch(install).flatten().is_some().into()
}

fn on_thread<T>(body: impl FnOnce(&'static Host, &mut Local) -> T) -> Option<T> {
    guard::catch(|| {
        let host = &process::current().host;
        local::with(host, |local| body(host, local))
    })?
}

/// # Safety
/// As for [`Message::text`].
unsafe fn name_of<'a>(message: impl Message) -> Cow<'a, [u8]> {
    // SAFETY: the caller's contract is passed on.
    unsafe { message.text() }.unwrap_or(UNNAMED.into())
}

unsafe extern "C" fn push_in<M: Message>(domain: Handle, message: M) -> c_int {
    on_thread(|host, local| {
        // SAFETY: NVTX requires a valid message.
        let name = unsafe { name_of(message) };
        local.ranges.push(host, &local.thread, domain, &name)
    })
    .unwrap_or(NO_LEVEL)
}

unsafe extern "C" fn push<M: Message>(message: M) -> c_int {
    // SAFETY: the caller's contract is passed on.
    unsafe { push_in(None, message) }
}

extern "C" fn pop_in(domain: Handle) -> c_int {
    on_thread(|host, local| local.ranges.pop(host, &local.thread, domain)).unwrap_or(NO_LEVEL)
}

extern "C" fn pop() -> c_int {
    pop_in(None)
}

unsafe extern "C" fn start_in<M: Message>(domain: Handle, message: M) -> u64 {
    on_thread(|host, local| {
        // SAFETY: NVTX requires a valid message.
        let name = unsafe { name_of(message) };
        local.ranges.start(host, &local.thread, domain, &name)
    })
    .unwrap_or(0)
}

unsafe extern "C" fn start<M: Message>(message: M) -> u64 {
    // SAFETY: the caller's contract is passed on.
    unsafe { start_in(None, message) }
}

extern "C" fn end_in(_domain: Handle, id: u64) {
    end(id);
}

extern "C" fn end(id: u64) {
    on_thread(|host, _| host.ranges.end(host, id));
}

unsafe extern "C" fn register<M: Message>(message: M) -> Handle {
    // SAFETY: NVTX requires a valid message.
    on_thread(|host, _| host.ranges.handle(host, &unsafe { name_of(message) }))
}

unsafe extern "C" fn register_in<M: Message>(_domain: Handle, message: M) -> Handle {
    // SAFETY: the caller's contract is passed on.
    unsafe { register(message) }
}

unsafe extern "C" fn name_thread<M: Message>(id: u32, message: M) {
    on_thread(|host, local| {
        // Programs also pass the low half of `pthread_self()`.
        let id = if id == local.thread.pthread as u32 {
            local.thread.id
        } else {
            ThreadId(id)
        };
        // SAFETY: NVTX requires a valid message.
        let name = unsafe { name_of(message) };
        if host.definitions.has_room() {
            host.definitions.add_to_backlog(name.len());
            host.threads.send_given_name(host.outbox, id, &name);
        }
    });
}

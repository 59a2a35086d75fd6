//! The functions that NVTX calls. Every library that includes NVTX's header has tables of its own, and
//! hands them over at its first call.

use std::borrow::Cow;
use std::ffi::{c_char, c_int, c_uint, c_void};

use gpuprof_process::{Aside, Guest, guest};
use gpuprof_record::ThreadId;

use crate::nccl;
use crate::payload::Data;
use crate::shared::Ranges;
use crate::text::{Attributes, Handle, Message, UNNAMED};
use crate::thread::ThreadRanges;

/// How the entry points find their state, since NVTX passes them none.
pub trait Door {
    /// Gives `None` when the thread is in there already, as from a signal handler.
    fn with<T>(guest: Guest, body: impl FnOnce(&Ranges, &mut ThreadRanges) -> T) -> Option<T>;

    /// The program is about to name a thread.
    fn naming(aside: Aside, thread: ThreadId);
}

/// NVTX's `nvtxGetExportTable`.
pub type ExportTable = Option<unsafe extern "C" fn(u32) -> *const c_void>;

const CALLBACKS_TABLE: u32 = 1;
const CORE_MODULE: c_int = 1;
const DOMAIN_MODULE: c_int = 5;
/// `NVTX_NO_PUSH_POP_TRACKING`.
const NO_LEVEL: c_int = -2;

type Ascii = *const c_char;
type Wide = *const u32;
type Extended = *const Attributes;
pub(crate) type Function = *const ();

/// `NvtxExportTableCallbacks`.
#[repr(C)]
struct Callbacks {
    size: usize,
    module_table:
        Option<unsafe extern "C" fn(c_int, *mut *const *mut Function, *mut c_uint) -> c_int>,
}

/// Fills in a library's tables, and returns whether that could be done.
///
/// # Safety
/// `export_table` must be what NVTX passed to `InitializeInjectionNvtx2`.
pub unsafe fn install<D: Door>(_: Aside, export_table: ExportTable) -> bool {
    let core = [
        (4, start::<D, Extended> as Function),
        (5, start::<D, Ascii> as Function),
        (6, start::<D, Wide> as Function),
        (7, end::<D> as Function),
        (8, push::<D, Extended> as Function),
        (9, push::<D, Ascii> as Function),
        (10, push::<D, Wide> as Function),
        (11, pop::<D> as Function),
        (14, name_thread::<D, Ascii> as Function),
        (15, name_thread::<D, Wide> as Function),
    ];
    let with_domain = [
        (2, start_in::<D, Extended> as Function),
        (3, end_in::<D> as Function),
        (4, push_in::<D, Extended> as Function),
        (5, pop_in::<D> as Function),
        (10, register_in::<D, Ascii> as Function),
        (11, register_in::<D, Wide> as Function),
        (12, register::<D, Ascii> as Function),
        (13, register::<D, Wide> as Function),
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
    install().is_some()
}

#[inline]
fn on_thread<D: Door, T>(body: impl FnOnce(Guest, &Ranges, &mut ThreadRanges) -> T) -> Option<T> {
    guest::enter(|guest| D::with(guest, |ranges, thread| body(guest, ranges, thread)))?
}

pub(crate) fn aside<D: Door, T>(
    body: impl FnOnce(Aside, &Ranges, &mut ThreadRanges) -> T,
) -> Option<T> {
    guest::enter_aside(|aside| D::with(aside.into(), |ranges, thread| body(aside, ranges, thread)))?
}

/// # Safety
/// As for [`Message::text`].
#[inline]
unsafe fn name_of<'a>(message: impl Message) -> Cow<'a, [u8]> {
    // SAFETY: the caller's contract is passed on.
    unsafe { message.text() }.unwrap_or(UNNAMED.into())
}

pub(crate) unsafe extern "C" fn push_in<D: Door, M: Message>(domain: Handle, message: M) -> c_int {
    let push = |guest, ranges: &Ranges, thread: &mut ThreadRanges| {
        // SAFETY: NVTX requires a valid message.
        let name = unsafe { name_of(message) };
        if nccl::is_domain(domain) {
            // SAFETY: as above.
            let values = unsafe { ranges.decode(message.payload()) };
            thread.nccl.push(guest, ranges.of_nccl(), &name, values);
        }
        thread.push(guest, ranges, domain, &name)
    };
    // SAFETY: as above.
    match unsafe { message.is_wide() } {
        true => aside::<D, _>(|aside, ranges, thread| push(aside.into(), ranges, thread)),
        false => on_thread::<D, _>(push),
    }
    .unwrap_or(NO_LEVEL)
}

unsafe extern "C" fn push<D: Door, M: Message>(message: M) -> c_int {
    // SAFETY: the caller's contract is passed on.
    unsafe { push_in::<D, M>(None, message) }
}

extern "C" fn pop_in<D: Door>(domain: Handle) -> c_int {
    // SAFETY: there is no payload.
    unsafe { pop_with::<D>(domain, None) }
}

/// # Safety
/// The payload must be valid, as NVTX requires.
#[inline]
pub(crate) unsafe fn pop_with<D: Door>(domain: Handle, payload: Option<&Data>) -> c_int {
    let pop = |guest, ranges: &Ranges, thread: &mut ThreadRanges| {
        if nccl::is_domain(domain) {
            // SAFETY: the caller's contract is passed on.
            let values = unsafe { ranges.decode(payload) };
            thread.nccl.pop(guest, ranges.of_nccl(), thread.id, values);
        }
        thread.pop(guest, ranges, domain)
    };
    on_thread::<D, _>(pop).unwrap_or(NO_LEVEL)
}

extern "C" fn pop<D: Door>() -> c_int {
    pop_in::<D>(None)
}

unsafe extern "C" fn start_in<D: Door, M: Message>(domain: Handle, message: M) -> u64 {
    aside::<D, _>(|aside, ranges, thread| {
        // SAFETY: NVTX requires a valid message.
        thread.start(aside, ranges, domain, &unsafe { name_of(message) })
    })
    .unwrap_or(0)
}

unsafe extern "C" fn start<D: Door, M: Message>(message: M) -> u64 {
    // SAFETY: the caller's contract is passed on.
    unsafe { start_in::<D, M>(None, message) }
}

pub(crate) extern "C" fn end_in<D: Door>(_domain: Handle, id: u64) {
    end::<D>(id);
}

extern "C" fn end<D: Door>(id: u64) {
    aside::<D, _>(|aside, ranges, _| ranges.end(aside, id));
}

unsafe extern "C" fn register<D: Door, M: Message>(message: M) -> Handle {
    // SAFETY: NVTX requires a valid message.
    aside::<D, _>(|aside, ranges, _| ranges.handle(aside, &unsafe { name_of(message) }))
}

unsafe extern "C" fn register_in<D: Door, M: Message>(_domain: Handle, message: M) -> Handle {
    // SAFETY: the caller's contract is passed on.
    unsafe { register::<D, M>(message) }
}

unsafe extern "C" fn name_thread<D: Door, M: Message>(id: u32, message: M) {
    aside::<D, _>(|aside, ranges, thread| {
        // SAFETY: the first call has no preconditions, and NVTX requires a valid message.
        let (pthread, name) = unsafe { (libc::pthread_self(), name_of(message)) };
        // Programs also pass the low half of `pthread_self()`.
        let id = if id == pthread as u32 {
            thread.id
        } else {
            ThreadId(id)
        };
        if ranges.outlet.has_room() {
            D::naming(aside, id);
            ranges.name_thread(aside, id, &name);
        }
    });
}

//! The dynamic loader's list of objects, and the news that one of them was unloaded.

use std::ffi::{CStr, c_int, c_void};
use std::ops::{ControlFlow, Range};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU32, AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use crate::{clock, guard};

static UNLOADS: AtomicU64 = AtomicU64::new(0);
static LAST_UNLOAD_NS: AtomicU64 = AtomicU64::new(0);
/// How many threads are inside `dlclose`.
static CLOSING: AtomicU32 = AtomicU32::new(0);
/// Whether the list was ever read. Until then nothing can be stale.
static IN_USE: AtomicBool = AtomicBool::new(false);

// glibc does not reset the list's lock in a forked child, whose next `dlopen` would hang if one of
// our visits held it. So a fork waits for the visits under way, and new ones wait for the fork.
static VISITS: AtomicU32 = AtomicU32::new(0);
static FORKS: AtomicU32 = AtomicU32::new(0);
const FORK_WAIT: Duration = Duration::from_secs(2);

/// A loaded executable or library. It cannot be unmapped while it is being visited.
pub struct Object<'a> {
    pub name: &'a [u8],
    /// What is added to an address in the file to give the one in memory.
    pub bias: u64,
    pub headers: &'a [libc::Elf64_Phdr],
}

impl<'a> Object<'a> {
    /// The loaded segments that have a permission such as `PF_X`.
    pub fn segments(&self, permission: u32) -> impl Iterator<Item = Range<u64>> {
        self.headers
            .iter()
            .filter(move |header| {
                header.p_type == libc::PT_LOAD && header.p_flags & permission != 0
            })
            .map(|header| self.place_of(header))
    }

    pub fn place_of(&self, header: &libc::Elf64_Phdr) -> Range<u64> {
        let start = self.bias.wrapping_add(header.p_vaddr);
        start..start.saturating_add(header.p_memsz)
    }

    pub fn has_code_at(&self, address: u64) -> bool {
        self.segments(libc::PF_X)
            .any(|code| code.contains(&address))
    }

    /// The bytes from `address` to the end of its segment.
    pub fn bytes_from(&self, address: u64) -> Option<&'a [u8]> {
        let segment = self
            .segments(libc::PF_R)
            .find(|segment| segment.contains(&address))?;
        // SAFETY: the segment is readable, and stays mapped during the visit.
        Some(unsafe {
            std::slice::from_raw_parts(address as *const u8, (segment.end - address) as usize)
        })
    }

    pub fn contents_of(&self, header: &libc::Elf64_Phdr) -> Option<&'a [u8]> {
        self.bytes_from(self.place_of(header).start)?
            .get(..header.p_memsz as usize)
    }
}

type Visitor<'a> = &'a mut dyn FnMut(&Object) -> ControlFlow<()>;

/// Shows each object in turn, under the loader's lock. The visitor must take no lock that is held
/// around a call of this function.
pub fn visit(mut visitor: Visitor) {
    if !IN_USE.swap(true, SeqCst) {
        // SAFETY: the handlers touch only atomics, and the library is never unloaded.
        unsafe { libc::pthread_atfork(Some(before_fork), Some(in_parent), Some(in_child)) };
    }
    let entered = clock::wait_until(FORK_WAIT, || {
        VISITS.fetch_add(1, SeqCst);
        let free = FORKS.load(SeqCst) == 0;
        if !free {
            VISITS.fetch_sub(1, SeqCst);
        }
        free
    });
    if entered {
        // SAFETY: `show` gets the visitor that it expects, which outlives the call.
        unsafe { libc::dl_iterate_phdr(Some(show), (&raw mut visitor).cast()) };
        VISITS.fetch_sub(1, SeqCst);
    }
}

unsafe extern "C" fn show(info: *mut libc::dl_phdr_info, _: usize, visitor: *mut c_void) -> c_int {
    // SAFETY: the loader passes a valid entry, and `visit` its visitor.
    let (info, visitor) = unsafe { (&*info, &mut *visitor.cast::<Visitor>()) };
    if UNLOADS.load(SeqCst) != info.dlpi_subs {
        LAST_UNLOAD_NS.store(clock::now_ns(), SeqCst);
        UNLOADS.store(info.dlpi_subs, SeqCst);
    }
    if info.dlpi_name.is_null() || info.dlpi_phdr.is_null() {
        return 0;
    }
    // SAFETY: the name and the headers are those of a loaded object.
    let object = unsafe {
        Object {
            name: CStr::from_ptr(info.dlpi_name).to_bytes(),
            bias: info.dlpi_addr,
            headers: std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()),
        }
    };
    guard::catch(|| visitor(&object))
        .is_none_or(|flow| flow.is_break())
        .into()
}

extern "C" fn before_fork() {
    FORKS.fetch_add(1, SeqCst);
    clock::wait_until(FORK_WAIT, || VISITS.load(SeqCst) == 0);
}

extern "C" fn in_parent() {
    FORKS.fetch_sub(1, SeqCst);
}

extern "C" fn in_child() {
    FORKS.store(0, SeqCst);
    VISITS.store(0, SeqCst);
    CLOSING.store(0, SeqCst);
}

/// Asks the loader whether anything was unloaded. `dlclose` below is not told of every unload: the C
/// library closes its own modules, and a library opened with `RTLD_DEEPBIND` goes past us.
pub fn refresh() {
    visit(&mut |_| ControlFlow::Break(()));
}

/// How many objects have been unloaded. What is known about an address holds until this changes.
#[inline]
pub fn unloads() -> u64 {
    if CLOSING.load(SeqCst) != 0 {
        refresh();
    }
    UNLOADS.load(SeqCst)
}

/// No earlier than the latest unload that [`unloads`] counts.
pub fn last_unload_ns() -> u64 {
    LAST_UNLOAD_NS.load(SeqCst)
}

/// Interposed, so that a launch learns of an unload without asking the loader. Unlike `dlopen` and
/// `dlsym`, `dlclose` does not care which library calls it.
///
/// # Safety
/// As for the C library's `dlclose`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn dlclose(handle: *mut c_void) -> c_int {
    static NEXT: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());
    if NEXT.load(SeqCst).is_null() {
        // SAFETY: the name is a C string.
        NEXT.store(
            unsafe { libc::dlsym(libc::RTLD_NEXT, c"dlclose".as_ptr()) },
            SeqCst,
        );
    }
    // SAFETY: the symbol is null or has this type.
    let next: Option<unsafe extern "C" fn(*mut c_void) -> c_int> =
        unsafe { std::mem::transmute(NEXT.load(SeqCst)) };
    CLOSING.fetch_add(1, SeqCst);
    // SAFETY: the caller's contract is passed on.
    let status = next.map_or(0, |next| unsafe { next(handle) });
    if IN_USE.load(SeqCst) {
        guard::catch(refresh);
    }
    // A destructor that forks leaves the child with a count that was reset.
    let _ = CLOSING.fetch_update(SeqCst, SeqCst, |closing| closing.checked_sub(1));
    status
}

//! Points the import slots of objects that link a compiler at our wrappers.

use std::ffi::{CStr, CString, c_void};
use std::ops::ControlFlow::{Break, Continue};
use std::ptr::{null_mut, with_exposed_provenance_mut};
use std::sync::atomic::{AtomicPtr, AtomicU64, Ordering};

use super::dlsym;
use super::dynamic::{self, Object};
use super::wrappers::{self, Function};
use super::xla;

/// The loader's count of loads when its objects were last gone through.
static LOADS_SEEN: AtomicU64 = AtomicU64::new(0);

struct Import {
    slot: usize,
    name: CString,
    library: CString,
    /// What the loader will put in the slot, if it binds it lazily. Null when that is not certain.
    target: *mut c_void,
}

/// Allocates nothing unless an object that links a compiler has been loaded.
pub fn redirect_new() {
    let (mut loads, mut imports) = (0, Vec::new());
    dynamic::each_object(|object| {
        loads = object.loads();
        if loads == LOADS_SEEN.load(Ordering::Acquire) {
            return Break(());
        }
        imports.extend(
            compiler_imports(object).map(|(_, name, library, slot)| Import {
                slot,
                name: name.into(),
                library: library.into(),
                target: null_mut(),
            }),
        );
        Continue(())
    });
    if !imports.is_empty() {
        redirect(&mut imports);
    }
    LOADS_SEEN.store(loads, Ordering::Release);
}

fn redirect(imports: &mut [Import]) {
    // An object is listed before it is relocated. These lookups wait for any `dlopen` in another
    // thread, so afterwards each listed object is either whole or gone.
    for import in &mut *imports {
        let linked = dlsym::find_in(&import.library, &import.name);
        // SAFETY: that is a handle that `dlsym` takes.
        let global = unsafe { dlsym::find(libc::RTLD_DEFAULT, &import.name) };
        if global.is_null() || global == linked {
            import.target = linked;
        }
    }
    dynamic::each_object(|object| {
        for (function, name, _, slot) in compiler_imports(object) {
            let is_same = |import: &&Import| import.slot == slot && *import.name == *name;
            if let Some(import) = imports.iter().find(is_same) {
                redirect_slot(object, function, import);
            }
        }
        Continue(())
    });
}

/// Each with its name, the library that it was linked from, and its slot.
fn compiler_imports(object: &Object) -> impl Iterator<Item = (Function, &CStr, &CStr, usize)> {
    let is_xla = xla::is_plugin(object.path());
    let is_wanted = move |function: Function, library| {
        (is_xla || function != Function::Spawn) && function.is_in(library)
    };
    let compilers = object
        .needed()
        .filter(move |library| Function::ALL.iter().any(|&any| is_wanted(any, library)));
    compilers.flat_map(move |library| {
        object.imports().filter_map(move |(name, slot)| {
            let function =
                Function::named(name).filter(|&function| is_wanted(function, library))?;
            Some((function, name, library, slot))
        })
    })
}

/// Runs under the loader's lock, so no two threads change a page's protection at once.
fn redirect_slot(object: &Object, function: Function, import: &Import) {
    // SAFETY: a slot is an aligned pointer in a mapped object.
    let slot = unsafe { AtomicPtr::<c_void>::from_ptr(with_exposed_provenance_mut(import.slot)) };
    let held = slot.load(Ordering::Acquire);
    // Until it is bound, a slot points back into its own object.
    let real = if object.contains(held.addr()) {
        import.target
    } else {
        held
    };
    let wrapper = wrappers::wrap(function, real);
    if wrapper == real {
        return;
    }
    // SAFETY: `sysconf` has no preconditions.
    let page_bytes = unsafe { libc::sysconf(libc::_SC_PAGESIZE) } as usize;
    let page = with_exposed_provenance_mut(import.slot / page_bytes * page_bytes);
    let is_protected = object.is_protected(import.slot, page_bytes);
    // SAFETY: the page is read-only data, and stays readable.
    let protect =
        |access| !is_protected || unsafe { libc::mprotect(page, page_bytes, access) } == 0;
    if protect(libc::PROT_READ | libc::PROT_WRITE) {
        slot.store(wrapper, Ordering::Release);
        protect(libc::PROT_READ);
    }
}

//! The door to libotf2 3, which is loaded at run time so that gpuprof builds and runs without it.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::null_mut;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicI32, Ordering};

use libloading::Library;

use super::definitions::{Definition, UNDEFINED};

const FILE_NAMES: [&str; 3] = ["libopen-trace-format2.so.10", "libotf2.so.10", "libotf2.so"];
/// No record may be longer than a chunk.
const CHUNK_BYTES: u64 = 1 << 20;

const UINT64: u8 = 4;
const DOUBLE: u8 = 10;

type Handle = *mut c_void;
type ErrorCallback =
    extern "C" fn(Handle, *const c_char, u64, *const c_char, c_int, *const c_char, Handle) -> c_int;

/// Declares functions of the library as `field = "name after OTF2_" (arguments) -> result`.
macro_rules! functions {
    ($($field:ident = $name:literal ($($argument:ty),*) -> $result:ty;)*) => {
        pub struct Otf2 {
            pub file_name: &'static str,
            _library: Library,
            $($field: unsafe extern "C" fn($($argument),*) -> $result,)*
        }

        fn open(file_name: &'static str) -> Result<Otf2, libloading::Error> {
            // SAFETY: libotf2 has no constructor with conditions. The types are those of version 3,
            // which added the function that is looked up first, and the pointers stay with the library.
            unsafe {
                let library = Library::new(file_name)?;
                library.get::<Handle>("OTF2_EvtWriter_CommCreate")?;
                Ok(Otf2 { file_name, $($field: *library.get(concat!("OTF2_", $name))?,)* _library: library })
            }
        }
    };
}

functions! {
    on_error = "Error_RegisterCallback" (ErrorCallback, Handle) -> Handle;
    describe = "Error_GetDescription" (c_int) -> *const c_char;
    open = "Archive_Open" (*const c_char, *const c_char, u8, u64, u64, u8, u8) -> Handle;
    close = "Archive_Close" (Handle) -> c_int;
    on_flush = "Archive_SetFlushCallbacks" (Handle, *const FlushCallbacks, Handle) -> c_int;
    on_memory = "Archive_SetMemoryCallbacks" (Handle, *const MemoryCallbacks, Handle) -> c_int;
    set_serial = "Archive_SetSerialCollectiveCallbacks" (Handle) -> c_int;
    set_creator = "Archive_SetCreator" (Handle, *const c_char) -> c_int;
    set_description = "Archive_SetDescription" (Handle, *const c_char) -> c_int;
    open_event_files = "Archive_OpenEvtFiles" (Handle) -> c_int;
    close_event_files = "Archive_CloseEvtFiles" (Handle) -> c_int;
    open_local_files = "Archive_OpenDefFiles" (Handle) -> c_int;
    close_local_files = "Archive_CloseDefFiles" (Handle) -> c_int;
    event_writer = "Archive_GetEvtWriter" (Handle, u64) -> Handle;
    close_event_writer = "Archive_CloseEvtWriter" (Handle, Handle) -> c_int;
    local_writer = "Archive_GetDefWriter" (Handle, u64) -> Handle;
    close_local_writer = "Archive_CloseDefWriter" (Handle, Handle) -> c_int;
    global_writer = "Archive_GetGlobalDefWriter" (Handle) -> Handle;
    enter = "EvtWriter_CallingContextEnter" (Handle, Handle, u64, u32, u32) -> c_int;
    leave = "EvtWriter_CallingContextLeave" (Handle, Handle, u64, u32) -> c_int;
    sample = "EvtWriter_CallingContextSample" (Handle, Handle, u64, u32, u32, u32) -> c_int;
    metric = "EvtWriter_Metric" (Handle, Handle, u64, u32, u8, *const u8, *const f64) -> c_int;
    new_list = "AttributeList_New" () -> Handle;
    delete_list = "AttributeList_Delete" (Handle) -> c_int;
    add_number = "AttributeList_AddUint64" (Handle, u32, u64) -> c_int;
    attribute = "GlobalDefWriter_WriteAttribute" (Handle, u32, u32, u32, u8) -> c_int;
    member = "GlobalDefWriter_WriteMetricMember" (Handle, u32, u32, u32, u8, u8, u8, u8, i64, u32) -> c_int;
    class = "GlobalDefWriter_WriteMetricClass" (Handle, u32, u8, *const u32, u8, u8) -> c_int;
    clock = "GlobalDefWriter_WriteClockProperties" (Handle, u64, u64, u64, u64) -> c_int;
    string = "GlobalDefWriter_WriteString" (Handle, u32, *const c_char) -> c_int;
    node = "GlobalDefWriter_WriteSystemTreeNode" (Handle, u32, u32, u32, u32) -> c_int;
    group = "GlobalDefWriter_WriteLocationGroup" (Handle, u32, u32, u8, u32, u32) -> c_int;
    location = "GlobalDefWriter_WriteLocation" (Handle, u64, u32, u8, u64, u32) -> c_int;
    region = "GlobalDefWriter_WriteRegion" (Handle, u32, u32, u32, u32, u8, u8, u32, u32, u32, u32) -> c_int;
    place = "GlobalDefWriter_WriteSourceCodeLocation" (Handle, u32, u32, u32) -> c_int;
    context = "GlobalDefWriter_WriteCallingContext" (Handle, u32, u32, u32, u32) -> c_int;
    generator = "GlobalDefWriter_WriteInterruptGenerator" (Handle, u32, u32, u8, u8, i64, u64) -> c_int;
}

pub fn load() -> Option<&'static Otf2> {
    static LOADED: LazyLock<Option<Otf2>> =
        LazyLock::new(|| FILE_NAMES.into_iter().find_map(|name| open(name).ok()));
    LOADED.as_ref()
}

/// The library reports some failed writes only to its error callback.
static FIRST_ERROR: AtomicI32 = AtomicI32::new(0);

extern "C" fn keep_error(
    _: Handle,
    _: *const c_char,
    _: u64,
    _: *const c_char,
    code: c_int,
    _: *const c_char,
    _: Handle,
) -> c_int {
    // Negative codes are warnings.
    FIRST_ERROR
        .compare_exchange(0, code.max(0), Ordering::Relaxed, Ordering::Relaxed)
        .ok();
    code
}

#[repr(C)]
struct FlushCallbacks(
    extern "C" fn(Handle, u8, u64, Handle, bool) -> u8,
    Option<extern "C" fn()>,
);

extern "C" fn always_flush(_: Handle, _: u8, _: u64, _: Handle, _: bool) -> u8 {
    1
}

/// Left to itself, the library lets each buffer grow to 128 MB. These give it one chunk at a time.
#[repr(C)]
struct MemoryCallbacks(
    extern "C" fn(Handle, u8, u64, &mut Handle, u64) -> Handle,
    unsafe extern "C" fn(Handle, u8, u64, &mut Handle, bool),
);

/// Null makes the library write the buffer out, free it, and ask again.
extern "C" fn allocate(_: Handle, _: u8, _: u64, held: &mut Handle, bytes: u64) -> Handle {
    if !held.is_null() {
        return null_mut();
    }
    // SAFETY: any size may be asked for.
    *held = unsafe { libc::malloc(bytes as usize) };
    *held
}

unsafe extern "C" fn free(_: Handle, _: u8, _: u64, held: &mut Handle, _: bool) {
    // SAFETY: `held` is null or what `allocate` put there, and the library is done with it.
    unsafe { libc::free(std::mem::replace(held, null_mut())) }
}

/// One that is not finished is leaked, since closing it would write to files that have failed.
pub struct Archive {
    otf2: &'static Otf2,
    handle: Handle,
}

/// The open event file of one location.
pub struct Events {
    otf2: &'static Otf2,
    archive: Handle,
    handle: Handle,
    /// Writing an event empties it.
    attributes: Handle,
}

impl Otf2 {
    fn check(&self, code: c_int) -> io::Result<()> {
        let Some(code) = [FIRST_ERROR.swap(0, Ordering::Relaxed), code]
            .into_iter()
            .find(|&code| code != 0)
        else {
            return Ok(());
        };
        // SAFETY: every code has a static description.
        let text = unsafe { CStr::from_ptr((self.describe)(code)) };
        Err(io::Error::other(format!(
            "libotf2 says: {}",
            text.to_string_lossy()
        )))
    }

    fn opened(&self, handle: Handle) -> io::Result<Handle> {
        self.check(0)?;
        (!handle.is_null())
            .then_some(handle)
            .ok_or_else(|| io::Error::other("libotf2 cannot open a writer"))
    }

    /// Its anchor file is `traces.otf2` in `folder`.
    pub fn create(&'static self, folder: &Path, description: &str) -> io::Result<Archive> {
        const WRITE: u8 = 0;
        const POSIX_FILES: u8 = 1;
        const UNCOMPRESSED: u8 = 1;
        static FLUSH: FlushCallbacks = FlushCallbacks(always_flush, None);
        static MEMORY: MemoryCallbacks = MemoryCallbacks(allocate, free);
        let (folder, description) = (
            CString::new(folder.as_os_str().as_bytes())?,
            CString::new(description)?,
        );
        let creator = CString::new(concat!("gpuprof ", env!("CARGO_PKG_VERSION")))?;
        // SAFETY: the handle is checked, the library copies the strings, and the callbacks are static.
        unsafe {
            (self.on_error)(keep_error, null_mut());
            let handle = self.opened((self.open)(
                folder.as_ptr(),
                c"traces".as_ptr(),
                WRITE,
                CHUNK_BYTES,
                CHUNK_BYTES,
                POSIX_FILES,
                UNCOMPRESSED,
            ))?;
            self.check((self.on_flush)(handle, &FLUSH, null_mut()))?;
            self.check((self.on_memory)(handle, &MEMORY, null_mut()))?;
            self.check((self.set_serial)(handle))?;
            self.check((self.set_creator)(handle, creator.as_ptr()))?;
            self.check((self.set_description)(handle, description.as_ptr()))?;
            self.check((self.open_event_files)(handle))?;
            self.check((self.open_local_files)(handle))?;
            Ok(Archive { otf2: self, handle })
        }
    }
}

impl Archive {
    /// For each location once. Close it before the archive.
    pub fn events(&self, location: u64) -> io::Result<Events> {
        let (otf2, archive) = (self.otf2, self.handle);
        // SAFETY: the archive is open, and each writer is checked before use.
        unsafe {
            // Readers warn of a location with no file of definitions, even an empty one.
            let local = otf2.opened((otf2.local_writer)(archive, location))?;
            otf2.check((otf2.close_local_writer)(archive, local))?;
            Ok(Events {
                otf2,
                archive,
                handle: otf2.opened((otf2.event_writer)(archive, location))?,
                attributes: otf2.opened((otf2.new_list)())?,
            })
        }
    }

    pub fn finish<'a>(
        self,
        definitions: impl IntoIterator<Item = Definition<'a>>,
    ) -> io::Result<()> {
        const DECIMAL: u8 = 1;
        const OTHER: u8 = 0;
        const ASYNCHRONOUS: u8 = 2;
        const ABSTRACT: u8 = 1;
        let (otf2, archive) = (self.otf2, self.handle);
        // SAFETY: the archive is open until the last call, the writer is checked, and strings are copied.
        unsafe {
            otf2.check((otf2.close_event_files)(archive))?;
            otf2.check((otf2.close_local_files)(archive))?;
            let out = otf2.opened((otf2.global_writer)(archive))?;
            for definition in definitions {
                otf2.check(match definition {
                    Definition::Clock {
                        length_ns,
                        start_unix_ns,
                    } => (otf2.clock)(out, 1_000_000_000, 0, length_ns, start_unix_ns),
                    Definition::String(id, text) => {
                        (otf2.string)(out, id, CString::new(text)?.as_ptr())
                    }
                    Definition::Node(id, it) => (otf2.node)(out, id, it.name, it.class, it.parent),
                    Definition::Group(id, it) => {
                        (otf2.group)(out, id, it.name, it.kind as u8, it.node, it.creator)
                    }
                    Definition::Location(id, it) => {
                        (otf2.location)(out, id.into(), it.name, it.kind as u8, it.events, it.group)
                    }
                    Definition::Region(id, it) => (otf2.region)(
                        out,
                        id,
                        it.name,
                        it.symbol,
                        UNDEFINED,
                        it.role as u8,
                        it.paradigm as u8,
                        0,
                        it.file,
                        0,
                        0,
                    ),
                    Definition::Attribute(id, it) => {
                        (otf2.attribute)(out, id, it.name, it.description, UINT64)
                    }
                    Definition::Metric(id, it) => {
                        let (name, about, mode) = (it.name, it.description, it.timing as u8);
                        otf2.check((otf2.member)(
                            out, id, name, about, OTHER, mode, DOUBLE, DECIMAL, 0, it.unit,
                        ))?;
                        (otf2.class)(out, id, 1, &id, ASYNCHRONOUS, ABSTRACT)
                    }
                    Definition::Place(id, it) => (otf2.place)(out, id, it.file, it.line),
                    Definition::Context(id, it) => {
                        (otf2.context)(out, id, it.region, it.place, it.parent)
                    }
                    Definition::Generator(id, it) => (otf2.generator)(
                        out,
                        id,
                        it.name,
                        it.counts_events.into(),
                        DECIMAL,
                        it.exponent,
                        it.period,
                    ),
                })?;
            }
            otf2.check((otf2.close)(archive))
        }
    }
}

impl Events {
    /// Each attribute comes with its value.
    pub fn enter(
        &mut self,
        time_ns: u64,
        context: u32,
        attributes: &[(u32, u64)],
    ) -> io::Result<()> {
        const ONE_NEW_REGION: u32 = 2;
        let (otf2, list) = (self.otf2, self.attributes);
        // SAFETY: the writer is open, and the list is its own.
        unsafe {
            for &(attribute, value) in attributes {
                otf2.check((otf2.add_number)(list, attribute, value))?;
            }
            otf2.check((otf2.enter)(
                self.handle,
                list,
                time_ns,
                context,
                ONE_NEW_REGION,
            ))
        }
    }

    pub fn metric(&mut self, time_ns: u64, metric: u32, value: f64) -> io::Result<()> {
        // SAFETY: the writer is open, and a value is a union as large as a double.
        self.otf2.check(unsafe {
            (self.otf2.metric)(self.handle, null_mut(), time_ns, metric, 1, &DOUBLE, &value)
        })
    }

    pub fn leave(&mut self, time_ns: u64, context: u32) -> io::Result<()> {
        // SAFETY: the writer is open, and the attributes may be null.
        self.otf2
            .check(unsafe { (self.otf2.leave)(self.handle, null_mut(), time_ns, context) })
    }

    pub fn sample(
        &mut self,
        time_ns: u64,
        context: u32,
        unwind_distance: u32,
        generator: u32,
    ) -> io::Result<()> {
        // SAFETY: the writer is open, and the attributes may be null.
        self.otf2.check(unsafe {
            (self.otf2.sample)(
                self.handle,
                null_mut(),
                time_ns,
                context,
                unwind_distance,
                generator,
            )
        })
    }

    pub fn close(self) -> io::Result<()> {
        // SAFETY: the writer is open and of this archive, and neither it nor its list is used again.
        self.otf2.check(unsafe {
            (self.otf2.delete_list)(self.attributes);
            (self.otf2.close_event_writer)(self.archive, self.handle)
        })
    }
}

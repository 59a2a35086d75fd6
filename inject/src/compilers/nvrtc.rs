//! NVRTC, which takes its source when a program is created and its options when it is compiled.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;

use gpuprof_record::Notice;

use super::caches::{self, Compiler};
use super::dlsym;
use super::options::{self, Options};
use super::texts::ProgramId;
use super::wrappers::{List, Text};
use crate::{guard, process};

const SUCCESS: c_int = 0;
const INVALID_OPTION: c_int = 5;
/// What NVRTC calls a program without a name.
const DEFAULT_NAME: &CStr = c"default_program";

type Compile = unsafe extern "C-unwind" fn(usize, c_int, List) -> c_int;

/// # Safety
/// The arguments are those of a call to `real`.
pub unsafe fn create(
    real: unsafe extern "C-unwind" fn(*mut usize, Text, Text, c_int, List, List) -> c_int,
    program: *mut usize,
    source: Text,
    name: Text,
    count: c_int,
    headers: List,
    names: List,
) -> c_int {
    // SAFETY: this is the program's own call, and once it has succeeded its arguments are known to be sound.
    unsafe {
        let status = real(program, source, name, count, headers, names);
        if status == SUCCESS {
            guard::catch(|| {
                let name = options::string(name).filter(|name| !name.is_empty());
                let main = (name.unwrap_or(DEFAULT_NAME), options::string(source)?);
                let (names, headers) = (
                    options::strings(count, names)?,
                    options::strings(count, headers)?,
                );
                let files = [main].into_iter().chain(names.into_iter().zip(headers));
                process::current().texts.created(ProgramId(*program), files);
                Some(())
            });
        }
        status
    }
}

/// # Safety
/// The arguments are those of a call to `real`.
pub unsafe fn destroy(
    real: unsafe extern "C-unwind" fn(*mut usize) -> c_int,
    program: *mut usize,
) -> c_int {
    // SAFETY: the pointer is null or the program's, and this is its own call.
    unsafe {
        if let (Some(&program), Some(process)) = (program.as_ref(), process::existing()) {
            guard::catch(|| process.texts.destroyed(ProgramId(program)));
        }
        real(program)
    }
}

/// # Safety
/// The arguments are those of a call to `real`.
pub unsafe fn compile(real: Compile, program: usize, count: c_int, options: List) -> c_int {
    let ours = guard::catch(|| {
        // SAFETY: the program vouches for its options.
        let options = unsafe { Options::read(count, options) }?;
        may_add_lines(ProgramId(program), &options).then(|| options.with_line_info())
    });
    // SAFETY: this is the program's own call, with at most one more option.
    let status = unsafe {
        ours.flatten()
            .map(|ours| real(program, ours.len() as c_int, ours.as_ptr()))
            .filter(|&status| status != INVALID_OPTION)
            .unwrap_or_else(|| real(program, count, options))
    };
    if status == SUCCESS {
        guard::catch(|| {
            let process = process::current();
            if !process.options.no_source
                // SAFETY: `real` has just compiled the program.
                && let Some(ptx) = unsafe { ptx_of(real, program) }
            {
                process
                    .texts
                    .compiled(ProgramId(program), &ptx, process.outbox);
            }
        });
    }
    status
}

fn may_add_lines(program: ProgramId, options: &Options) -> bool {
    // A named precompiled header is a cache that outlives the run, and holds only for the same options.
    let settled = [
        "G",
        "device-debug",
        "lineinfo",
        "generate-line-info",
        "create-pch",
        "use-pch",
    ];
    if options.has(&settled) {
        return false;
    }
    // NVRTC copies paths into `.file` directives in a way that a quote breaks, and the build with it.
    let (process, folder) = (
        process::current(),
        std::env::current_dir().unwrap_or_default(),
    );
    let has_quote = |path: &[u8]| path.contains(&b'"');
    if has_quote(folder.as_os_str().as_bytes())
        || options.includes().map(CStr::to_bytes).any(has_quote)
        || process.texts.any_name(program, has_quote)
    {
        process.outbox.note(Notice::JitQuotedPath);
        return false;
    }
    caches::are_diverted(Compiler::Nvrtc)
}

/// Asks the same copy of NVRTC. There is no PTX under link-time optimization.
unsafe fn ptx_of(compile: Compile, program: usize) -> Option<Vec<u8>> {
    type GetSize = unsafe extern "C" fn(usize, *mut usize) -> c_int;
    type Get = unsafe extern "C" fn(usize, *mut c_char) -> c_int;
    // SAFETY: those are the two functions' prototypes, and the buffer has the size that NVRTC asks for.
    unsafe {
        let library = CStr::from_ptr(crate::load::image_at(compile as *const c_void)?.dli_fname);
        let find = |name| dlsym::find_in(library, name);
        let get_size =
            std::mem::transmute::<*mut c_void, Option<GetSize>>(find(c"nvrtcGetPTXSize"))?;
        let get = std::mem::transmute::<*mut c_void, Option<Get>>(find(c"nvrtcGetPTX"))?;
        let mut bytes = 0;
        (get_size(program, &mut bytes) == SUCCESS && bytes > 1).then_some(())?;
        let mut ptx = vec![0; bytes];
        (get(program, ptx.as_mut_ptr().cast()) == SUCCESS).then_some(ptx)
    }
}

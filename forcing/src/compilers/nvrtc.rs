//! NVRTC, which takes its source when a program is created and its options when it is compiled.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::os::unix::ffi::OsStrExt;

use gpuprof_process::guest;
use gpuprof_process::loader::Original;
use gpuprof_record::Notice;

use super::caches::Compiler;
use super::context::{Context, ContextSource};
use super::options::{self, List, Options, Text};
use super::texts::ProgramId;

const SUCCESS: c_int = 0;
const INVALID_OPTION: c_int = 5;
/// What NVRTC calls a program without a name.
const DEFAULT_NAME: &CStr = c"default_program";

type Compile = unsafe extern "C-unwind" fn(usize, c_int, List) -> c_int;

/// # Safety
/// The arguments are those of a call to `real`.
pub unsafe fn create(
    context: ContextSource,
    real: unsafe extern "C-unwind" fn(*mut usize, Text, Text, c_int, List, List) -> c_int,
    program: *mut usize,
    [source, name]: [Text; 2],
    count: c_int,
    headers: List,
    names: List,
) -> c_int {
    // SAFETY: this is the program's own call, and once it has succeeded its arguments are known to be sound.
    unsafe {
        let status = real(program, source, name, count, headers, names);
        if status == SUCCESS {
            guest::enter_aside(|aside| {
                let name = options::string(name).filter(|name| !name.is_empty());
                let main = (name.unwrap_or(DEFAULT_NAME), options::string(source)?);
                let (names, headers) = (
                    options::strings(count, names)?,
                    options::strings(count, headers)?,
                );
                let files = [main].into_iter().chain(names.into_iter().zip(headers));
                context(aside).texts.created(ProgramId(*program), files);
                Some(())
            });
        }
        status
    }
}

/// # Safety
/// The arguments are those of a call to `real`.
pub unsafe fn destroy(
    context: ContextSource,
    real: unsafe extern "C-unwind" fn(*mut usize) -> c_int,
    program: *mut usize,
) -> c_int {
    // SAFETY: the pointer is null or the program's, and this is its own call.
    unsafe {
        if let Some(&program) = program.as_ref() {
            guest::enter_aside(|aside| context(aside).texts.destroyed(ProgramId(program)));
        }
        real(program)
    }
}

/// # Safety
/// The arguments are those of a call to `real`.
pub unsafe fn compile(
    context: ContextSource,
    original: Original<Compile>,
    program: usize,
    count: c_int,
    options: List,
) -> c_int {
    let real = original.function;
    let ours = guest::enter_aside(|aside| {
        // SAFETY: the program vouches for its options.
        let options = unsafe { Options::read(count, options) }?;
        may_add_lines(context(aside), ProgramId(program), &options)
            .then(|| options.with_line_info())
    });
    // SAFETY: this is the program's own call, with at most one more option.
    let status = unsafe {
        ours.flatten()
            .map(|ours| real(program, ours.len() as c_int, ours.as_ptr()))
            .filter(|&status| status != INVALID_OPTION)
            .unwrap_or_else(|| real(program, count, options))
    };
    if status == SUCCESS {
        guest::enter_aside(|aside| {
            let context = context(aside);
            if context.keeps_source
                // SAFETY: that library has just compiled the program.
                && let Some(ptx) = unsafe { ptx_of(original, program) }
            {
                (context.texts).compiled(ProgramId(program), &ptx, context.outbox);
            }
        });
    }
    status
}

fn may_add_lines(context: Context, program: ProgramId, options: &Options) -> bool {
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
    let folder = std::env::current_dir().unwrap_or_default();
    let has_quote = |path: &[u8]| path.contains(&b'"');
    if has_quote(folder.as_os_str().as_bytes())
        || options.includes().map(CStr::to_bytes).any(has_quote)
        || context.texts.any_name(program, has_quote)
    {
        context.outbox.note(Notice::JitQuotedPath);
        return false;
    }
    context.is_uncached(Compiler::Nvrtc)
}

/// Asks the same copy of NVRTC. There is no PTX under link-time optimization.
unsafe fn ptx_of(compile: Original<Compile>, program: usize) -> Option<Vec<u8>> {
    type GetSize = unsafe extern "C" fn(usize, *mut usize) -> c_int;
    type Get = unsafe extern "C" fn(usize, *mut c_char) -> c_int;
    // SAFETY: those are the two functions' prototypes, and the buffer has the size that NVRTC asks for.
    unsafe {
        let find = |name| compile.sibling(name);
        let get_size =
            std::mem::transmute::<*mut c_void, Option<GetSize>>(find(c"nvrtcGetPTXSize"))?;
        let get = std::mem::transmute::<*mut c_void, Option<Get>>(find(c"nvrtcGetPTX"))?;
        let mut bytes = 0;
        (get_size(program, &mut bytes) == SUCCESS && bytes > 1).then_some(())?;
        let mut ptx = vec![0; bytes];
        (get(program, ptx.as_mut_ptr().cast()) == SUCCESS).then_some(ptx)
    }
}

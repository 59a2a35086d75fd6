//! JAX's CUDA plugin, which compiles its PTX with nvJitLink or by starting `ptxas`.
//!
//! XLA's own switch, `--xla_gpu_generate_line_info`, is of no use: old releases abort on it, and in
//! JAX 0.12 it fails the compilation of `argmax`. So the assembler is asked instead.

use std::ffi::{c_int, c_void};
use std::ptr::null;

use gpuprof_process::guest;

use super::caches::Compiler;
use super::context::ContextSource;
use super::options::{List, Options, Text};

pub type Opaque = *mut c_void;

/// `posix_spawn` and `posix_spawnp`, as the plugin calls them.
///
/// # Safety
/// The arguments are those of a call to `real`.
pub unsafe fn spawn(
    context: ContextSource,
    real: unsafe extern "C-unwind" fn(Opaque, Text, Opaque, Opaque, List, List) -> c_int,
    [child, actions, attributes]: [Opaque; 3],
    program: Text,
    words: List,
    environment: List,
) -> c_int {
    let ours = guest::enter_aside(|aside| {
        // SAFETY: the program's name is a C string, and a null pointer ends its words.
        let (path, words) = unsafe {
            words.as_ref()?;
            let count = (0..).position(|index| (*words.add(index)).is_null())?;
            (
                super::options::string(program)?.to_bytes(),
                Options::read(count, words)?,
            )
        };
        let assembles = path.rsplit(|&byte| byte == b'/').next() == Some(b"ptxas")
            && words.has(&["o", "output-file"]);
        (assembles
            && !words.has(&["g", "device-debug", "lineinfo", "generate-line-info"])
            && context(aside).is_uncached(Compiler::Ptxas))
        .then(|| [words.with_line_info(), vec![null()]].concat())
    })
    .flatten();
    let words = ours.as_ref().map_or(words, Vec::as_ptr);
    // SAFETY: this is the plugin's own call, with at most one more word.
    unsafe { real(child, program, actions, attributes, words, environment) }
}

//! Runs `gpuprof_operators.py` in the program's interpreter, as it imports PyTorch.
//!
//! Python asks `dlsym` for the entry of PyTorch's native module, and holds its lock meanwhile. To
//! come in there takes no file, variable or `sitecustomize`, works under `python -I -S`, and costs
//! a process that never imports PyTorch nothing.

use std::ffi::{CStr, CString, c_char, c_int, c_void};

use gpuprof_process::loader::look_up;

const SCRIPT: &str = include_str!("gpuprof_operators.py");
/// Reports take a frame of such a file for the interpreter's own.
const FILE_NAME: &CStr = c"<frozen gpuprof>";
const PY_FILE_INPUT: c_int = 257;

/// What the script has to say, by the numbers that it gives them.
#[derive(Clone, Copy)]
#[repr(C)]
pub enum Message {
    NoCuda = 0,
    /// With the error.
    Failed = 1,
    GaveWay = 2,
    /// With the snapshot's bytes.
    Snapshot = 3,
    /// With the error.
    NoSnapshot = 4,
}

/// The script calls it with bytes and their length.
pub type Tell = unsafe extern "C" fn(Message, *const u8, usize);

/// Other packages have a module of that name too. The script tells them apart.
pub fn is_its_entry(symbol: &CStr) -> bool {
    symbol == c"PyInit__C"
}

type Object = *mut c_void;

/// Returns `None` if there is no interpreter to run in, or the script did not reach its end.
///
/// It stays on the program's stack, whose bounds Python checks, and is for a thread that is about
/// to call `dlsym`.
pub fn start(tell: Tell) -> Option<()> {
    macro_rules! python {
        ($name:literal, fn($($argument:ty),*) $(-> $result:ty)?) => {
            std::mem::transmute::<Object, Option<unsafe extern "C" fn($($argument),*) $(-> $result)?>>(
                look_up($name),
            )?
        };
    }
    let source = CString::new(format!("{SCRIPT}\nwatch_import({})\n", tell as usize)).ok()?;
    // SAFETY: these are the prototypes in every Python 3, and they are called under its lock.
    unsafe {
        let is_initialized = python!(c"Py_IsInitialized", fn() -> c_int);
        let holds_lock = python!(c"PyGILState_Check", fn() -> c_int);
        let compile = python!(
            c"Py_CompileString",
            fn(*const c_char, *const c_char, c_int) -> Object
        );
        let evaluate = python!(c"PyEval_EvalCode", fn(Object, Object, Object) -> Object);
        let new_dictionary = python!(c"PyDict_New", fn() -> Object);
        let set_item = python!(
            c"PyDict_SetItemString",
            fn(Object, *const c_char, Object) -> c_int
        );
        let builtins = python!(c"PyEval_GetBuiltins", fn() -> Object);
        let release = python!(c"Py_DecRef", fn(Object));
        let error_is = python!(c"PyErr_ExceptionMatches", fn(Object) -> c_int);
        let clear_error = python!(c"PyErr_Clear", fn());
        let interrupt = python!(c"PyErr_SetInterrupt", fn());
        let interrupted = *look_up(c"PyExc_KeyboardInterrupt")
            .cast::<Object>()
            .as_ref()?;
        if is_initialized() == 0 || holds_lock() == 0 {
            return None;
        }
        let code = compile(source.as_ptr(), FILE_NAME.as_ptr(), PY_FILE_INPUT);
        let globals = new_dictionary();
        let is_ready = !code.is_null()
            && !globals.is_null()
            && set_item(globals, c"__builtins__".as_ptr(), builtins()) == 0;
        let result = match is_ready {
            true => evaluate(code, globals, globals),
            false => std::ptr::null_mut(),
        };
        if result.is_null() {
            let was_interrupted = error_is(interrupted) != 0;
            clear_error();
            if was_interrupted {
                interrupt();
            }
        }
        for object in [result, globals, code] {
            release(object);
        }
        (!result.is_null()).then_some(())
    }
}

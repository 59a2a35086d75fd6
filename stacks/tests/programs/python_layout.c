/* Prints, from an interpreter's own headers, each value of gpuprof's table for it. */
#define Py_BUILD_CORE 1
#include <Python.h>
#include <frameobject.h>
#include <internal/pycore_interp.h>
#include <internal/pycore_runtime.h>
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe_structs.h>
#elif PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif
#include <stddef.h>
#include <stdio.h>

#define SHOW(name, type, field) printf(name " %zu\n", offsetof(type, field))

int main(void) {
    SHOW("object_type", PyObject, ob_type);
    SHOW("object_size", PyVarObject, ob_size);
    SHOW("bytes_data", PyBytesObject, ob_sval);
    SHOW("text_length", PyASCIIObject, length);
    SHOW("text_state", PyASCIIObject, state);
    printf("ascii_data %zu\n", sizeof(PyASCIIObject));
    printf("compact_data %zu\n", sizeof(PyCompactUnicodeObject));
    SHOW("thread_next", PyThreadState, next);
    SHOW("thread_pthread", PyThreadState, thread_id);
    SHOW("code_first_line", PyCodeObject, co_firstlineno);
    SHOW("code_flags", PyCodeObject, co_flags);
    printf("resumable_flags %d\n", CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR);
    SHOW("code_file", PyCodeObject, co_filename);
    SHOW("code_name", PyCodeObject, co_name);
    SHOW("code_lines", PyCodeObject, co_linetable);
#if PY_MINOR_VERSION == 10
    SHOW("first_thread", PyInterpreterState, tstate_head);
    SHOW("thread_frame", PyThreadState, frame);
    SHOW("frame_previous", PyFrameObject, f_back);
    SHOW("frame_code", PyFrameObject, f_code);
    SHOW("frame_position", PyFrameObject, f_lasti);
    SHOW("cframe_previous", CFrame, previous);
#else
    SHOW("thread_id", PyThreadState, native_thread_id);
    SHOW("frame_previous", _PyInterpreterFrame, previous);
    SHOW("code_instructions", PyCodeObject, co_code_adaptive);
#endif
#if PY_MINOR_VERSION >= 13
    SHOW("first_state_at", _PyRuntimeState, debug_offsets.runtime_state.interpreters_head);
    SHOW("first_thread_at", _PyRuntimeState, debug_offsets.interpreter_state.threads_head);
    printf("main_after_first %zu\n",
           offsetof(_PyRuntimeState, interpreters.main) - offsetof(_PyRuntimeState, interpreters.head));
#else
    SHOW("main_state", _PyRuntimeState, interpreters.main);
    SHOW("thread_cframe", PyThreadState, cframe);
#endif
#if PY_MINOR_VERSION == 11 || PY_MINOR_VERSION == 12
    SHOW("first_thread", PyInterpreterState, threads.head);
    SHOW("cframe_frame", _PyCFrame, current_frame);
    SHOW("frame_code", _PyInterpreterFrame, f_code);
    SHOW("frame_position", _PyInterpreterFrame, prev_instr);
#endif
#if PY_MINOR_VERSION == 11
    SHOW("cframe_previous", _PyCFrame, previous);
    SHOW("frame_is_entry", _PyInterpreterFrame, is_entry);
#endif
#if PY_MINOR_VERSION >= 12
    SHOW("frame_owner", _PyInterpreterFrame, owner);
    SHOW("code_version", PyCodeObject, co_version);
#endif
#if PY_MINOR_VERSION >= 13
    SHOW("thread_frame", PyThreadState, current_frame);
    SHOW("frame_code", _PyInterpreterFrame, f_executable);
    SHOW("frame_position", _PyInterpreterFrame, instr_ptr);
#endif
#if PY_MINOR_VERSION >= 14
    printf("entry_owner %d\n", FRAME_OWNED_BY_INTERPRETER);
#elif PY_MINOR_VERSION >= 12
    printf("entry_owner %d\n", FRAME_OWNED_BY_CSTACK);
#endif
    return 0;
}

"""compile.py OPTION...: what compile.c does, through ctypes.

The libraries that $ALSO lists are opened first, and make a program of their own.
"""

import ctypes
import os
import sys
from pathlib import Path


def create(nvrtc: ctypes.CDLL) -> ctypes.c_void_p:
    program = ctypes.c_void_p()
    source = os.environb[b"SOURCE"]
    assert not nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, b"", 0, None, None)
    return program


for path in filter(None, os.environ.get("ALSO", "").split(":")):
    other = ctypes.CDLL(path, ctypes.RTLD_GLOBAL)
    if hasattr(other, "nvrtcVersion"):
        assert not other.nvrtcCompileProgram(create(other), 0, None)

nvrtc = ctypes.CDLL(os.environ["COMPILER"])
program, size = create(nvrtc), ctypes.c_size_t()
options = (ctypes.c_char_p * len(sys.argv[1:]))(*map(os.fsencode, sys.argv[1:]))
assert not nvrtc.nvrtcCompileProgram(program, len(options), options)
nvrtc.nvrtcGetCUBINSize(program, ctypes.byref(size))
cubin = ctypes.create_string_buffer(size.value)
nvrtc.nvrtcGetCUBIN(program, cubin)
Path(os.environ["OUT"]).write_bytes(cubin.raw)

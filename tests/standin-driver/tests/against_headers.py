"""Compares the stand-in's functions with those of each installed cuda.h. It does not read functions.txt."""

import ctypes
import os
import re
import subprocess
from pathlib import Path

CURE = "run list_functions.py >functions.txt"
driver = ctypes.CDLL("libcuda.so.1")
cupti = ctypes.CDLL("libcupti.so.13")
releases = Path(os.environ["TEST_TOOLS"], "cupti")


def address(name):
    return ctypes.cast(driver[name], ctypes.c_void_p).value


def look_up(stem, version, per_thread):
    found = ctypes.c_void_p()
    flags = ctypes.c_uint64(2 if per_thread else 1)
    assert driver.cuGetProcAddress_v2(stem.encode(), ctypes.byref(found), version, flags, None) == 0
    return found.value


headers = sorted(releases.glob("**/cudaTypedefs.h"))
assert len(headers) >= 3, headers
names = set()
for header in headers:
    for view in ("-DPLAIN", "-D__CUDA_API_VERSION_INTERNAL", "-DCUDA_API_PER_THREAD_DEFAULT_STREAM"):
        text = subprocess.check_output(["cc", "-E", "-P", "-I", header.parent, view, header], text=True)
        declared = set(re.findall(r"^\s*CUresult\s+(cu\w+)\s*\(", text, re.MULTILINE))
        assert len(declared) > 300, (header, view)
        names |= declared
        dated = {}
        for stem, version in re.findall(r"PFN_(cu[A-Za-z0-9]+)_v(\d+)", text):
            dated.setdefault(stem, set()).add(int(version))
        for name in declared:
            assert hasattr(driver, name), f"{name} is not exported: {CURE}"
            stem = name.split("_")[0]
            found = {look_up(stem, version, "_pt" in name) for version in dated[stem]}
            assert address(name) in found, f"no lookup gives {name}: {CURE}"

ids = next(releases.glob("newest/**/cupti_driver_cbid.h")).read_text()
for name, number in re.findall(r"CBID_(cu\w+)\s*=\s*(\d+)", ids):
    told = ctypes.c_char_p()
    cupti.cuptiGetCallbackName(1, int(number), ctypes.byref(told))
    assert name not in names or told.value == name.encode(), f"callback {number} is {told.value}, not {name}"

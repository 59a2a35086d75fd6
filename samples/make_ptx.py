#!/usr/bin/env python3
"""Rewrites each sample's .ptx from the .cu beside it. Needs pip, and no GPU.

A driver refuses PTX from a newer compiler than its own, so this uses CUDA 12.0's NVRTC: the
result loads on every driver that gpuprof supports.
"""

import ctypes
import subprocess
import sys
import tempfile
from pathlib import Path

COMPILER = "nvidia-cuda-nvrtc-cu12==12.0.140"
OPTIONS = [b"--gpu-architecture=compute_75", b"--generate-line-info"]
# The samples put the source's real folder in its place when they load the PTX.
NEUTRAL_FOLDER = "/gpuprof/samples"


def load_compiler(folder: str) -> ctypes.CDLL:
    pip = [sys.executable, "-m", "pip", "install", "--quiet"]
    subprocess.run([*pip, "--target", folder, COMPILER], check=True)
    libraries = Path(folder, "nvidia/cuda_nvrtc/lib")
    ctypes.CDLL(str(libraries / "libnvrtc-builtins.so.12.0"))
    return ctypes.CDLL(str(libraries / "libnvrtc.so.12"))


def read_output(nvrtc: ctypes.CDLL, program: ctypes.c_void_p, what: str) -> str:
    size = ctypes.c_size_t()
    nvrtc[f"nvrtcGet{what}Size"](program, ctypes.byref(size))
    text = ctypes.create_string_buffer(size.value)
    nvrtc[f"nvrtcGet{what}"](program, text)
    return text.value.decode()


def compile_to_ptx(nvrtc: ctypes.CDLL, source: Path) -> str:
    program = ctypes.c_void_p()
    name = f"{NEUTRAL_FOLDER}/{source.name}".encode()
    text = source.read_bytes()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), text, name, 0, None, None)
    options = (ctypes.c_char_p * len(OPTIONS))(*OPTIONS)
    if nvrtc.nvrtcCompileProgram(program, len(OPTIONS), options) != 0:
        sys.exit(read_output(nvrtc, program, "ProgramLog"))
    return read_output(nvrtc, program, "PTX")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        nvrtc = load_compiler(folder)
        for source in sorted(Path(__file__).parent.glob("*/kernels/*.cu")):
            source.with_suffix(".ptx").write_text(compile_to_ptx(nvrtc, source))


if __name__ == "__main__":
    main()

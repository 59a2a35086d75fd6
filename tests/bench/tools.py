"""Runs a program under each tool that the GPU benchmark compares, and counts what it recorded."""

import contextlib
import os
import re
import shutil
import sqlite3
import sys
from collections.abc import Sequence
from pathlib import Path

from measure import (
    Failed,
    Recorded,
    Run,
    Word,
    recorded_by_floor,
    recorded_by_gpuprof,
    run,
)

PACKED = Path(__file__).resolve().parent.parent
GPUPROF = Path(os.environ.get("GPUPROF_BIN", PACKED / "gpuprof"))
UNSAMPLED = "gpuprof --no-pc-sampling"
OPERATORS = "gpuprof --pytorch"
WINDOW_SHUT = "gpuprof --capture api"
PYTHON_PEERS = {"torch.profiler": "torch", "Proton": "proton"}
PEERS = {"nsys", "ncu", *PYTHON_PEERS}


def installed_peers() -> set[str]:
    peers = {name for name in ("nsys", "ncu") if shutil.which(name)}
    for name, check in (
        ("torch.profiler", "import torch; assert torch.cuda.is_available()"),
        ("Proton", "import triton.profiler"),
    ):
        with contextlib.suppress(Failed):
            run(sys.executable, "-c", check)
            peers.add(name)
    return peers


def under(tool: str, program: Sequence[Word], prefix: Sequence[Word]) -> tuple[Run, Recorded]:
    """The run includes the tool's summary. `prefix` goes before the tool, as `taskset` must."""
    if tool == "alone":
        return run(*prefix, *program), Recorded()
    if tool == "floor":
        done = run(*prefix, *program, CUDA_INJECTION64_PATH=PACKED / "libbench_floor.so")
        return done, recorded_by_floor(done)
    if tool == "nsys":
        return under_nsys(program, prefix)
    if tool == "ncu":
        done = run(*prefix, "ncu", "--section", "SourceCounters", "-f", "-o", "ncu", *program)
        return done, Recorded(kernels=done.stdout.count("==PROF== Profiling"))
    if tool in PYTHON_PEERS:
        python, *script = program
        wrapper = Path(__file__).with_name("python_peer.py")
        done = run(*prefix, python, wrapper, PYTHON_PEERS[tool], *script)
        return done, Recorded(int(re.findall(r"recorded: (\d+) kernels", done.stderr)[-1]))
    shutil.rmtree("profile", ignore_errors=True)
    options = tool.split()[1:]
    done = run(*prefix, GPUPROF, "record", "-o", "profile", *options, "--", *program)
    return done, recorded_by_gpuprof(GPUPROF, "profile")


def preloaded_peak_mb(program: Sequence[Word]) -> float:
    """With no launcher, whose own peak is that of the summary."""
    shutil.rmtree("profile", ignore_errors=True)
    library = run(GPUPROF, "lib-path").stdout.rstrip("\n")
    return run(*program, LD_PRELOAD=library, GPUPROF_OUTPUT="profile").peak_mb


def under_nsys(program: Sequence[Word], prefix: Sequence[Word]) -> tuple[Run, Recorded]:
    Path("nsys.sqlite").unlink(missing_ok=True)
    # By default it would record a graph as a whole, and not its kernels.
    options = ["--trace=cuda,nvtx", "--cuda-graph-trace=node", "--stats=true"]
    done = run(*prefix, "nsys", "profile", *options, "-f", "true", "-o", "nsys", *program)
    with contextlib.closing(sqlite3.connect("nsys.sqlite")) as database:
        try:
            query = "SELECT COUNT(*) FROM CUPTI_ACTIVITY_KIND_KERNEL"
            return done, Recorded(database.execute(query).fetchone()[0])
        except sqlite3.Error as error:
            raise Failed(f"nsys recorded no kernel: {error}") from error

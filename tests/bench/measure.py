"""Runs commands for the benchmarks, and reads what gpuprof and the floor recorded."""

import json
import os
import re
import shlex
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Optional, TypeVar, Union

Word = Union[str, int, Path]
Key = TypeVar("Key")
Value = TypeVar("Value")

LIMIT_S = 1800
# The growth of memory that still counts as flat.
FLAT_WITHIN_MB = 2
# Notes that mean lost data which `lost_launches` and `sampling` in the report do not count.
LOSS_NOTES = {
    "cupti_stopped",
    "dropped_by_cupti",
    "incomplete",
    "lost_calls",
    "lost_host_samples",
    "lost_ranges",
    "lost_transfers",
    "pcs_discarded",
    "sampler_beside_kernel",
    "sampler_not_quiet",
    "sampler_out_of_time",
    "sampler_overflow",
    "write_failed",
}


class Failed(Exception):
    """A command failed, or did not print what it should."""


@dataclass
class Run:
    stdout: str
    stderr: str
    wall_s: float
    peak_mb: float
    # With that of the children that it waited for.
    cpu_s: float


@dataclass
class Recorded:
    """None is what a tool does not record, or does not tell."""

    kernels: Optional[int] = None
    samples: Optional[int] = None
    dropped: Optional[int] = None
    losses: tuple[str, ...] = ()


def run(*words: Word, **variables: Word) -> Run:
    command = [str(word) for word in words]
    environment = {**os.environ, **{k: str(v) for k, v in variables.items()}}
    # Files, not pipes: a process left behind would hold a pipe open.
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        start = time.perf_counter()
        try:
            child = subprocess.Popen(
                command,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
        except OSError as error:
            raise Failed(f"cannot run {command[0]}: {error.strerror}") from error
        watchdog = threading.Timer(LIMIT_S, os.killpg, (child.pid, signal.SIGKILL))
        watchdog.start()
        try:
            _, status, usage = os.wait4(child.pid, 0)
        except KeyboardInterrupt:
            os.killpg(child.pid, signal.SIGKILL)
            raise
        finally:
            wall_s = time.perf_counter() - start
            watchdog.cancel()
        child.returncode = os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        stdout, stderr = (file.read().decode(errors="replace") for file in (out, err))
    if child.returncode != 0:
        how = "ran too long" if wall_s >= LIMIT_S else f"exited {child.returncode}"
        raise Failed(f"`{shlex.join(command)}` {how}:\n{stderr[-2000:] or stdout[-2000:]}")
    return Run(stdout, stderr, wall_s, usage.ru_maxrss * 1024 / 1e6, usage.ru_utime + usage.ru_stime)


def interleaved(rounds: int, keys: Sequence[Key], measure: Callable[[Key], Value]) -> Mapping[Key, list[Value]]:
    """Each round starts one further on, so that drift and order favour none."""
    results: dict[Key, list[Value]] = {key: [] for key in keys}
    for first in range(rounds):
        for step in range(len(keys)):
            key = keys[(first + step) % len(keys)]
            results[key].append(measure(key))
    return results


def recorded_by_gpuprof(gpuprof: Word, profile: Word) -> Recorded:
    report = json.loads(run(gpuprof, "report", profile, "--format", "json").stdout)
    sampling = report["sampling"]
    return Recorded(
        kernels=sum(kernel["launches"] for kernel in report["kernels"]),
        samples=sampling["samples"],
        dropped=(sampling["dropped"] or 0)
        + (sampling["lost"] or 0)
        + sum(process["lost_launches"] for process in report["processes"]),
        losses=tuple(sorted(LOSS_NOTES & {note["code"] for note in report["notes"]})),
    )


def recorded_by_floor(done: Run) -> Recorded:
    counts = re.search(r"recorded: (\d+) kernels, (\d+) samples, (\d+) dropped", done.stderr)
    if not counts:
        raise Failed(f"the floor did not run:\n{done.stderr}")
    return Recorded(int(counts[1]), int(counts[2]), int(counts[3]))

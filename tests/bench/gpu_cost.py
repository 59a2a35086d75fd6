"""Measures gpuprof on a GPU, beside the floor and the profilers that are installed.
It needs an otherwise idle GPU."""

import argparse
import ctypes
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Optional

import gpu_goals as goals
from gpu_goals import Trial, Trials, Verdict
from measure import FLAT_WITHIN_MB, Failed, Word, interleaved
from table import figure, goals_header, header, machine, row, spread
from tools import (
    OPERATORS,
    PACKED,
    PEERS,
    UNSAMPLED,
    WINDOW_SHUT,
    installed_peers,
    preloaded_peak_mb,
    under,
)

KNOWN = PACKED / "known"
TRAIN: list[Word] = [sys.executable, PACKED / "train.py"]
PINNED: list[Word] = ["taskset", "-c", max(os.sched_getaffinity(0))]
IN_PYTHON = ["torch.profiler", "Proton"]
# ncu replays each kernel for about half a second, so it gets few rounds, of long kernels only.
NCU_ROUNDS = 2


@dataclass
class Workload:
    name: str
    # Takes a number of rounds, and prints the time of one.
    program: Sequence[Word]
    judge: Callable[[Trials], Iterator[Verdict]]
    more_tools: Sequence[str] = ()
    prefix: Sequence[Word] = ()
    seconds: float = 2


WORKLOADS = [
    Workload("long-kernels", [KNOWN, "lines"], goals.long_kernels, ["ncu"]),
    Workload("streams", [KNOWN, "streams"], goals.long_kernels, ["ncu"]),
    Workload("long-kernels-pinned", [KNOWN, "lines"], goals.long_kernels, prefix=PINNED),
    Workload("streams-pinned", [KNOWN, "streams"], goals.long_kernels, prefix=PINNED),
    Workload("graph", [KNOWN, "graph"], goals.gpu_bound),
    Workload("storm", [KNOWN, "storm"], goals.storm, [UNSAMPLED, WINDOW_SHUT]),
    Workload("train-gpu-bound", [*TRAIN, "gpu-bound"], goals.gpu_bound, [OPERATORS, *IN_PYTHON]),
    Workload("train-launch-bound", [*TRAIN, "launch-bound"], goals.launch_bound, [OPERATORS, *IN_PYTHON]),
    # Starting CUDA takes the rest of the second.
    Workload("one-second", [KNOWN, "lines"], goals.whole_command, seconds=0.2),
]


def device() -> tuple[str, bool]:
    """The first GPU's name, and whether it is the stand-in."""
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError as error:
        raise Failed(f"there is no NVIDIA driver ({error}); try tests/bench/standin") from error
    name = ctypes.create_string_buffer(256)
    if status := driver.cuInit(0) or driver.cuDeviceGetName(name, len(name), 0):
        raise Failed(f"there is no usable GPU (CUDA error {status}); `gpuprof doctor` tells why")
    return name.value.decode(errors="replace"), hasattr(driver, "standin_cuptiSubscribe")


def trial(workload: Workload, tool: str, rounds: int) -> Trial:
    done, recorded = under(tool, [*workload.program, rounds], workload.prefix)
    printed = re.search(r": ([\d.]+) us/round", done.stdout)
    if not printed:
        raise Failed(f"{workload.name} printed no time under {tool}:\n{done.stdout[-2000:]}")
    return Trial(float(printed[1]), done, recorded)


def rounds_in(seconds: float, workload: Workload) -> int:
    return max(2, round(seconds * 1e6 / trial(workload, "alone", 3).round_us))


def measure(workload: Workload, peers: set[str], runs: int, scale: float) -> Trials:
    tools = ["alone", "floor", "gpuprof", "nsys", *workload.more_tools]
    rounds = rounds_in(workload.seconds * scale, workload)
    failed = set()

    def attempt(tool: str) -> Optional[Trial]:
        try:
            if tool not in failed:
                return trial(workload, tool, NCU_ROUNDS if tool == "ncu" else rounds)
        except Failed as failure:
            if tool not in PEERS:
                raise
            print(f"{workload.name}: {failure}", file=sys.stderr)
            failed.add(tool)
        return None

    results = interleaved(runs, [t for t in tools if t in peers or t not in PEERS], attempt)
    trials = {t: list(filter(None, found)) for t, found in results.items() if t not in failed}
    for tool in results:
        cells = figures(trials[tool]) if tool in trials else ["failed", "", "", "", ""]
        row(workload.name, tool + f" ({NCU_ROUNDS} rounds)" * (tool == "ncu"), *cells)
    return trials


def figures(trials: list[Trial]) -> list[str]:
    def count(field: str, worst: Callable[[list[int]], int]) -> str:
        counts = [getattr(trial.recorded, field) for trial in trials]
        return "" if None in counts else f"{worst(counts):,}"

    return [
        spread([trial.round_us for trial in trials], "µs", 1),
        f"{median(trial.run.wall_s for trial in trials):.2f} s",
        count("kernels", min),
        count("samples", min),
        count("dropped", max),
    ]


def ten_minutes(scale: float) -> Verdict:
    storm = next(workload for workload in WORKLOADS if workload.name == "storm")
    rounds = round(60e6 * scale / trial(storm, "gpuprof", 100).round_us)
    short, long = (preloaded_peak_mb([*storm.program, rounds * minutes]) for minutes in (1, 10))
    grown = long - short
    return (
        "peak memory over one minute's",
        f"{grown:+.1f} MB",
        "flat",
        grown <= FLAT_WITHIN_MB,
    )


def main() -> None:
    names = [workload.name for workload in WORKLOADS]
    parser = argparse.ArgumentParser(prog="gpu-bench", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="two short runs: only a check")
    parser.add_argument(
        "--only",
        nargs="+",
        choices=[*names, "ten-minutes"],
        default=names,
        help="`ten-minutes` runs only if it is named",
    )
    arguments = parser.parse_args()
    runs, scale = (2, 0.05) if arguments.quick else (7, 1)
    name, is_standin = device()
    peers = installed_peers()
    if is_standin:
        print("THE DEVICE IS THE STAND-IN. These figures say nothing about any GPU.")
    print(f"{name}; {machine()}. Not installed: {', '.join(sorted(PEERS - peers)) or 'none'}.")
    print(f"Medians of {runs} runs, with the least and most; counts are of the worst run.")
    verdicts: list[tuple[str, Verdict]] = []
    with tempfile.TemporaryDirectory(prefix="gpuprof-bench-") as scratch:
        os.chdir(scratch)
        header(
            "workload",
            "under",
            "a round",
            "the command",
            "kernels",
            "PC samples",
            "dropped",
        )
        for workload in (w for w in WORKLOADS if w.name in arguments.only):
            if workload.program[0] != KNOWN and "torch.profiler" not in peers:
                verdicts.append((workload.name, ("all", "not measured: no PyTorch", "", None)))
                continue
            trials = measure(workload, peers, runs, scale)
            for verdict in (*workload.judge(trials), goals.nothing_lost(trials)):
                verdicts.append((workload.name, verdict))
        if "ten-minutes" in arguments.only:
            verdicts.append(("ten-minutes", ten_minutes(scale)))
    goals_header()
    for name, (what, measured, goal, met) in verdicts:
        if is_standin:
            row(f"{name}: {what}", measured, goal, "not a GPU")
        else:
            figure(f"{name}: {what}", measured, goal, met)


if __name__ == "__main__":
    try:
        main()
    except Failed as failure:
        sys.exit(f"benchmark failed: {failure}")

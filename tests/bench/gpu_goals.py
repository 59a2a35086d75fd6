"""Judges the GPU benchmark's figures. A run of gpuprof that lost data meets no goal."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from statistics import median
from typing import Optional

from measure import Recorded, Run
from table import differences, spread
from tools import UNSAMPLED, WINDOW_SHUT

STORM_LAUNCHES_A_ROUND = 1000


@dataclass
class Trial:
    round_us: float
    run: Run
    recorded: Recorded


# By tool. A peer that is not installed, or that failed, is absent.
Trials = Mapping[str, list[Trial]]
# What, the figure, the goal, and whether it is met: None if not measured.
Verdict = tuple[str, str, str, Optional[bool]]


def times_us(trials: Trials, tool: str) -> list[float]:
    return [trial.round_us for trial in trials[tool]]


def lost(trials: Trials, tool: str) -> list[str]:
    """What gpuprof lacks, in any run, of what the floor saw."""
    kernels = min(trial.recorded.kernels or 0 for trial in trials["floor"])
    found: set[str] = set()
    for recorded in (trial.recorded for trial in trials[tool]):
        found.update(recorded.losses)
        if (recorded.kernels or 0) < kernels:
            found.add("kernels")
        if recorded.dropped:
            found.add("dropped samples or launches")
        if tool != UNSAMPLED and not recorded.samples:
            found.add("all PC samples")
    return sorted(found)


def percent_over(trials: Trials, base: str, goal: float) -> Verdict:
    pairs = zip(times_us(trials, "gpuprof"), times_us(trials, base))
    percents = [100 * (ours / theirs - 1) for ours, theirs in pairs]
    met = median(percents) <= goal and not lost(trials, "gpuprof")
    return f"over {base}", spread(percents, "%", 2), f"{goal} %", met


def less_than(trials: Trials, tool: str, peer: str) -> Verdict:
    what = f"`{tool}` over {peer}"
    if peer not in trials:
        return what, f"not measured: no {peer}", "less", None
    added = differences(times_us(trials, tool), times_us(trials, peer))
    return (
        what,
        spread(added, "µs a round"),
        "less",
        median(added) < 0 and not lost(trials, tool),
    )


def per_launch(trials: Trials, tool: str, base: str, goal_us: float) -> Verdict:
    rounds = differences(times_us(trials, tool), times_us(trials, base))
    added = [time_us / STORM_LAUNCHES_A_ROUND for time_us in rounds]
    met = median(added) <= goal_us and (tool == WINDOW_SHUT or not lost(trials, tool))
    return (
        f"`{tool}` over {base}",
        spread(added, "µs a launch", 2),
        f"{goal_us} µs",
        met,
    )


def long_kernels(trials: Trials) -> Iterator[Verdict]:
    yield percent_over(trials, "alone", 0.5)


def gpu_bound(trials: Trials) -> Iterator[Verdict]:
    yield percent_over(trials, "alone", 2)


def storm(trials: Trials) -> Iterator[Verdict]:
    yield per_launch(trials, "gpuprof", "floor", 0.5)
    yield less_than(trials, UNSAMPLED, "nsys")
    yield per_launch(trials, WINDOW_SHUT, "alone", 0.3)
    ours, floor = ([t.run.peak_mb for t in trials[tool]] for tool in ("gpuprof", "floor"))
    added = differences(ours, floor)
    yield "peak memory over floor", spread(added, "MB"), "64 MB", median(added) <= 64


def launch_bound(trials: Trials) -> Iterator[Verdict]:
    yield percent_over(trials, "floor", 5)
    yield less_than(trials, "gpuprof", "nsys")
    yield less_than(trials, "gpuprof", "torch.profiler")


def whole_command(trials: Trials) -> Iterator[Verdict]:
    walls = {tool: [trial.run.wall_s for trial in runs] for tool, runs in trials.items()}
    whole = not lost(trials, "gpuprof")
    added = differences(walls["gpuprof"], walls["floor"])
    yield (
        "whole command over floor",
        spread(added, "s", 2),
        "0.2 s",
        median(added) <= 0.2 and whole,
    )
    if "nsys" in walls:
        times = [theirs / ours for theirs, ours in zip(walls["nsys"], walls["gpuprof"])]
        yield (
            "sooner than nsys",
            spread(times, "times", 1),
            "5 times",
            median(times) >= 5 and whole,
        )
    else:
        yield "sooner than nsys", "not measured: no nsys", "5 times", None


def nothing_lost(trials: Trials) -> Verdict:
    found = sorted({loss for tool in ("gpuprof", UNSAMPLED) if tool in trials for loss in lost(trials, tool)})
    return "lost", ", ".join(found) or "nothing", "nothing", not found

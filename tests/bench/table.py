"""Markdown tables of figures beside their goals, printed as they are measured."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Optional


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    row(*["---"] * len(cells))


def goals_header() -> None:
    header("what", "measured", "goal", "result")


def figure(what: str, measured: str, goal: str = "", met: Optional[bool] = None) -> None:
    row(what, measured, goal, {None: "", True: "met", False: "**missed**"}[met])


def spread(values: Sequence[float], unit: str, digits: int = 0) -> str:
    """The median, then the least and the most."""
    low, middle, high = (f"{pick(values):,.{digits}f}" for pick in (min, median, max))
    return f"{middle} {unit}" + (f" ({low} to {high})" if len(values) > 1 else "")


def differences(ours: Sequence[float], base: Sequence[float]) -> list[float]:
    """Round by round, so that slow drift cancels."""
    return [a - b for a, b in zip(ours, base)]


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"{model[1] if model else os.uname().machine}, {len(os.sched_getaffinity(0))} cores, "
        f"load {os.getloadavg()[0]:.1f} at the start"
    )

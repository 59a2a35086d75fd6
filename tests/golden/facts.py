"""Keeps of a JSON report what was recorded, and not what a later analysis may see otherwise."""

import json
import sys
from typing import Any

LINE = dict.fromkeys(["file", "line", "text", "samples"])
CALLER = {"launches": None, "gpu_time_ns": None, "stack": {"function": None, "line": None}}
KERNEL = dict.fromkeys(["symbol", "launches", "gpu_time_ns", "samples", "stalls", "line_kind"])
MEMORY = {"peak_bytes": None, "live_bytes": None, "sites": dict.fromkeys(["kind", "live_bytes", "live_allocations"])}
COLLECTIVE = dict.fromkeys(["operation", "communicator", "ranks", "bytes", "launches", "time_ns"])
FACTS = {
    "processes": dict.fromkeys(["host", "pid", "rank", "complete", "command"]),
    "kernels": {**KERNEL, "lines": LINE, "callers": CALLER},
    "transfers": dict.fromkeys(["count", "bytes", "gpu_time_ns"]),
    "ranges": dict.fromkeys(["name", "count", "host_ns", "launches"]),
    "waits": dict.fromkeys(["api", "calls", "host_ns"]),
    "host": dict.fromkeys(["function", "samples"]),
    "gpu_counters": {"gpu": None, "mean": {"samples": None, "sampled_ns": None}},
    "memory": {**MEMORY, "pinned_host": MEMORY},
    "communication": {"collectives": COLLECTIVE},
    "failures": {"code": None, "call": None, "suspects": dict.fromkeys(["kernel", "age_ns"])},
}


def kept(value: Any, fields: Any) -> Any:
    if fields is None or value is None:
        return value
    if isinstance(value, list):
        return [kept(row, fields) for row in value[:20]]
    return {name: kept(value[name], inner) for name, inner in fields.items()}


def a_row_a_line(value: Any) -> str:
    return "[\n" + ",\n".join(map(json.dumps, value)) + "\n]" if isinstance(value, list) else json.dumps(value)


facts = kept(json.load(sys.stdin), FACTS).items()
print("{" + ",\n".join(f'"{name}": {a_row_a_line(value)}' for name, value in facts) + "}")

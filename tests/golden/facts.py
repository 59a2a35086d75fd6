"""Keeps of a JSON report what was recorded, and not what a later analysis may see otherwise."""

import json
import sys
from typing import Any

LINE = dict.fromkeys(["file", "line", "text", "samples"])
CALLER = {"launches": None, "gpu_time_ns": None, "stack": {"function": None, "line": None}}
KERNEL = dict.fromkeys(["symbol", "launches", "gpu_time_ns", "samples", "stalls", "line_kind"])
FACTS = {
    "processes": dict.fromkeys(["host", "pid", "rank", "complete", "command"]),
    "kernels": {**KERNEL, "lines": LINE, "callers": CALLER},
    "transfers": dict.fromkeys(["count", "bytes", "gpu_time_ns"]),
    "ranges": dict.fromkeys(["name", "count", "host_ns", "launches"]),
    "waits": dict.fromkeys(["api", "calls", "host_ns"]),
    "host": dict.fromkeys(["function", "samples"]),
    "gpu_counters": {"gpu": None, "mean": {"samples": None, "sampled_ns": None}},
}


def kept(value: Any, fields: Any) -> Any:
    if fields is None or value is None:
        return value
    if isinstance(value, list):
        return [kept(row, fields) for row in value[:12]]
    return {name: kept(value[name], inner) for name, inner in fields.items()}


tables = kept(json.load(sys.stdin), FACTS).items()
rows = (f'"{name}": [\n' + ",\n".join(map(json.dumps, table)) + "\n]" for name, table in tables)
print("{" + ",\n".join(rows) + "}")

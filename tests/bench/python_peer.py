"""python_peer.py torch|proton SCRIPT ARGS...: runs a script under a profiler that lives in Python,
with that profiler's defaults, and prints how many kernels it recorded."""

import importlib
import json
import runpy
import sys
from pathlib import Path
from typing import Any


def under_torch(script: str) -> int:
    with importlib.import_module("torch.profiler").profile() as profiler:
        runpy.run_path(script, run_name="__main__")
    profiler.export_chrome_trace("torch.json")
    events = json.loads(Path("torch.json").read_bytes())["traceEvents"]
    return sum(event.get("cat") == "kernel" for event in events)


def under_proton(script: str) -> int:
    def launches(node: dict[str, Any]) -> int:
        return int(node["metrics"].get("count", 0)) + sum(map(launches, node["children"]))

    proton = importlib.import_module("triton.profiler")
    proton.start("proton")
    runpy.run_path(script, run_name="__main__")
    proton.finalize()
    return launches(json.loads(Path("proton.hatchet").read_bytes())[0])


if __name__ == "__main__":
    under = {"torch": under_torch, "proton": under_proton}[sys.argv[1]]
    del sys.argv[:2]
    print(f"recorded: {under(sys.argv[0])} kernels", file=sys.stderr)

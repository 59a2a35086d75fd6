"""Measures what --pytorch adds to a step that is all overhead, beside PyTorch's own two ways."""

import argparse
import json
import os
import shutil
import tempfile
from pathlib import Path

from measure import Word, interleaved, run
from pytorch_steps import WARM_UP_STEPS
from table import differences, header, machine, row, spread

FLAG = "gpuprof --pytorch"
# Each with its mode of the script, and the row that it adds to.
TOOLS = {
    "alone": ("plain", "alone"),
    "gpuprof": ("plain", "alone"),
    FLAG: ("plain", "gpuprof"),
    "emit_nvtx with no tool listening": ("nvtx", "alone"),
    "torch.profiler with shapes": ("profiler", "alone"),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("gpuprof", type=Path)
    parser.add_argument("python", type=Path)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--steps", type=int, default=100)
    arguments = parser.parse_args()
    gpuprof, python = arguments.gpuprof.absolute(), arguments.python.absolute()
    script = Path(__file__).resolve().with_name("pytorch_steps.py")

    def step_us(tool: str) -> float:
        words: list[Word] = [python, script, arguments.steps, TOOLS[tool][0]]
        if tool.startswith("gpuprof"):
            shutil.rmtree(tool, ignore_errors=True)
            words = [gpuprof, "record", "-o", tool, *tool.split()[1:], *words]
        return float(run(*words).stdout)

    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        times = interleaved(arguments.rounds, list(TOOLS), step_us)
        report = json.loads(run(gpuprof, "report", FLAG, "--format", "json").stdout)
        sizes = {tool: sum(file.stat().st_size for file in Path(tool).glob("*.frames")) for tool in ("gpuprof", FLAG)}
    ranges = sum(own["count"] for own in report["ranges"])
    per_step = ranges / (WARM_UP_STEPS + arguments.steps)
    header("tool", "a step", "over", "added for each operator")
    for tool, (_, base) in TOOLS.items():
        added = [us / per_step for us in differences(times[tool], times[base])]
        row(tool, spread([us / 1e3 for us in times[tool]], "ms", 1), base, spread(added, "µs", 2))
    print(f"\n{per_step:,.0f} operators a step, {(sizes[FLAG] - sizes['gpuprof']) / ranges:.1f} bytes on disk for each")


if __name__ == "__main__":
    main()

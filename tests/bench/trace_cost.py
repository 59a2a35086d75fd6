"""What opening a torch.profiler trace costs: see docs/traces.md."""

import argparse
import json
import re
import shutil
import tempfile
from pathlib import Path
from statistics import median

import trace_maker
from measure import Failed, Run, interleaved, run
from table import figure, goals_header, machine, spread

HTA_PEER = Path(__file__).with_name("hta_peer.py")
SHARE_OF_HTA = 0.1
LARGE_BYTES = 2 << 30
LARGE_GOAL_MB = 1000


def hta_cpu_s(done: Run) -> float:
    """Without its imports, which a notebook pays for once."""
    imports = re.search(r"imports: ([\d.]+)", done.stdout)
    if not imports:
        raise Failed(f"HTA did not run:\n{done.stderr}")
    return done.cpu_s - float(imports[1])


def beside_hta(gpuprof: Path, python: Path, trace: Path, rounds: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(trace, folder)
        commands = {"gpuprof": (gpuprof, "report", folder), "HTA": (python, "-B", HTA_PEER, folder)}
        runs = interleaved(rounds, list(commands), lambda tool: run(*commands[tool]))
    ours, theirs = [done.cpu_s for done in runs["gpuprof"]], [hta_cpu_s(done) for done in runs["HTA"]]
    share = median(ours) / median(theirs)
    figure(
        f"{trace.name}: CPU time",
        f"{spread(ours, 's', 2)}, beside HTA's {spread(theirs, 's', 2)}: {share:.1%}",
        f"{SHARE_OF_HTA:.0%}",
        share <= SHARE_OF_HTA,
    )


def large(gpuprof: Path, scratch: Path, json_bytes: int) -> None:
    trace, out = scratch / "large.json", scratch / "out"
    launches = trace_maker.write(trace, json_bytes)
    what = f"{trace.stat().st_size / 1e9:.2f} GB, {launches:,} launches"
    for name, words in (
        ("summary", ["report"]),
        ("HTML", ["report", "--format", "html"]),
        ("export to Perfetto", ["export", "--format", "perfetto"]),
        ("JSON", ["report", "--format", "json"]),
    ):
        done = run(gpuprof, *words, trace, "-o", out)
        measured = f"{done.peak_mb:,.0f} MB, {done.cpu_s:.1f} s of CPU"
        figure(f"{what}: {name}", measured, f"{LARGE_GOAL_MB:,} MB", done.peak_mb < LARGE_GOAL_MB)
    counted = json.loads(out.read_bytes())["summary"]["launches"]
    if counted != launches:
        raise Failed(f"the report has {counted} launches of {launches}")


def main() -> None:
    parser = argparse.ArgumentParser(prog="tests/bench/traces", description=__doc__)
    parser.add_argument("gpuprof", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("hta_python", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("traces", type=Path, nargs="*", help="to open beside HTA [default: a made-up one of 50 MB]")
    parser.add_argument("--only", choices=["hta", "large"])
    parser.add_argument("--quick", action="store_true", help="one round, and traces of a tenth of the size")
    args = parser.parse_intermixed_args()
    rounds, divisor = (1, 10) if args.quick else (3, 1)
    print(machine())
    goals_header()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        if args.only != "large":
            if not args.traces:
                args.traces = [scratch / "made-up.json.gz"]
                trace_maker.write(args.traces[0], 50_000_000 // divisor)
            for trace in args.traces:
                beside_hta(args.gpuprof, args.hta_python, trace, rounds)
        if args.only != "hta":
            large(args.gpuprof, scratch, LARGE_BYTES // divisor)


if __name__ == "__main__":
    try:
        main()
    except Failed as failure:
        raise SystemExit(f"tests/bench/traces: {failure}") from None

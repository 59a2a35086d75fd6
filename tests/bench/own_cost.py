"""Measures gpuprof's own share of the cost against the stand-in. See docs/performance.md."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any, Optional

from measure import (
    FLAT_WITHIN_MB,
    Failed,
    Recorded,
    Run,
    Word,
    interleaved,
    recorded_by_floor,
    recorded_by_gpuprof,
    run,
)
from table import differences, figure, goals_header, machine, spread

HERE = Path(__file__).resolve().parent
OPTIONS = {
    "defaults": [],
    "no stacks": ["--stack-every", "0"],
    "window shut": ["--capture", "api"],
    "on request": ["--capture", "request"],
}
# What may be called the same cost.
SAME_WITHIN = 1.25


@dataclass
class Storm:
    """What storm.c printed, and what the tool recorded of it."""

    printed: dict[str, Any]
    recorded: Optional[Recorded]


class Bench:
    def __init__(self, built: Path, quick: bool) -> None:
        self.built = built
        self.gpuprof = Path(os.environ.get("GPUPROF_BIN") or built / "gpuprof").resolve()
        self.quick = quick
        self.rounds = 3 if quick else 7
        self.storms: list[Storm] = []

    def compile(self) -> None:
        programs = HERE.parent / "programs"
        cc: list[Word] = ["cc", "-O2", "-g", "-Wall", "-Wextra", "-Werror", "-pthread"]
        cc += ["-I", programs]
        run(*cc, HERE / "storm.c", "-o", "storm", "-lcuda")
        run(*cc, programs / "launches.c", "-o", "launches", "-lcuda")
        run(*cc, HERE / "allocations.c", "-o", "allocations", "-lcuda")
        if os.uname().machine == "x86_64":
            watched = [HERE / "storm.c", HERE / "watch.c"]
            run(*cc, "-DWATCH", *watched, "-o", "watched", "-lcuda", "-ldl")

    def under(self, tool: str, *program: Word, **variables: Word) -> Run:
        if tool == "floor":
            variables["CUDA_INJECTION64_PATH"] = self.built / "libbench_floor.so"
        elif tool != "alone":
            shutil.rmtree("profile", ignore_errors=True)
            record = ["record", "-o", "profile", *OPTIONS[tool], "--"]
            program = (self.gpuprof, *record, *program)
        return run(*program, **variables)

    def storm(self, tool: str, threads: int, thousands: int, blocks: int = 1, **variables: Word) -> Storm:
        """The stand-in then takes a launch each `blocks` µs, over all the threads."""
        done = self.under(tool, "./storm", threads, thousands // threads, blocks * threads, **variables)
        storm = Storm(json.loads(done.stdout), None)
        if tool == "floor":
            if recorded_by_floor(done).kernels != storm.printed["launches"]:
                raise Failed(f"the floor lost kernels: {done.stderr}")
        elif tool in ("defaults", "no stacks"):
            storm.recorded = recorded_by_gpuprof(self.gpuprof, "profile")
            self.storms.append(storm)
        return storm

    def launch(self) -> None:
        thousands = 80 if self.quick else 240
        tools = ["alone", "floor", *OPTIONS]
        storms = interleaved(self.rounds, tools, lambda tool: self.storm(tool, 1, thousands).printed)

        def over(tool: str, base: str, kind: str = "median_ns") -> list[float]:
            ours, theirs = ([storm[kind] for storm in storms[name]] for name in (tool, base))
            return differences(ours, theirs)

        figure("a launch, alone", spread([storm["median_ns"] for storm in storms["alone"]], "ns"))
        figure("with stacks, over alone", spread(over("defaults", "alone"), "ns"))
        for what, kind in (("with stacks, over the floor", "median_ns"), ("the same, by the mean", "mean_ns")):
            added = over("defaults", "floor", kind)
            figure(what, spread(added, "ns"), "200 ns", median(added) <= 200)
        figure("without stacks, over the floor", spread(over("no stacks", "floor"), "ns"))
        for what, tool in (("outside the window", "window shut"), ("waiting for a request", "on request")):
            added = over(tool, "alone")
            figure(f"{what}, over alone", spread(added, "ns"), "300 ns", median(added) <= 300)

    def allocation(self) -> None:
        tools = ["alone", "defaults", "on request"]
        times = interleaved(self.rounds, tools, lambda tool: float(self.under(tool, "./allocations").stdout))
        for what, tool in (("an allocation and its free", "defaults"), ("the same between captures", "on request")):
            figure(f"{what}, over alone", spread(differences(times[tool], times["alone"]), "ns"))

    def threads(self) -> None:
        """Threads wait for the stand-in's lock, so here only the time inside callbacks is taken."""

        def in_callbacks(case: tuple[str, int]) -> float:
            return float(self.storm(*case, 80, STANDIN_METER="time").printed["callback_ns"])

        cases = [(tool, threads) for threads in (1, 8) for tool in ("floor", "defaults")]
        times = interleaved(self.rounds, cases, in_callbacks)
        one, eight = (differences(times["defaults", n], times["floor", n]) for n in (1, 8))
        figure("in a launch's callbacks, over the floor", spread(one, "ns"))
        same = median(eight) <= SAME_WITHIN * median(one)
        figure("the same, 8 threads", spread(eight, "ns"), "as with 1", same)

    def steady(self) -> None:
        what = "allocations, lock waits, system calls"
        if not Path("watched").exists():
            return figure(what, "not measured: needs x86-64", "none")

        def counts(library: str, threads: int, thousands: int, blocks: int, tool: str = "defaults") -> list[int]:
            words = (threads, thousands // threads, blocks * threads)
            done = self.under(tool, "./watched", *words, WATCHED_LIBRARY=library, GPUPROF_LIBC_HEAP=1)
            printed = json.loads(done.stdout)
            return [printed[key] for key in ("allocations", "lock_waits", "system_calls")]

        # A zero counts only if the watch sees the program read its own memory use.
        allocations, _, system_calls = counts("watched", 1, 50, 1)
        if not (allocations and system_calls):
            raise Failed("the watch is blind: it missed the program's own allocations or calls")
        thousands = 160 if self.quick else 480
        for threads, blocks in ((1, 4), (8, 4), (1, 1)):
            found = counts("libgpuprof.so", threads, thousands, blocks)
            how = f"{thousands},000 launches, {blocks} µs apart" + (", 8 threads" * (threads > 1))
            figure(f"{what} in {how}", ", ".join(map(str, found)), "none", not any(found))
        found = counts("libgpuprof.so", 1, thousands, 4, "on request")
        figure(f"{what}, waiting for a request", ", ".join(map(str, found)), "none", not any(found))

    def start(self) -> None:
        library = run(self.gpuprof, "lib-path").stdout.rstrip("\n")
        true = shutil.which("true") or "/bin/true"

        def spawn_ms(preload: str) -> float:
            start = time.perf_counter()
            os.waitpid(os.posix_spawn(true, [true], {"LD_PRELOAD": preload}), 0)
            return (time.perf_counter() - start) * 1e3

        spawns = interleaved(100 * self.rounds, ["", library], spawn_ms)
        added_ms = median(differences(spawns[library], spawns[""]))
        what = "a preloaded process that never uses CUDA"
        figure(what, f"{added_ms:.2f} ms", "0.5 ms", added_ms <= 0.5)
        # Small launches start at a fine period, which the fourth changes.
        for launches, blocks, how in ((10, 2000, ""), (270_000, 1, " and a change of period")):

            def wall_s(tool: str, words: tuple[int, int] = (launches, blocks)) -> float:
                return self.under(tool, "./launches", *words).wall_s

            walls = interleaved(self.rounds, ["floor", "defaults"], wall_s)
            added = differences(walls["defaults"], walls["floor"])
            what = f"start-up, exit and summary of {launches:,} launches{how}, over the floor"
            figure(what, spread(added, "s", 2), "0.2 s", median(added) <= 0.2)

    def summary(self, what: str, profile: str, goal_s: float, goal_mb: Optional[int]) -> None:
        runs = [run(self.gpuprof, "report", profile) for _ in range(1 if self.quick else 3)]
        seconds, peak_mb = (
            [done.wall_s for done in runs],
            max(done.peak_mb for done in runs),
        )
        goal = f"{goal_s:g} s" + (f", {goal_mb} MB" if goal_mb else "")
        met = median(seconds) <= goal_s and (not goal_mb or peak_mb <= goal_mb)
        figure(
            f"{what}: summary",
            f"{spread(seconds, 's', 2)}, {peak_mb:.0f} MB",
            goal,
            met,
        )

    def memory(self, what: str, storm: Storm) -> None:
        # The stand-in's own memory is level after the warm-up, so a short run gives it.
        alone_kb = self.storm("alone", 1, 100).printed["peak_kb"]
        ours_mb = (storm.printed["peak_kb"] - alone_kb) * 1024 / 1e6
        figure(
            f"{what}: peak memory over alone",
            f"{ours_mb:.0f} MB",
            "64 MB",
            ours_mb <= 64,
        )
        resident_kb = storm.printed["resident_kb"]
        grown_mb = (max(resident_kb[5:]) - max(resident_kb[:5])) * 1024 / 1e6
        flat = grown_mb <= FLAT_WITHIN_MB
        figure(f"{what}: second half over first", f"{grown_mb:+.1f} MB", "flat", flat)

    def scale(self) -> None:
        for millions in (1,) if self.quick else (1, 10):
            what = f"{millions} million launches"
            storm = self.storm("defaults", 1, 1000 * millions, blocks=2)
            self.memory(what, storm)
            files = (path for path in Path("profile").rglob("*") if path.is_file())
            size = sum(path.stat().st_size for path in files) / storm.printed["launches"]
            figure(f"{what}: on disk", f"{size:.1f} bytes a launch", "24 bytes", size <= 24)
            self.summary(what, "profile", 3 * millions / 10, 500)
            self.exports(what, "profile")

    def exports(self, what: str, profile: str) -> None:
        for kind in ("perfetto", "otf2", "parquet", "pprof"):
            with tempfile.TemporaryDirectory(dir=".") as folder:
                done = run(self.gpuprof, "export", profile, "--format", kind, "-o", f"{folder}/{kind}")
            figure(f"{what}: export to {kind}", f"{done.wall_s:.1f} s, {done.peak_mb:.0f} MB")

    def ranks(self) -> None:
        for ranks, goal_s in ((102, 0.5),) if self.quick else ((102, 0.5), (1024, 5)):
            profile = f"ranks-{ranks}"
            run(self.built / "bench-ranks", profile, ranks, 10_000)
            if recorded_by_gpuprof(self.gpuprof, profile).kernels != ranks * 10_000:
                raise Failed(f"the report of {ranks} ranks miscounts their launches")
            self.summary(f"{ranks:,} ranks of 10,000 launches", profile, goal_s, None)
            run(self.built / "bench-ranks", f"{profile}-collectives", ranks, 10_000, "collectives")
            self.summary("the same, a tenth of them collectives", f"{profile}-collectives", goal_s, None)

    def stacks(self) -> None:
        stacks = 10_000 if self.quick else 100_000
        run(self.built / "bench-stacks", "stacks", stacks)
        what = f"{stacks:,} distinct stacks"
        text, as_json = (
            run(self.gpuprof, "report", "stacks", "--format", kind, "-o", "/dev/null") for kind in ("text", "json")
        )
        figure(f"{what}: summary", f"{text.wall_s:.2f} s, {text.peak_mb:.0f} MB")
        figure(
            f"{what}: JSON",
            f"{as_json.wall_s:.1f} s, {as_json.peak_mb:.0f} MB",
            "twice the summary's memory",
            as_json.peak_mb <= 2 * text.peak_mb,
        )

    def captures(self) -> None:
        count = 10 if self.quick else 60
        shutil.rmtree("profile", ignore_errors=True)
        library = run(self.gpuprof, "lib-path").stdout.rstrip("\n")
        variables = {"LD_PRELOAD": library, "GPUPROF_CAPTURE": "request", "GPUPROF_OUTPUT": "profile"}
        command = ["./launches", str(10**9), "20"]
        with subprocess.Popen(command, env={**os.environ, **variables}, stderr=subprocess.DEVNULL) as server:
            try:
                time.sleep(1)
                resident_mb, asker_mb = [], []
                for _ in range(count):
                    asker_mb.append(run(self.gpuprof, "capture", "profile", "--duration", "500ms").peak_mb)
                    pages = int(Path(f"/proc/{server.pid}/statm").read_text().split()[1])
                    resident_mb.append(pages * os.sysconf("SC_PAGE_SIZE") / 1e6)
            finally:
                server.kill()
        for whose, sizes_mb in (("the job", resident_mb), ("`gpuprof capture`", asker_mb)):
            grown_mb = max(sizes_mb[count // 2 :]) - max(sizes_mb[: count // 2])
            what = f"{count} captures: memory of {whose}, second half over first"
            figure(what, f"{grown_mb:+.1f} MB", "flat", grown_mb <= FLAT_WITHIN_MB)

    def long(self) -> None:
        self.memory("ten minutes", self.storm("defaults", 1, 10_000, blocks=60))

    def losses(self) -> None:
        made = lost = 0
        notes: set[str] = set()
        for storm in self.storms:
            assert storm.recorded and storm.recorded.kernels is not None
            made += storm.printed["launches"]
            missing = abs(storm.printed["launches"] - storm.recorded.kernels)
            lost += max(missing, storm.recorded.dropped or 0)
            notes.update(storm.recorded.losses)
        if made:
            found = f"{lost:,}" + "".join(f"; `{code}`" for code in sorted(notes))
            what = f"launches and samples lost, in {made:,} launches"
            figure(what, found, "0", not lost and not notes)


def main() -> None:
    usual = ["launch", "allocation", "threads", "steady", "start", "scale", "ranks", "stacks", "captures"]
    parser = argparse.ArgumentParser(prog="tests/bench/standin", description=__doc__)
    parser.add_argument("built", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--quick", action="store_true", help="fewer rounds, a tenth of the size")
    parser.add_argument(
        "--only",
        nargs="+",
        choices=[*usual, "long"],
        default=usual,
        help="`long` takes ten minutes, and runs only if it is named",
    )
    arguments = parser.parse_args()
    bench = Bench(arguments.built.resolve(), arguments.quick)
    print(f"Against the stand-in, not a GPU. {machine()}.")
    with tempfile.TemporaryDirectory(prefix="gpuprof-bench-") as scratch:
        os.chdir(scratch)
        bench.compile()
        goals_header()
        for part in arguments.only:
            getattr(bench, part)()
        bench.losses()


if __name__ == "__main__":
    try:
        main()
    except Failed as failure:
        sys.exit(f"benchmark failed: {failure}")

#!/usr/bin/env python3
"""Prints functions.txt: the driver's functions, by the headers that tests/setup has installed."""

import os
import re
import subprocess
from collections import defaultdict
from pathlib import Path

RELEASES = Path(os.environ["TEST_TOOLS"], "cupti")
# They are in cudaProfiler.h, which the wheels lack.
PROFILER = dict.fromkeys(["cuProfilerInitialize", "cuProfilerStart", "cuProfilerStop"], 4000)
# The second shows the older variants, and the third those for per-thread default streams.
VIEWS = [[], ["-D__CUDA_API_VERSION_INTERNAL"], ["-DCUDA_API_PER_THREAD_DEFAULT_STREAM"]]


def declarations() -> str:
    return "".join(
        subprocess.check_output(["cc", "-E", "-P", "-I", header.parent, *view, header], text=True)
        for header in RELEASES.glob("**/cudaTypedefs.h")
        for view in VIEWS
    )


def main() -> None:
    text = declarations()
    header = next(RELEASES.glob("newest/**/cupti_driver_cbid.h")).read_text()
    ids = {name: int(number) for name, number in re.findall(r"CBID_(cu\w+)\s*=\s*(\d+)", header)}
    versions = defaultdict(set, {name: {since} for name, since in PROFILER.items()})
    for stem, version, stream in re.findall(r"\*\s*PFN_(cu[^\W_]+)_v(\d+)(_pt..)?\)", text):
        versions[stem + stream].add(int(version))
    # The one left out is an inline function.
    names = {*re.findall(r"CUresult\s+(cu\w+)\s*\(", text), *PROFILER} - {"cuGetProcAddress_v2_ptsz"}
    variants: dict[str, list[str]] = defaultdict(list)
    for name in sorted(names):
        variants[re.sub(r"_v\d", "", name)].append(name)
    # The variants of a function and its dated types come in the same order.
    rows = [
        (ids.get(name, 0), name, since)
        for stem, twins in variants.items()
        for name, since in zip(twins, sorted(versions[stem]), strict=True)
    ]
    print("# CUPTI's callback id or 0, name, first CUDA version. Written by list_functions.py.")
    for row in sorted(rows):
        print(*row)


if __name__ == "__main__":
    main()

"""Usage: check.py [WORKSPACE]

Fails on an import circle between crates or between the modules of one, and when `inject` has grown
too large. A folder of modules counts as one module to its neighbours.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from os.path import commonprefix
from pathlib import Path

import tomllib
from imports import Crate

INJECT_LINES = 6000

# From the importer and the imported to a place where that happens.
Graph = dict[str, dict[str, str]]


def circles(graph: Graph) -> Iterator[str]:
    """Takes an edge out of each circle that it finds, so as to find the others."""
    while True:
        try:
            TopologicalSorter(graph).prepare()
            return
        except CycleError as error:
            steps = list(pairwise(reversed(error.args[1])))
            yield "".join(f"\n    {graph[importer][imported]}" for importer, imported in steps)
            del graph[steps[0][0]][steps[0][1]]


def module_graph(crate: Crate, root: Path) -> Graph:
    graph: Graph = defaultdict(dict)
    for importer, imported, path in sorted(crate.imports()):
        depth = len(commonprefix([importer, imported])) + 1
        # A module's own file is a neighbour of its children.
        start, end = ("::".join((*name, "self")[:depth]) for name in (importer, imported))
        files = [crate.modules[name].file.relative_to(root) for name in (importer, imported)]
        graph[start].setdefault(end, f"{files[0]} takes {path} from {files[1]}")
    return graph


def faults(root: Path) -> Iterator[str]:
    crates: Graph = defaultdict(dict)
    members = tomllib.loads((root / "Cargo.toml").read_text())["workspace"]["members"]
    for folder in sorted(folder for member in members for folder in root.glob(member)):
        manifest = tomllib.loads((folder / "Cargo.toml").read_text())
        name = manifest["package"]["name"]
        # Cargo itself allows a circle that passes through a dependency for tests.
        for kind in filter(re.compile(".*dependencies$").match, manifest):
            crates[name].update({other: f"{name} has {other} in its {kind}" for other in manifest[kind]})
        for file in (folder / "src/lib.rs", folder / "src/main.rs"):
            if file.exists():
                for circle in circles(module_graph(Crate(file), root)):
                    yield f"a circle of modules in {name}:{circle}"
    for circle in circles(crates):
        yield f"a circle of crates:{circle}"
    lines = sum(file.read_bytes().count(b"\n") for file in root.glob("inject/**/*.rs"))
    if lines >= INJECT_LINES:
        yield f"inject has {lines} lines, and must stay under {INJECT_LINES}"


if __name__ == "__main__":
    found = list(faults(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[2]))
    for fault in found:
        print(fault)
    sys.exit(1 if found else 0)

"""Prints the licences of the code that the packages link in. `build` runs it."""

import json
import re
import subprocess
import sys
from collections import defaultdict
from importlib.metadata import files
from pathlib import Path

SHIPPED = ["gpuprof", "gpuprof-inject", "matrix-mul", "gpu-tests", "known", "bench-floor"]


def cargo(*words: str) -> str:
    return subprocess.check_output(["cargo", *words, "--locked"], text=True)


def linked_crates() -> set[tuple[str, str]]:
    packages = [f"--package={name}" for name in SHIPPED]
    tree = cargo("tree", *packages, "--edges=normal,no-proc-macro", "--prefix=none")
    return set(re.findall(r"^(\S+) v(\S+)", tree, re.MULTILINE))


def main() -> None:
    linked = linked_crates()
    users: dict[str, list[str]] = defaultdict(list)
    host = subprocess.check_output(["rustc", "--print=host-tuple"], text=True).strip()
    metadata = json.loads(cargo("metadata", "--format-version=1", f"--filter-platform={host}"))
    for crate in metadata["packages"]:
        if crate["source"] and (crate["name"], crate["version"]) in linked:
            texts = [
                path.read_text(errors="replace")
                for path in sorted(Path(crate["manifest_path"]).parent.iterdir())
                if re.match("(un)?licen[cs]e|copying|notice", path.name.lower()) and path.is_file()
            ]
            authors = ", ".join(crate["authors"]) or "its authors"
            for text in texts or [f"By {authors}. The licence is at {crate['repository']}."]:
                users[text.strip()].append(f"{crate['name']} {crate['version']} ({crate['license']})")
    for file in files("ziglang") or []:
        if file.as_posix() == "ziglang/lib/libunwind/LICENSE.TXT":
            users[file.read_text().strip()].append("LLVM's libunwind")
            break
    else:
        sys.exit("licenses.py: ziglang no longer holds libunwind's licence; find where it went")
    print("gpuprof holds Rust's standard library (MIT OR Apache-2.0), and the following.")
    for text, names in users.items():
        print("", "=" * 78, *names, "-" * 78, text, sep="\n")


if __name__ == "__main__":
    main()

#!/usr/bin/env python3
"""Checks that includes between lib/ folders go one way, that each outside library stays in its folder, and that no
two headers define a type of one name: the linker would mix their members in silence."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

HOMES = {"yaml-cpp": "yaml", "CL": "opencl", "cuda.h": "cuda"}
PUBLIC = "include"
ON_PUBLIC_HEADERS = ("runner/run.cpp", "runner/run.hpp")
INCLUDE = re.compile(r'\s*#\s*include\s*[<"]([^>"]+)[>"]')
DEFINITION = re.compile(r"(?:struct|class|enum class) (\w+)(?: final)? (?:: |{)")


def read_layers(root: Path) -> list[str]:
    listed = re.search(r"set\(layers\s([^)]*)\)", (root / "lib" / "CMakeLists.txt").read_text(encoding="utf-8"))
    if listed is None:
        sys.exit("lib/CMakeLists.txt does not set 'layers'")
    return listed[1].split()


def objection(folder: str, header: str, layers: list[str]) -> str | None:
    """Why a file of `folder` may not include `header`. The executable's folder is 'runner'."""
    top, slash, _ = header.partition("/")
    if ".." in header.split("/"):
        return "name headers from lib/, without '..'"
    if top in HOMES and folder != HOMES[top]:
        return f"only lib/{HOMES[top]} may include {top} headers"
    if folder == PUBLIC and top != "clpipe" and (slash or "." in top):
        return "a public header may include only the standard library and other public headers"
    if slash and folder in layers and top in layers and layers.index(top) > layers.index(folder):
        return f"lib/{top} comes after lib/{folder} in lib/CMakeLists.txt"
    return None


def faults(root: Path) -> Iterator[str]:
    layers = read_layers(root)
    homes: dict[str, Path] = {}
    for path in sorted([*root.glob("lib/*/**/*.[ch]pp"), *root.glob("runner/**/*.[ch]pp")]):
        name = path.relative_to(root)
        folder = name.parts[1] if name.parts[0] == "lib" else "runner"
        if folder not in [*layers, PUBLIC, "runner"]:
            yield f"{name}: error: lib/{folder} is not among the layers of lib/CMakeLists.txt"
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            defined = DEFINITION.match(line) if path.suffix == ".hpp" and folder != PUBLIC else None
            if defined and homes.setdefault(defined[1], name) != name:
                yield f"{name}:{number}: error: {defined[1]} is also defined in {homes[defined[1]]}"
            if not (included := INCLUDE.match(line)):
                continue
            header = included[1]
            reason = objection(folder, header, layers)
            if name.as_posix() in ON_PUBLIC_HEADERS and header.partition("/")[0] in layers:
                reason = "it shows that the public headers are enough for `clpipe run`"
            if reason:
                yield f"{name}:{number}: error: includes {header}, but {reason}"


def main() -> int:
    found = list(faults(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).resolve().parents[1]))
    for fault in found:
        print(fault)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())

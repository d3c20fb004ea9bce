"""Writes the large inputs. Nothing large is held in memory, since a child's peak starts at its parent's."""

import os
import struct
from collections.abc import Iterator
from pathlib import Path

from harness import Broken

# A prime, so that a block that lands in the wrong place shows.
PERIOD = 65521
BUMP = 'kernels: {bump: {source: "__kernel void bump(__global uint* a) { a[get_global_id(0)] += 1; }", global: 4}}\n'


def counting_blocks(count: int, first: int) -> Iterator[bytes]:
    block = struct.pack(f"<{PERIOD}I", *range(first, first + PERIOD))
    return (block[: 4 * (count - start)] for start in range(0, count, PERIOD))


def write_npy(path: Path, count: int) -> None:
    header = repr({"descr": "<u4", "fortran_order": False, "shape": (count,)}).ljust(117).encode() + b"\n"
    with path.open("wb") as file:
        file.write(b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header)
        file.writelines(counting_blocks(count, 0))
        file.flush()
        os.fsync(file.fileno())


def require_bumped(path: Path, count: int) -> None:
    """The file must hold what write_npy wrote, plus 1."""
    with path.open("rb") as file:
        (header_size,) = struct.unpack("<8xH", file.read(10))
        file.read(header_size)
        if any(file.read(len(block)) != block for block in counting_blocks(count, 1)) or file.read(1):
            raise Broken(f"{path.name} holds the wrong values")


def many_steps(_folder: Path, count: int) -> Iterator[str]:
    yield f"memory: {{a: {{type: uint, shape: 4, init: 0}}}}\n{BUMP}steps:\n"
    yield from ("  - {run: bump, args: [a]}\n" for _ in range(count))
    yield f"verify: [{{buffer: a, equals: {count}}}]\n"


def many_buffers(_folder: Path, count: int) -> Iterator[str]:
    yield f"{BUMP}memory:\n"
    yield from (f"  a{k}: {{type: uint, shape: 4, init: {k}}}\n" for k in range(count))
    yield "steps:\n"
    yield from (f"  - {{run: bump, args: [a{k}]}}\n" for k in range(count))
    yield "verify:\n"
    yield from (f"  - {{buffer: a{k}, equals: {k + 1}}}\n" for k in range(count))


def many_documents(_folder: Path, count: int) -> Iterator[str]:
    for k in range(count):
        yield f"---\nmemory: {{a: {{type: uint, shape: 4, init: {k}}}}}\n{BUMP}steps: [run: bump]\n"
        yield f"verify: [{{buffer: a, equals: {k + 1}}}]\n"


def many_cells(folder: Path, count: int) -> Iterator[str]:
    columns = min(count, 100)
    line = ",".join(f"{k}.25" for k in range(columns)) + "\n"
    with (folder / f"{count}.csv").open("w", encoding="utf-8") as table:
        table.writelines(line for _ in range(count // columns))
    yield f"memory: {{a: {{type: float, shape: {count}, init: {{file: {count}.csv}}}}}}\n"
    yield f"verify: [{{buffer: a, equals: i % {columns} + 0.25}}]\n"

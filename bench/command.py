"""Measures clpipe beside hand-written hosts on one device, and compares each figure with its target.

It exits 1 if a program broke or got a wrong answer. A missed target is shown, and does not change the status.
"""

import argparse
import json
import os
import signal
import sys
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

from figures import HEADING
from harness import HERE, Broken, Harness
from rows import CUDA_ROWS, GPU_ROWS, ROWS


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__, epilog=f"rows: {', '.join(ROWS)}")
    add = parser.add_argument
    add("-d", "--device", metavar="SPEC", default=os.environ.get("CLPIPE_DEVICE"), help="as for clpipe run")
    add("--backend", choices=("opencl", "cuda"), default="opencl", help="clpipe's, in the rows that name none")
    add("--rows", metavar="A,B", help="only these rows; one that is meant for a GPU then runs on any device")
    add("--clpipe", metavar="PATH", type=Path, default=HERE.parent / "build" / "clpipe", help="default: build/clpipe")
    add("--python", metavar="PATH", default=sys.executable, help="the interpreter that has pyopencl and NumPy")
    add("--rounds", metavar="N", type=int, help="runs of each side; default: as many as fit in a few seconds")
    add("--quick", action="store_true", help="tiny sizes, which show only that the benchmarks work")
    add("--json", metavar="FILE", type=Path, help="also write the figures here")
    arguments = parser.parse_args()
    for name in (arguments.rows or "").split(","):
        if arguments.rows is not None and name not in ROWS:
            parser.error(f"there is no row '{name}'; the rows are {', '.join(ROWS)}")
    if arguments.rounds is not None and arguments.rounds < 1:
        parser.error("--rounds takes a number above 0")
    if arguments.json and (arguments.json.is_dir() or not os.access(arguments.json.parent, os.W_OK)):
        parser.error(f"cannot write {arguments.json}")
    return arguments


def measure(bench: Harness, name: str) -> dict[str, Any]:
    try:
        figures = list(ROWS[name](bench))
    except Broken as error:
        print(f"{name:<16} BROKEN: {error}", flush=True)
        return {"name": name, "status": "broken", "message": str(error)}
    print(*(figure.line(name) for figure in figures), sep="\n", flush=True)
    listed = [{**asdict(figure), "ratio": figure.ratio, "met": figure.met} for figure in figures]
    return {"name": name, "status": "measured", "figures": listed}


def measure_rows(bench: Harness, chosen: str | None) -> list[dict[str, Any]]:
    device = bench.device
    print(f"device {device['index']}: {device['name']} ({device['platform']}, driver {device['driver']})")
    print(f"host: {len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.1f}")
    if bench.quick:
        print("--quick: the figures mean nothing at these sizes")
    print(HEADING, flush=True)
    rows = []
    for name in chosen.split(",") if chosen else list(ROWS):
        if name in GPU_ROWS and not device["is_gpu"] and not chosen:
            print(f"{name:<16} skipped: it needs a GPU")
            rows.append({"name": name, "status": "skipped"})
        elif name in CUDA_ROWS and "cuda" not in device:
            print(f"{name:<16} skipped: it needs CUDA")
            rows.append({"name": name, "status": "skipped"})
        else:
            rows.append(measure(bench, name))
    print("versions:", "; ".join(f"{name} {version}" for name, version in bench.versions.items()))
    return rows


def main() -> int:
    arguments = parse_arguments()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="clpipe-bench-") as scratch:
        executable = arguments.clpipe.resolve()
        bench = Harness(executable, arguments.python, Path(scratch), quick=arguments.quick, rounds=arguments.rounds)
        bench.environment["CLPIPE_BACKEND"] = arguments.backend
        try:
            bench.choose_device(arguments.device)
            rows = measure_rows(bench, arguments.rows)
        except (Broken, KeyboardInterrupt) as error:
            print(f"bench/run: {str(error) or 'interrupted'}", file=sys.stderr)
            return 1
    if arguments.json:
        device = {key: bench.device[key] for key in ("index", "name", "platform", "version", "driver")}
        report = {"device": device, "versions": bench.versions, "quick": bench.quick, "rows": rows}
        arguments.json.write_text(json.dumps(report, indent=1) + "\n", encoding="utf-8")
    return int(any(row["status"] == "broken" for row in rows))

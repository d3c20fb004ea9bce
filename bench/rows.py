"""What is measured, against what, and the targets."""

import shutil
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import inputs
from figures import MEBIBYTE, Figure
from harness import HERE, Harness, Sample, Side

CPP = "C++ host"
NUMPY = "pyopencl, NumPy"
ON_OPENCL = "clpipe, OpenCL"
BACKENDS = ("cuda", "opencl")
PAST_START_UP = ("init", "steps", "verify")
# Ten times the size may cost this many times as much, and still count as linear.
LINEAR = 12

Row = Callable[[Harness], Iterator[Figure]]


def sized(bench: Harness, pipeline: str, *phases: str) -> Side:
    return lambda n: bench.clpipe(pipeline, phases=phases, n=n)


def swept(bench: Harness, pipeline: str) -> Side:
    return lambda n: bench.clpipe(pipeline, cases=n, n=n)


def on_cpu(bench: Harness, target: float) -> float | None:
    """A GPU's driver takes so long to start that a whole process has no target there."""
    return target if bench.device["is_cpu"] else None


def launch_loop(mode: str, work: str, target: float, bench: Harness) -> Iterator[Figure]:
    n = bench.size(200_000, 200)
    sides = (sized(bench, f"{mode}.yaml", "steps"), n), (partial(bench.cpp_host, mode), n)
    ours, theirs = bench.race(*sides, warm_size=100)
    yield Figure(f"a launch, of {n:,} {work}", ours.inner / n, theirs.inner / n, CPP, target=target)


def start_up(bench: Harness) -> Iterator[Figure]:
    ours, theirs = bench.race((sized(bench, "launches.yaml"), 1), (partial(bench.cpp_host, "launches"), 1))
    yield Figure("one launch, whole process", ours.whole, theirs.whole, CPP, target=on_cpu(bench, 0.7))


def formula(bench: Harness) -> Iterator[Figure]:
    n = bench.size(2**25, 2**12)
    ours, theirs = bench.race((sized(bench, "formula.yaml"), n), (partial(bench.numpy_host, "formula"), n))
    work = f"init, add, check {n:,} floats, whole process"
    yield Figure(work, ours.whole, theirs.whole, NUMPY, "faster", on_cpu(bench, 4))


def formula_gpu(bench: Harness) -> Iterator[Figure]:
    n = bench.size(2**28, 2**12)
    sides = (sized(bench, "formula.yaml", *PAST_START_UP), n), (partial(bench.numpy_host, "formula"), n)
    ours, theirs = bench.race(*sides)
    yield Figure(f"init, add, check {n:,} floats, start-up aside", ours.inner, theirs.inner, NUMPY, "faster", 100)


def streams(bench: Harness) -> Iterator[Figure]:
    def side(overlap: str) -> Side:
        return lambda n: bench.clpipe("streams.yaml", phases=("steps",), n=n, overlap=overlap)

    n = bench.size(2000, 4)
    two, one = bench.race((side("true"), n), (side("false"), n), warm_size=2)
    yield Figure(f"two streams of {n:,} small kernels", two.inner, one.inner, "one stream", "faster", 1.9)


def round_trip(bench: Harness, run: Callable[[Path, Path], Sample]) -> Side:
    def side(n: int) -> Sample:
        source, target = bench.scratch / f"{n}.npy", bench.scratch / "out.npy"
        if not source.exists():
            inputs.write_npy(source, n)
        sample = run(source, target)
        inputs.require_bumped(target, n)
        target.unlink()
        return sample

    return side


def clpipe_round_trip(bench: Harness) -> Side:
    def run(source: Path, target: Path) -> Sample:
        return bench.clpipe("npy.yaml", phases=PAST_START_UP, checked=False, input=source, output=target)

    return round_trip(bench, run)


def npy(bench: Harness) -> Iterator[Figure]:
    n = bench.size(2**28, 2**18)
    peer = round_trip(bench, partial(bench.numpy_host, "npy"))
    ours, theirs = bench.race((clpipe_round_trip(bench), n), (peer, n), warm_size=1024)
    work = f"a .npy of {4 * n // MEBIBYTE:,} MiB there and back"
    yield Figure(f"{work}, start-up aside", ours.inner, theirs.inner, NUMPY, "faster", 2)
    yield Figure(f"{work}, whole process", ours.whole, theirs.whole, NUMPY, "faster")


def sizes(bench: Harness) -> Iterator[Figure]:
    n = bench.size(100, 2)
    ours, theirs = bench.race((swept(bench, "sizes.yaml"), n), (partial(bench.cpp_host, "sizes"), n))
    yield Figure(f"{n} work-group sizes, whole process", ours.whole, theirs.whole, CPP, target=on_cpu(bench, 1.5))


def memory(bench: Harness) -> Iterator[Figure]:
    n, side = bench.size(3_000_000, 3000), sized(bench, "launches.yaml")
    many, few = bench.race((side, n), (side, 1000), warm_size=1, least_rounds=1)
    work = f"peak memory, {n:,} launches"
    yield Figure(work, many.memory, few.memory, "1,000 launches", "more", 20 * MEBIBYTE, "bytes")


def cases(bench: Harness) -> Iterator[Figure]:
    few = bench.size(10_000, 20)
    many = 10 * few
    ours, peer = swept(bench, "cases.yaml"), partial(bench.cpp_host, "cases")
    entries = (ours, few), (peer, few), (ours, many), (peer, many)
    our_few, their_few, our_many, their_many = bench.race(*entries, warm_size=2, least_rounds=1)
    yield Figure(f"a case, of {many:,}", our_many.whole / many, our_few.whole / few, f"{few:,} cases", target=1.2)
    yield Figure(f"peak memory, {many:,} cases", our_many.memory, 300 * MEBIBYTE, "the limit", target=1, unit="bytes")
    our_cost = (our_many.whole - our_few.whole) / (many - few)
    their_cost = (their_many.whole - their_few.whole) / (many - few)
    yield Figure("one more case", our_cost, their_cost, CPP, target=2.5)


def pytest_cases(bench: Harness) -> Iterator[Figure]:
    def ours(n: int) -> Sample:
        text = (HERE / "cases.yaml").read_text(encoding="utf-8").replace("range(n)", f"range({n})")
        shutil.copy(HERE / "bump.cl", bench.scratch)
        (bench.scratch / "cases.yaml").write_text(text, encoding="utf-8")
        return bench.pytest(bench.scratch / "cases.yaml", n, "--clpipe", f"--clpipe-device={bench.device['index']}")

    n, peer = bench.size(2000, 10), partial(bench.pytest, HERE / "pyopencl_cases.py")
    entries = (ours, 1), (peer, 1), (ours, n + 1), (peer, n + 1)
    our_one, their_one, our_many, their_many = bench.race(*entries, warm_size=1)
    costs = (our_many.whole - our_one.whole) / n, (their_many.whole - their_one.whole) / n
    yield Figure(f"one more test, of {n:,}", *costs, NUMPY, target=1)
    yield Figure("one test, whole process", our_one.whole, their_one.whole, NUMPY, target=1)


def reference(bench: Harness) -> Iterator[Figure]:
    def peer(n: int) -> Sample:
        return bench.numpy_host("save", n, bench.scratch / "saved.npy")

    n = bench.size(2**28, 2**18)
    ours, theirs = bench.race((sized(bench, "reference.yaml", "steps"), n), (peer, n), warm_size=1024)
    yield Figure(f"{4 * n // MEBIBYTE:,} MiB to a reference and back", ours.inner, theirs.inner, "save, load", target=3)


def capture(bench: Harness) -> Iterator[Figure]:
    n = bench.size(100_000, 200)
    sides = (partial(bench.captured_host, "swap"), n), (partial(bench.cpp_host, "swap"), n)
    ours, theirs = bench.race(*sides, warm_size=100)
    yield Figure(f"a launch that is recorded, of {n:,}", ours.inner / n, theirs.inner / n, CPP, target=2)


def steps_on(bench: Harness, backend: str, pipeline: str, **params: object) -> Side:
    return lambda n: bench.clpipe(pipeline, backend=backend, phases=("steps",), cases=1, checked=True, n=n, **params)


def cuda_launches(bench: Harness) -> Iterator[Figure]:
    n = bench.size(200_000, 200)
    peers = (partial(bench.cpp_host, "launches"), n), (partial(bench.cuda_host, "graph"), n)
    ours, opencl, graph = bench.race((steps_on(bench, "cuda", "launches.yaml"), n), *peers, warm_size=100)
    work = f"a launch through CUDA, of {n:,} alike"
    yield Figure(work, ours.inner / n, opencl.inner / n, CPP, target=0.2)
    yield Figure(work, ours.inner / n, graph.inner / n, "a CUDA graph", target=1.15)


def cuda_swap(bench: Harness) -> Iterator[Figure]:
    n = bench.size(200_000, 200)
    sides = (steps_on(bench, "cuda", "swap.yaml"), n), (partial(bench.cpp_host, "swap"), n)
    ours, theirs = bench.race(*sides, warm_size=100)
    yield Figure("the same with a swap and a variable", ours.inner / n, theirs.inner / n, CPP, target=0.25)


def cuda_until(bench: Harness) -> Iterator[Figure]:
    n = bench.size(5000, 50)
    cuda, opencl = bench.race(*((steps_on(bench, backend, "until.yaml"), n) for backend in BACKENDS), warm_size=2)
    work = f"a pass of six launches and a test, of {n:,}"
    yield Figure(work, cuda.inner / n, opencl.inner / n, ON_OPENCL, target=0.5)


def cuda_solver(bench: Harness) -> Iterator[Figure]:
    n = bench.size(4096, 64)
    pipeline = "../pipelines/conjugate_gradient.yaml"
    sides = (steps_on(bench, backend, pipeline, T="double", diagonal=2, most_passes=2 * n) for backend in BACKENDS)
    cuda, opencl = bench.race(*((side, n) for side in sides), warm_size=64)
    yield Figure(f"conjugate gradients, {n:,} unknowns", cuda.inner, opencl.inner, ON_OPENCL, target=1)


def cuda_short(bench: Harness) -> Iterator[Figure]:
    for n in (1, 10, 100):
        sides = (partial(bench.repeated, "launches.yaml"), n), (partial(bench.cuda_host, "plain"), n)
        ours, theirs = bench.race(*sides, seconds=2)
        yield Figure(f"a loop of {n} through CUDA", ours.inner, theirs.inner, "CUDA launches", target=1.1)


def growth(bench: Harness, side: Side, what: str, large: int) -> Iterator[Figure]:
    """Start-up hides a part of any growth, so the last figure leaves out what size 1 takes."""
    peer = "a tenth of it"
    floor, small, big = bench.race((side, 1), (side, large // 10), (side, large), least_rounds=1, seconds=2)
    yield Figure(f"{large:,} {what}, whole process", big.whole, small.whole, peer, target=LINEAR)
    yield Figure(f"{large:,} {what}, peak memory", big.memory, small.memory, peer, target=LINEAR, unit="bytes")
    yield Figure(f"{large:,} {what}, less the time of 1", big.whole - floor.whole, small.whole - floor.whole, peer)


def grow_launches(bench: Harness) -> Iterator[Figure]:
    return growth(bench, sized(bench, "swap.yaml"), "launches", bench.size(200_000, 200))


def grow_formula(bench: Harness) -> Iterator[Figure]:
    n = bench.size(2**28 if bench.device["is_gpu"] else 2**25, 2**12)
    return growth(bench, sized(bench, "formula.yaml"), "floats", n // 2560 * 2560)


def grow_npy(bench: Harness) -> Iterator[Figure]:
    return growth(bench, clpipe_round_trip(bench), "uints in a .npy", bench.size(10 * 2**22, 2560))


def grow_input(what: str, write: Callable[[Path, int], Iterator[str]], large: int, bench: Harness) -> Iterator[Figure]:
    def side(n: int) -> Sample:
        path = bench.scratch / f"{what}-{n}.yaml"
        if not path.exists():
            with path.open("w", encoding="utf-8") as file:
                file.writelines(write(bench.scratch, n))
        return bench.clpipe(path, cases=n if write is inputs.many_documents else 1)

    return growth(bench, side, what, bench.size(large, 100))


ROWS: dict[str, Row] = {
    "launches": partial(launch_loop, "launches", "alike", 1.03),
    "swap": partial(launch_loop, "swap", "with a swap and a variable", 1.05),
    "start-up": start_up,
    "formula": formula,
    "formula-gpu": formula_gpu,
    "streams": streams,
    "npy": npy,
    "sizes": sizes,
    "memory": memory,
    "cases": cases,
    "pytest": pytest_cases,
    "reference": reference,
    "capture": capture,
    "cuda-launches": cuda_launches,
    "cuda-swap": cuda_swap,
    "cuda-until": cuda_until,
    "cuda-solver": cuda_solver,
    "cuda-short": cuda_short,
    "grow-launches": grow_launches,
    "grow-formula": grow_formula,
    "grow-npy": grow_npy,
    "grow-steps": partial(grow_input, "steps", inputs.many_steps, 10_000),
    "grow-buffers": partial(grow_input, "buffers", inputs.many_buffers, 10_000),
    "grow-documents": partial(grow_input, "documents", inputs.many_documents, 10_000),
    "grow-cells": partial(grow_input, "table cells", inputs.many_cells, 10**7),
}
GPU_ROWS = {"formula-gpu", "streams", "npy"}
CUDA_ROWS = {name for name in ROWS if name.startswith("cuda-")}

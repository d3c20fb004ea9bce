"""The cases of cases.yaml as pyopencl tests. BENCH_DEVICE and BENCH_CASES give the device's index and their number."""

import os
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl  # type: ignore[import]
from numpy_host import COPY, device_at

CONTEXT = cl.Context([device_at(int(os.environ["BENCH_DEVICE"]))])
QUEUE = cl.CommandQueue(CONTEXT)
BUMP = cl.Kernel(cl.Program(CONTEXT, Path(__file__).with_name("bump.cl").read_text(encoding="utf-8")).build(), "bump")


def pytest_generate_tests(metafunc: Any) -> None:
    metafunc.parametrize("start", range(int(os.environ["BENCH_CASES"])))


def test_bump(start: int) -> None:
    a = np.arange(start, start + 64, dtype=np.uint32)
    buffer = cl.Buffer(CONTEXT, cl.mem_flags.READ_WRITE | COPY, hostbuf=a)
    BUMP(QUEUE, a.shape, None, buffer)
    result = np.empty_like(a)
    cl.enqueue_copy(QUEUE, result, buffer)
    assert np.array_equal(result, a + 1)

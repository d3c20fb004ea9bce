"""The pyopencl host that clpipe is measured against: numpy_host.py DEVICE MODE WORDS.

`formula N` and `npy INPUT OUTPUT` do the work of the pipelines of their names, and `save N PATH` saves and loads an
array. Each prints the device's name after the seconds that the work took once the context and the program existed.
"""

import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl  # type: ignore[import]

COPY = cl.mem_flags.COPY_HOST_PTR


def device_at(index: int) -> Any:
    """Devices are numbered across platforms, as `clpipe devices` lists them."""
    for platform in cl.get_platforms():
        devices = platform.get_devices()
        if index < len(devices):
            return devices[index]
        index -= len(devices)
    sys.exit("there is no such device")


def formula(queue: Any, add: Any, length: str) -> None:
    n = int(length)
    i = np.arange(n, dtype=np.uint32)
    a = (i % 1000).astype(np.float32)
    b = (i % 7).astype(np.float32)
    c = np.empty_like(a)
    a_buffer = cl.Buffer(queue.context, cl.mem_flags.READ_ONLY | COPY, hostbuf=a)
    b_buffer = cl.Buffer(queue.context, cl.mem_flags.READ_ONLY | COPY, hostbuf=b)
    c_buffer = cl.Buffer(queue.context, cl.mem_flags.WRITE_ONLY, c.nbytes)
    add(queue, (n,), None, a_buffer, b_buffer, c_buffer, np.uint32(n))
    cl.enqueue_copy(queue, c, c_buffer)
    if not np.array_equal(c, a + b):
        sys.exit("the answer is wrong")


def npy(queue: Any, bump: Any, source: str, target: str) -> None:
    a = np.load(source)
    buffer = cl.Buffer(queue.context, cl.mem_flags.READ_WRITE | COPY, hostbuf=a)
    bump(queue, a.shape, None, buffer)
    cl.enqueue_copy(queue, a, buffer)
    np.save(target, a)


def seconds_to_save_and_load(length: str, path: str) -> float:
    a = np.arange(int(length), dtype=np.uint32)
    start = time.perf_counter()
    np.save(path, a)
    b = np.load(path)
    seconds = time.perf_counter() - start
    Path(path).unlink()
    if not np.array_equal(a, b):
        sys.exit("the answer is wrong")
    return seconds


def main(index: str, mode: str, *words: str) -> None:
    device = device_at(int(index))
    if mode == "save":
        print(seconds_to_save_and_load(*words), device.name)
        return
    context = cl.Context([device])
    queue = cl.CommandQueue(context)
    name = "add" if mode == "formula" else "bump"
    source = Path(__file__).with_name(f"{name}.cl").read_text(encoding="utf-8")
    kernel = cl.Kernel(cl.Program(context, source).build(), name)
    start = time.perf_counter()
    if mode == "formula":
        formula(queue, kernel, *words)
    else:
        npy(queue, kernel, *words)
    print(time.perf_counter() - start, device.name)


if __name__ == "__main__":
    main(*sys.argv[1:])

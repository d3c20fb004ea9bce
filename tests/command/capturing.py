"""Captures small pyopencl programs."""

import sys
import textwrap

import yaml

# Values of `salt` for which the kernel crashes, and hangs.
CRASH, HANG = -999_999, -999_998

START = f"CRASH, HANG = {CRASH}, {HANG}"
START += """
import os, sys, threading
# With its cache off, pyopencl makes each source unique, and every test would compile the same kernel again.
del os.environ["PYOPENCL_NO_CACHE"]
import numpy as np, pyopencl as cl
context = cl.create_some_context(False)
queue = cl.CommandQueue(context)
flags = cl.mem_flags

def buffer(data, extra=0):
    return cl.Buffer(context, flags.COPY_HOST_PTR | extra, hostbuf=data)

def empty(size):
    return cl.Buffer(context, flags.READ_WRITE, size)

def read(memory, dtype="i4"):
    data = np.empty(memory.size // np.dtype(dtype).itemsize, dtype)
    cl.enqueue_copy(queue, data, memory)
    return data

def kernels(source, options=""):
    program = cl.Program(context, source).build(options, cache_dir=False)
    return [getattr(program, name) for name in sorted(program.kernel_names.split(";"))]

def mixer():
    # What this leaves in `dst` depends on every argument, and on the order of the launches.
    return kernels('''
    __kernel void mix_in(__global const int* src, volatile __global int* dst, int salt, float real) {
      const size_t k = get_global_id(0);
      dst[k] = 31u * dst[k] + 7u * src[k] + salt + as_int(real);
      if (salt == CRASH) dst[1L << 50] = 0;
      if (salt == HANG) while ((dst[0] = HANG) && dst[0]) {}
    }''', f"-DCRASH={CRASH} -DHANG={HANG}")[0]

def ints(count=64):
    return buffer(np.arange(count, dtype="i4"))

def mix(kernel, src, dst, salt=0, real=0, on=queue, **more):
    return kernel(on, (min(src.size, dst.size) // 4,), (1,), src, dst, np.int32(salt), np.float32(real), **more)
"""


def write_program(clpipe, body):
    clpipe.write("app.py", (START + textwrap.dedent(body)).encode())
    return [sys.executable, "app.py"]


def capture(clpipe, body, *options, status=0):
    """The outcome also has the pipeline's `source`, and its first document as `pipeline`."""
    outcome = clpipe("capture", "-o", "got", *options, "--", *write_program(clpipe, body), status=status)
    file = clpipe.path / "got" / "pipeline.yaml"
    outcome.source = file.read_text() if file.exists() else ""
    outcome.pipeline = next(yaml.safe_load_all(outcome.source), None)
    return outcome


def replay(clpipe, *words, status=0):
    return clpipe.run("got/pipeline.yaml", *words, status=status)


def edit_kernel(clpipe, old, new):
    (file,) = (file for file in (clpipe.path / "got" / "kernels").rglob("*.*") if old in file.read_text())
    file.write_text(file.read_text().replace(old, new))

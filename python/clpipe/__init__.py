"""Runs and checks OpenCL pipelines.

`run` does what `clpipe run` does, in worker processes. A `Pipeline` runs in this process, on NumPy arrays.
"""

import os
import sys

from clpipe import _native
from clpipe._pipeline import Device, Pipeline
from clpipe._results import Case, Check, Diagnostic, Error, Result
from clpipe._suite import Run, run

__all__ = ["Case", "Check", "Device", "Diagnostic", "Error", "Pipeline", "Result", "Run", "run"]
__version__: str = _native.version

# A pipeline's references then see the same packages as its caller.
os.environ.setdefault("CLPIPE_PYTHON", sys.executable)

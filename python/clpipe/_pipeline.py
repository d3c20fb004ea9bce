"""One pipeline in this process, on NumPy arrays."""

from __future__ import annotations

import io
import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from clpipe import _native
from clpipe._interruption import interruptible
from clpipe._results import Error, Result
from clpipe._values import AnyPath, Value, pipeline_text, setting_text

# pytest imports this package whenever it is installed, so NumPy is imported only where it is used.
if TYPE_CHECKING:
    from numpy.typing import ArrayLike, NDArray


class DeviceLock:
    """Lets one thread at a time use a device and its pipelines."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.dropped: list[_native.Pipeline] = []

    @contextmanager
    def held(self) -> Iterator[None]:
        with self.lock:
            self.dropped.clear()
            yield

    def drop(self, owner: Pipeline) -> None:
        """Frees a pipeline's memory, which uses the device: at once, or else at the device's next use."""
        self.dropped.append(vars(owner).pop("_native"))
        if self.lock.acquire(blocking=False):
            self.dropped.clear()
            self.lock.release()


class Device:
    """An open device, with the programs that have been built for it. Threads that share one take turns."""

    def __init__(self, choice: str | int = "", backend: str | None = None) -> None:
        """`choice` is as `--device`: an index, "gpu", "cpu" or part of a name. `backend` is "opencl" or "cuda".

        The defaults are the command's.
        """
        self._native = _native.Device(str(choice), backend or "")
        self._lock = DeviceLock()

    def name(self) -> str:
        """The name that its driver gives it."""
        return self._native.name()

    def __repr__(self) -> str:
        return f"<Device {self.name()}>"


class Pipeline:
    """One pipeline, run in this process as one case. Make one with `from_file`, `from_text` or `from_dict`.

    Its `sweep` is not used, a `timeout` is refused, and a kernel that crashes ends the interpreter. `use`, `set` and
    `input` drop the memory of an earlier run, and return the pipeline.
    """

    def __init__(self, native: _native.Pipeline) -> None:
        self._native = native
        self._lock = DeviceLock()
        self._loaded_in: str | None = None
        if not isinstance(native, _native.Pipeline):
            raise TypeError("make a Pipeline with Pipeline.from_file, from_text or from_dict")

    def __del__(self) -> None:
        if "_lock" in vars(self):
            self._lock.drop(self)

    @classmethod
    def from_file(cls, path: AnyPath, name: str = "") -> Pipeline:
        """Loads a file. `name` picks one of several documents."""
        pipeline = cls(_native.Pipeline.from_file(os.fsencode(path), name))
        pipeline._loaded_in = None if os.path.isabs(path) else os.getcwd()
        return pipeline

    @classmethod
    def from_text(cls, text: str, folder: AnyPath = "") -> Pipeline:
        """Loads YAML text, whose paths are relative to `folder`."""
        return cls(_native.Pipeline.from_text(text, os.fsencode(folder)))

    @classmethod
    def from_dict(cls, pipeline: Mapping[str, Any], folder: AnyPath = "") -> Pipeline:
        """The same for a dict that has the keys of a pipeline file."""
        return cls.from_text(pipeline_text(pipeline), folder)

    def use(self, device: Device) -> Pipeline:
        """Chooses the device. Without one, the pipeline opens the default device for itself."""
        with self._lock.held():
            self._native.use(device._native)
            self._lock = device._lock
        return self

    def set(self, name: str, value: Value) -> Pipeline:
        """As `-p name=value`: a param, a constant, a define, a type or `seed`."""
        with self._lock.held():
            self._native.set(name, setting_text(name, value))
        return self

    def input(self, name: str, values: ArrayLike) -> Pipeline:
        """Copies an array in place of a buffer's `init`. It is fitted as a .npy file is, when the pipeline runs."""
        import numpy as np

        array = np.asarray(values)
        if array.dtype.hasobject:
            raise Error(f"error: the input for '{name}' holds objects, not numbers")
        if array.dtype.names:
            # A .npy file cannot describe a view whose fields are out of their order in memory.
            array = array.astype([(field, array.dtype[field]) for field in array.dtype.names], copy=False)
        npy = io.BytesIO()
        np.save(npy, array)
        with self._lock.held():
            self._native.input_npy(name, npy.getvalue())
        return self

    def run(self) -> Result:
        """Starts from fresh memory, and runs the steps and checks. A check that fails is a result, not an `Error`."""
        return self._run(again=False)

    def run_again(self) -> Result:
        """Runs the steps and checks on the memory and variables that the last run left, if there was one."""
        return self._run(again=True)

    def read(self, name: str) -> NDArray[Any]:
        """A copy of a buffer after a run, with its type and shape, as a .npy file would hold it."""
        import numpy as np

        with self._lock.held():
            npy = self._native.read_npy(name)
        array: NDArray[Any] = np.load(io.BytesIO(npy))
        return array

    def _run(self, again: bool) -> Result:
        if self._loaded_in is not None and self._loaded_in != os.getcwd():
            raise Error("error: the working folder has changed since from_file; give it an absolute path")
        stop = _native.Stop()

        def action() -> Result:
            with self._lock.held():
                return self._native.run(again, stop)

        return interruptible(action, stop.request)

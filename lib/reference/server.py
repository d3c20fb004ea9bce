"""Calls references for clpipe, which starts it with `python -c` and the number of a socket.

A count is 8 bytes, a text is a count of bytes and then those, and an array is a .npy file.

    greeting  a text: empty, or why this interpreter will not do
    request   the working folder, the function, the seed, a count of folders and those, a count of arguments and those
    argument  its keyword, and then "text" and a text, "array" and an array, or "tuple", a count and that many arrays
    reply     the user's module files that are new, and a problem; then the problem's details, or if there is no
              problem, a count of bytes and an array
"""

from __future__ import annotations

import sys

# With -c the working folder is searched first, and a file there could take the place of a module below.
sys.path[:] = [folder for folder in sys.path if folder]

import ast  # noqa: E402
import faulthandler  # noqa: E402
import importlib  # noqa: E402
import io  # noqa: E402
import os  # noqa: E402
import pkgutil  # noqa: E402
import random  # noqa: E402
import socket  # noqa: E402
import traceback  # noqa: E402
from types import ModuleType  # noqa: E402
from typing import Any  # noqa: E402


class Problem(Exception):
    """Its arguments are a message and its details."""


class Channel:
    def __init__(self, descriptor: int) -> None:
        os.set_inheritable(descriptor, False)
        self.socket = socket.socket(fileno=descriptor)
        self.stream = self.socket.makefile("rb")

    def fill(self, buffer: Any) -> None:
        if self.stream.readinto(buffer) != len(buffer):
            os._exit(0)

    def read(self, size: int) -> bytes:
        buffer = bytearray(size)
        self.fill(buffer)
        return bytes(buffer)

    def count(self, size: int = 8) -> int:
        return int.from_bytes(self.read(size), "little")

    def text(self) -> str:
        return self.read(self.count()).decode(errors="surrogateescape")

    def array(self) -> Any:
        version = self.read(8)[6]
        header = ast.literal_eval(self.read(self.count(2 if version == 1 else 4)).decode())
        array = numpy.empty(header["shape"], header["descr"])
        self.fill(bytes_of(array))
        if array.ndim > 0:
            return array
        return array[()] if array.dtype.names else array.item()

    def value(self) -> Any:
        kind = self.text()
        if kind == "tuple":
            return tuple(self.array() for _ in range(self.count()))
        return self.text() if kind == "text" else self.array()

    def send(self, *parts: Any) -> None:
        self.socket.sendall(sum(map(len, parts)).to_bytes(8, "little") + parts[0])
        for part in parts[1:]:
            self.socket.sendall(part)

    def send_text(self, text: str) -> None:
        self.send(text.encode(errors="backslashreplace"))


def bytes_of(array: Any) -> Any:
    return array.reshape(-1).view(numpy.uint8)


class Modules:
    """Puts a pipeline's folders first on the path. Two pipelines may each have their own module of one name."""

    def __init__(self) -> None:
        self.folders: tuple[str, ...] = ()
        # The interpreter's own path, and the path as the references of other folders have left it.
        self.first_path = list(sys.path)
        self.paths: dict[tuple[str, ...], list[str]] = {}
        # The modules that belong to folders not now in use, and those that the present folders hide.
        self.set_aside: dict[tuple[str, ...], dict[str, ModuleType]] = {}
        self.hidden: dict[str, ModuleType] = {}
        self.seen: set[str] = set(sys.modules)

    def use(self, folders: tuple[str, ...]) -> None:
        if folders == self.folders:
            return
        self.set_aside[self.folders] = self.remove({name for name in list(sys.modules) if self.is_own(name)})
        sys.modules.update(self.hidden)
        self.paths[self.folders] = list(sys.path)
        sys.path[:] = self.paths.get(folders, [*folders, *self.first_path])
        self.folders = folders
        names = {module.name for module in pkgutil.iter_modules(folders)}
        self.hidden = self.remove(names - {"__main__", *sys.builtin_module_names})
        sys.modules.update(self.set_aside.get(folders, {}))

    def is_own(self, name: str) -> bool:
        """Whether a top-level module comes from one of the folders, or from one that a reference put on the path."""
        spec = getattr(sys.modules.get(name), "__spec__", None) if "." not in name else None
        places = [] if spec is None else spec.submodule_search_locations or [spec.origin or ""]
        own = {*self.folders, *(os.path.abspath(folder) for folder in sys.path if folder not in self.first_path)}
        return any(os.path.abspath(os.path.dirname(place)) in own for place in places if os.sep in place)

    def remove(self, packages: set[str]) -> dict[str, ModuleType]:
        names = [name for name in list(sys.modules) if name.partition(".")[0] in packages]
        self.seen.difference_update(names)
        return {name: sys.modules.pop(name) for name in names}

    def new_files(self, named: str) -> list[str]:
        """The files of the folders' modules and of the module `named` that have not been given before."""
        new = sys.modules.keys() - self.seen
        self.seen |= new
        own = [sys.modules[name] for name in new if name == named or self.is_own(name.partition(".")[0])]
        return [file for file in (getattr(module, "__file__", None) for module in own) if file]


def raised(error: BaseException, what: str) -> Problem:
    """Describes an exception, without the frames of this file and of the import system."""
    trace = traceback.TracebackException.from_exception(error)
    own_file = raised.__code__.co_filename
    hidden = (own_file, importlib.__file__)
    trace.stack[:] = [f for f in trace.stack if f.filename not in hidden and not f.filename.startswith("<frozen ")]
    summary = f"{type(error).__name__}: {trace}".partition("\n")[0].rstrip(": ")
    details = "".join(trace.format()).rstrip()
    return Problem(f"{what} raised {summary}", "" if details == summary else details)


def find(function: str) -> Any:
    module, _, path = (part.strip() for part in function.partition(":"))
    if not module or not path:
        raise Problem(f"'python' takes module:function, not '{function}'", "")
    if module.endswith(".py") or "/" in module:
        name = module[:-3] if module.endswith(".py") else module
        raise Problem(f"'{module}' is a path, not a module", f"write \"{name.replace('/', '.')}:{path}\"")
    try:
        if module not in sys.modules:
            importlib.invalidate_caches()
        found: Any = importlib.import_module(module)
    except BaseException as error:
        if isinstance(error, ModuleNotFoundError) and f"{module}.".startswith(f"{error.name}."):
            places = f"it was looked for beside the pipeline, then in the packages of {sys.executable}"
            raise Problem(f"there is no Python module '{module}'", places) from None
        raise raised(error, f"importing '{module}'") from None
    for name in path.split("."):
        if not hasattr(found, name):
            close = importlib.import_module("difflib").get_close_matches(name, dir(found), 1)
            hint = f"; did you mean '{close[0]}'?" if close else ""
            raise Problem(f"'{module}' has no function '{path}'{hint}", "")
        found = getattr(found, name)
    return found


def call(function: str, seed: int, arguments: list[tuple[str, Any]]) -> tuple[bytes, Any]:
    """The header and the items of what the function returns."""
    try:
        target = find(function)
        random.seed(seed)
        numpy.random.seed(numpy.frombuffer(seed.to_bytes(16, "little"), "<u4"))
        positional = [value for keyword, value in arguments if not keyword]
        result = target(*positional, **{keyword: value for keyword, value in arguments if keyword})
    except Problem:
        raise
    except BaseException as error:
        raise raised(error, f"'{function}'") from None
    if result is None:
        raise Problem(f"'{function}' returned None", "a reference returns its values; it cannot set its arguments")
    try:
        array = numpy.asarray(result, order="C")
        if array.dtype.names:
            # A .npy file cannot describe a view whose fields are out of their order in memory.
            array = array.astype([(name, array.dtype[name]) for name in array.dtype.names], copy=False)
        if not array.dtype.hasobject:
            header = io.BytesIO()
            npy.write_array_header_2_0(header, npy.header_data_from_array_1_0(array))
            return header.getvalue(), bytes_of(array)
    except Exception as error:
        raise raised(error, f"making an array of the result of '{function}'") from None
    raise Problem(f"'{function}' returned a {type(result).__name__} of which NumPy makes objects, not numbers", "")


def serve_one(channel: Channel, modules: Modules) -> None:
    os.chdir(channel.text())
    function, seed = channel.text(), int(channel.text(), 16)
    folders = tuple(os.path.realpath(channel.text()) for _ in range(channel.count()))
    arguments = [(channel.text(), channel.value()) for _ in range(channel.count())]
    modules.use(folders)
    process = os.getpid()
    try:
        problem, parts = "", call(function, seed, arguments)
    except Problem as found:
        problem, parts = found.args[0], (found.args[1].encode(errors="backslashreplace"), b"")
    if os.getpid() != process:
        # The reference forked, and only one process may answer.
        os._exit(0)
    channel.send(os.fsencode("\0".join(modules.new_files(function.partition(":")[0]))))
    channel.send_text(problem)
    channel.send(*parts)


def serve(channel: Channel) -> None:
    channel.send_text("")
    modules = Modules()
    while True:
        serve_one(channel, modules)


faulthandler.enable()
# Cached bytecode would litter the pipeline's folder, and can outlive an edit that is made within a second.
sys.dont_write_bytecode = True
parent = Channel(int(sys.argv.pop()))
try:
    import numpy
    import numpy.random

    npy: Any = importlib.import_module("numpy.lib.format")
except Exception as missing:
    parent.send_text(f"cannot import NumPy: {missing}")
else:
    serve(parent)

"""Runs clpipe and its peers on one device, and measures them."""

import ctypes
import json
import os
import re
import shlex
import shutil
import statistics
import subprocess
import time
from collections.abc import Callable, Iterable
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
PR_SET_CHILD_SUBREAPER = 36
MOST_ROUNDS = 41


class Broken(Exception):
    """A program did not run, or did not get the right answer."""


@dataclass(frozen=True)
class Sample:
    # Seconds for the whole process, and for the part of it that the program timed itself.
    whole: float
    inner: float
    # Bytes, in the largest of its processes.
    memory: float


def medians(samples: list[Sample]) -> Sample:
    columns: Iterable[tuple[float, ...]] = zip(*map(astuple, samples), strict=True)
    return Sample(*(statistics.median(column) for column in columns))


# Does one side's work, at the size that it is given.
Side = Callable[[int], Sample]


class Harness:
    def __init__(self, executable: Path, python: str, scratch: Path, *, quick: bool, rounds: int | None) -> None:
        self.executable = executable
        self.python = python
        self.scratch = scratch
        self.quick = quick
        self.rounds = rounds or (1 if quick else None)
        self.device: dict[str, Any] = {}
        self.versions: dict[str, str] = {}
        self.environment = {**os.environ, "CLPIPE_CACHE_DIR": str(scratch / "cache"), "NO_COLOR": "1"}
        self.environment["CLPIPE_PYTHON"] = python
        # A worker that its parent does not wait for becomes this process's child, so its memory still counts.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    def execute(self, *words: object) -> tuple[Sample, str]:
        command = [str(word) for word in words]
        out, err = self.scratch / "stdout", self.scratch / "stderr"
        with out.open("wb") as out_file, err.open("wb") as err_file:
            start = time.perf_counter()
            try:
                process = subprocess.Popen(command, env=self.environment, stdout=out_file, stderr=err_file)
            except OSError as error:
                raise Broken(f"cannot run {command[0]}: {error.strerror}") from None
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        kibibytes = usage.ru_maxrss
        try:
            while True:
                kibibytes = max(kibibytes, os.wait3(0)[2].ru_maxrss)
        except ChildProcessError:
            pass
        output, errors = (file.read_text(encoding="utf-8", errors="replace") for file in (out, err))
        if process.returncode != 0:
            raise Broken(f"{shlex.join(command)} exited with {process.returncode}:\n{(output + errors)[-2000:]}")
        return Sample(seconds, 0, kibibytes * 1024), output

    def choose_device(self, spec: str | None) -> None:
        """clpipe says what the spec means. From then on, every program is given that device's index."""
        self.versions["clpipe"] = self.execute(self.executable, "--version")[1].split()[-1]
        devices = json.loads(self.execute(self.executable, "devices", "--json")[1])["devices"]
        report = self.scratch / "report.json"
        choice = ["--device", spec] if spec else []
        self.execute(self.executable, "run", HERE / "launches.yaml", "--list", "--json", report, *choice)
        names = [case["device"] for case in json.loads(report.read_bytes())["cases"]]
        if len(names) != 1:
            raise Broken(f"'{spec}' means {len(names)} devices; choose one")
        alike = [device for device in devices if device["name"] == names[0]]
        self.device = next((device for device in alike if str(device["index"]) == spec), alike[0])

    def clpipe(
        self,
        pipeline: str | Path,
        *,
        cases: int = 1,
        phases: tuple[str, ...] = (),
        checked: bool = True,
        backend: str | None = None,
        **params: object,
    ) -> Sample:
        """Runs a pipeline, all of whose cases must pass. `inner` is the sum of `phases` in its report."""
        report = self.scratch / "report.json"
        words: list[object] = [word for name, value in params.items() for word in ("-p", f"{name}={value}")]
        words += ["--json", report] if phases else []
        words += ["--backend", backend] if backend else []
        sample, output = self.execute(self.executable, "run", HERE / pipeline, "-q", "-d", self.device["index"], *words)
        remark = "" if checked else r" \(\d+ unchecked\)"
        if not re.search(rf"^{cases} passed{remark} in ", output, re.MULTILINE):
            raise Broken(f"{pipeline} should pass {cases} cases, but clpipe says: {output.strip()}")
        if not phases:
            return sample
        (case,) = json.loads(report.read_bytes())["cases"]
        return replace(sample, inner=sum(case["seconds"][phase] for phase in phases))

    def cpp_host(self, mode: str, size: int) -> Sample:
        return self.peer(self.cpp_executable, self.device["index"], HERE, mode, size)

    def captured_host(self, mode: str, size: int) -> Sample:
        """The C++ host under `clpipe capture`. `inner` is its loop, and the rest covers the replays too."""
        folder = self.scratch / "captured"
        shutil.rmtree(folder, ignore_errors=True)
        host = self.cpp_executable, self.device["index"], HERE, mode, size
        return self.peer(self.executable, "capture", "-o", folder, "--", *host)

    def repeated(self, pipeline: str, size: int) -> Sample:
        """`inner` is the median time of the steps on CUDA, as `clpipe bench` gives it."""
        report = self.scratch / "report.json"
        words = ["-p", f"n={size}", "-d", self.device["index"], "--backend", "cuda", "--budget", 0.3, "--json", report]
        sample, _ = self.execute(self.executable, "bench", HERE / pipeline, *words)
        return replace(sample, inner=json.loads(report.read_bytes())["cases"][0]["bench"]["whole"]["median"])

    def cuda_host(self, mode: str, size: int) -> Sample:
        host = self.scratch / "cuda_host"
        if not host.exists():
            self.execute("nvcc", "-O3", "-arch=native", HERE / "cuda_host.cu", "-o", host)
            self.versions["nvcc"] = self.execute("nvcc", "--version")[1].split("release ")[-1].split(",")[0]
        return self.peer(host, self.device["cuda"]["ordinal"], mode, size)

    def numpy_host(self, mode: str, *words: object) -> Sample:
        if "pyopencl" not in self.versions:
            probe = "import sys, numpy, pyopencl; print(pyopencl.VERSION_TEXT, numpy.__version__, sys.version)"
            try:
                found = self.execute(self.python, "-c", probe)[1].split()
            except Broken as error:
                raise Broken(f"{error}\n--python names an interpreter that has pyopencl and NumPy") from None
            self.versions.update(zip(("pyopencl", "NumPy", "Python"), found, strict=False))
        return self.peer(self.python, HERE / "numpy_host.py", self.device["index"], mode, *words)

    def pytest(self, file: Path, cases: int, *options: object) -> Sample:
        """Runs a file's tests, all of which must pass, with the package that was built beside the executable."""
        settings = [f"PYTHONPATH={self.executable.with_name('python')}", "PYTHONDONTWRITEBYTECODE=1"]
        settings += [f"BENCH_DEVICE={self.device['index']}", f"BENCH_CASES={cases}"]
        command = [self.python, "-m", "pytest", "-q", "-p", "no:cacheprovider", file, *options]
        sample, output = self.execute("env", *settings, *command)
        if not re.search(rf"^{cases} passed", output, re.MULTILINE):
            raise Broken(f"{file.name} should pass {cases} tests, but pytest says: {output.strip()[-2000:]}")
        return sample

    def peer(self, *words: object) -> Sample:
        sample, output = self.execute(*words)
        seconds, name = output.strip().split(maxsplit=1)
        if name != self.device["name"]:
            raise Broken(f"the peer ran on '{name}', and clpipe on '{self.device['name']}'")
        return replace(sample, inner=float(seconds))

    @cached_property
    def cpp_executable(self) -> Path:
        host = self.executable.with_name("bench_host")
        if not host.exists():
            host = self.scratch / "bench_host"
            compiler = shlex.split(os.environ.get("CXX", "c++"))
            self.execute(*compiler, "-std=c++20", "-O3", HERE / "host.cpp", "-o", host, "-lOpenCL")
        self.versions["C++ host"] = self.execute(host, "--version")[1].strip()
        return host

    def size(self, full: int, quick: int) -> int:
        return quick if self.quick else full

    def race(
        self, *entries: tuple[Side, int], warm_size: int | None = None, least_rounds: int = 3, seconds: float = 6
    ) -> list[Sample]:
        """Warms each side up, runs them in turn for some seconds, and gives each one's medians."""
        for side, size in entries:
            side(warm_size or size)
        samples: list[list[Sample]] = [[] for _ in entries]
        turns = list(zip(entries, samples, strict=True))
        end = time.perf_counter() + seconds
        for done in range(self.rounds or MOST_ROUNDS):
            if not self.rounds and done >= least_rounds and time.perf_counter() > end:
                break
            for (side, size), taken in turns:
                taken.append(side(size))
            turns.reverse()
        return [medians(taken) for taken in samples]

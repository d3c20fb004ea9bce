"""`clpipe run` as a function."""

import html
import os
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

from clpipe import _native
from clpipe._interruption import interruptible
from clpipe._results import Case, Diagnostic, Error
from clpipe._values import AnyPath, Value, axis_text, pipeline_text, setting_text

Source = AnyPath | Mapping[str, Any]
FIXED_COLUMNS = ("id", "file", "device", "status", "unchecked", "message", "seconds")
MOST_CASES_SHOWN = 10


class Run:
    """The results of `run`. It is true if it passed, and a notebook shows it as the HTML report.

    `cases` are in order, `errors` belong to no case, `exit_status` is the command's, and `summary` is its last line.
    """

    def __init__(self, native: _native.Run) -> None:
        self._native = native
        self.cases: list[Case] = [Case(each.json()) for each in native.cases()]
        self.errors: list[Diagnostic] = native.errors()
        self.exit_status: int = native.exit_status()
        self.summary: str = native.summary()

    @property
    def passed(self) -> bool:
        """Whether the command would exit with 0: a case ran, and nothing went wrong."""
        return self.exit_status == 0

    def rows(self) -> list[dict[str, Any]]:
        """A dict for each case, with the columns of `--csv`, for `pandas.DataFrame`."""
        params = {name for case in self.cases for name in case.params}
        rows = []
        for case in self.cases:
            row = {name: getattr(case, name) for name in FIXED_COLUMNS}
            row["seconds"] = sum(case.seconds.values())
            for name, value in case.params.items():
                row[f"param.{name}" if name in FIXED_COLUMNS else name] = value
            for name, value in case.records.items():
                row[f"record.{name}" if name in FIXED_COLUMNS or name in params else name] = value
            rows.append(row)
        return rows

    def write(self, format: Literal["json", "junit", "csv", "html"], path: AnyPath) -> None:
        """Writes a report, as the option of that name does."""
        self._native.write(format, os.fsencode(path))

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        wrong = [str(case) for case in self.cases if case.status in ("failed", "error")][:MOST_CASES_SHOWN]
        return "\n".join([*wrong, *(f"error: {error.message}" for error in self.errors), self.summary])

    def _repr_html_(self) -> str:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "report.html")
            self.write("html", path)
            page = html.escape(path.read_text(encoding="utf-8"))
        # A frame keeps the page's style and scripts apart from the notebook's.
        return f'<iframe sandbox="allow-scripts" style="width: 100%; height: 40em; border: 0" srcdoc="{page}"></iframe>'


def suite_with(device: str | int | None, timeout: float | None, **flags: bool) -> _native.Suite:
    suite = _native.Suite()
    if device is not None:
        suite.device(str(device))
    if timeout is not None:
        suite.timeout(timeout)
    for name, is_on in flags.items():
        if is_on:
            suite.enable(_native.Flag.__members__[name])
    return suite


def run(
    paths: Source | Iterable[Source],
    *,
    params: Mapping[str, Value] | None = None,
    sweep: Mapping[str, Iterable[Value]] | None = None,
    filter: str | Iterable[str] | None = None,
    device: str | int | None = None,
    backend: str | None = None,
    jobs: int = 1,
    timeout: float | None = None,
    strict: bool = False,
    sanitize: bool = False,
    mutate: bool = False,
    update: bool = False,
    fail_fast: bool = False,
    no_cache: bool = False,
    host_checks: bool = False,
) -> Run:
    """Runs pipelines in worker processes, so a kernel that crashes or hangs costs one case.

    `paths` is a file, a folder, a pipeline as a dict, or a list of those. `params` is `-p`, and each other keyword is
    the option of `clpipe run` that has its name. Only a mistake in these raises `Error`. All else that goes wrong,
    even a file that is missing, is in the result.
    """
    flags = {"strict": strict, "sanitize": sanitize, "mutate": mutate, "update": update, "fail_fast": fail_fast}
    suite = suite_with(device, timeout, no_cache=no_cache, host_checks=host_checks, **flags)
    if backend is not None:
        suite.backend(backend)
    sources: list[Source] = [paths] if isinstance(paths, str | os.PathLike | Mapping) else list(paths)
    dicts = 0
    for source in sources:
        if isinstance(source, Mapping):
            dicts += 1
            suite.add_text(pipeline_text(source), b"pipeline.yaml" if dicts == 1 else b"pipeline-%d.yaml" % dicts)
        else:
            suite.add(os.fsencode(source))
    for name, value in (params or {}).items():
        suite.set(name, setting_text(name, value))
    for name, values in (sweep or {}).items():
        suite.sweep(name, axis_text(name, values))
    for text in [filter] if isinstance(filter, str) else filter or []:
        suite.filter(text)
    if jobs < 1:
        raise Error(f"error: jobs must be at least 1, not {jobs}")
    suite.jobs(jobs)
    return Run(interruptible(suite.run, suite.cancel))

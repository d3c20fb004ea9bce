"""Makes each case of each pipeline a pytest test, with `--clpipe` or the ini option `clpipe = true`."""

from __future__ import annotations

import os
import warnings
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from clpipe import _native
from clpipe._results import Case, Error
from clpipe._suite import suite_with

FLAGS = ("strict", "sanitize", "mutate")
# It holds the worker, which serves one test after another.
SESSION = pytest.StashKey[_native.Session]()


class PipelineWarning(UserWarning):
    """A warning of a pipeline, or that a case passed with no check."""


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("clpipe")
    group.addoption("--clpipe", action="store_true", help="make each case of each clpipe pipeline a test")
    group.addoption("--clpipe-device", metavar="SPEC", help="as clpipe run --device")
    group.addoption("--clpipe-timeout", metavar="SECONDS", type=float, help="as clpipe run --timeout")
    for flag in FLAGS:
        group.addoption(f"--clpipe-{flag}", action="store_true", help=f"as clpipe run --{flag}")
    parser.addini("clpipe", "make each case of each clpipe pipeline a test", type="bool", default=False)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "clpipe: a case of a clpipe pipeline")
    if not config.getoption("clpipe") and not config.getini("clpipe"):
        return
    flags = {flag: config.getoption(f"clpipe_{flag}") for flag in FLAGS}
    try:
        options = suite_with(config.getoption("clpipe_device"), config.getoption("clpipe_timeout"), **flags)
    except Error as error:
        raise pytest.UsageError(str(error)) from None
    config.stash[SESSION] = _native.Session(options)


def pytest_unconfigure(config: pytest.Config) -> None:
    if SESSION in config.stash:
        del config.stash[SESSION]


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if SESSION not in parent.config.stash or file_path.suffix.lower() not in (".yaml", ".yml"):
        return None
    # As for `clpipe run`, a folder's other YAML files are passed over, and one that is named is not.
    if not parent.session.isinitpath(file_path):
        if file_path.name.startswith(".") or not _native.Session.is_pipeline(os.fsencode(file_path)):
            return None
    collector: pytest.Collector = PipelineFile.from_parent(parent, path=file_path)
    collector.add_marker("clpipe")
    return collector


class PipelineFile(pytest.File):
    """A file that has a mistake gives a test that fails, so the other files' tests still run."""

    def collect(self) -> Iterator[pytest.Item]:
        cases = self.config.stash[SESSION].list(os.fsencode(self.path)).cases()
        counts = Counter(each.id() for each in cases)
        for listed in cases:
            case = Case(listed.json())
            name = case.id if counts[case.id] == 1 else f"{case.id} on {case.device}"
            yield PipelineCase.from_parent(self, name=name, listed=listed, line=case.line)


class PipelineCase(pytest.Item):
    """One case, which runs when pytest asks for it."""

    def __init__(self, *, listed: _native.Case, line: int, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.listed = listed
        self.line = line
        # -k takes no '=' or ',', so `blur[n=8,tile=4]` also answers to `blur[n-8-tile-4]`.
        self.extra_keyword_matches.add(self.name.replace("=", "-").replace(",", "-"))

    def runtest(self) -> None:
        run = self.config.stash[SESSION].run(self.listed)
        case = Case(run.cases()[0].json())
        self.user_properties += case.records.items()
        self.add_report_section("call", "stdout", case.output)
        errors = [f"error: {error.message}" for error in run.errors()]
        if errors or case.status not in ("passed", "skipped", "xfailed"):
            pytest.fail("\n".join([str(case), *errors]), pytrace=False)
        for message in case.messages:
            if message["severity"] == "warning":
                warnings.warn_explicit(message["text"], PipelineWarning, message["file"], message["line"])
        if case.status == "skipped":
            raise pytest.skip.Exception(case.message, _use_item_location=True)
        if case.status == "xfailed":
            pytest.xfail(case.message)
        if case.unchecked:
            warnings.warn_explicit(case.message, PipelineWarning, case.file, case.line)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, max(self.line - 1, 0), self.name

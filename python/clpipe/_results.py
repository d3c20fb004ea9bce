"""What runs give back. native.cpp makes the dataclasses, with their fields in this order."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal


@dataclass(frozen=True)
class Diagnostic:
    """An error or a warning. One that has no place has an empty `file`, and line and column 0."""

    is_warning: bool
    file: str
    line: int
    column: int
    message: str


class Error(Exception):
    """A failure, whose text is what the command would show. `kind` is "input" or "run", as exit statuses 2 and 3."""

    def __init__(
        self, text: str, kind: Literal["input", "run"] = "input", diagnostics: Sequence[Diagnostic] = ()
    ) -> None:
        super().__init__(text)
        self.kind = kind
        self.diagnostics = list(diagnostics)


Error.__module__ = "clpipe"


@dataclass(frozen=True)
class Check:
    """One check of a `Pipeline`. It is "skipped" if it never ran."""

    name: str
    line: int
    status: Literal["passed", "failed", "skipped"]
    mismatches: int
    explanation: str


@dataclass(frozen=True)
class Result:
    """What a `Pipeline` found. It is true if it passed, and `unchecked` if no check looked at anything."""

    status: Literal["passed", "failed", "skipped", "xfailed"]
    message: str
    unchecked: bool
    checks: list[Check]
    records: dict[str, float]
    diagnostics: list[Diagnostic]
    output: str
    launches: int

    @property
    def passed(self) -> bool:
        """Whether `status` is "passed"."""
        return self.status == "passed"

    def __bool__(self) -> bool:
        return self.passed


class Case:
    """One case of a `Run`, with the fields of its JSON result as attributes. It is true if it passed.

    A field that the result leaves out is None. `vars(case)` has those that it has.
    """

    id: str
    file: str
    line: int
    device: str
    backend: Literal["opencl", "cuda"]
    params: dict[str, float | str]
    status: Literal["passed", "failed", "error", "skipped", "xfailed", "not_run"]
    fault: Literal["input", "run", "driver"] | None = None
    unchecked: bool
    message: str
    messages: list[dict[str, Any]]
    checks: list[dict[str, Any]]
    records: dict[str, float]
    output: str
    counts: dict[str, int]
    seconds: dict[str, float]
    written: list[dict[str, str]]
    inputs: list[str]
    rerun: str
    timeline: dict[str, Any] | None = None
    bench: dict[str, Any] | None = None

    def __init__(self, text: bytes) -> None:
        vars(self).update(json.loads(text))
        # JSON has NaN and the infinities as strings.
        self.records = {name: float(value) if isinstance(value, str) else value for name, value in self.records.items()}

    @property
    def passed(self) -> bool:
        """Whether `status` is "passed"."""
        return self.status == "passed"

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        return f"<Case {self.id} {self.status}{': ' if self.message else ''}{self.message}>"

    def __str__(self) -> str:
        """The status, each message and failed check, and the command that runs the case alone."""
        lines = [f"{self.status} {self.id}{': ' if self.message else ''}{self.message}"]
        lines += [message["rendered"].rstrip("\n") for message in self.messages]
        for check in self.checks:
            if check["status"] == "failed":
                during = f" ({check['pass']})" if check["pass"] else ""
                lines.append(f"{check['file']}:{check['line']}: check '{check['name']}' failed{during}")
                lines += [f"  {line}" for line in check["explanation"]]
        if self.rerun:
            lines.append(f"to run it alone: {self.rerun}")
        return "\n".join(lines)

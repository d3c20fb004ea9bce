"""Runs the executable named by $CLPIPE in an empty folder whose path has a space and an accent."""

import json
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
EXECUTABLE = str(Path(os.environ.get("CLPIPE", ROOT / "build" / "clpipe")).resolve())


@dataclass
class Outcome:
    status: int
    out: str
    err: str
    cases: list

    @property
    def text(self):
        return self.out + self.err

    @property
    def case(self):
        (only,) = self.cases
        return only


class Project:
    def __init__(self, top):
        self.path = top / "my kérnels"
        self.path.mkdir()
        self.executable = EXECUTABLE
        self.env = {key: value for key, value in os.environ.items() if key != "GITHUB_ACTIONS"}
        self.env["CLPIPE_CACHE_DIR"] = str(top / "cache")
        self.env["CLPIPE_PYTHON"] = sys.executable

    def write(self, name, content):
        file = self.path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode())
        return file

    def __call__(self, *words, status=0, env=None):
        """Runs `clpipe WORDS` and requires the given exit status."""
        done = subprocess.run(
            [self.executable, *map(str, words)],
            cwd=self.path,
            env={**self.env, **(env or {})},
            capture_output=True,
            text=True,
            errors="replace",
            timeout=300,
            check=False,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return Outcome(done.returncode, done.stdout, done.stderr, [])

    def run(self, *words, status=0, env=None):
        """Runs `clpipe run WORDS` and reads its JSON report."""
        report = self.path / "report.json"
        report.unlink(missing_ok=True)
        outcome = self("run", *words, "--json", report, status=status, env=env)
        outcome.cases = json.loads(report.read_text())["cases"] if report.exists() else []
        return outcome

    def run_text(self, pipeline, *words, status=0):
        self.write("p.yaml", pipeline)
        return self.run("p.yaml", *words, status=status)


@pytest.fixture
def clpipe(tmp_path):
    return Project(tmp_path)

"""Pipelines and helpers that the tests of whole runs share."""

import contextlib
import json
import subprocess
import time
from pathlib import Path

NO_DRIVER = {"OCL_ICD_VENDORS": "/nonexistent", "OCL_ICD_FILENAMES": ""}


def counting(cases, holds="n >= 0"):
    """A sweep with no kernel, in which a case passes if `holds`."""
    return f"params: {{n: 0}}\nverify:\n  - assert: {holds}\nsweep:\n  n: range({cases})\n"


def stalling(cases, stalls, first=""):
    """A sweep whose cases print their number, and never end if `stalls`."""
    return f"""
        params: {{n: 0}}
        memory: {{a: {{type: int, shape: 4, init: 7}}}}
        steps:{first}
          - print: began ${{n}}
          - loop: 10 ** 15 if {stalls} else 1
            steps: [set: {{x: 1}}]
        verify: [assert: n >= 0]
        sweep:
          n: range({cases})
        """


def statuses(cases):
    return [case["status"] for case in cases]


def ids(cases):
    return [case["id"] for case in cases]


def read_cases(clpipe, name="r.json"):
    return json.loads((clpipe.path / name).read_text())["cases"]


def leftovers(clpipe):
    return list(clpipe.path.rglob(".clpipe-*"))


@contextlib.contextmanager
def started(clpipe, *words, **options):
    """`clpipe run WORDS --json r.json` in the background, with both its outputs on one pipe."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "env": clpipe.env, **options}
    command = [clpipe.executable, "run", *map(str, words), "--json", "r.json"]
    with subprocess.Popen(command, cwd=clpipe.path, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def read_until(process, text):
    assert any(text in line for line in process.stdout), f"it ended without printing {text!r}"


def workers_of(process):
    """The live children of a process that the test started."""
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            state, parent = stat.read_text().rpartition(")")[2].split()[:2]
            if int(parent) == process.pid and state != "Z":
                found.append(int(stat.parent.name))
    return found


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def eventually(condition):
    deadline = time.monotonic() + 60
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.005)
    return value

"""bench/run works. Nothing here asserts a time."""

import json
import subprocess
import sys

from conftest import EXECUTABLE, ROOT


def benchmarks(clpipe, *words):
    scratch = clpipe.path / "tmp"
    scratch.mkdir()
    command = [sys.executable, ROOT / "bench" / "run", "--quick", "--clpipe", EXECUTABLE, *words]
    env = {**clpipe.env, "TMPDIR": str(scratch)}
    done = subprocess.run(command, cwd=clpipe.path, env=env, capture_output=True, text=True, check=False)
    assert not list(scratch.glob("clpipe-bench-*"))
    return done


def test_rows_are_measured_beside_their_peers(clpipe):
    rows = ["launches", "cases", "grow-npy", "grow-cells"]
    done = benchmarks(clpipe, "--rows", ",".join(rows), "--json", "out.json")
    assert done.returncode == 0, done.stdout + done.stderr
    report = json.loads((clpipe.path / "out.json").read_text())
    assert [(row["name"], row["status"]) for row in report["rows"]] == [(name, "measured") for name in rows]
    (launch,) = report["rows"][0]["figures"]
    assert launch["ratio"] == launch["ours"] / launch["theirs"]
    assert launch["met"] == (launch["ratio"] <= 1.03)
    assert report["device"]["name"] in done.stdout


def test_a_peer_that_cannot_run_breaks_only_its_row(clpipe):
    done = benchmarks(clpipe, "--rows", "formula,grow-cells", "--python", "./absent", "--json", "out.json")
    assert done.returncode == 1
    assert "--python names an interpreter" in done.stdout
    report = json.loads((clpipe.path / "out.json").read_text())
    assert [row["status"] for row in report["rows"]] == ["broken", "measured"]


def test_an_unknown_row_is_refused(clpipe):
    done = benchmarks(clpipe, "--rows", "lunches")
    assert done.returncode == 2
    assert "there is no row 'lunches'" in done.stderr

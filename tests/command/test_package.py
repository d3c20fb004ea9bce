"""The Python package that is built beside the executable, and its pytest plugin."""

import importlib.machinery
import math
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import EXECUTABLE
from tools import missing

FOLDER = Path(EXECUTABLE).with_name("python")
PUT = {
    "params": {"far": 0},
    "memory": {"a": {"type": "int", "shape": 2, "init": 0}},
    "kernels": {"put": {"global": 1, "source": "kernel void put(global int* a, long far) {\n\ta[far] = 1; // é\n}"}},
    "steps": [{"run": "put"}, {"record": {"far": "far", "id": math.inf}}],
    "verify": [{"buffer": "a", "equals": np.array([1, 0])}],
}
COUNT = """
params: {passes: 1}
memory: {a: {type: int, shape: [2, 2], init: 0}}
steps: [{loop: passes, steps: [{fill: a, with: a + 1}]}]
verify: [{buffer: a, equals: initial(a) + 1}]
"""


@pytest.fixture
def package(clpipe, monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    monkeypatch.chdir(clpipe.path)
    for name in ("CLPIPE_CACHE_DIR", "CLPIPE_PYTHON"):
        monkeypatch.setenv(name, clpipe.env[name])
    if not any((FOLDER / "clpipe" / f"_native{end}").exists() for end in importlib.machinery.EXTENSION_SUFFIXES):
        missing(f"the Python package is not built for {sys.executable}")
    return importlib.import_module("clpipe")


def test_a_run_has_each_case_s_result_and_outlives_a_crash(package):
    run = package.run(PUT, sweep={"far": np.array([2**50, 0, 1])}, device="cpu", jobs=2)
    crashed, passed, failed = run.cases
    assert [case.status for case in run.cases] == ["error", "passed", "failed"]
    assert (run.passed, bool(run), run.exit_status, bool(failed), bool(passed)) == (False, False, 3, False, True)
    assert (crashed.fault, passed.fault, failed.checks[0]["mismatches"]) == ("run", None, 2)
    row = run.rows()[2]
    assert (row["id"], row["far"], row["record.far"], row["record.id"]) == ("pipeline[far=1]", 1, 1, math.inf)
    assert "crashed with SIG" in repr(run) and "a[1]" in repr(run)
    frame = run._repr_html_()
    assert frame.count("<") == 2 and "pipeline[far=1]" in frame


def test_arrays_keep_their_fields_names_and_their_nans_are_not_expected(package):
    pairs = np.array([(1, 2)], [("a", "i4"), ("b", "i4")])[["b", "a"]]
    pipeline = {"types": {"P": {"struct": {"a": "int", "b": "int"}}}, "verify": [{"assert": "p[0].a == 1"}]}
    pipeline["memory"] = {"p": {"type": "P", "shape": 1, "init": pairs}}
    assert package.run(pipeline, filter=["nothing", "pipeline"]).passed
    assert package.Pipeline.from_dict(pipeline).input("p", pairs).run().passed

    nans = np.array([math.nan])
    pipeline = {"memory": {"x": {"type": "float", "init": nans}}, "verify": [{"buffer": "x", "equals": nans}]}
    with pytest.raises(package.Error, match="holds NaN"):
        package.run(pipeline)
    pipeline["verify"][0]["nan"] = "equal"
    assert package.run(pipeline).passed


def test_a_pipeline_never_takes_the_files_of_another_working_folder(package, clpipe, monkeypatch):
    clpipe.write("p.yaml", "memory: {a: {type: int, init: {file: d.txt}}}\nverify: [{buffer: a, equals: 1}]")
    clpipe.write("d.txt", "1\n")
    relative, absolute = map(package.Pipeline.from_file, ("p.yaml", clpipe.path / "p.yaml"))
    monkeypatch.chdir(clpipe.write("other/d.txt", "2\n").parent)
    assert absolute.run().passed
    with pytest.raises(package.Error, match="working folder has changed"):
        relative.run()


def test_only_a_wrong_option_is_raised(package, clpipe):
    file = clpipe.write("count.yaml", COUNT)
    assert package.run([file], params={"passes": np.int8(1)}).passed
    assert package.run("absent.yaml").exit_status == 2
    assert not package.run([]).passed
    assert package.run({"steps": [{"print": "hello"}]}, strict=True).cases[0].status == "failed"
    for options, message in [
        ({"params": {"pases": 1}}, "did you mean 'passes'"),
        ({"params": {"passes": [1, 2]}}, "takes one number"),
        ({"sweep": {"passes": ["1,2"]}}, "has a comma"),
        ({"jobs": -1}, "at least 1"),
        ({"timeout": 0}, "above 0"),
    ]:
        with pytest.raises(package.Error, match=message):
            package.run(file, **options)


def test_arrays_keep_their_values_types_and_shapes(package):
    grid = np.arange(12, dtype=">i2").reshape(3, 4)
    records = np.array([(1, 2.5)], [("c", "i1"), ("x", "f8")])
    pipeline = package.Pipeline.from_text(
        """
        memory:
          own: {init: 0}
          coarse: {type: half, shape: [3, 2]}
          vectors: {type: float3}
          flat: {type: double, shape: 12}
          structs: {init: 0}
          empty: {type: int, shape: 0}
        steps: [print: ready]
        """
    )
    inputs = {"own": grid.T, "coarse": grid[::-1, ::2], "vectors": grid[:, :3], "flat": grid, "structs": records}
    for name, values in inputs.items():
        pipeline.input(name, values)
    assert pipeline.run().unchecked
    types = {"own": "i2", "coarse": "f2", "vectors": "f4", "flat": "f8", "structs": records.dtype, "empty": "i4"}
    for name, values in {**inputs, "flat": grid.ravel(), "empty": np.zeros(0)}.items():
        array = pipeline.read(name)
        assert (array.dtype, array.tolist(), array.flags.writeable) == (np.dtype(types[name]), values.tolist(), True)
    with pytest.raises(package.Error, match=r"the input for 'coarse' has the shape \[2, 3\], but \[3, 2\] is needed"):
        pipeline.input("coarse", grid[:2, :3]).run()
    with pytest.raises(package.Error, match="holds objects"):
        pipeline.input("coarse", [None])


def test_a_failed_check_is_a_result_and_a_mistake_is_the_command_s_message(package, clpipe):
    result = package.Pipeline.from_text(COUNT).set("passes", 2).run()
    assert (result.passed, bool(result), result.status, result.checks[0].mismatches) == (False, False, "failed", 4)
    clpipe.write("p.yaml", "steps: [run: nope]\n")
    with pytest.raises(package.Error) as caught:
        package.Pipeline.from_file("p.yaml").run()
    assert str(caught.value) + "\n" == clpipe("check", "p.yaml", status=2).err
    assert (caught.value.kind, caught.value.diagnostics[0].line) == ("input", 1)


def test_threads_that_share_a_device_take_turns(package):
    device = package.Device()

    def count(start):
        pipeline = package.Pipeline.from_text(COUNT).use(device).input("a", [start] * 4)
        assert all(pipeline.run_again().passed for _ in range(5))
        return pipeline.read("a")[1, 1]

    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(count, range(8))) == list(range(5, 13))


def test_a_pipeline_sees_an_edit_of_its_reference(package, clpipe):
    memory = {"a": {"init": {"python": "reference:f"}}}
    pipeline = package.Pipeline.from_dict({"memory": memory, "steps": [{"print": "ready"}]})
    for values in ([1], [2, 3]):
        clpipe.write("reference.py", f"def f(): return {values}")
        pipeline.run()
        assert pipeline.read("a").tolist() == values


@pytest.mark.parametrize("in_process", [True, False])
def test_ctrl_c_ends_a_run(package, clpipe, in_process):
    file = clpipe.write("p.yaml", COUNT.replace("steps: [{loop", "steps: [{save: a, to: begun.npy}, {loop"))
    pipeline = package.Pipeline.from_file(file).set("passes", 2**60)

    # This thread gets to run only if the GIL is released.
    def press():
        deadline = time.monotonic() + 60
        while not (clpipe.path / "begun.npy").exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        threading.Thread(target=press).start()
        pipeline.run() if in_process else package.run(file, params={"passes": 2**60})
    signal.signal(signal.SIGINT, usual)
    assert pipeline.set("passes", 1).run().passed


def run_pytest(clpipe, *words):
    """The outcome and the text of each test, by its name."""
    command = [sys.executable, "-m", "pytest", "--junitxml=out.xml", *words]
    env = {**clpipe.env, "PYTHONPATH": str(FOLDER)}
    done = subprocess.run(command, cwd=clpipe.path, env=env, capture_output=True, text=True, check=False)
    tests = {}
    for test in ElementTree.parse(clpipe.path / "out.xml").iter("testcase"):
        faults = [child for child in test if child.tag in ("failure", "error", "skipped")]
        tests[test.get("name")] = (faults[0].tag, faults[0].text) if faults else ("passed", "")
    return tests, done.stdout + done.stderr


@pytest.mark.usefixtures("package")
def test_each_case_is_a_pytest_test(clpipe):
    clpipe.write("other.yaml", "services: {}")
    clpipe.write("broken.yaml", "steps: [run: nope]")
    kinds = "{name: skip, requires: 0, verify: [assert: 0]}\n---\n{name: known, xfail: bug, verify: [assert: 0]}"
    clpipe.write("kinds.yml", kinds)
    clpipe.write("quiet.yaml", "steps: [print: hello]")
    clpipe.write("worker.py", "import os\ndef note(k, _): print(os.getppid(), file=open('workers', 'a')); return [k]")
    for name in ("one", "two"):
        clpipe.write(
            f"{name}.yaml",
            """
            params: {k: 0}
            memory: {a: {type: int, shape: 1, init: {python: "worker:note", args: [k, {text: NAME}]}}}
            verify: [{buffer: a, equals: k % 2}]
            sweep: {k: [0, 2, 1]}
            """.replace("NAME", name),
        )
    tests, text = run_pytest(clpipe, "--clpipe")
    sweeps = {f"{name}[k={k}]": "failure" if k == 2 else "passed" for name in ("one", "two") for k in (0, 2, 1)}
    others = {"broken": "failure", "skip": "skipped", "known": "skipped", "quiet": "passed"}
    assert {name: outcome for name, (outcome, _) in tests.items()} == {**sweeps, **others}, text
    assert "nope" in tests["broken"][1] and "expected 0" in tests["one[k=2]"][1]
    assert "1 xfailed" in text and "no check looked at anything" in text
    workers = (clpipe.path / "workers").read_text().split()
    assert (len(workers), len(set(workers))) == (6, 1)

    clpipe.write("pytest.ini", "[pytest]\nclpipe = true")
    assert list(run_pytest(clpipe, "--lf", "-x", "-k", "k-2")[0]) == ["one[k=2]"]
    assert len((clpipe.path / "workers").read_text().split()) == 7
    assert not run_pytest(clpipe, "-o", "clpipe=false")[0]


@pytest.mark.usefixtures("package")
def test_under_pytest_a_hang_costs_one_test_and_a_whole_sweep_is_audited(clpipe):
    clpipe.write("a.yaml", COUNT + "sweep: {passes: [2 ** 60, 1]}\ntimeout: 'passes > 1 ? 0.2 : 100'")
    clpipe.write(
        "b.yaml",
        """
        params: {n: 1}
        memory: {a: {type: int, shape: 1, init: 0}}
        kernels: {k: {global: n / 256, source: "kernel void k(global int* a) {}"}}
        steps: [run: k]
        verify: [{buffer: a, equals: 0}]
        sweep: {n: [1, 2]}
        """,
    )
    tests, text = run_pytest(clpipe, "--clpipe", "--clpipe-strict")
    hung, after, _, last = tests.values()
    assert "timed out" in hung[1] and after == ("passed", ""), text
    assert "never has any work-items" in last[1]

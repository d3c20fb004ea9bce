"""`{python: ...}` data."""

import sys
import time
from pathlib import Path

import numpy as np

FOUR = "memory: {a: {type: float, shape: 4, init: 0}}\n"


def test_arguments_arrive_as_numpy_would_load_them(clpipe):
    clpipe.write(
        "reference.py",
        """
        import numpy as np
        def look(grid, column, vectors, structs, element, count, real, flag, word, named, pair, was, empty):
            assert grid.dtype == np.int16 and grid.tolist() == [[7, 7, 7], [3, 4, 5]]
            assert column.tolist() == [7, 4] and was.tolist() == [[0, 1, 2], [3, 4, 5]]
            assert vectors.dtype == np.float32 and vectors.tolist() == [[0, 1, 2]] * 2
            assert structs["k"].tolist() == [0, 1] and empty.shape == (0,)
            values = (element, count, real, flag, word, named, pair)
            assert repr(values) == "(5, 18446744073709551615, 0.5, True, 'pass 1', 'same', (2, 3))"
            grid += 1
            print("looked")
            return grid - 1
        """,
    )
    case = clpipe.run_text(
        """
        params: {mode: {text: same}}
        types: {S: {struct: {c: char, k: long}}}
        memory:
          g: {type: short, shape: [2, 3], init: i}
          v: {type: float3, shape: 2, init: lane}
          s: {type: S, shape: 2, init: {fields: {c: 1, k: {python: "numpy:arange", args: [2]}}}}
        steps:
          - {fill: "g[0, :]", with: {python: "numpy:full", args: [[3], 7]}}
          - set: {t: 1}
        verify:
          - buffer: g
            equals:
              python: reference:look
              args: [g, "g[:, 1]", v, s, "g[1, 2]", 0xffffffffffffffff, 0.5, t > 0, {text: "pass ${t}"}, mode,
                     [2, 3], initial(g), "g[0:0]"]
        """,
        "--strict",
    ).case
    assert case["output"] == "looked\n"


def test_a_result_gives_type_and_shape_and_a_wrong_value_fails(clpipe):
    case = clpipe.run_text(
        """
        memory:
          a: {type: int, shape: [2, 3], init: i}
          t: {init: {python: "numpy:transpose", args: [a]}}
        steps: [record: {rows: "shape(t, 0)", corner: "t[2, 0]"}]
        verify: [{buffer: a, equals: {python: "numpy:minimum", args: [a, 4]}}]
        """,
        status=1,
    ).case
    assert case["records"] == {"rows": 3, "corner": 2}
    assert case["checks"][0]["first"][0]["index"] == 5


def is_running(pid):
    stat = Path(f"/proc/{pid}/stat")
    return stat.exists() and stat.read_text().rpartition(")")[2].split()[0] != "Z"


def test_each_accident_costs_one_case_and_leaves_no_process(clpipe):
    clpipe.write(
        "reference.py",
        """
        import os, signal, subprocess, time, numpy as np
        def inner(): return 1 / 0
        def raises(): return inner()
        def short(): return np.zeros(3)
        def nothing(): pass
        def objects(): return {"a": 1}
        def start_child(): print(os.getpid(), subprocess.Popen(["sleep", "100"]).pid, file=open("pids", "a"))
        def dies(): start_child(), os.kill(os.getpid(), signal.SIGKILL)
        def hangs(): start_child(), time.sleep(100)
        def right(): return [0] * 4
        """,
    )
    cases = clpipe.run_text(
        FOUR
        + """
params: {f: {text: right}}
timeout: "f_hangs ? 2 : 100"
verify: [{buffer: a, equals: {python: "reference:${f}"}}]
constants: {f_hangs: 0}
sweep:
  - {f: [raises, short, nothing, objects, rihgt, dies, right]}
  - {f: [hangs], f_hangs: [1]}
""",
        status=2,
    ).cases
    assert [case["message"] for case in cases] == [
        "'reference:raises' raised ZeroDivisionError: division by zero",
        "the result of 'reference:short' has the shape [3], but [4] is needed",
        "'reference:nothing' returned None",
        "'reference:objects' returned a dict of which NumPy makes objects, not numbers",
        "'reference' has no function 'rihgt'; did you mean 'right'?",
        "Python was ended by SIGKILL in 'reference:dies'",
        "",
        "the case timed out after 2 s at 'python reference:hangs'",
    ]
    trace = cases[0]["messages"][0]["rendered"]
    assert trace.count('File "') == trace.count('reference.py", line') == 2
    pids = (clpipe.path / "pids").read_text().split()
    deadline = time.monotonic() + 10
    while any(map(is_running, pids)):
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_one_interpreter_serves_folders_whose_modules_have_one_name(clpipe):
    for folder, value in [("a", 1), ("b", 2), ("c", 3)]:
        clpipe.write(f"{folder}/helper.py", f"VALUE = {value}")
        function = "def f(): print(os.getpid()); return [helper.VALUE]"
        clpipe.write(f"{folder}/signal.py", f"import helper, os\n{function}")
        pipeline = f"memory: {{x: {{init: {{python: 'signal:f'}}}}}}\nverify: [assert: 'x[0] == {value}']"
        clpipe.write(f"{folder}/{folder}.yaml", pipeline)
    assert len({case["output"] for case in clpipe.run(".").cases}) == 1
    assert not list(clpipe.path.rglob("__pycache__"))


def test_folders_that_a_reference_puts_on_the_path_are_its_own(clpipe):
    for folder, value in [("a", 1), ("b", 2)]:
        clpipe.write(f"{folder}/lib/model.py", f"VALUE = {value}")
        path = "sys.path.append(os.path.join(os.path.dirname(__file__), 'lib'))"
        clpipe.write(f"{folder}/ref.py", f"import os, sys\n{path}\nimport model\ndef f(): return [model.VALUE]")
        clpipe.write(f"{folder}/{folder}.yaml", "memory: {x: {init: {python: 'ref:f'}}}\nverify: [assert: 'x[0] == 1']")
    assert [case["status"] for case in clpipe.run("a", "b", status=1).cases] == ["passed", "failed"]


def test_generators_follow_the_seed_and_the_place_and_equal_calls_are_made_once(clpipe):
    clpipe.write(
        "reference.py",
        """
        import random, numpy as np
        def noise():
            print("called")
            return [random.random(), np.random.rand()]
        """,
    )
    pipeline = """
        params: {group: 1}
        memory: {a: {init: {python: "reference:noise"}}, b: {init: {python: "reference:noise"}}}
        steps: [record: {own: "a[0]", numpy: "a[1]", g: group}]
        verify: [assert: all(a != b)]
        sweep: {seed: [0, 1], group: [1, 2]}
        """
    cases = clpipe.run_text(pipeline, "--strict").cases
    assert [case["output"].count("called") for case in cases] == [2, 0, 2, 0]
    assert all(cases[0]["records"][name] != cases[2]["records"][name] for name in ("own", "numpy"))
    alone = clpipe.run_text("        # An edit.\n" + pipeline, "--case", "p[seed=1,group=1]").case
    assert alone["records"] == cases[2]["records"]


def test_python_starts_only_when_it_is_needed(clpipe):
    absent = {"CLPIPE_PYTHON": "/nonexistent"}
    shaped = "memory: {a: {init: {python: 'numpy:ones', args: [n]}}}\nverify: [assert: len(a) == n]\nparams: {n: 2}\n"
    clpipe.write("p.yaml", shaped)
    clpipe("check", "p.yaml", env=absent)
    assert clpipe.run("p.yaml", status=3, env=absent).case["message"].startswith("cannot start '/nonexistent'")
    clpipe.write("p.yaml", FOUR + "verify: [{buffer: a, equals: {python: 'a:b'}, when: 0}, assert: sum(a) == 0]")
    clpipe.run("p.yaml", env=absent)
    clpipe.write("p.yaml", shaped + "sweep: {n: [1, 2], where: len(a) > 1}")
    assert "a sweep cannot depend on what Python returns" in clpipe.run("p.yaml", status=2).err


def test_an_interpreter_without_numpy_is_named(clpipe):
    clpipe.write("bare", f'#!/bin/sh\nexec "{sys.executable}" -S -E "$@"\n').chmod(0o755)
    clpipe.write("p.yaml", FOUR + "verify: [{buffer: a, equals: {python: 'a:b'}}]")
    case = clpipe.run("p.yaml", status=3, env={"CLPIPE_PYTHON": "./bare"}).case
    assert case["message"] == "'./bare' cannot import NumPy: No module named 'numpy'"


def test_arrays_larger_than_the_socket_s_buffer_pass_whole(clpipe):
    clpipe.run_text(
        """
        memory:
          a: {type: uint, shape: [1000, 1000], init: i}
          b: {type: uint, shape: [500, 1000], init: {python: "numpy:flipud", args: ["a[::2, :]"]}}
        steps: [{save: b, to: b.npy}]
        """
    )
    assert np.array_equal(np.load(clpipe.path / "b.npy"), np.arange(10**6).reshape(1000, 1000)[::2][::-1])


def test_only_the_process_that_was_asked_answers(clpipe):
    clpipe.write("forking.py", "import os\ndef f(x):\n    os.fork()\n    return [x]\n")
    pipeline = """
    params: {x: 1}
    memory: {a: {type: int, init: {python: "forking:f", args: [x]}}}
    verify: [assert: "a[0] == x"]
    sweep: {x: [1, 2, 3]}
    """
    assert [case["status"] for case in clpipe.run_text(pipeline).cases] == ["passed"] * 3

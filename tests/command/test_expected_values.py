"""Computed arrays, the functions of C, checks in any order, printed output, text, and parts of files."""

import io
import math

import numpy as np
import pytest


def documents(common, rests):
    return "---\n".join(f"{common}{rest}\n" for rest in rests)


def test_arrays_agree_with_numpy(clpipe):
    random = np.random.default_rng(1)
    keys = random.integers(-20, 20, 3000, dtype=np.int16)
    reals = random.choice(np.array([np.nan, -0.0, 0.0, np.inf, -1.5, 2.25], dtype=np.float32), 3000)
    np.savez(clpipe.path / "in.npz", keys=keys, reals=reals)
    clpipe.run_text(
        """
        memory:
          keys: {init: {file: in.npz, array: keys}}
          reals: {init: {file: in.npz, array: reals}}
          n: {type: int, init: [0]}
        steps:
          - {fill: n, with: 2500}
          - save:
              sorted: sorted(keys[7:n[0]])
              order: argsort(keys[7:n[0]:2])
              real_order: argsort(reals)
              sums: cumsum(keys[:n[0]] * 0.5)
              bins: bincount(abs(keys[:n[0]]), 25)
              tail: cumsum(sorted(keys[:n[0]]))[-3:]
              least: argmin(keys[100:n[0]])
              most: argmax(keys[k] % 7 for k in range(50, 900))
              first_nan: argmax(reals)
            to: out.npz
        """
    )
    expected = {
        "sorted": np.sort(keys[7:2500]),
        "order": np.argsort(keys[7:2500:2], kind="stable"),
        "real_order": np.argsort(reals, kind="stable"),
        "sums": np.cumsum(keys[:2500] * 0.5),
        "bins": np.bincount(abs(keys[:2500]), minlength=25),
        "tail": np.cumsum(np.sort(keys[:2500]))[-3:],
        "least": np.argmin(keys[100:2500]),
        "most": 50 + np.argmax(np.fmod(keys[50:900], 7)),
        "first_nan": np.argmax(reals),
    }
    found = np.load(clpipe.path / "out.npz")
    for name, values in expected.items():
        np.testing.assert_array_equal(found[name], values, err_msg=name)
    assert found["sorted"].dtype == np.int16


ARRAYS = """
types: {P: {struct: {mass: float, links: "int[3]"}}}
memory:
  a: {type: int, init: [3, -1, 2, 0]}
  out: {type: int, init: [-1, 2, 3, 9]}
  n: {type: int, init: [0]}
  m: {type: int, init: [[1, 5, 5], [7, 0, 2]]}
  v: {type: int4, shape: 2, init: 10 * i + lane}
  p: {type: P, shape: 2, init: {fields: {mass: -i, links: 3 * i + lane}}}
  x: {type: float, init: [1, nan]}
steps: [{fill: n, with: 3}]
verify:
"""


def test_arrays_in_checks(clpipe):
    checks = {
        "{buffer: 'out[:n[0]]', equals: 'sorted(a[:n[0]])'}": "passed",
        "{buffer: 'out[:3]', equals: 'sorted(a[:3])'}": "passed",
        "{buffer: 'sorted(a[:n[0]])', equals: [-1, 2, 3]}": "passed",
        "{buffer: 'cumsum(a)', equals: [3, 2, 4, 5]}": "failed",
        "{buffer: 'out[:2]', equals: 'argmax(m[i, :]) * -3 + 2'}": "passed",
        "assert: all(sorted(a[:n[0]]) == out[:n[0]]) and argsort(p.mass)[0] == 1": "passed",
        "assert: component(v[1], n[0]) == 13 and p[1].links[n[0] - 1] == 5": "passed",
        "assert: popcount(a[1]) == 32 and popcount(-1) == 64 and popcount(6) == 2": "passed",
        "assert: argmax(x) == 1": "failed",
        "assert: sorted(a[:n[0]])[3] == 0": "index 3 is out of range for 'sorted(a[:n[0]])', which has 3 elements",
        "{buffer: n, equals: 'sorted(a[:n[0]])'}": "this has 3 elements, but 'n' has 1",
        "assert: bincount(a, 4)[0] == 1": "the value at position 1 is -1",
        "assert: component(v[0], n[0] + 1) == 0": "lane 4 is out of range for a vector of 4",
        "assert: argmin(a[3:n[0]]) == 0": "this argmin goes over nothing",
        "{buffer: a, equals: 'sorted(a[:i + 1])[0]'}": "cannot depend on the element",
    }
    cases = clpipe.run_text(documents(ARRAYS, [f"  - {check}" for check in checks]), status=2).cases
    for (check, outcome), case in zip(checks.items(), cases, strict=True):
        assert outcome in (case["message"] if case["status"] == "error" else case["status"]), check


def test_a_declared_type_hides_a_function(clpipe):
    clpipe.run_text("types: {cumsum: uchar, hypot: int}\nverify: [assert: cumsum(257) + hypot(1.5) == 2]")


def test_real_functions(clpipe):
    unary = "exp2 expm1 log10 log1p asin acos atan sinh cosh asinh atanh erfc lgamma cbrt fabs trunc isfinite"
    calls = {f"{name}(0.625)": getattr(math, name)(0.625) for name in unary.split()}
    binary = "hypot remainder nextafter copysign ldexp"
    calls |= {f"{name}(7, -2)": getattr(math, name)(7, -2) for name in binary.split()}
    calls |= {"acosh(2)": math.acosh(2), "tgamma(5)": 24, "exp10(2)": 100, "rsqrt(4)": 0.5, "rint(2.5)": 2}
    calls |= {"fmin(nan, 1)": 1, "fmax(2, nan)": 2, "fdim(1, 3)": 0, "signbit(-0.0)": True, "logb(9)": 3}
    calls |= {"nearbyint(3.5)": 4, "fma(0.1, 10, -1)": 2.0**-54}
    records = "".join(f"      {call}: {call}\n" for call in calls)
    found = clpipe.run_text(f"steps:\n  - record:\n{records}").case["records"]
    assert found == pytest.approx(calls, rel=1e-14, abs=0)


def test_a_function_that_hides_unwritten_memory_warns(clpipe):
    pipeline = """
        memory: {x: {type: float, shape: 2}}
        steps: [{fill: "x[:1]", with: 0}]
        verify: [assert: "sum(fmax(x, 0)) == 0"]
        """
    assert "rests on unwritten memory" in clpipe.run_text(pipeline).text


UNORDERED = """
memory:
  a: {type: int, init: [3, 1, 3, 2]}
  wide: {type: long, init: [1, 2, 3, 3, 7]}
  pairs: {type: int2, init: [[1, 2], [3, 4]]}
  x: {type: float, init: [-0.0, nan]}
  unset: {type: float, shape: 1}
verify:
  - {order: any, """


@pytest.mark.parametrize(
    "check",
    [
        "buffer: 'p[:%d]', equals: {fields: {k: keys, v: 10 * keys}}",
        "buffer: 'a[:%d]', equals: '1 * m[:, 0]'",
        "buffer: 'a[:%d]', equals: {python: 'numpy:arange', args: [4]}",
    ],
)
def test_elements_that_are_lost_fail_a_check_in_any_order(clpipe, check):
    text = """
    types: {P: {struct: {k: int, v: int}}}
    memory:
      p: {type: P, shape: 4, init: {fields: {k: i, v: 10 * i}}}
      a: {type: int, shape: 4, init: i}
      m: {type: int, shape: [4, 2], init: i0}
      keys: {type: int, init: [1, 0, 2, 3]}
    verify: [{order: any, buffer: 'a[:2]', equals: 'sum(m[i0, :]) / 2'}, {order: any, %s}]
    """
    clpipe.run_text(text % (check % 4), "--strict")
    rows, lost = clpipe.run_text(text % (check % 2), status=1).case["checks"]
    assert rows["status"] == "passed" and "2 missing and 0 unexpected" in lost["explanation"][0]


def test_update_in_any_order_writes_one_file_for_every_order(clpipe):
    text = """
    params: {step: 1, least: -2}
    memory: {a: {type: int, shape: 5, init: least + i * step % 5}}
    verify: [{buffer: a, equals: {file: a.csv}, order: any}]
    sweep: {step: [3, 1, 2]}
    """
    clpipe.run_text(text, "--update")
    assert (clpipe.path / "a.csv").read_text().split() == ["-2", "-1", "0", "1", "2"]
    clpipe.run("p.yaml")
    clpipe.write("a.csv", "2\n1\n0\n-1\n-2\n")
    assert "unchanged" in clpipe.run("p.yaml", "--update").text
    assert "2 elements changed, in any order" in clpipe.run("p.yaml", "--update", "-p", "least=0").text


def test_any_order(clpipe):
    clpipe.write("short.csv", "3\n3\n1\n")
    checks = {
        "buffer: a, equals: [1, 2, 3, 3]": [],
        "buffer: a, equals: 'wide[:4]'": [],
        "buffer: a, equals: 'min(i + 1, 3)'": [],
        "buffer: 'a[:3]', equals: {file: short.csv}": [],
        "buffer: 'a[:0]', equals: []": [],
        "buffer: pairs, equals: [[3, 4], [1, 2]]": [],
        "buffer: x, equals: [nan, 0]": [],
        "buffer: x, equals: initial(x), nan: equal": [],
        "buffer: a, equals: [1, 1, 1, 2]": ["missing: 1 (2 times)", "unexpected: 3 (2 times)"],
        "buffer: a, equals: wide": ["missing: 7"],
        "buffer: a, equals: {file: short.csv}": ["unexpected: 2"],
        "buffer: 'a[:0]', equals: [5]": ["missing: 5"],
        "buffer: pairs, equals: [[1, 4], [3, 2]]": ["missing: (1, 4), (3, 2)", "unexpected: (1, 2), (3, 4)"],
        "buffer: x, equals: initial(x)": ["missing: nan", "unexpected: nan"],
        "buffer: unset, equals: [nan]": ["missing: nan", "unexpected: nan (looks unwritten)"],
    }
    cases = clpipe.run_text(documents(UNORDERED, [check + "}" for check in checks]), status=1).cases
    for (check, lines), case in zip(checks.items(), cases, strict=True):
        assert (case["status"], case["checks"][0]["explanation"][1:]) == ("failed" if lines else "passed", lines), check


def test_output(clpipe):
    outcome = clpipe.run_text(
        r"""
        kernels: {say: {global: 1, source: '__kernel void say(int v) { printf("v %d\n", v); }'}}
        steps:
          - verify: [output: ""]
          - print: not from a kernel
          - streams:
              one: [{run: say, args: [1]}, {run: say, args: [2]}, verify: [output: "v 1\nv ${1 + 1}\n"]]
              two: [{run: say, args: [3]}]
        verify:
          - {output: "v 3\nv 1\nv 2", order: any}
          - output: "v 1\nv 5\nv 3"
          - {output: "v 3\nv 1\nv 1", order: any}
        sweep: {seed: [1, 2]}
        """,
        status=1,
    )
    for case in outcome.cases:
        assert case["output"] == "not from a kernel\nv 1\nv 2\nv 3\n"
        assert [check["status"] for check in case["checks"]] == ["passed"] * 3 + ["failed"] * 2
        assert case["checks"][3]["explanation"][1:3] == ['expected line 2: "v 5"', '     got line 2: "v 2"']
        assert case["checks"][4]["explanation"][1:3] == ['missing: "v 1"', 'unexpected: "v 2"']


def test_text_in_conditions(clpipe):
    outcome = clpipe.run_text(
        """
        params: {mode: {text: fast}}
        steps:
          - {print: "${device.name}", when: mode != 'exact'}
        verify:
          - assert: contains(mode, "as") and device.vendor != "" and device.driver == device.driver
        sweep: {mode: [fast, exact, slow], where: mode != "slow"}
        """,
        status=1,
    )
    found = [(case["status"], case["output"].strip()) for case in outcome.cases]
    assert found == [("passed", outcome.cases[0]["device"]), ("failed", "")]
    clpipe("check", "p.yaml")


def test_parts_of_a_table(clpipe):
    clpipe.write("t.txt", "\ufeffa title\r\n1 2\t3\r\n\r\n4, 5.5 # six\r\n7;8,25\r\n".encode())
    clpipe.write("slip.txt", "1 2x\n3\n")
    clpipe.write("comma.txt", "1,5\n2,5\n")
    clpipe.write("stars.txt", "**** ****\n1 2\n")
    parts = {
        "type: float, init: {file: t.txt, skip: 0}": "[1, 2, 3, 4, 5.5, 7, 8.25]",
        "type: int2, init: {file: t.txt, count: 2}": "[(1, 2), (3, 4)]",
        "type: int, shape: [1, 1], init: {file: t.txt, skip: 5, count: 1}": "[[7]]",
        "type: int, init: {file: t.txt, skip: 7}": "[]",
        "type: int, init: {file: t.txt, skip: 3}": "'5.5' does not fit int",
        "type: float, init: {file: t.txt, skip: 6, count: 2}": "has 7 numbers, too few to skip 6 and read 2 elements",
        "type: float2, init: {file: t.txt, skip: 4}": "has 3 numbers after the first 4, but each float2 takes 2",
        "type: float, shape: 2, init: {file: t.txt, skip: 4}": "gives 3 elements here, but shape [2] is needed",
        "type: int, init: {file: slip.txt, skip: 2}": "'2x' is not a number",
        "type: int, init: {file: stars.txt, count: 2}": "'****' is not a number",
        "type: float, init: {file: comma.txt, count: 1}": "could be one number with a decimal comma",
        "type: int, init: {file: t.txt, format: raw, skip: 1}": "'skip' is for tables",
    }
    rests = [f"memory: {{a: {{{part}}}}}" for part in parts]
    cases = clpipe.run_text(documents("steps: [print: '${a}']\n", rests), status=2).cases
    for (part, text), case in zip(parts.items(), cases, strict=True):
        assert text in (case["message"] if case["status"] == "error" else case["output"]), part


@pytest.mark.parametrize("order", "CF")
def test_neighbouring_axes_of_a_npy_file_merge(clpipe, order):
    file = io.BytesIO()
    np.save(file, np.asarray(np.arange(720).reshape(2, 3, 4, 5, 6), order=order))
    clpipe.write("a.npy", file.getvalue())
    shapes = ["[6, 4, 5, 6]", "[2, 60, 6]", "[4, 6, 5, 6]"]
    rests = [f"memory: {{a: {{shape: {shape}, init: {{file: a.npy}}}}}}" for shape in shapes]
    cases = clpipe.run_text(documents("verify: [{buffer: a, equals: i}]\n", rests), status=2).cases
    assert [case["status"] for case in cases] == ["passed", "passed", "error"]

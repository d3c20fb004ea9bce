"""Declarations, memory and the steps that need no kernel."""

import pytest

MEMORY = """
memory:
  a: {type: int, shape: [2, 3], init: i}
  b: {type: int, shape: [2, 3], init: 10 + i}
  c: {type: int, shape: [2, 3], init: 20 + i}
  f: {type: float, shape: 6}
params: {n: 2}
"""

# Steps, and the message of the input error that they give.
MISTAKES = [
    ("{swap: [a, f]}", "only memory of one type and shape can be swapped"),
    ("{swap: [a, a]}", "'a' is named twice in this swap"),
    ("{copy: a, to: f}", "'a' holds int, but 'f' holds float"),
    ('{copy: "a[0, :]", to: "b[:, 0]"}', "the source has shape [3], but the target has shape [2]"),
    ('{copy: "a[0:3]", to: "a[2:5]"}', "the source and the target of this copy overlap"),
    ("{copy: a, to: initial(b)}", "sorted(...) can be read, but not written"),
    ("{fill: a, with: [1, 2]}", "this list has 2 values, but 'a' takes 6 here"),
    ("{fill: a, with: [[1, 2], [3, 4], [5, 6]]}", "this list has shape [3, 2], but 'a' has shape [2, 3] of int here"),
    ("{fill: a, with: i * 0.5}", "a[0, 1]: 0.5 does not fit int"),
    ("{fill: f, with: 1e300}", "f[0]: 1e+300 does not fit float"),
    ("{fill: a, with: {text: abcdef}}", "'text' gives bytes, for char or uchar, but 'a' holds int"),
    ("{fill: a, with: {fields: {x: 1}}}", "'fields' is for structs, but 'a' holds int"),
    ("{set: {n: 1}}", "'n' is a param, and cannot be set"),
    ("{set: {x: x + 1}}", "'x' is read before any 'set' step has given it a value"),
    ("{set: {x: 0xffffffffffffffff}}, {set: {x: -1}}", "variable 'x': -1 does not fit ulong"),
    ("{loop: 2, as: t, steps: [set: {t: 1}]}", "a loop variable cannot be set"),
    ("{loop: 2, as: n, steps: [print: x]}", "'n' is already declared as a param"),
    ("{loop: 2, as: t, steps: [{loop: 2, as: t, steps: [print: x]}]}", "already the variable of an outer loop"),
    ('{loop: 2, as: t, steps: [print: x]}, {print: "${t}"}', "'t'"),
    ("{verify: [{buffer: a, equals: 0, tolerance: {abs: -1}}]}", "a tolerance must be finite and not negative"),
]


def test_mistakes(clpipe):
    documents = [f"{MEMORY}steps: [{steps}]\n" for steps, _ in MISTAKES]
    cases = clpipe.run_text("---\n".join(documents), status=2).cases
    for (steps, message), case in zip(MISTAKES, cases, strict=True):
        assert case["status"] == "error", steps
        assert message in case["message"], steps


def test_swap_copy_and_fill(clpipe):
    clpipe.run_text(
        MEMORY
        + """
steps:
  - swap: [a, b, c]
  - verify: [assert: "a[0] == 10 and b[0] == 20 and c[0] == 0 and initial(c)[0] == 20"]
  - {fill: a, with: "a[(i + 5) % 6]"}
  - {copy: "b[:, 0]", to: "b[:, 2]"}
  - {copy: "initial(b)[0:6:2]", to: "c[1, :]"}
  - {fill: "c[0, 1:]", with: [i * 100, -1]}
verify:
  - {buffer: a, equals: [15, 10, 11, 12, 13, 14]}
  - {buffer: b, equals: [[20, 21, 20], [23, 24, 23]]}
  - {buffer: c, equals: [[0, 100, -1], [10, 12, 14]]}
""",
        "--strict",
    )


def test_variables_loops_and_conditions(clpipe):
    outcome = clpipe.run_text(
        """
        params: {n: 0}
        steps:
          - set: {x: 1, half_x: x / 2, flag: x > 0}
          - print: ${half_x} ${flag}
          - loop: [0.5, x + 1]
            as: step
            steps: [set: {x: x + step}]
          - print: ${x}
          - {print: "${1 / n}", when: n != 0}
          - {loop: n, steps: [set: {y: 1 / n}]}
          - loop: range(6, 0, -2)
            as: t
            steps: [{print: "t is ${t}", when: t != 4}]
        """
    )
    assert outcome.case["output"].splitlines() == ["0.5 true", "3.5", "t is 6", "t is 2"]


def test_each_fill_draws_afresh_and_the_seed_repeats_it(clpipe):
    outcome = clpipe.run_text(
        """
        memory: {a: {type: double, shape: 3, init: "uniform(0, 1)"}}
        steps:
          - verify: [{buffer: a, equals: "uniform(0, 1)"}]
          - loop: 3
            steps: [{fill: a, with: "uniform(0, 1)"}, print: "${a}"]
        sweep: [{seed: 1}, {seed: 2}]
        """
    )
    lines = [line for case in outcome.cases for line in case["output"].splitlines()]
    assert len(set(lines)) == 6
    assert clpipe.run("p.yaml", "-p", "seed=2").case["output"] == outcome.cases[1]["output"]


def test_declarations_come_in_any_order_however_long_the_chain(clpipe):
    chain = "".join(f"  p{k}: p{k + 1} + 1\n" for k in range(5000))
    memory = "memory:\n  b: {type: int, shape: 'a[1]', init: 'a[0] + len(b)'}\n  a: {type: int, init: [p0, 3]}\n"
    clpipe.run_text(f"params:\n{chain}  p5000: 0\n{memory}verify: [{{buffer: b, equals: [5003, 5003, 5003]}}]")
    outcome = clpipe.run_text(f"params:\n{chain}  p5000: p0\nverify: [assert: p7 > 0]", status=2)
    assert outcome.text.count("error:") == 1
    assert outcome.case["message"].startswith("'p0' depends on itself: p0 -> p1 -> ")


@pytest.mark.parametrize(("shape", "status"), [("[2 ** 31, 2 ** 31]", 2), ("2 ** 46", 3)])
def test_sizes_are_checked_before_anything_is_allocated(clpipe, shape, status):
    outcome = clpipe.run_text(f"memory: {{a: {{type: int, shape: {shape}}}}}\nverify: [assert: true]", status=status)
    assert "p.yaml:1:" in outcome.text


def test_requires_skips_before_anything_else_can_fail(clpipe):
    outcome = clpipe.run_text(
        """
        requires: [device.compute_units > 0, cl_khr_fp46]
        memory: {a: {type: int, shape: -1}}
        verify: [assert: true]
        """,
        status=4,
    )
    assert outcome.case["message"] == "requires cl_khr_fp46"
    assert "Khronos lists no extension 'cl_khr_fp46'; did you mean" in outcome.text


def test_an_axis_that_nothing_uses_draws_a_warning(clpipe):
    outcome = clpipe.run_text("params: {n: 1}\nverify: [assert: true]\nsweep: {n: [1, 2]}", "--strict", status=1)
    assert "nothing uses 'n', so sweeping it repeats the same case" in outcome.text

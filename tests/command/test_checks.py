"""Every kind of check, passing and failing."""

import json

import pytest

# Memory, the rest of a check of it, and whether that passes.
EQUALS = [
    ("type: float, init: [1, 2]", "equals: i + 1", True),
    ("type: float, init: [1, 2]", "equals: i", False),
    ("type: float, init: [0.1]", "equals: 0.1", True),
    ("type: double, init: [0.1f]", "equals: 0.1", False),
    ("type: float, init: [-0.0]", "equals: 0", True),
    ("type: half, init: [2048]", "equals: 2049", True),
    ("type: half, init: [2048]", "equals: 2050", False),
    ("type: half, init: [2048]", "equals: 2050, tolerance: {ulp: 1}", True),
    ("type: long, init: [2 ** 62 + 1]", "equals: 2 ** 62", False),
    ("type: ulong, init: [0xffffffffffffffff]", "equals: 0xfffffffffffffffe", False),
    ("type: ulong, init: [0xffffffffffffffff]", "equals: 0, tolerance: {abs: 1}", False),
    ("type: long, init: [-9223372036854775808]", "equals: 9223372036854775807, tolerance: {ulp: 5}", False),
    ("type: int, init: [-1]", "equals: 1, tolerance: {abs: 2}", True),
    ("type: int, init: [-1]", "equals: 1, tolerance: {abs: 1.9}", False),
    ("type: float, init: [101]", "equals: 100, tolerance: {rel: 0.01}", True),
    ("type: float, init: [100]", "equals: 99, tolerance: {rel: 0.01}", False),
    ("type: float, init: [102]", "equals: 100, tolerance: {rel: 0.01, abs: 1}", True),
    ("type: float, init: [as_float(1)]", "equals: -as_float(1), tolerance: {ulp: 2}", True),
    ("type: float, init: [as_float(1)]", "equals: -as_float(1), tolerance: {ulp: 1}", False),
    ("type: float, init: [inf]", "equals: inf", True),
    ("type: float, init: [inf]", "equals: as_float(0x7f7fffff), tolerance: {ulp: 9}", False),
    ("type: float, init: [1]", "equals: inf, tolerance: {rel: 1}", False),
    ("type: double, init: [1e308]", "equals: -1e308, tolerance: {rel: 1.9}", False),
    ("type: float, init: [3, 4.05]", "equals: [3, 4], tolerance: {norm: 0.011}", True),
    ("type: float, init: [3, 4.05]", "equals: [3, 4], tolerance: {norm: 0.009}", False),
    ("type: double, init: [1e200, 2e200]", "equals: 1e200, tolerance: {norm: 0.1}", False),
    ("type: float, init: [1e-30]", "equals: 0, tolerance: {norm: 1e30}", False),
    ("type: float, init: [1, nan]", "equals: 1, tolerance: {norm: 1e30}", False),
    ("type: double, init: [1, nan]", "equals: [1, nan]", True),
    ("type: double, init: [1, nan]", "equals: nan if i == 1 else 1", True),
    ("type: double, init: [1, 2]", "equals: [1, nan]", False),
    ("type: double, init: [nan]", "equals: a", False),
    ("type: half, init: [nan]", "equals: a", False),
    ("type: double, init: [nan]", "equals: sqrt(-1)", False),
    ("type: double, init: [nan]", "equals: a, nan: equal", True),
    ("type: double, shape: 1", "equals: a, nan: equal", False),
    ("type: half, shape: 1", "equals: nan", False),
    ("type: float3, shape: 2, init: lane", "equals: [0, 1, 2]", True),
    ("type: float3, shape: 2, init: lane", "equals: [0, 1, 2, 0, 1, 3]", False),
    ("type: int, shape: 5, init: i % 2", "equals: {repeat: [0, 1]}", True),
    ("type: int2, shape: 3, init: (2 * i + lane) % 3", "equals: {repeat: [0, 1, 2]}", True),
    ("type: int, shape: 5, init: 0", "equals: {repeat: [0, 1]}", False),
    ("type: char, init: {text: é}", "equals: {hex: c3a9}", True),
    ("type: uchar, init: {text: ab}", "equals: {text: ac}", False),
    ("type: S, shape: 2, init: {fields: {n: i}}", "equals: {fields: {n: [0, 1]}}", True),
    ("type: S, shape: 2, init: {fields: {n: i}}", "equals: {fields: {v: nan}}", False),
    ("type: S, shape: 2, init: i", "equals: a", True),
    ("type: S, shape: 2, init: i", 'equals: "a[1 - i]"', False),
    ("type: S, shape: 1, init: 1", "equals: {fields: {links: [1, 2]}}", False),
]


def test_equals(clpipe):
    documents = [
        f'types: {{S: {{struct: {{n: int, v: float3, links: "short[2]"}}}}}}\n'
        f"memory: {{a: {{{memory}}}}}\nverify: [{{buffer: a, {check}}}]\n"
        for memory, check, _ in EQUALS
    ]
    cases = clpipe.run_text("---\n".join(documents), status=1).cases
    assert [(*row[:2], case["status"]) for row, case in zip(EQUALS, cases, strict=True)] == [
        (memory, check, "passed" if passes else "failed") for memory, check, passes in EQUALS
    ]


def test_a_failure_shows_the_count_the_first_and_the_worst(clpipe):
    outcome = clpipe.run_text(
        """
        memory:
          a:
            type: float2
            shape: [3, 4]
            init: i + (0.5 * i1 if i0 > 0 else 0)
        verify:
          - buffer: a[1:, :]
            equals: i
            tolerance: {abs: 0.25}
        """,
        status=1,
    )
    (check,) = outcome.case["checks"]
    assert (check["name"], check["line"], check["mismatches"]) == ("a[1:, :]", 7, 6)
    assert [each["index"] for each in check["first"]] == [5, 6, 7, 9, 10]
    assert "6 of 8 elements differ (tolerance: abs 0.25)" in outcome.out
    assert "a[1, 1].x: expected 5, got 5.5 (off by 0.5)" in outcome.out
    assert "worst: a[1, 3].x: expected 7, got 8.5 (off by 1.5)" in outcome.out


@pytest.mark.parametrize("threads", ["1", "5"])
def test_large_checks_find_each_mismatch_in_order(clpipe, threads):
    clpipe.write(
        "p.yaml",
        """
        memory: {a: {type: int, shape: 2_000_000, init: i + (i % 700_001 == 700_000) * i}}
        verify: [{buffer: a, equals: i}]
        """,
    )
    (check,) = clpipe.run("p.yaml", status=1, env={"CLPIPE_THREADS": threads}).case["checks"]
    assert [each["index"] for each in check["first"]] == [700_000, 1_400_001]
    assert check["worst"]["index"] == 1_400_001


def test_unwritten_buffers_never_agree_and_say_so(clpipe):
    names = [f"b{k}" for k in range(40)]
    pipeline = {
        "memory": {name: {"type": "T", "shape": 2} for name in names},
        "types": {"T": "uchar"},
        "verify": [{"buffer": "b0", "equals": name} for name in names[1:]],
        "sweep": {"T": ["uchar", "short", "ulong", "half", "double"]},
    }
    outcome = clpipe.run_text(json.dumps(pipeline), status=1)
    assert {check["status"] for case in outcome.cases for check in case["checks"]} == {"failed"}
    assert "2 of 2 elements differ; 2 look unwritten" in outcome.out


def test_a_check_in_a_loop_keeps_its_first_failing_pass(clpipe):
    outcome = clpipe.run_text(
        """
        steps:
          - loop: 2
            steps:
              - loop: range(5, 9)
                as: t
                steps: [verify: [{assert: t < 7, name: "small at ${t}"}]]
          - print: went on
        verify:
          - {assert: false, when: false}
          - assert: true
        """,
        status=1,
    )
    checks = outcome.case["checks"]
    assert [check["status"] for check in checks] == ["failed", "skipped", "passed"]
    assert (checks[0]["name"], checks[0]["pass"]) == ("small at 7", "pass 1, t = 7")
    assert "went on" in outcome.out


@pytest.mark.parametrize(
    "check", ["{buffer: a, equals: 1}", "assert: all(a == 1)", "{assert: true, when: len(a) > 0}"]
)
def test_a_check_of_nothing_leaves_the_case_unchecked(clpipe, check):
    assert clpipe.run_text(f"memory: {{a: {{type: int, shape: 0}}}}\nverify: [{check}]").case["unchecked"]


def test_until_fails_on_a_nan_and_when_the_passes_run_out(clpipe):
    outcome = clpipe.run_text(
        """
        params: {first: 0}
        memory: {a: {type: float, init: [first]}}
        steps:
          - {loop: 3, until: "a[0] < 1", steps: [{fill: a, with: a / 2}]}
          - print: went on from ${first}
        verify: [assert: true]
        sweep: {first: [7, 8, nan]}
        """,
        status=1,
    )
    assert [case["message"] for case in outcome.cases[1:]] == [
        "the loop did not converge in 3 passes",
        "the loop did not converge: 'until' compares a NaN after pass 1",
    ]
    assert outcome.out.count("went on") == 1


@pytest.mark.parametrize(("value", "hinted"), [("1 + epsilon(float)", True), ("2", False)])
def test_a_difference_of_rounding_points_to_tolerance(clpipe, value, hinted):
    pipeline = f"memory: {{a: {{type: float, init: [{value}]}}}}\nverify: [{{buffer: a, equals: 1}}]"
    assert ("to allow for rounding" in clpipe.run_text(pipeline, status=1).out) == hinted

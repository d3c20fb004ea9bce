"""Slips that give a valid pipeline draw a warning, and their deliberate forms draw none."""

import re

import pytest

REALS = "\nmemory: {a: {type: float, shape: 4, init: i * h}}"
VECTORS = "memory: {a: {type: float4, shape: 2, init: 1}, b: {type: float2, shape: 2, init: 1}}\n"


def warnings_of(clpipe, text):
    clpipe.write("p.yaml", text + ("" if "verify" in text else "\nverify: [assert: 1]"))
    return re.findall(r"p\.yaml:(\d+:\d+): warning: (.*)", clpipe("check", "p.yaml").err)


@pytest.mark.parametrize(
    ("text", "place", "words"),
    [
        ("params: {n: 4, h: 1 / n}" + REALS, "1:19", "drops a remainder"),
        ("params: {g: 1 / 4, f: g + 1}\nconstants: {h: 2 * f}" + REALS, "1:13", "drops a remainder"),
        ("steps: [set: {dt: 1 / 4}, set: {u: dt}, record: {t: u * 0.5}]", "1:19", "drops a remainder"),
        ("params: {n: 2^20}", "1:13", "exclusive or"),
        ("params: {n: 3 * 10^-5}", "1:17", "exclusive or"),
        (VECTORS + "verify: [{buffer: b, equals: a}]", "2:30", "only its first 2 lanes"),
        ("requires: cl_kr_fp64", "1:11", "did you mean 'cl_khr_fp64'"),
        ("params: {n: 1 + cl_count}", "1:17", "'cl_count' is not declared"),
    ],
)
def test_a_slip_warns(clpipe, text, place, words):
    ((found, message),) = warnings_of(clpipe, text)
    assert found == place
    assert words in message


@pytest.mark.parametrize(
    "text",
    [
        "params: {n: 4, h: long(1 / n)}" + REALS,
        "params: {g: 1 / 4, h: long(g)}" + REALS,
        "params: {h: 8 / 4}" + REALS,
        "requires: [cl_amd_fp64, cl_APPLE_gl_sharing]",
        "params: {h: 9 / 4}\nmemory: {a: {type: int, shape: h, init: i * h}}",
        "steps: [set: {k: 9 / 4}, record: {t: k + 1}]",
        "params: {a: 0x2 ^ 20, b: 3 ^ 2, c: a >> 2 ^ a}",
        VECTORS + "verify: [{buffer: b, equals: {repeat: [a.s0, a.s1]}}]",
    ],
)
def test_what_is_meant_does_not_warn(clpipe, text):
    assert warnings_of(clpipe, text) == []


def test_a_param_with_a_dropped_remainder_warns_as_a_float_argument(clpipe):
    outcome = clpipe.run_text("""
        params: {n: 4, h: 1 / n}
        memory: {a: {type: float, shape: 1}}
        kernels: {k: {source: "kernel void k(global float* a, float h) { *a = h; }", global: 1}}
        steps: [run: k]
        verify: [{buffer: a, equals: 0}]
    """)
    assert "p.yaml:1:19: warning: this division of integers drops a remainder" in outcome.text


def test_a_folder_shows_steps_that_are_indented_by_mistake(clpipe):
    clpipe.write("all/good.yaml", "verify: [assert: 1]")
    clpipe.write("all/ci.yaml", "jobs: {build: {steps: [run: make]}}")
    clpipe.write("all/slip.yaml", "params:\n  n: 1\n  verify:\n    - assert: n == 2\n")
    message = clpipe("check", "all", status=2).text
    assert "at the top level, 'verify' is not indented" in message
    assert "ci.yaml" not in message


@pytest.mark.parametrize(
    ("step", "warns"),
    [
        ("set: {bad: 'a[1] > 1'}", True),
        ("set: {bad: 'any(a[k] > 1 for k in range(2))'}", True),
        ("{set: {bad: true}, when: 'a[1] > 1'}", True),
        ("set: {bad: 'not isnan(a[1]) and a[1] > 1'}", False),
        ("set: {bad: 'a[0] > 1', kept: 'a[1] + 1'}", False),
    ],
)
def test_a_nan_that_a_step_compares_warns(clpipe, step, warns):
    memory = "memory: {a: {type: float, init: [0, nan]}}"
    outcome = clpipe.run_text(f"{memory}\nsteps: [set: {{bad: false}}, {step}]\nverify: [assert: not bad]")
    assert ("warning: this compares a NaN" in outcome.err) == warns


@pytest.mark.parametrize(("default", "warns"), [("1", True), ("", False), ("0", False)])
def test_a_default_that_undoes_a_false_define_warns(clpipe, default, warns):
    clpipe.write("k.cl", f"#ifndef FAST\n#define FAST {default}\n#endif\nkernel void k() {{}}\n")
    outcome = clpipe.run_text("defines: {FAST: false}\nkernels: {k: {file: k.cl, global: 1}}\nsteps: [run: k]")
    for said in (outcome.err, clpipe("check", "p.yaml").err):
        assert ("k.cl:2:9: warning: the pipeline makes 'FAST' false" in said) == warns

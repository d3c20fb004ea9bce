"""Formulas that run on the device report just what the host would."""

import pytest

PIPELINE = """
    params: {n: 1000, wrong_at: -1, reach: 0}
    memory:
      a: {type: float, shape: n, init: "normal(0, 1)"}
      b: {type: float, shape: n}
    kernels:
      twice:
        global: n
        source: |
          __kernel void twice(__global const float* a, __global float* b) {
            b[get_global_id(0)] = 2 * a[get_global_id(0)];
          }
    steps:
      - run: twice
      - print: ${a[999]}
    verify:
      - buffer: b
        equals: 2 * a[i + reach] + (i == wrong_at)
    sweep: [{wrong_at: -1}, {wrong_at: 777}, {reach: 1}]
"""


def without_times(cases):
    return [(case["status"], [(check["status"], check.get("first")) for check in case["checks"]]) for case in cases]


def cached_programs(clpipe):
    return sum(file.is_file() for file in (clpipe.path.parent / "cache").rglob("*"))


@pytest.mark.parametrize("words", [[], ["--host-checks"]])
def test_passes_mismatches_and_errors_are_the_hosts(clpipe, words):
    clpipe.write("p.yaml", PIPELINE)
    host = clpipe.run("p.yaml", "-j", "1", status=2)
    programs = cached_programs(clpipe)
    device = clpipe.run("p.yaml", "-j", "1", *words, status=2, env={"CLPIPE_OFFLOAD_FROM": "1"})
    assert (cached_programs(clpipe) == programs) == bool(words)
    assert without_times(device.cases) == without_times(host.cases)
    assert device.cases[0]["status"] == "passed"
    assert device.cases[1]["checks"][0]["first"][0]["index"] == 777
    assert "index 1000 is out of range" in device.text

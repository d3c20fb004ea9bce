"""Checks over the cases of a sweep."""

import json

import pytest

PIPELINE = """
params: {n: 8, c: 1, order: 2, bad: 0, h: 1.0 / n}
steps:
  - record: {error: c * h ** order}
  - {verify: [assert: false], when: n * c == bad}
sweep: {n: [8, 16, 32], c: [1, 3]}
across:
  axis: n
  verify:
    - name: second order
      assert: all(abs(log(error[1:] / error[:-1]) / log(h[1:] / h[:-1]) - 2) < 0.1)
    - {assert: "n[0] == 8 and error[0] * 64 == c", when: c == 1}
"""
MEMBERS = [f"p[n={n},c={c}]" for n in (8, 16, 32) for c in (1, 3)]
IDS = [*MEMBERS[:5], "p[n=*,c=1]", MEMBERS[5], "p[n=*,c=3]"]


def ids(cases):
    return [case["id"] for case in cases]


@pytest.mark.parametrize("options", [[], ["-j", "3"], ["--mutate"]])
def test_a_group_follows_its_members_and_checks_them(clpipe, options):
    cases = clpipe.run_text(PIPELINE, "--strict", *options).cases
    assert ids(cases) == IDS
    assert {(case["status"], case["unchecked"]) for case in cases} == {("passed", False)}
    assert [check["status"] for check in cases[7]["checks"]] == ["passed", "skipped"]
    assert clpipe("run", "p.yaml", "--list").out.split() == IDS


def test_a_failure_shows_the_table(clpipe):
    outcome = clpipe.run_text(PIPELINE, "-p", "order=1", "--case", "p[n=*,c=1]", status=1)
    assert ids(outcome.cases) == [*MEMBERS[::2], "p[n=*,c=1]"]
    group = outcome.cases[-1]
    table = [" ".join(line.split()) for line in group["checks"][0]["explanation"][-4:]]
    assert table == ["n error h", "8 0.125 0.125", "16 0.0625 0.0625", "32 0.03125 0.03125"]
    assert "--case 'p[n=*,c=1]'" in group["rerun"]


def test_choosing(clpipe):
    assert ids(clpipe.run_text(PIPELINE, "--filter", "*,c=3").cases) == [*MEMBERS[1::2], "p[n=*,c=3]"]
    alone = clpipe.run_text(PIPELINE, "--case", MEMBERS[0]).case
    assert alone["unchecked"]


@pytest.mark.parametrize(
    "options, status, reason",
    [
        (["-p", "n=8"], 0, "it has only one member"),
        (["-p", "bad=16"], 1, "'p[n=16,c=1]' did not pass"),
        (["--sample", "5"], 0, "--sample"),
    ],
)
def test_a_group_is_skipped_with_its_reason(clpipe, options, status, reason):
    (group,) = [case for case in clpipe.run_text(PIPELINE, *options, status=status).cases if "*,c=1" in case["id"]]
    assert group["status"] == "skipped"
    assert reason in group["message"]


def test_a_shard_gets_a_group_whole(clpipe):
    clpipe.write("p.yaml", PIPELINE + "---\nname: q\nverify: [assert: true]")
    for k in (1, 2):
        clpipe("run", "p.yaml", "--shard", f"{k}/2", "--json", f"{k}.json")
    assert len(json.loads((clpipe.path / "2.json").read_text())["cases"]) == 4
    merged = json.loads(clpipe("report", "2.json", "1.json", "--json", "-").out)["cases"]
    assert ids(merged) == [*(each.replace("p[", "p#1[") for each in IDS), "q"]
    assert {case["status"] for case in merged} == {"passed"}


def test_a_value_that_a_member_did_not_record_is_an_error(clpipe):
    pipeline = PIPELINE.replace("- record: {error: c * h ** order}", "- {record: {error: h}, when: n != 16}")
    assert "'p[n=16,c=1]' did not record 'error'" in clpipe.run_text(pipeline, status=2).text


def test_the_order_of_a_maps_axes_does_not_split_a_group(clpipe):
    text = "params: {m: 0, n: 0}\nsweep: [{m: 1, n: 1}, {n: 2, m: 1}]\nacross: {axis: n, verify: [assert: len(n) == 1]}"
    cases = clpipe.run_text(text + "\nverify: [assert: n > 0]", status=1).cases
    assert [case["status"] for case in cases] == ["passed", "passed", "failed"]


def test_a_record_cannot_hide_behind_the_axis(clpipe):
    text = (
        "params: {n: 0}\nsteps: [record: {n: %s}]\nsweep: {n: [1, 2]}\nacross: {axis: n, verify: [assert: 'n[0] == 1']}"
    )
    clpipe.run_text(text % "n")
    assert "'n' is both the axis and a recorded value" in clpipe.run_text(text % "5 * n", status=2).text


def test_update_keeps_the_files_of_a_group_that_fails(clpipe):
    text = """
    params: {n: 0, bad: 0}
    memory: {a: {type: int, shape: 1, init: n + bad}}
    steps: [record: {got: "a[0]"}]
    verify: [{buffer: a, equals: {file: "g${n}.txt"}}]
    sweep: {n: [1, 2]}
    across: {axis: n, verify: [assert: all(got == n)]}
    """
    clpipe.run_text(text, "--update")
    assert "n=*]' did not pass" in clpipe.run("p.yaml", "--update", "-p", "bad=9", status=1).text
    clpipe.run("p.yaml")

"""--sample and --cases-from, which choose cases without listing a sweep."""

import collections
import shlex

import pytest

HUGE = """
params: {x: 0, y: 0, z: 0, sum: x + y}
verify: [assert: z % 2 == 0]
sweep: {x: range(10 ** 9), y: range(10 ** 9), z: range(10 ** 9), where: sum % 10 == 0}
"""
SMALL = "params: {x: 0, y: 0}\nverify: [assert: x >= y]\nsweep: {x: range(4), y: range(4), where: x >= y}\n"


def listed(clpipe, *words):
    return clpipe("run", "p.yaml", "--list", *words).out.split()


def test_a_sample_of_a_huge_sweep_is_seeded_and_can_be_sharded(clpipe):
    assert "--sample N runs a part" in clpipe.run_text(HUGE, status=2).err
    cases = clpipe.run("p.yaml", "--sample", 20, status=1).cases
    ids = [case["id"] for case in cases]
    assert len(set(ids)) == 20
    assert all((case["params"]["x"] + case["params"]["y"]) % 10 == 0 for case in cases)
    assert [listed(clpipe, "--sample", 20, "--shard", f"{k}/2") for k in (1, 2)] == [ids[::2], ids[1::2]]
    assert not set(listed(clpipe, "--sample", 20, "--seed", 1)) & set(ids)
    failed = next(case for case in cases if case["status"] == "failed")
    assert clpipe.run(*shlex.split(failed["rerun"])[2:], status=1).case["id"] == failed["id"]
    assert "random case" in clpipe("plan", "p.yaml").err


def test_a_sample_is_uniform_over_maps_of_different_sizes(clpipe):
    maps = "sweep: [{x: range(3), y: range(10 ** 6)}, {x: 3, y: range(10 ** 6)}]"
    clpipe.write("p.yaml", "params: {x: 0, y: 0}\nverify: [assert: x >= y]\n" + maps)
    values = [each[4:-1].split(",y=") for each in listed(clpipe, "--sample", 3200)]
    counts = collections.Counter((x, int(y) // 250_000) for x, y in values)
    assert len(counts) == 16
    assert all(150 < count < 250 for count in counts.values())


def test_a_sample_larger_than_the_sweep_is_all_of_it(clpipe):
    clpipe.write("p.yaml", SMALL)
    assert listed(clpipe, "--sample", 99) == listed(clpipe)
    assert listed(clpipe, "--sample", 2, "-k", "x=1") == ["p[x=1,y=0]", "p[x=1,y=1]"]


def test_a_where_that_keeps_too_few_to_find_is_an_error(clpipe):
    done = clpipe.run_text(HUGE.replace("sum % 10 == 0", "x == y"), "--sample", 1, status=2)
    assert "'where' keeps too few cases to find: none among 10000000 random points" in done.err


def test_cases_come_from_a_plain_list_or_from_a_result(clpipe):
    clpipe.write("p.yaml", SMALL)
    clpipe.write("some.yaml", b"\xef\xbb\xbf- {x: 3, y: 1}\r\n- {x: 1}\r\n- {y: 1, x: 3}\r\n")
    assert listed(clpipe, "--cases-from", "some.yaml") == ["p[x=3,y=1]", "p[x=1,y=0]", "p[x=1,y=1]"]
    clpipe("run", "p.yaml", "--sample", 3, "--json", "r.json")
    assert listed(clpipe, "--cases-from", "r.json") == listed(clpipe, "--sample", 3)


def test_a_named_case_that_where_drops_draws_a_warning(clpipe):
    clpipe.write("some.yaml", "[{x: 3, y: 1}, {x: 1, y: 3}, {x: 0}]")
    done = clpipe.run_text(SMALL, "--cases-from", "some.yaml")
    assert [case["id"] for case in done.cases] == ["p[x=3,y=1]", "p[x=0,y=0]"]
    assert "'where' drops p[x=1,y=3], which --cases-from names" in done.err
    assert "p[x=0" not in done.err


@pytest.mark.parametrize(
    "text, words, message",
    [
        ("[{xx: 1}]", "--cases-from c.yaml", "sets 'xx', which the pipeline 'p' does not declare"),
        ("[{x: [1, 2]}]", "--cases-from c.yaml", "'x' must have one value"),
        ("[]", "--cases-from c.yaml", "holds no cases"),
        ("[{pipeline: q, params: {x: 1}}]", "--cases-from c.yaml", "none of 'p'"),
        ("", "--seed 3", "--sample, which is missing"),
        ("", "--sample 3 --case p", "cannot be used with --case"),
    ],
)
def test_a_mistake_in_the_choice_is_named(clpipe, text, words, message):
    clpipe.write("c.yaml", text)
    assert message in clpipe.run_text(SMALL, *words.split(), status=2).err

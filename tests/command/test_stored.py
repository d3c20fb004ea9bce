"""Files that a release wrote keep their meaning. The samples in tests/stored/ are never edited."""

import json
import shutil

import pytest
from conftest import ROOT


@pytest.fixture
def stored(clpipe):
    shutil.copytree(ROOT / "tests" / "stored" / "1", clpipe.path, dirs_exist_ok=True)
    return clpipe


def holds(now, then):
    """Whether `now` has all that `then` has. A later release may add fields."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def test_the_pipeline_draws_the_same_numbers_and_matches_its_golden_files(stored):
    cases = stored.run("pipeline.yaml", "--strict").cases
    assert [case["id"] for case in cases] == ["stored[by=2]", "stored[by=4]"]
    assert [case["records"] for case in cases] == [{"first": -909927003357}] * 2
    reseeded = stored.run("pipeline.yaml", "-p", "seed=2027", status=1).cases
    assert {check["status"] for case in reseeded for check in case["checks"]} == {"failed"}


@pytest.mark.parametrize(("name", "status"), [("result.json", 2), ("baseline.json", 0), ("search.json", 0)])
def test_a_result_opens_whole(stored, name, status):
    stored("report", name, "--json", "again.json", status=status)
    assert holds(json.loads((stored.path / "again.json").read_text()), json.loads((stored.path / name).read_text()))


def test_the_baseline_serves_bench(stored):
    stored("bench", "pipeline.yaml", "--budget", "0.01", "--baseline", "baseline.json", "--json", "now.json")
    now, then = (json.loads((stored.path / name).read_text())["cases"] for name in ("now.json", "baseline.json"))
    assert [case["bench"]["baseline"] for case in now] == [case["bench"]["whole"] for case in then]


def test_the_winners_of_a_search_choose_their_cases(stored):
    assert stored.run("pipeline.yaml", "--cases-from", "best.yaml").case["id"] == "stored[by=4]"


def test_a_checkpoint_opens_whole(stored):
    pipeline = """
    memory:
      u: {type: float, init: {file: checkpoint.npz, array: u}}
      step: {type: long, init: {file: checkpoint.npz, array: step}}
    verify: [{buffer: u, equals: 0.25 * i}, {buffer: step, equals: 7}, assert: "shape(u, 1) == 3"]
    """
    stored.run_text(pipeline, "--strict")

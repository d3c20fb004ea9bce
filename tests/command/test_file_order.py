"""Cases see each other's files in file order, however many run at once."""

import pytest
from batches import statuses

DELAY = "{loop: 300000, steps: [set: {x: 1}]}"


@pytest.mark.parametrize(
    ("saved", "read"),
    [("state.txt", "state.txt"), ("state.txt", "./sub/../state.txt"), ("state${t}.txt", "state1.txt")],
)
def test_a_case_waits_for_the_one_that_saves_its_input(clpipe, saved, read):
    clpipe.write("sub/keep", "")
    clpipe.write(read, "1\n")
    pipeline = f"""
        memory: {{a: {{type: int, init: [2]}}}}
        steps: [{DELAY}, {{loop: 2, as: t, steps: [{{save: a, to: "{saved}"}}]}}]
        verify: [assert: sum(a) == 2]
        ---
        memory: {{a: {{type: int, init: {{file: "{read}"}}}}}}
        verify: [{{buffer: a, equals: 2}}]
        """
    assert statuses(clpipe.run_text(pipeline, "-j", 2).cases) == ["passed"] * 2


def test_a_case_does_not_save_over_what_an_earlier_one_has_yet_to_read(clpipe):
    clpipe.write("state.txt", "1\n")
    pipeline = f"""
        memory: {{a: {{type: int, init: [1]}}}}
        steps: [{DELAY}]
        verify: [{{buffer: a, equals: {{file: state.txt}}}}]
        ---
        memory: {{a: {{type: int, init: [2]}}}}
        steps: [{{save: a, to: state.txt}}]
        """
    assert statuses(clpipe.run_text(pipeline, "-j", 2).cases) == ["passed"] * 2


def test_a_chain_of_cases_in_one_sweep(clpipe):
    clpipe.write("state0.txt", "0\n")
    pipeline = """
        params: {k: 0}
        memory: {a: {type: int, init: {file: "state${k}.txt"}}}
        steps: [{fill: a, with: a + 1}, {save: a, to: "state${k + 1}.txt"}]
        verify: [{buffer: a, equals: k + 1}]
        sweep: {k: range(60)}
        """
    assert set(statuses(clpipe.run_text(pipeline, "-j", 4).cases)) == {"passed"}

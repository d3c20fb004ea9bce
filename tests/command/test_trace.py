"""The trace report, from stored timelines."""

import json


def trace_of(clpipe, *timelines):
    cases = [{"id": f'"p"[{k}]', "status": "passed", "timeline": timeline} for k, timeline in enumerate(timelines)]
    clpipe.write("r.json", json.dumps({"version": 1, "cases": cases}))
    clpipe("report", "r.json", "--trace", "t.json")
    return json.loads((clpipe.path / "t.json").read_text())


def of_phase(trace, phase):
    return [event for event in trace["traceEvents"] if event["ph"] == phase]


def two_streams(clock=0, **more):
    commands = [
        {"name": "make", "kind": "launch", "track": 0, "start": clock + 1000, "end": clock + 3500, "line": 7},
        {"name": "a", "kind": "download", "track": 1, "start": clock + 4001, "end": clock + 5001, "bytes": 64},
    ]
    return {"tracks": ["left", "right"], "commands": commands, "waits": [{"from": 0, "to": 1, "reason": "a"}], **more}


def test_slices_keep_their_nanoseconds_on_a_late_clock(clpipe):
    trace = trace_of(clpipe, two_streams(clock=2**63))
    tracks = {event["tid"]: event["args"]["name"] for event in of_phase(trace, "M") if event["name"] == "thread_name"}
    assert [(tracks[e["tid"]], e["name"], e["ts"], e["dur"], e["args"]) for e in of_phase(trace, "X")] == [
        ("left", "make", 0, 2.5, {"line": 7}),
        ("right", "a", 3.001, 1, {"bytes": 64}),
    ]


def test_each_arrow_joins_the_slices_of_its_own_case(clpipe):
    trace = trace_of(clpipe, two_streams(), two_streams())
    slices = of_phase(trace, "X")
    assert len({event["tid"] for event in slices}) == 4
    for ends, held_by in [(of_phase(trace, "s"), slices[0::2]), (of_phase(trace, "f"), slices[1::2])]:
        assert [end["id"] for end in ends] == [1, 2]
        for end, around in zip(ends, held_by, strict=True):
            assert (end["pid"], end["tid"]) == (around["pid"], around["tid"])
            assert around["ts"] <= end["ts"] < around["ts"] + around["dur"]


def test_it_says_what_was_left_out(clpipe):
    trace = trace_of(clpipe, two_streams(left_out=900))
    assert [event["name"] for event in of_phase(trace, "i")] == ["900 later commands left out"]
    assert trace["otherData"] == {"commands_left_out": 900, "cases_left_out": 0}

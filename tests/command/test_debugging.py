"""--sanitize, plan and --trace."""

import json

SLOPPY = """
__kernel void sloppy(__global const float* src, __global float* dst, __global uchar* bytes, int fault) {
  const int at = get_global_id(0);
  dst[at] = src[at];
  if (at != 5) return;
  if (fault == 1) dst[1030] += 1;
  if (fault == 2) dst[-1] = src[-1];
  if (fault == 3) bytes[3] = 0;
  if (fault == 4) ((__global float*)src)[7] = 2;
  if (fault == 5) dst[at] = log(-src[at]);
  if (fault == 6) dst[at] = 1 / (src[at] - 1);
  if (fault == 7) dst[600] = 2;
}
"""

STREAMS = """
memory:
  field: {type: float, shape: 64, init: 0}
  seen: {type: float, shape: 64}
constants: {BY: 1}
x-source: &source |
  __kernel void bump(__global float* a) { a[get_global_id(0)] += BY; }
  __kernel void look(__global const float* a, __global float* seen) { seen[get_global_id(0)] = a[get_global_id(0)]; }
kernels:
  bump: {source: *source, global: 64, args: [field]}
  look: {source: *source, global: 64, args: [field, seen]}
params: {passes: 3}
steps:
  - loop: passes
    streams:
      producer: [{run: bump, name: 'say "hi"'}]
      consumer: [run: look]
verify: [{buffer: seen, equals: passes}]
"""


def test_sanitize_names_the_step_pass_buffer_and_element(clpipe):
    clpipe.write("k.cl", SLOPPY)
    outcome = clpipe.run_text(
        """
        params: {mode: 0, first: 1}
        memory:
          src: {type: float, shape: 512, init: first}
          dst: {type: float, shape: [2, 512]}
          bytes: {type: uchar, shape: 3, init: 0}
        kernels: {sloppy: {file: k.cl, global: 512}}
        steps:
          - loop: 3
            as: t
            steps: [{run: sloppy, args: {dst: "dst[0, :]", fault: mode if t > 0 else 0}}]
        verify: [assert: true]
        sweep: [{mode: range(8)}, {mode: 5, first: nan}]
        """,
        "--sanitize",
        status=1,
    )
    assert [case.get("message", "") for case in outcome.cases] == [
        "",
        "kernel 'sloppy' wrote past the end of 'dst', at flat element 1030 of 1024 (t = 1)",
        "kernel 'sloppy' wrote before the start of 'dst', at flat element -1 of 1024 (t = 1)",
        "kernel 'sloppy' wrote past the end of 'bytes', at flat element 3 of 3 (t = 1)",
        "kernel 'sloppy' wrote src[7], but its parameter 'src' is declared as read (t = 1)",
        "kernel 'sloppy' made a NaN from finite inputs, first at dst[0, 5] (t = 1)",
        "kernel 'sloppy' made an infinity from finite inputs, first at dst[0, 5] (t = 1)",
        "kernel 'sloppy' wrote dst[1, 88], outside the region of 'dst' that it was given (t = 1)",
        "",
    ]
    assert outcome.text.count("p.yaml:10:") >= 7


def test_plan_shows_programs_queues_and_waits_and_runs_nothing(clpipe):
    clpipe.write("p.yaml", STREAMS.replace("verify:", "  - {save: seen, to: seen.npy}\nverify:"))
    text = clpipe("plan", "p.yaml").out
    assert "  1: for bump, look\n" in text
    assert "queues\n  main, producer, consumer\n" in text
    assert text.endswith(
        "possible waits\n"
        '  run look (line 16) on consumer -> say "hi" (line 15) on producer\n'
        "    field: write after read, from the pass before\n"
        '  say "hi" (line 15) on producer -> run look (line 16) on consumer\n'
        "    field: read after write\n"
        "  run look (line 16) on consumer -> save seen (line 17) on main\n"
        "    seen: read after write\n"
    )
    assert not (clpipe.path / "seen.npy").exists()
    drawing = clpipe("plan", "p.yaml", "--dot").out
    assert drawing.startswith('digraph "p" {\n')
    assert r'label="say \"hi\" (line 15)"' in drawing
    assert drawing.count("color=red") == 3


def test_plan_shows_the_source_even_if_it_does_not_build(clpipe):
    clpipe.write("p.yaml", STREAMS)
    assert "42" in clpipe("plan", "p.yaml", "--source", "-p", "BY=42").out
    clpipe.write("p.yaml", STREAMS.replace("+= BY", "+= missing"))
    assert "+= missing" in clpipe("plan", "p.yaml", "--source", status=2).out


def test_a_trace_has_a_track_a_stream_and_arrows_and_is_bounded(clpipe):
    clpipe.run_text(STREAMS, "--trace", "t.json")
    events = json.loads((clpipe.path / "t.json").read_text())["traceEvents"]
    launches = sorted((event for event in events if event["name"] in ("bump", "look")), key=lambda event: event["ts"])
    assert [event["name"] for event in launches] == ["bump", "look"] * 3
    assert len({event["tid"] for event in launches}) == 2
    assert sum(event["ph"] == "s" for event in events) == 5

    outcome = clpipe.run_text(STREAMS, "--trace", "t.json", "-p", "passes=10100")
    events = json.loads((clpipe.path / "t.json").read_text())["traceEvents"]
    assert sum(event["ph"] == "X" for event in events) == 20_000
    assert outcome.case["status"] == "passed"
    assert any("left out" in json.dumps(event) for event in events)


def test_sanitize_sees_a_write_to_an_empty_buffer(clpipe):
    outcome = clpipe.run_text(
        """
        memory: {none: {type: int, shape: 0}}
        kernels: {put: {source: "kernel void put(global int* none) { none[0] = 1; }", global: 1}}
        steps: [run: put]
        """,
        "--sanitize",
        status=1,
    )
    assert outcome.case["message"] == "kernel 'put' wrote past the end of 'none', at flat element 0 of 0"

"""Sizes, arguments and substitutions, on a real driver."""

SOURCE = """
typedef struct { int n; float2 v; } Config;
__kernel void ids(__global int* out) {
  const size_t x = get_global_id(0), y = get_global_id(1);
  out[y * 6 + x] = 100 * get_local_size(0) + 10 * y + x;
}
__kernel __attribute__((reqd_work_group_size(2, 1, 1))) void fixed(__global int* out) {
  out[get_global_id(0)] = get_local_size(0);
}
__kernel void take(__global int* out, uchar small, int3 lanes, Config config, __local int* spare,
                   __global const int* maybe) {
  out[0] = small; out[1] = lanes.x + lanes.z; out[2] = config.n; out[3] = maybe ? maybe[0] : -1;
}
__kernel void twice(__global const int* a, __global int* out) { out[get_global_id(0)] = 2 * a[get_global_id(0)]; }
__kernel void apart(__global const int* restrict a, __global int* restrict out) { out[0] = a[0]; }
__kernel void sneak(__global const int* out) { ((__global int*)out)[0] = 9; }
"""

DECLARED = """
types: {Config: {struct: {n: int, v: float2}}}
params: {small: 7}
memory:
  out: {type: int, shape: [4, 6], init: 0}
  wide: {type: uint4, shape: 512, init: 512 - i}
  three: {type: int3, shape: 4, init: 0}
  reals: {type: float, shape: 4, init: 1}
  config: {type: Config, shape: 2, init: 5 + i}
kernels:
  ids: {file: k.cl, global: [6, 4], local: [3, 2]}
  fixed: {file: k.cl}
  take: {file: k.cl, global: 1, args: {lanes: 1, config: "config[1]", spare: {local: 4}, maybe: null}}
  twice: {file: k.cl, global: 4}
  apart: {file: k.cl, global: 1}
  sneak: {file: k.cl, global: 1}
"""

# Steps, and what must hold after them.
RIGHT = [
    ("run: ids", "all(out == 300 + 10 * (i / 6) + i % 6)"),
    ("{run: ids, groups: [1, 1], offset: [3, 2]}", "out[3, 5] == 335 and count(out != 0) == 6"),
    ("{run: ids, global: [6, 0]}", "all(out == 0)"),
    ("{run: fixed, groups: 3}", "sum(out) == 12"),
    ("run: take", "out[0] == 7 and out[1] == 2 and out[2] == 6 and out[3] == -1"),
    ("{run: take, args: {lanes: [1, 2, 3], maybe: wide}}", "out[1] == 4 and out[3] == 512"),
    ('{run: take, args: {small: "wide[300].y", maybe: "wide[256:]"}}', "out[0] == 212 and out[3] == 256"),
    ("{run: take, args: {maybe: {reinterpret: reals}}}", "out[3] == as_int(1.0f)"),
    ("{fill: out, with: 3}, {run: twice, args: [out, out]}", "out[3] == 6 and out[4] == 3"),
    ("{fill: out, with: 3}, {run: twice, args: [initial(out), out]}", "out[3] == 0 and out[4] == 3"),
    ("{fill: out, with: -i}, {run: twice, args: [sorted(out), out]}", "out[0] == -46"),
    ("run: sneak", "out[0] == 9"),
    ("{loop: 3, as: t, steps: [{run: twice, global: t, args: [wide, out]}]}", "count(out != 0) == 2"),
]

# Steps, and the message of the input error that they give.
WRONG = [
    ("run: fixed", "kernel 'fixed' has no size"),
    ("{run: fixed, global: 4, local: 4}", "has reqd_work_group_size [2, 1, 1], but this launch has local size 4"),
    ("{run: ids, global: 6}", "'local' has 2 dimensions, but 'global' has 1"),
    ("{run: ids, global: [7, 4]}", "the global size 7 is not a multiple of the local size 3"),
    ("{run: twice, groups: 1, args: [out, out]}", "'groups' needs 'local'"),
    ("{run: sneak, groups: 1, local: 2 * device.max_work_group_size}", "is over the limit of"),
    ("{run: take, args: {spare: {local_bytes: device.local_memory + 1}}}", "bytes of local memory, over the limit of"),
    ("{run: twice, args: [out]}", "kernel 'twice' takes 2 arguments, but this list has 1"),
    ("{run: twice, args: {a: out, uot: out}}", "kernel 'twice' has no parameter 'uot'; did you mean 'out'?"),
    ("run: twice", "parameter 'a' has no argument, and no memory or value has its name"),
    ("{run: twice, args: [reals, out]}", "parameter 'a' points to int, but 'reals' holds float"),
    ("{run: twice, args: [three, out]}", "a 3-wide vector takes four slots"),
    ("{run: twice, args: [config, out]}", "parameter 'a' points to int, but 'config' holds Config"),
    ("{run: twice, args: [1, out]}", "parameter 'a' takes a buffer, a region of one, or null"),
    ('{run: twice, args: ["out[:, 0]", wide]}', "a kernel takes a contiguous region"),
    ('{run: twice, args: ["wide[1:]", out]}', "this region starts at byte 16 of 'wide'"),
    ('{run: twice, args: [wide, "wide[256:]"]}', "they are different regions"),
    ("{run: apart, args: [out, out]}", "one is declared restrict"),
    ("{run: twice, args: [out, initial(out)]}", "may be written, so it cannot take initial(...)"),
    ("{run: take, args: {small: 256}}", "parameter 'small': 256 does not fit uchar"),
    ("{loop: [1, -1], as: t, steps: [{run: take, args: {small: t}}]}", "parameter 'small': -1 does not fit uchar"),
    ("{run: take, args: {small: out}}", "takes a value of type uchar, but 'out' is memory"),
    ("{run: take, args: {lanes: [1, 2]}}", "parameter 'lanes' has type int3, but this list has 2 values"),
    ("{run: take, args: {config: 1}}", "or one element of struct memory"),
    ("{run: take, args: {spare: 4}}", "is __local memory, and takes {local: count}"),
]


def run_all(clpipe, bodies, status):
    clpipe.write("k.cl", SOURCE)
    return clpipe.run_text("---\n".join(DECLARED + body for body in bodies), status=status).cases


def test_sizes_and_arguments(clpipe):
    cases = run_all(clpipe, [f'steps: [{steps}]\nverify: [assert: "{truth}"]\n' for steps, truth in RIGHT], 0)
    assert sum(case["counts"]["builds"] for case in cases) == 1
    assert [case["counts"]["empty_launches"] for case in cases] == [0, 0, 1] + [0] * 9 + [1]


def test_mistakes(clpipe):
    cases = run_all(clpipe, [f"steps: [{steps}]\n" for steps, _ in WRONG], 2)
    for (steps, message), case in zip(WRONG, cases, strict=True):
        assert case["status"] == "error", steps
        assert message in case["message"], steps


def test_an_argument_error_shows_the_signature_and_a_failure_lists_bindings_by_name(clpipe):
    clpipe.write("k.cl", SOURCE)
    outcome = clpipe.run_text(DECLARED + "steps: [{run: twice, args: [reals, out]}]", status=2)
    assert "the kernel is twice(__global const int* a, __global int* out)" in outcome.text
    outcome = clpipe.run_text(DECLARED + "steps: [run: take]\nverify: [assert: false]", status=1)
    assert "arguments bound by their own names: take: out, small" in outcome.out


def test_constants_keep_their_type_and_every_bit(clpipe):
    clpipe.run_text(
        """
        params: {n: 3}
        constants:
          LEAST: -2 ** 31
          LEAST_LONG: -9223372036854775808
          HUGE: 0xffffffffffffffff
          WIDE: long(1)
          UNSIGNED: uint(1)
          SHORT: short(-2)
          SINGLE: float(0.1)
          TINY: 5e-324
          MINUS_INF: -inf
          YES: 1 < 2
          OUTER: 1
        defines:
          OFF: ${n > 5}
          ON: true
        memory:
          out: {type: long, shape: 13}
        kernels:
          show:
            global: OUTER - 1
            constants: {OUTER: OUTER + 1, n: n}
            source: |
              __kernel void show(__global long* out) {
                out[0] = LEAST; out[1] = sizeof(LEAST); out[2] = LEAST_LONG; out[3] = HUGE / 2;
                out[4] = sizeof(WIDE); out[5] = UNSIGNED - 2; out[6] = sizeof(SHORT); out[7] = as_int(SINGLE);
                out[8] = as_long(TINY); out[9] = 1-MINUS_INF > 0; out[10] = OUTER; out[11] = n;
              #if YES && ON && !defined(OFF) && SHORT == -2 && LEAST < 0 && UNSIGNED == 1
                out[12] = 1;
              #endif
              }
        steps:
          - run: show
        verify:
          - buffer: out
            equals: [LEAST, 4, LEAST_LONG, HUGE / 2, 8, 2 ** 32 - 1, 2, as_int(0.1f), 1, 1, 2, 3, 1]
        """
    )


def test_a_kernel_whose_step_never_runs_is_not_built(clpipe):
    pipeline = """
        params: {wanted: false}
        kernels: {k: {source: "does not compile", global: 1}}
        steps: [{run: k, when: wanted}]
        verify: [assert: true]
        """
    assert clpipe.run_text(pipeline).case["counts"]["builds"] == 0
    assert "p.yaml:2:" in clpipe.run_text(pipeline, "-p", "wanted=true", status=2).text


def test_a_build_error_on_one_of_the_pipelines_names_says_so(clpipe):
    rest = "steps: [run: k]\nkernels: {k: {global: 1, source: 'kernel void k(int M) { int x = N; }'}}\n"
    outcome = clpipe.run_text(f"constants: {{M: 8}}\n{rest}---\nparams: {{N: 8}}\n{rest}", status=2)
    assert "the pipeline replaces 'M' with '8'" in outcome.text
    assert "'N' is a param, which only the host sees" in outcome.text


def test_a_buffer_is_the_pixels_of_a_buffer_image(clpipe):
    pipeline = """
        requires: [device.images]
        memory:
          a: {type: float4, shape: 512, init: i + lane}
          b: {type: float4, shape: 256}
        kernels:
          twice: {source: "kernel void twice(global float4* a) { a[get_global_id(0)] *= 2; }", global: 512}
          copy:
            global: 256
            source: |
              kernel void copy(read_only image1d_buffer_t from, write_only image1d_buffer_t to) {
                write_imagef(to, (int)get_global_id(0), read_imagef(from, (int)get_global_id(0)));
              }
        steps:
          - {run: copy, args: [a, b]}
          - verify: [{buffer: b, equals: i + lane}]
          - run: twice
          - {run: copy, args: [a, b]}
        verify:
          - {buffer: b, equals: 2 * (i + lane)}
    """
    clpipe.run_text(pipeline, "--strict")
    assert "takes a plain buffer" in clpipe.run_text(pipeline.replace("256}", "256, image: raw}"), status=2).err
    three_wide = pipeline.replace("float4, shape: 256", "float3, shape: 256")
    assert "1, 2 or 4 channels" in clpipe.run_text(three_wide, status=2).err

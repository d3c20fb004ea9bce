"""Kernels as libraries write them: structs, images, macros, non-uniform groups and includes named by macros."""

import json

import pytest

STRUCTS = """
defines:
  SCALED(x, by): ((x) * (by))
types:
  Entry: {struct: {tag: uchar, value: int}, packed: true}
  Mine: {struct: {add: int, by: "short[2]"}, align: 16}
memory: {e: {type: Entry, shape: 3, init: {fields: {tag: 9, value: i}}}}
kernels:
  apply:
    global: 3
    source: |
      typedef struct __attribute__((packed)) { uchar tag; int value; } Entry;
      typedef struct __attribute__((aligned(16))) { int add; short by[2]; } Rule;
      __kernel void apply(__global Entry* e, Rule rule) {
        e[get_global_id(0)].value = SCALED(e[get_global_id(0)].value, rule.by[1]) + rule.add;
      }
steps: [{loop: [1, 100], as: t, steps: [{run: apply, args: [e, {fields: {add: t, by: [0, 2]}}]}]}]
verify: [{buffer: e, equals: {fields: {tag: 9, value: 4 * i + 102}}}]
"""


def test_structs_in_place(clpipe):
    slips = {
        ("", ""): "",
        (", packed: true", ""): "the kernel's Entry has 5 bytes, but the pipeline's Entry has 8",
        (", align: 16", ""): "the kernel's Rule has 16 bytes, but the pipeline's Mine has 8",
        ("add: t, ", ""): "an argument needs every field of Mine, and 'add' has no value",
        ("[0, 2]", "[0, 99999]"): "99999 does not fit short",
    }
    cases = clpipe.run_text("---".join(STRUCTS.replace(*slip) for slip in slips), "--sanitize", status=2).cases
    for message, case in zip(slips.values(), cases, strict=True):
        assert case["status"] == ("error" if message else "passed")
        assert message in case["message"]


IMAGES = """
requires: [device.images]
memory:
  stack: {type: float4, shape: [3, 2, 2], init: i, image: raw, layers: true}
  rows: {type: float4, shape: [3, 2], image: raw, layers: true}
  line: {type: float4, shape: 3, init: 100 * lane}
  out: {type: float4, shape: 3}
kernels:
  gather:
    global: 3
    source: |
      __kernel void gather(read_only image2d_array_t stack, write_only image1d_array_t rows,
                           read_only image1d_buffer_t line, write_only image1d_buffer_t out) {
        const int k = get_global_id(0);
        write_imagef(out, k, read_imagef(stack, (int4)(1, 0, k, 0)) + read_imagef(line, k));
        write_imagef(rows, (int2)(1, k), (float4)k);
      }
steps: [run: gather, swap: [line, out], {fill: line, with: line + 1000}, run: gather]
verify:
  - {buffer: out, equals: 2 * (4 * i + 1) + 100 * lane + 1000}
  - {buffer: "rows[:, 1]", equals: i0}
"""


@pytest.mark.parametrize("options", [[], ["--sanitize"]])
def test_layers_and_buffers_as_images(clpipe, options):
    slips = {
        ("", ""): "",
        ("i, image: raw, layers: true", "i, image: raw"): "is an image2d_array_t, but 'stack' has no 'layers: true'",
        ("float4, shape: 3", "float3, shape: 3"): "an image has 1, 2 or 4 channels, not 3",
    }
    cases = clpipe.run_text("---".join(IMAGES.replace(*slip) for slip in slips), *options, status=2).cases
    for message, case in zip(slips.values(), cases, strict=True):
        assert case["status"] == ("error" if message else "passed")
        assert message in case["message"]


def test_copies_of_images_and_of_bytes(clpipe):
    clpipe.run_text(
        """
        memory:
          flat: {type: float, shape: 8, init: i}
          picture: {type: float, shape: [2, 3], image: raw}
          back: {type: float, shape: 6}
          bits: {type: uint2, shape: 4, init: 0}
        kernels: {touch: {global: 1, source: "__kernel void touch(__global uint2* bits) { bits[0].x = 7; }"}}
        steps:
          - {copy: "flat[2:]", to: picture}
          - {copy: picture, to: back}
          - run: touch
          - {copy: {reinterpret: "back[2:]"}, to: "bits[1:3]"}
        verify:
          - {buffer: bits, equals: [7, 0, as_uint(4.0), as_uint(5.0), as_uint(6.0), as_uint(7.0), 0, 0]}
        """,
        "--strict",
    )


def test_a_smaller_last_group(clpipe):
    clpipe.write(
        "p.yaml",
        """
        params: {flags: {text: -cl-std=CL2.0}}
        memory: {a: {type: int, shape: 6}}
        kernels:
          size:
            source: "__kernel void size(__global int* a) { a[get_global_id(0)] = get_local_size(0); }"
            options: ${flags}
            global: 6
            local: 4
        steps: [run: size]
        verify: [{buffer: a, equals: [4, 4, 4, 4, 2, 2]}]
        """,
    )
    clpipe("check", "p.yaml")
    for flags in ["-cl-std=CL1.2", "-cl-std=CL2.0 -cl-uniform-work-group-size"]:
        assert "not a multiple" in clpipe("check", "p.yaml", "-p", f"flags={flags}", status=2).err
    is_able = json.loads(clpipe("devices", "--json").out)["devices"][0]["non_uniform_groups"]
    clpipe.run("p.yaml", "-d", "0", status=0 if is_able else 2)


def test_every_file_that_a_macro_can_name_is_in_the_cache_key(clpipe):
    clpipe.write(
        "k.cl",
        """
        #define TEXT(x) #x
        #define QUOTED(x) TEXT(x)
        #define JOIN(a, b) a ## b
        #ifdef NEVER
        #define INNER "absent.h"
        #endif
        #include QUOTED(FOLDER/JOIN(out, er).h)
        __kernel void put(__global int* a) { a[0] = V; }
        """,
    )
    clpipe.write("lib/outer.h", '#define INNER "inner.h"\n#include INNER\n')
    clpipe.write("lib/inner.h", '#include "value.h"\n')
    clpipe.write("value.h", "#define V 1\n")
    clpipe.write(
        "p.yaml",
        """
        memory: {a: {type: int, shape: 1}}
        kernels: {put: {file: k.cl, global: 1, options: -DFOLDER=lib}}
        steps: [run: put, record: {v: "a[0]"}]
        """,
    )

    def run():
        case = clpipe.run("p.yaml").case
        return case["counts"]["builds"], case["records"]["v"]

    assert [run(), run()] == [(1, 1), (0, 1)]
    clpipe.write("lib/value.h", "#define V 2\n")
    assert run() == (1, 2)
    clpipe.write("lib/value.h", "#define V 3\n")
    assert run() == (1, 3)

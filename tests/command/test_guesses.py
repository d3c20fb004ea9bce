"""`init` and `probe` on kernels written as libraries write them: offsets, strides, images, macros."""

import json

import pytest
import yaml

PRODUCTION = """
    #define ROW get_global_id(1)
    typedef unsigned int count_t;
    typedef struct { float gain, matrix[2][2]; count_t width; } Settings;
    int2 here() { return (int2)(get_global_id(0), ROW); }
    kernel void expose(read_only image2d_t in, write_only image2d_t out, Settings settings, sampler_t how) {
      if (here().x < settings.width)
        write_imagef(out, here(), convert_float4(read_imageui(in, how, here())) * settings.gain);
    }
    kernel void add_rows(global const char* src, ulong offset0, global void* dst, ulong dstOffset, int ne0, ulong nb0,
                         ulong nb1, ulong nb2) {
      const ulong row = get_group_id(0) * nb1 + get_group_id(1) * nb2;
      for (int k = get_local_id(0); k < ne0; k += get_local_size(0))
        *(global float*)((global char*)dst + dstOffset + row + k * nb0) =
            1 + *(global float*)(src + offset0 + row + k * nb0);
    }
    kernel void look_up(read_only image1d_buffer_t table, global float4* out, constant Settings* how) {
      out[get_global_id(0)] = how->gain * read_imagef(table, (int)get_global_id(0));
    }
    kernel void interior(global const float* a, global float* b, int across, int lda, int radius) {
      const int x = get_global_id(0), y = ROW;
      if (x >= across || x < radius || y < radius) return;
      b[y * lda + x] = a[(y - radius) * lda + x - radius];
    }
"""


def probe(clpipe, source, status=0):
    clpipe.write("k.cl", source)
    report = json.loads(clpipe("probe", "k.cl", "--timeout", 60, "--json", "-", status=status).out)
    return {row["kernel"]: row for row in report["kernels"]}


def test_a_draft_knows_extents_offsets_and_strides(clpipe):
    clpipe.write("k.cl", PRODUCTION)
    text = clpipe("init", "k.cl").out
    draft = yaml.safe_load(text)
    expose, add_rows, _, interior = (step["args"] for step in draft["steps"])
    assert draft["kernels"]["expose"]["global"] == ["side", "side"]
    assert [draft["memory"][expose[name]]["type"] for name in ("in", "out")] == ["uchar4", "float4"]
    assert draft["memory"]["expose_settings"]["init"] == {"fields": {"gain": 0.5, "matrix": 0.5, "width": "side"}}
    assert draft["memory"]["look_up_how"]["shape"] == 1
    assert list(add_rows.values()) == [
        *[{"reinterpret": "add_rows_src"}, 0, "add_rows_dst", 0],
        *["edge", 4, "4 * edge", "4 * edge * edge"],
    ]
    assert (draft["kernels"]["add_rows"]["global"], draft["kernels"]["add_rows"]["local"]) == (
        ["16 * edge", "edge"],
        [16, 1],
    )
    assert [interior[name] for name in ("across", "lda", "radius")] == ["side", "side", 1]
    check = "verify: [{buffer: 'add_rows_dst[:edge, :, :]', equals: '1 + add_rows_src[i]', tolerance: {rel: 1e-6}}]"
    clpipe.run_text(text + check, "--sanitize")


def test_probe_runs_the_same_guess(clpipe):
    rows = probe(clpipe, PRODUCTION)
    assert [(row["verdict"], row["sizing"]) for row in rows.values()] == [("ok", "shaped")] * 4
    assert rows["interior"]["reason"] == "with shaped sizes, after no output with flat ones"


def test_other_sizes_excuse_a_guess_but_not_an_overrun(clpipe):
    source = """
        kernel void backwards(global const int* a, global int* b, int n) { b[4 - n + (int)get_global_id(0)] = a[1]; }
        kernel void shifted(global const int* a, global int* b, int n) {
          const int id = get_group_id(0) * get_local_size(0) + get_local_id(0);
          if (id < n) b[id + 1] = a[id];
        }
        kernel void past_rows(global float* b, int w) { b[get_global_id(1) * w + (int)get_global_id(0) + 1] = 7; }
        kernel void flat(global int* a, int n) { if (n == 1024 && get_global_size(0) == n) a[get_global_id(0)] *= 2; }
    """
    rows = probe(clpipe, source, status=1)
    assert {name: (row["verdict"], row["sizing"]) for name, row in rows.items()} == {
        "backwards": ("ok", "smallest"),
        "shifted": ("crash", "flat"),
        "past_rows": ("crash", "flat"),
        "flat": ("ok", "flat"),
    }
    assert rows["shifted"]["reason"] == "it writes outside the 1024 elements of 'b'"


def test_names_that_the_host_defines_are_guessed_from_their_use(clpipe):
    source = """
        #ifdef SOME_GPU
        #define LANES 4
        #endif
        #if defined BORDER_WRAP
        #elif defined BORDER_CLAMP
        #else
        #error choose a border
        #endif
        kernel void k(global const uchar* src, global uchar* dst) {
          const int at = get_global_id(0) * rowsPerItem * (int)sizeof(srcT);
          *(global srcT*)(dst + at) = convertToDst((WT)LANES * *(global const srcT*)(src + at));
        }
    """
    clpipe.write("k.cl", source)
    text = clpipe("init", "k.cl").out
    draft = yaml.safe_load(text)
    assert draft["types"] == {"srcT": "float", "WT": "float"}
    assert draft["constants"] == {"BORDER_WRAP": 1, "rowsPerItem": 1, "LANES": 4}
    clpipe.run_text(text + "verify: [{buffer: 'dst[:n]', equals: '4 * src[i]'}]")


@pytest.mark.parametrize(("command", "status"), [("init", 2), ("probe", 1)])
def test_kernels_behind_macros_are_pointed_out(clpipe, command, status):
    source = """
        #ifdef WITH_DOUBLES
        typedef double real;
        #endif
        #if defined(OP_ADD)
        kernel void add() {}
        #elif OP == 2
        __kernel void multiply() {}
        #endif
    """
    clpipe.write("k.cl", source)
    assert (
        "every kernel is behind a test of OP_ADD or OP; choose with -D" in clpipe(command, "k.cl", status=status).text
    )

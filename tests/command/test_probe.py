"""`clpipe probe` gives each kernel its verdict, whatever the others do."""

import csv
import json

KERNELS = """
    #define ID get_global_id(0)
    kernel void scale(global const float3* a, global float3* b, local int* spare, int n, float by) {
      if (ID < n) b[ID] = by * a[ID];
    }
    kernel void idle(global float* a) {}
    kernel void deaf(global const int* a, global int* b) { b[0] = 7; }
    kernel void wild(global int* a) { *(global volatile int*)(size_t)(a[ID] % 2 + 8) = 1; }
    kernel void restless(global ulong* a) { a[ID] = (ulong)a; }
    kernel void picture(read_only image2d_array_t src) {}
    kernel void overrun(global int* a) { a[ID + 1] = 5; }
    kernel __attribute__((reqd_work_group_size(4, 2, 1))) void gather(global const uchar* at, global int* b, char n) {
      b[ID] = at[at[ID]] + n;
    }
"""
SCALE = "kernel void scale(global T* a) { a[get_global_id(0)] *= 2; }"


def test_each_verdict(clpipe):
    clpipe.write("k.cl", KERNELS)
    clpipe.write("=broken.cl", "kernel void k() { nothing; }")
    clpipe.write("empty.cl", "// no kernel")
    files = ["=broken.cl", "k.cl", "empty.cl"]
    words = ["--size", 512, "-j", 2, "--timeout", 120, "--json", "r.json", "--csv", "r.csv"]
    outcome = clpipe("probe", *files, *words, status=1)
    rows = json.loads((clpipe.path / "r.json").read_text())["kernels"]
    assert [(row["kernel"], row["verdict"]) for row in rows] == [
        (None, "build error"),
        ("scale", "ok"),
        ("idle", "no output"),
        ("deaf", "input insensitive"),
        ("wild", "crash"),
        ("restless", "nondeterministic"),
        ("picture", "no output"),
        ("overrun", "crash"),
        ("gather", "ok"),
        (None, "build error"),
    ]
    assert rows[0]["reason"].startswith("=broken.cl:1: use of undeclared identifier 'nothing'")
    assert rows[1]["bytes"] == 512 * 16 * 3
    assert rows[1]["seconds"] >= 0
    assert rows[7]["reason"] == "it writes outside the 512 elements of 'a'"

    *lines, summary = outcome.out.splitlines()
    assert all(row["verdict"] in line for row, line in zip(rows, lines, strict=True))
    assert summary.startswith("2 ok, 2 no output,")
    table = list(csv.DictReader((clpipe.path / "r.csv").open()))
    assert [row["verdict"] for row in table] == [row["verdict"] for row in rows]
    assert table[0]["file"] == "'=broken.cl"


def test_a_kernel_that_never_ends_is_stopped(clpipe):
    clpipe.write("k.cl", "kernel void spin(global volatile int* a) { while (a[0] >= 0) a[1] += 1; }")
    assert "timeout" in clpipe("probe", "k.cl", "--timeout", 1, status=1).out.splitlines()[0]


def test_all_ok_exits_0_and_a_report_can_take_standard_output(clpipe):
    clpipe.write("k.cl", SCALE)
    report = json.loads(clpipe("probe", "k.cl", "-DT=int", "--json", "-").out)
    assert (report["size"], report["kernels"][0]["verdict"]) == (1024, "ok")


def test_sizes_that_the_kernel_cannot_take_are_bad_arguments(clpipe):
    clpipe.write(
        "k.cl",
        """
        kernel void roomy(local double16* a) {}
        kernel __attribute__((reqd_work_group_size(7, 1, 1))) void odd(global int* a) {}
        """,
    )
    roomy, odd, _ = clpipe("probe", "k.cl", "--size", 2**20, status=1).out.splitlines()
    assert "bad arguments" in roomy
    assert "lower --size" in roomy
    assert "--size must be a multiple of the kernel's work-group size, 7" in odd


def test_wrong_usage_runs_nothing(clpipe):
    clpipe.write("k.cl", SCALE)
    assert "cannot read 'absent.cl'" in clpipe("probe", "k.cl", "absent.cl", status=2).err
    assert "would replace" in clpipe("probe", "k.cl", "--json", "k.cl", status=2).err
    assert (clpipe.path / "k.cl").read_text() == SCALE

"""Reading and writing .npz archives."""

import io
import zipfile

import numpy as np
import pytest

CHECKPOINT = """
types: {S: {struct: {c: char, k: long}}}
memory:
  u: {type: float3, shape: [400, 400], init: i + lane}
  s: {type: S, shape: 2, init: {fields: {c: 1, k: i}}}
  n: {type: short, shape: [2, 2], init: i}
steps:
  - save: {u: u, s: s, column: "n[:, 1]", corner: "n[1, 1]", t: 0.5, done: true, none: "n[0:0]", é: -1}
    to: out/state.npz
"""


def test_a_checkpoint_is_what_numpy_loads_and_has_the_same_bytes_everywhere(clpipe):
    clpipe.run_text(CHECKPOINT)
    path = clpipe.path / "out" / "state.npz"
    with np.load(path) as z:
        assert list(z) == ["u", "s", "column", "corner", "t", "done", "none", "é"]
        assert np.array_equal(z["u"], np.arange(160000).reshape(400, 400, 1) + np.arange(3))
        assert z["s"].tolist() == [(1, 0), (1, 1)]
        assert [(z[name].tolist(), z[name].dtype.name) for name in list(z)[2:]] == [
            ([1, 3], "int16"),
            (3, "int16"),
            (0.5, "float64"),
            (True, "bool"),
            ([], "int16"),
            (-1, "int64"),
        ]
    with zipfile.ZipFile(path) as archive:
        assert {entry.date_time for entry in archive.infolist()} == {(1980, 1, 1, 0, 0, 0)}
    first = path.read_bytes()
    clpipe.run("p.yaml", env={"TZ": "XXX-13"})
    assert path.read_bytes() == first

    broken = "memory: {a: {type: int, shape: 1, init: 0}}\nsteps: [{save: {a: a, b: '1 / a[0]'}, to: out/state.npz}]"
    clpipe.run_text(broken, status=2)
    assert path.read_bytes() == first
    assert [file.name for file in path.parent.iterdir()] == ["state.npz"]


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_an_array_is_read_and_compared(clpipe, save):
    u = np.asfortranarray(np.arange(150_000, dtype=">i8").reshape(2, -1))
    save(clpipe.path / "in.npz", u=u, off=u + (u == 7))
    checks = clpipe.run_text(
        """
        memory: {u: {type: float, init: {file: in.npz, array: u}}}
        verify: [{buffer: u, equals: i}, {buffer: u, equals: {file: in.npz, array: "off"}}]
        """,
        status=1,
    ).case["checks"]
    assert [check["mismatches"] for check in checks] == [0, 1]


def test_what_was_raw_stays_raw(clpipe):
    np.savez(clpipe.path / "one.npz", np.ones(2, np.uint8))
    size = (clpipe.path / "one.npz").stat().st_size
    clpipe.run_text(
        f"""
        memory:
          bytes: {{type: uchar, init: {{file: one.npz}}}}
          named: {{type: uchar, init: {{file: one.npz, array: arr_0}}}}
          start: {{type: ushort, init: {{file: one.npz, count: 1}}}}
          a: {{type: int, shape: 2, init: i}}
          b: {{type: int, shape: 2}}
        steps: [{{save: a, to: a.npz}}, {{fill: b, with: {{file: a.npz}}}}]
        verify: [assert: "len(bytes) == {size} and len(named) == 2 and start[0] == 0x4b50 and b[1] == 1"]
        """
    )
    assert (clpipe.path / "a.npz").read_bytes() == np.arange(2, dtype=np.int32).tobytes()


def test_a_wrong_archive_is_refused_with_its_cause(clpipe):
    np.savez(clpipe.path / "two.npz", alpha=np.arange(4.0), beta=np.ones(4))
    whole = (clpipe.path / "two.npz").read_bytes()
    clpipe.write("cut.npz", whole[:200])
    clpipe.write("flipped.npz", whole.replace(np.float64(3).tobytes(), np.float64(4).tobytes()))
    npy = io.BytesIO()
    np.save(npy, np.zeros(4))
    with zipfile.ZipFile(clpipe.path / "long.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.npy", npy.getvalue() + bytes(5_000_000))
    wanted = {
        "two.npz": "'two.npz' holds 2 arrays; say which with 'array'",
        "two.npz, array: alpah": "'two.npz' has no array 'alpah'; did you mean 'alpha'?",
        "two.npz, array: alpha, format: raw": "'two.npz' is not read as an archive, so it has no 'array'",
        "cut.npz": "'cut.npz' is not a .npz archive, or is cut short",
        "flipped.npz, array: alpha": "the array 'alpha' of 'flipped.npz' is damaged: CRC error",
        "long.npz": "the array 'a' of 'long.npz' is too long: its shape [4] takes 32 bytes, "
        "and 5000032 follow its header",
    }
    documents = [f"memory: {{u: {{init: {{file: {file}}}}}}}\nverify: [assert: len(u) > 0]\n" for file in wanted]
    assert [case["message"] for case in clpipe.run_text("---\n".join(documents), status=2).cases] == [*wanted.values()]


def test_update_leaves_an_archive_alone(clpipe):
    np.savez(clpipe.path / "gold.npz", a=np.ones(2))
    before = (clpipe.path / "gold.npz").read_bytes()
    pipeline = "memory: {a: {type: float, shape: 2, init: 0}}\nverify: [{buffer: a, equals: {file: gold.npz}}]"
    message = clpipe.run_text(pipeline, "--update", status=2).case["message"]
    assert message == "--update will not write 'gold.npz': it is an archive"
    assert (clpipe.path / "gold.npz").read_bytes() == before


def test_a_check_against_the_checkpoint_just_saved_warns(clpipe):
    pipeline = """
        memory: {a: {type: float, shape: 2, init: i}}
        steps: [{save: {t: 1, a: a}, to: s.npz}]
        verify: [{buffer: a, equals: {file: s.npz, array: a}}]
        """
    assert "has just been saved to" in clpipe.run_text(pipeline, "--strict", status=1).case["message"]

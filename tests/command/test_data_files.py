"""Data files, read and written through the command and compared with NumPy's own."""

import numpy as np
import pytest

SCALARS = {
    "char": "i1",
    "uchar": "u1",
    "short": "i2",
    "ushort": "u2",
    "int": "i4",
    "uint": "u4",
    "long": "i8",
    "ulong": "u8",
    "half": "f2",
    "float": "f4",
    "double": "f8",
}
BODY = """
types:
  Tag: {struct: {kind: uchar, weight: double}}
  Body: {struct: {id: short, pos: float3, tags: "Tag[2]", path: "int3[2]"}}
"""
TAG_FIELDS = [("kind", "u1"), ("weight", "f8")]
BODY_FIELDS = [("id", "i2"), ("pos", "f4", (3,)), ("tags", TAG_FIELDS, (2,)), ("path", "i4", (2, 3))]


def random_array(code, shape):
    """Random bits, so that every size of value turns up."""
    dtype = np.dtype(code)
    return np.frombuffer(np.random.default_rng(7).bytes(int(np.prod(shape)) * dtype.itemsize), dtype).reshape(shape)


def convert(clpipe, jobs, preamble=""):
    """Loads and saves each (source, type or None, target) in one pipeline."""
    memory = "".join(
        f"  m{k}: {{{f'type: {kind}, ' if kind else ''}init: {{file: {source}}}}}\n"
        for k, (source, kind, _) in enumerate(jobs)
    )
    steps = "".join(f"  - {{save: m{k}, to: {target}}}\n" for k, (_, _, target) in enumerate(jobs))
    clpipe.run_text(f"{preamble}memory:\n{memory}steps:\n{steps}")


def test_every_type_order_and_version_comes_back_as_numpy_would_save_it(clpipe):
    originals = {}
    for code in SCALARS.values():
        for k, (byte_order, order) in enumerate([("<", "C"), (">", "C"), ("<", "F"), (">", "F")]):
            array = random_array(code, (2, 3, 4))
            stored = array if byte_order == "<" else array.byteswap().view(array.dtype.newbyteorder(">"))
            originals[f"{code}_{k}.npy"] = array
            with open(clpipe.path / f"{code}_{k}.npy", "wb") as file:
                np.lib.format.write_array(file, np.array(stored, order=order), version=(1 + k % 3, 0))
    convert(clpipe, [(name, None, f"out/{name}") for name in originals])
    for name, array in originals.items():
        found = np.load(clpipe.path / "out" / name)
        assert (found.dtype, found.shape, found.tobytes()) == (array.dtype, array.shape, array.tobytes()), name


@pytest.mark.parametrize(
    ("array", "kind", "expected"),
    [
        (np.array([True, False]), None, np.array([1, 0], "u1")),
        (np.float32(2.5), None, np.array([2.5], "f4")),
        (np.zeros((0, 3)), None, np.zeros((0, 3))),
        (np.array([1 + 2j, 3 - 4j], ">c8"), None, np.array([[1, 2], [3, -4]], "f4")),
        (np.arange(12).reshape(3, 2, 2).T, "float3", np.arange(12, dtype="f4").reshape(3, 2, 2).T),
        (np.array([0.1, 65504]), "half", np.array([0.1, 65504], "f2")),
        (np.array([(1, 2)], [(("x", "s0"), "f4"), (("y", "s1"), "f4")]), "int2", np.array([[1, 2]], "i4")),
    ],
)
def test_arrays_become_elements(clpipe, array, kind, expected):
    np.save(clpipe.path / "in.npy", array)
    convert(clpipe, [("in.npy", kind, "out.npy")])
    found = np.load(clpipe.path / "out.npy")
    assert (found.dtype, found.shape, found.tolist()) == (expected.dtype, expected.shape, expected.tolist())


def test_structured_arrays_match_by_name_whatever_their_padding(clpipe):
    packed = random_array(BODY_FIELDS, (5,))
    padded = np.zeros(5, np.dtype(BODY_FIELDS[::-1], align=True))
    for name in packed.dtype.names:
        padded[name] = packed[name]
    np.save(clpipe.path / "in.npy", padded)
    convert(clpipe, [("in.npy", "Body", "out.npy"), ("in.npy", None, "own.npy")], BODY)
    found = np.load(clpipe.path / "out.npy")
    assert (found.dtype, found.tobytes()) == (packed.dtype, packed.tobytes())
    assert np.load(clpipe.path / "own.npy")["path"].tobytes() == packed["path"].tobytes()


def test_tables_and_raw_files_agree_with_numpy(clpipe):
    arrays = {kind: np.nan_to_num(random_array(code, (20, 5))) for kind, code in SCALARS.items()}
    jobs = []
    for kind, array in arrays.items():
        np.savetxt(clpipe.path / f"{kind}.txt", array, "%.18e" if array.dtype.kind == "f" else "%d", header="a b")
        array.tofile(clpipe.path / f"{kind}.bin")
        jobs += [(f"{kind}.txt", kind, f"out/{kind}.bin"), (f"{kind}.bin", kind, f"out/{kind}.csv")]
    convert(clpipe, jobs)
    for kind, array in arrays.items():
        assert (clpipe.path / "out" / f"{kind}.bin").read_bytes() == array.tobytes(), kind
        assert np.loadtxt(clpipe.path / "out" / f"{kind}.csv", array.dtype).tobytes() == array.tobytes(), kind


def test_saved_poison_never_matches(clpipe):
    clpipe.run_text("memory: {a: {type: float, shape: 2}}\nsteps: [{save: a, to: a.npy}]\n")
    assert np.isnan(np.load(clpipe.path / "a.npy")).all()
    outcome = clpipe.run_text("memory: {a: {init: {file: a.npy}}}\nverify: [{buffer: a, equals: nan}]\n", status=1)
    assert "unwritten" in outcome.text


def test_a_table_error_points_at_the_cell(clpipe):
    clpipe.write("d.csv", "x;y\n1,5;2\n3;4 m\n")
    outcome = clpipe.run_text(
        "memory: {a: {type: float, init: {file: d.csv}}}\nverify: [assert: len(a) > 0]\n", status=2
    )
    assert "d.csv:3:3: error: '4 m' is not a number\n    3 | 3;4 m\n      |   ^~~\n" in outcome.err


def test_what_a_png_cannot_hold_is_found_before_the_run(clpipe):
    old = clpipe.write("a.png", b"old")
    outcome = clpipe.run_text(
        "memory: {a: {type: float, shape: [2, 2], init: 0}}\nsteps: [{save: a, to: a.png}]", status=2
    )
    assert "p.yaml:2:" in outcome.err
    assert "cannot write float to the PNG file" in clpipe("check", "p.yaml", status=2).text
    assert old.read_bytes() == b"old"


def test_another_format_under_a_raw_name_is_refused_until_the_format_is_given(clpipe):
    def run(keys, status):
        memory = f"memory: {{a: {{type: float, init: {{file: a.bin{keys}}}}}}}\n"
        return clpipe.run_text(memory + "verify: [assert: len(a) == 8]\n", status=status)

    with open(clpipe.path / "a.bin", "wb") as file:
        np.save(file, np.arange(8, dtype="f4"))
    assert "'a.bin' is a NumPy array, but would be read as raw float values; add 'format: npy'" in run("", 2).err
    run(", format: npy", 0)
    run(", format: raw", 1)
    with open(clpipe.path / "a.bin", "wb") as file:
        np.savez(file, np.arange(8))
    assert "is a zip archive" in run("", 2).err


def test_a_picture_header_read_as_pixels_draws_a_warning(clpipe):
    clpipe.write("a.pgm", b"P5\n# by hand\n2 2\n255\n\n\2\3\4")
    pipeline = "memory: {a: {type: uchar, init: {file: a.pgm}}}\nverify: [assert: 'a[len(a) - 1] == 4']\n"
    text = clpipe.run_text(pipeline, "--strict", status=1).text
    assert "'a.pgm' is a PGM or PPM picture, and its header is read as pixels" in text
    assert "add 'offset: 21'" in text
    clpipe.run_text(pipeline.replace("a.pgm", "a.pgm, format: raw"), "--strict")
    pixels = pipeline.replace("a.pgm", "a.pgm, offset: 21").replace("]\n", ", {buffer: a, equals: [10, 2, 3, 4]}]\n")
    clpipe.run_text(pixels, "--strict")

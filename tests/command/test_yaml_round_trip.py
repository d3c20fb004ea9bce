"""Seeded random pipelines, written in every style of PyYAML, ruamel.yaml and json, load byte for byte."""

import io
import json
import random

import pytest
import ruamel.yaml
import yaml

PIECES = [
    *"  \n\n\t\r\0\x1b\x7f\xa0\ufeff:,#?-()[]{}'\"\\!&*|>%@`~=é水😀“”",
    *[" - ", ": ", ", ", " #", " ? ", "\n\n", "---", "...", "%YAML ", "null", "true", "1e3", "<<", "\\ud83d"],
]


def random_text(rng):
    pieces = [*rng.sample(PIECES, rng.randint(1, 6)), "a", "word", " "]
    return "".join(rng.choices(pieces, k=rng.choice([1, 2, 3, 5, 10, 40, 100])))


def random_pipeline(rng):
    """Its checks compare each text with its bytes. Long names become `? ` keys, and shared maps anchors."""
    terms = rng.randint(1, 60)
    formula = " - ".join(["max(1000, 1)"] + ["10"] * terms)
    memory = {"sums": {"type": "int", "shape": 3, "init": [formula, 7, f"1 > 0 ? {formula} : 0"]}}
    verify = [{"buffer": "sums", "equals": [1000 - 10 * terms, 7, 1000 - 10 * terms]}, {"assert": True}]
    for k in range(12):
        text = random_text(rng)
        name = f"t{k}" + "_" * rng.choice([0, 0, 0, 140])
        memory[name] = {"type": "uchar", "init": {"text": text}}
        verify.append({"buffer": name, "equals": {"hex": text.encode().hex()}})
        if rng.random() < 0.2:
            verify.append({"buffer": name, "equals": memory[name]["init"]})
    return {"memory": memory, "verify": verify}


def random_style(rng):
    return {
        "default_style": rng.choice([None, None, None, '"', "'", "|", ">"]),
        "default_flow_style": rng.choice([False, True, None]),
        "width": rng.choice([10, 20, 40, 80, 1000]),
        "allow_unicode": rng.random() < 0.5,
        "explicit_start": rng.random() < 0.3,
        "explicit_end": rng.random() < 0.3,
        "version": rng.choice([None, None, (1, 1), (1, 2)]),
    }


def with_json(rng, pipeline):
    indent, separators = rng.choice([None, 0, 2, "\t"]), rng.choice([None, (",", ":")])
    return json.dumps(pipeline, indent=indent, separators=separators, ensure_ascii=rng.random() < 0.5), json.loads


def with_pyyaml(rng, pipeline):
    dumper = rng.choice([yaml.SafeDumper, yaml.CSafeDumper])
    return yaml.dump(pipeline, Dumper=dumper, indent=rng.choice([2, 3, 4, 8]), **random_style(rng)), yaml.safe_load


def with_ruamel(rng, pipeline):
    writer = ruamel.yaml.YAML(typ=rng.choice(["rt", "safe"]), pure=True)
    for name, value in random_style(rng).items():
        setattr(writer, name, value)
    if rng.random() < 0.5:
        writer.indent(*rng.choice([(2, 4, 2), (4, 4, 2), (4, 6, 3)]))
    stream = io.StringIO()
    writer.dump(pipeline, stream)
    return stream.getvalue(), ruamel.yaml.YAML(typ="safe", pure=True).load


def reads_back(text, read, pipeline):
    try:
        return read(text) == pipeline
    except (yaml.YAMLError, ruamel.yaml.YAMLError):
        return False


@pytest.mark.parametrize("write", [with_json, with_pyyaml, with_ruamel])
def test_what_libraries_write_loads(clpipe, write):
    check_counts = {}
    for seed in range(150):
        rng = random.Random(seed)
        pipeline = random_pipeline(rng)
        text, read = write(rng, pipeline)
        # Both YAML libraries sometimes wrap text so that even they read it as something else.
        if reads_back(text, read, pipeline):
            clpipe.write(f"seeds/{seed}.yaml", text.encode())
            check_counts[str(seed)] = len(pipeline["verify"])
    assert len(check_counts) > 75
    cases = clpipe.run("seeds").cases
    assert {case["id"]: sum(c["status"] == "passed" for c in case["checks"]) for case in cases} == check_counts


def test_tuples_and_line_separators(clpipe):
    text = "one\u2028two\u2029three"
    pipeline = {
        "memory": {"a": {"type": "uchar", "shape": (1, 17), "init": {"text": text}}},
        "verify": ({"buffer": "a", "equals": {"hex": text.encode().hex()}},),
    }
    clpipe.write("p.yaml", yaml.dump(pipeline, allow_unicode=True).encode())
    assert [check["status"] for check in clpipe.run("p.yaml").case["checks"]] == ["passed"]

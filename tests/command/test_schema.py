"""The schema accepts every example, and the schema and the loader refuse the same wrong keys and forms."""

import json
import subprocess

import jsonschema
import pytest
import yaml
from conftest import EXECUTABLE, ROOT
from pages import yaml_blocks

EXAMPLES = {str(block): block.text for block in yaml_blocks() if not block.fails} | {
    str(file.relative_to(ROOT)): file.read_text(encoding="utf-8") for file in sorted(ROOT.glob("pipelines/**/*.yaml"))
}


@pytest.fixture(scope="module")
def validator():
    schema = json.loads(subprocess.run([EXECUTABLE, "schema"], capture_output=True, check=True).stdout)
    jsonschema.Draft7Validator.check_schema(schema)
    return jsonschema.Draft7Validator(schema)


@pytest.mark.parametrize("name", EXAMPLES)
def test_example_is_valid(validator, name):
    for document in yaml.safe_load_all(EXAMPLES[name]):
        validator.validate(document)


@pytest.mark.parametrize(
    "text",
    [
        "stpes: []",
        "memory: {a: {shpae: 4}}",
        "memory: {a: {init: {file: a, format: jpeg}}}",
        "memory: {a: {init: {text: a, hex: b}}}",
        "params: {n: [1, 2]}",
        "params: {n: }",
        "types: {V: {vector: float}}",
        "kernels: {k: {source: x, access: {a: readonly}}}",
        "steps: {run: k}",
        "steps: [k]",
        "steps: [copy: a]",
        "steps: [{run: k, print: a}]",
        "steps: [{run: k, args: [{sampler: {filter: cubic}}]}]",
        "steps: [{loop: 1, steps: [{print: a, timed: 3}]}]",
        "streams: {s: [{verify: [{buffer: a, equals: 1, tolerance: 0.1}]}]}",
    ],
)
def test_both_refuse(validator, clpipe, text):
    sound = "verify: [assert: true]\n"
    assert validator.is_valid(yaml.safe_load(sound))
    assert not validator.is_valid(yaml.safe_load(sound + text))
    clpipe.write("p.yaml", sound + text)
    assert "p.yaml:2:" in clpipe("check", "p.yaml", status=2).err


def test_every_key_is_described(validator):
    for section in [validator.schema, *validator.schema["definitions"].values()]:
        for key, value in section.get("properties", {}).items():
            assert value["description"].endswith("."), key

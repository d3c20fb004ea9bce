"""Spells Python's values as a pipeline or the command line would."""

import json
import math
import os
from collections.abc import Iterable, Mapping
from typing import Any, SupportsFloat

from clpipe._results import Error

AnyPath = str | os.PathLike[str]
Value = SupportsFloat | AnyPath


def holds_nan(value: Any) -> bool:
    """Whether it is an array with a NaN. In a pipeline's list, that would match a NaN as a typed `nan` does."""
    return hasattr(value, "tolist") and '"nan"' in json.dumps(plain(value))


def plain(value: Any) -> Any:
    """The same data, made only of what JSON has."""
    if isinstance(value, Mapping):
        if value.get("nan") != "equal" and holds_nan(value.get("equals")):
            raise Error("error: the array under 'equals' holds NaN; if that is what you expect, add 'nan': 'equal'")
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else str(float(value))
    if value is None or isinstance(value, str | int):
        return value
    if names := getattr(getattr(value, "dtype", None), "names", None):
        return {"fields": {name: plain(value[name]) for name in names}}
    # NumPy's arrays and scalars, and PyTorch's tensors. A long double stays one, having no match in Python.
    if hasattr(value, "tolist") and type(items := value.tolist()) is not type(value):
        return plain(items)
    raise Error(f"error: a pipeline cannot hold a value of type {type(value).__name__}")


def pipeline_text(pipeline: Mapping[str, Any]) -> str:
    """JSON is also YAML."""
    return json.dumps(plain(pipeline), indent=2, ensure_ascii=False)


def setting_text(name: str, value: object) -> bytes:
    """What would follow `-p name=`."""
    value = plain(value)
    if not isinstance(value, str | int | float):
        raise Error(f"error: '{name}' takes one number, bool or string, not {value!r}")
    return os.fsencode(value if isinstance(value, str) else json.dumps(value))


def is_one_value(text: bytes) -> bool:
    """Whether `--sweep`, which cuts at commas outside brackets, would take it whole and alone."""
    depth = 0
    for byte in text:
        depth += (byte in b"([{") - (byte in b")]}")
        if depth < 0 or (depth == 0 and byte == ord(",")):
            return False
    return depth == 0


def axis_text(name: str, values: Iterable[Value]) -> bytes:
    """What would follow `--sweep name=`."""
    if isinstance(values, str):
        return os.fsencode(values)
    if not isinstance(values, Iterable):
        raise Error(f"error: the axis '{name}' takes a list of values, not {values!r}")
    texts = [setting_text(name, value) for value in values]
    if not all(map(is_one_value, texts)):
        raise Error(f"error: a value of the axis '{name}' has a comma or an open bracket; put the axis in 'sweep'")
    return b",".join(texts)

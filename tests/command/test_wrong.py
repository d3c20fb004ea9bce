"""Each tests/wrong/NAME.yaml is refused with exactly the text of NAME.txt, and with no OpenCL driver.

After changing a message, run this with CLPIPE_REWRITE=1 and review the difference.
"""

import os
import shutil

import pytest
from conftest import ROOT

WRONG = ROOT / "tests" / "wrong"


@pytest.mark.parametrize("file", sorted(WRONG.glob("*.yaml")), ids=lambda file: file.stem)
def test_whole_message(clpipe, file):
    shutil.copy(file, clpipe.path)
    shutil.copytree(WRONG / "parts", clpipe.path / "parts")
    message = clpipe("check", file.name, status=2, env={"OCL_ICD_VENDORS": "/nonexistent"}).err
    if os.environ.get("CLPIPE_REWRITE"):
        file.with_suffix(".txt").write_text(message, encoding="utf-8")
    assert message == file.with_suffix(".txt").read_text(encoding="utf-8")

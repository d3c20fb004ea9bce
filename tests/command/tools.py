import os
import shutil

import pytest


def missing(reason):
    """Skips the test, or in CI fails it."""
    (pytest.fail if os.environ.get("CLPIPE_REQUIRE_TOOLS") else pytest.skip)(reason)


def require(*names):
    """The first of these programs on PATH."""
    for name in names:
        if found := shutil.which(name):
            return found
    return missing(f"{names[0]} is not installed")

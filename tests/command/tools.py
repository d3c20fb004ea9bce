import os
import shutil

import pytest


def require(*names):
    """The first of these programs on PATH. Without one the test is skipped, or in CI fails."""
    for name in names:
        if found := shutil.which(name):
            return found
    (pytest.fail if os.environ.get("CLPIPE_REQUIRE_TOOLS") else pytest.skip)(f"{names[0]} is not installed")

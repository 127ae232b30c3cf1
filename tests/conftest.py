import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def require():
    """Skip a test for a user who lacks something, but fail it in CI."""

    def check(present, what):
        if not present:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
        return present

    return check


@pytest.fixture(scope="session")
def data(require):
    folder = os.environ.get("WARDSIGHT_DATA")
    require(folder and Path(folder).is_dir(), "the recordings: set WARDSIGHT_DATA")
    return Path(folder).resolve()

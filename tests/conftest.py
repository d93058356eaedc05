import pytest
from hypothesis import settings

from facelib import load_faces

pytest_plugins = ["tests.photo_fixtures"]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def orl():
    return load_faces("orl")


@pytest.fixture(scope="session")
def orl_subset(orl):
    """Six subjects with ten images each."""
    return orl[:60]


@pytest.fixture(autouse=True)
def reset_loader_log_level(caplog):
    """Notebook 09 raises the level of this logger."""
    caplog.set_level("WARNING", "facelib.data")

import os

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path_factory):
    """Keep the developer's settings, keys and cache out of every test."""
    for name in list(os.environ):
        if name.startswith(("HARNESS_", "MODEL_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HARNESS_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))

import os
from contextlib import ExitStack

import pytest
from hypothesis import settings
from scripted_server import ScriptedServer, in_turn

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path_factory):
    """Keep the developer's settings, keys and cache out of every test."""
    for name in list(os.environ):
        if name.startswith(("HARNESS_", "MODEL_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HARNESS_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))
    monkeypatch.setenv("HARNESS_MULTILINGUAL_MODEL", "none")


@pytest.fixture
def serve():
    """Start a scripted server: `serve(script)`, or `serve(reply, ...)` for fixed turns."""
    with ExitStack() as stack:

        def start(*script):
            server = stack.enter_context(
                ScriptedServer(script[0] if callable(script[0]) else in_turn(*script))
            )
            server.flags = ["--model", "scripted", "--api-base", server.url]
            server.settings = {"model": "scripted", "api_base": server.url}
            return server

        yield start

from contextlib import ExitStack, closing

import pytest
from scripted_server import ScriptedServer

from harness.config.settings import Settings
from harness.models import connect

DEFAULTS = {"api_key": None, "context_window": 8192, "workers": 8, "retries": 3, "reply_cache": None}


@pytest.fixture
def stack():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def open_model(stack):
    def open_model(name="m", api_base=None, **options):
        settings = Settings(model=name, api_base=api_base, **DEFAULTS | options)
        return stack.enter_context(closing(connect.open_model(settings)))

    return open_model


@pytest.fixture
def serve(stack):
    """Starts a server with a script, or with responses to give in order, the last of them for ever."""

    def serve(*responses, pages=None):
        def in_order(request):
            return responses[min(len(server.requests), len(responses)) - 1]

        server = stack.enter_context(
            ScriptedServer(responses[0] if callable(responses[0]) else in_order, pages)
        )
        return server

    return serve


@pytest.fixture
def quick_backoff(monkeypatch):
    monkeypatch.setattr("harness.models.server.FIRST_BACKOFF", 0.001)

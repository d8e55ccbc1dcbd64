"""Real litellm, against scripted servers that speak as OpenAI and Anthropic do."""

from dataclasses import replace

import pytest
from scripted_server import Raw, error, say

from harness.models.base import ModelUnusable, Request

pytestmark = pytest.mark.usefixtures("quick_backoff")

HELLO = Request([{"role": "user", "content": "Hello"}], 50, seed=7, tools=True)


def test_a_parameter_that_the_provider_lacks_is_dropped(serve, open_model, monkeypatch):
    usage = {"input_tokens": 3, "output_tokens": 1}
    content = [{"type": "text", "text": "Hi"}]
    server = serve(Raw(200, {"model": "m", "content": content, "stop_reason": "end_turn", "usage": usage}))
    monkeypatch.setenv("ANTHROPIC_API_BASE", server.url.removesuffix("/v1"))
    model = open_model("anthropic/claude-test", api_key="sk-ant-123456")
    assert model.complete(replace(HELLO, reasoning=False)).content == "Hi"
    assert not {"seed", "thinking"} & set(server.requests[0])


def test_a_providers_key_from_the_environment_is_hidden(serve, open_model, monkeypatch):
    server = serve(error(429, "later", {"Retry-After": "0.2"}), say("Hi"), error(401, "Bad: sk-from-env-1"))
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", "sk-from-env-1")
    model = open_model("openai/m")
    reply = model.complete(HELLO)
    assert (reply.retries, len(server.requests), reply.waited >= 0.2) == (1, 2, True)
    with pytest.raises(ModelUnusable, match=r"Bad: \[key\]"):
        model.complete(HELLO)


def test_a_missing_key_is_named(serve, open_model, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", serve(error(401, "no key")).url)
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with pytest.raises(ModelUnusable, match="MODEL_API_KEY"):
        open_model("openai/m").complete(HELLO)


def test_a_name_that_no_provider_has_points_to_the_other_ways(open_model):
    with pytest.raises(ModelUnusable, match=r"--api-base"):
        open_model("SomeOrg/some-model").complete(HELLO)

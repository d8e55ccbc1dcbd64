"""Real litellm, against scripted servers that speak as Ollama and Anthropic do."""

import json
import socket
import time
from dataclasses import replace

import pytest
from scripted_server import Raw, error, say

from harness.models.base import ContextOverflow, ModelTimeout, ModelUnusable, Request, ToolsRefused

pytestmark = pytest.mark.usefixtures("quick_backoff")

HELLO = Request([{"role": "user", "content": "Hello"}], 50, seed=7, tools=True)


@pytest.fixture(autouse=True)
def no_stray_requests(serve, monkeypatch):
    """litellm's own look-ups go to its default server, whatever the request's."""
    default = serve(Raw(404))
    monkeypatch.setenv("OLLAMA_API_BASE", default.url)
    yield
    assert default.paths == []


def ollama(**message):
    counts = {"prompt_eval_count": 11, "eval_count": 5}
    return Raw(200, {"message": {"role": "assistant", "content": "", **message}, "done": True, **counts})


@pytest.mark.parametrize("suffix", ["", "/v1", "/api/chat"])
def test_ollama_gets_its_context_size_and_gives_a_call(serve, open_model, suffix, capsys):
    function = {"name": "python", "arguments": {"code": "1"}}
    server = serve(ollama(thinking="Hm.", tool_calls=[{"function": function}]))
    model = open_model(
        "ollama/qwen3:4b", f"http://127.0.0.1:{server.server_port}{suffix}", context_window=9000
    )
    reply = model.complete(replace(HELLO, reasoning=False))
    [sent] = server.requests
    assert (server.paths, sent["model"], sent["think"]) == (["/api/chat"], "qwen3:4b", False)
    assert sent["options"] == {"num_ctx": 9000, "num_predict": 50, "seed": 7, "temperature": 0}
    assert sent["tools"][0]["function"]["name"] == "python"
    assert json.loads(reply.calls[0].arguments) == {"code": "1"}
    assert (reply.reasoning, reply.prompt_tokens, reply.completion_tokens) == ("Hm.", 11, 5)
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("failure", [Raw(503, {"error": "busy"}), Raw(0), Raw(200, "<html>"), Raw(200, {})])
def test_only_the_harness_retries(serve, open_model, failure):
    server = serve(failure, ollama(content="Hi"))
    reply = open_model("ollama/m", server.url).complete(HELLO)
    assert (reply.content, reply.retries, len(server.requests)) == ("Hi", 1, 2)


@pytest.mark.parametrize(
    ("response", "raised"),
    [
        (Raw(404, {"error": "model 'm' not found"}), ModelUnusable),
        (Raw(400, {"error": "registry.ollama.ai/library/m:latest does not support tools"}), ToolsRefused),
        (Raw(400, {"error": "the input length exceeds the context length"}), ContextOverflow),
    ],
)
def test_ollamas_errors_mean_what_any_servers_do(serve, open_model, response, raised, capsys):
    with pytest.raises(raised, match=response.body["error"]):
        open_model("ollama/m", serve(response).url).complete(HELLO)
    assert capsys.readouterr().out == ""


def test_ollama_that_is_not_running_stops_the_run(open_model):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(ModelUnusable, match="Cannot reach"):
            open_model("ollama/m", f"127.0.0.1:{closed.getsockname()[1]}").complete(HELLO)


def test_ollama_times_out(serve, open_model):
    server = serve(lambda request: time.sleep(1) or ollama())
    with pytest.raises(ModelTimeout):
        open_model("ollama/m", server.url).complete(replace(HELLO, timeout=0.1))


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

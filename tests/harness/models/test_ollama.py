"""Scripted servers that speak as Ollama does."""

import json
import socket
import time
from dataclasses import replace

import pytest
from scripted_server import Raw

from harness.models.base import ContextOverflow, ModelTimeout, ModelUnusable, Request, ToolsRefused

pytestmark = pytest.mark.usefixtures("quick_backoff")

HELLO = Request([{"role": "user", "content": "Hello"}], 50, seed=7, tools=True)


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
    assert sent["options"] == {
        "num_ctx": 9000,
        "num_predict": 50,
        "seed": 7,
        "temperature": 0,
        "repeat_penalty": 1,
    }
    assert sent["truncate"] is sent["shift"] is False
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

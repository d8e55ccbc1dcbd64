"""Retries, refusals and keys, against a real HTTP server."""

import json
import random
import socket
import threading
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from scripted_server import Raw, error, say

from harness.models.base import (
    ContextOverflow,
    ModelTimeout,
    ModelUnusable,
    Request,
    ServiceFailure,
    ToolsRefused,
)

pytestmark = pytest.mark.usefixtures("quick_backoff")

HELLO = Request([{"role": "user", "content": "Hello"}], 50)
READING = replace(HELLO, reasoning=False, json_schema={"type": "object"})
WITH_TOOL = replace(HELLO, tools=True)
KEY = "sk-t0p/s3cret+key"
PASSING = [error(429, "slow down"), Raw(500), Raw(502, "<html>"), Raw(503), Raw(0), Raw(200, '{"choi')]
PASSING += [Raw(200, {"choices": []}), error(200, "upstream failed"), error(408, "timeout")]
PASSING += [error(400, "tool_use_failed"), error(500, "error parsing tool call: unexpected end of tools")]


@pytest.mark.parametrize(
    ("suffix", "path"),
    [
        *[(suffix, "/v1/chat/completions") for suffix in ("", "/", "/v1", "/v1/", "/v1/chat/completions/")],
        ("/proxy", "/proxy/v1/chat/completions"),
        ("/v1beta/openai", "/v1beta/openai/chat/completions"),
        ("/x/chat/completions?api-version=1", "/x/chat/completions?api-version=1"),
    ],
)
def test_an_address_may_be_given_in_any_of_its_forms(serve, open_model, suffix, path):
    server = serve(say("Hi"))
    assert open_model("Org/Name", f"127.0.0.1:{server.server_port}{suffix}").complete(HELLO).content == "Hi"
    assert (server.paths, server.keys, server.requests[0]["model"]) == ([path], [None], "Org/Name")


@pytest.mark.parametrize("address", ["ftp://host", "http://", "http://host:port", "http://[::1"])
def test_what_is_no_address_is_refused(open_model, address):
    with pytest.raises(ModelUnusable, match="--api-base"):
        open_model("m", address)


def test_a_request_carries_what_it_asks_for_and_no_more(serve, open_model):
    server = serve(say("Hi"))
    model = open_model("m", server.url, api_key=f"{KEY}\n")
    model.complete(WITH_TOOL)
    model.complete(READING)
    agent, reading = server.requests
    assert set(agent) == {"model", "messages", "max_tokens", "temperature", "seed", "tools"}
    assert set(reading) ^ set(agent) == {"tools", "response_format", "chat_template_kwargs"}
    assert reading["chat_template_kwargs"] == {"enable_thinking": False}
    assert server.keys == [f"Bearer {KEY}"] * 2


@pytest.mark.parametrize("failure", PASSING)
def test_a_passing_failure_is_retried(serve, open_model, failure):
    reply = open_model("m", serve(failure, failure, say("Hi")).url).complete(HELLO)
    assert (reply.content, reply.retries) == ("Hi", 2)


def test_retries_are_bounded_and_spoil_no_later_request(serve, open_model):
    model = open_model("m", serve(*[error(500, "out of order")] * 4, say("Hi")).url, retries=3)
    with pytest.raises(ServiceFailure, match=r"try 4.*out of order"):
        model.complete(HELLO)
    assert model.complete(HELLO).retries == 0


def test_retry_after_is_obeyed_and_costs_no_budget(serve, open_model):
    server = serve(error(429, "later", {"Retry-After": "0.3"}), say("Hi"))
    assert open_model("m", server.url).complete(HELLO).waited >= 0.3


def test_closing_ends_a_wait(serve, open_model):
    server = serve(error(429, "later", {"Retry-After": "100"}))
    model = open_model("m", server.url)
    threading.Timer(0.3, model.close).start()
    with pytest.raises(ServiceFailure, match="closed"):
        model.complete(HELLO)


def test_a_request_that_uses_all_its_time_is_a_timeout(serve, open_model):
    server = serve(lambda request: time.sleep(1) or say("Late"))
    with pytest.raises(ModelTimeout):
        open_model("m", server.url).complete(replace(HELLO, timeout=0.1))


def test_a_request_lost_by_a_quick_server_is_sent_again(serve, open_model, monkeypatch):
    monkeypatch.setattr("harness.models.server.MIN_PATIENCE", 0.2)
    released = threading.Event()
    server = serve(lambda request: (len(server.requests) == 2 and released.wait(30), say("Hi"))[1])
    model = open_model("m", server.url)
    model.complete(HELLO)
    assert model.complete(replace(HELLO, max_tokens=1)).retries >= 1
    released.set()


def test_every_request_gets_through_random_failures(serve, open_model):
    chance = random.Random(1)
    server = serve(lambda request: chance.choice(PASSING) if chance.random() < 0.3 else say("Hi"))
    model = open_model("m", server.url, retries=20)
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(model.complete, [HELLO] * 120))
    assert {reply.content for reply in replies} == {"Hi"}
    assert sum(reply.retries for reply in replies) == len(server.requests) - 120 > 0


def test_a_full_server_is_sent_less(serve, open_model):
    slots = threading.Semaphore(2)

    def script(request):
        if not slots.acquire(blocking=False):
            return error(429, "full")
        time.sleep(0.03)
        slots.release()
        return say("Hi")

    model = open_model("m", serve(script).url, workers=16, retries=100)
    with ThreadPoolExecutor(16) as pool:
        replies = list(pool.map(model.complete, [HELLO] * 48))
    assert sum(reply.retries for reply in replies) < 2 * len(replies)


@pytest.mark.parametrize(
    ("response", "advice"),
    [
        (error(401, "Unauthorized"), "MODEL_API_KEY"),
        (error(403, "Forbidden"), "MODEL_API_KEY"),
        (error(400, "API key not valid."), "MODEL_API_KEY"),
        (error(404, "The model `m` does not exist."), "--model"),
        (error(400, "Invalid model name passed in model=m"), "--model"),
        (Raw(429, {"error": {"code": "insufficient_quota"}}), "credit"),
        (Raw(404, "<html>Not Found</html>"), "--api-base"),
        (Raw(308, "", {"Location": "/elsewhere"}), "--api-base"),
    ],
)
def test_a_hopeless_server_is_asked_once(serve, open_model, response, advice):
    server = serve(response)
    model = open_model("m", server.url)
    for _ in range(2):
        with pytest.raises(ModelUnusable, match=advice):
            model.complete(HELLO)
    assert len(server.requests) == 1


def test_a_server_that_was_never_reached_stops_the_run(open_model):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(ModelUnusable, match="Cannot reach"):
            open_model("m", f"127.0.0.1:{closed.getsockname()[1]}", retries=1000).complete(HELLO)


@pytest.mark.parametrize("failure", [Raw(404), error(403, "flagged"), error(400, "odd prompt")])
def test_a_server_that_has_worked_fails_only_the_request(serve, open_model, failure):
    model = open_model("m", serve(say("Hi"), failure).url)
    model.complete(HELLO)
    with pytest.raises(ServiceFailure):
        model.complete(HELLO)


def test_a_server_that_goes_away_fails_only_the_request(serve, open_model):
    server = serve(Raw(200, say("Hi").body, {"Connection": "close"}))
    model = open_model("m", server.url)
    model.complete(HELLO)
    server.__exit__()
    with pytest.raises(ServiceFailure):
        model.complete(HELLO)


@pytest.mark.parametrize("name", ["seed", "chat_template_kwargs", "response_format", "temperature"])
@pytest.mark.parametrize(
    "refusal",
    [
        lambda name, request: error(400, f"Unrecognized request argument supplied: {name}"),
        lambda name, request: error(500, f"Unsupported param: {name}"),
        lambda name, request: Raw(
            422, {"detail": [{"msg": "unknown field", "loc": [name], "input": request}]}
        ),
        lambda name, request: error(400, "Bad request"),
    ],
)
def test_a_refused_parameter_is_dropped_for_good(serve, open_model, name, refusal):
    server = serve(lambda request: refusal(name, request) if name in request else say("Hi"))
    model = open_model("m", server.url, retries=0)
    with ThreadPoolExecutor(4) as pool:
        assert {reply.content for reply in pool.map(model.complete, [READING] * 4)} == {"Hi"}
    server.requests.clear()
    model.complete(READING)
    [sent] = server.requests
    assert set(sent) >= {"max_tokens", "temperature", "seed", "chat_template_kwargs", "response_format"} - {
        name
    }


def test_max_tokens_takes_the_name_that_the_server_wants(serve, open_model):
    refusal = error(
        400, "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."
    )
    server = serve(lambda request: refusal if "max_tokens" in request else say("Hi"))
    open_model("m", server.url).complete(HELLO)
    assert server.requests[-1]["max_completion_tokens"] == 50


def test_parameters_are_kept_if_dropping_them_did_not_help(serve, open_model):
    server = serve(lambda request: say("Hi") if request["messages"] == HELLO.messages else error(400, "odd"))
    model = open_model("m", server.url)
    with pytest.raises(ServiceFailure, match="odd"):
        model.complete(replace(WITH_TOOL, messages=[{"role": "user", "content": "?"}]))
    model.complete(WITH_TOOL)
    assert set(server.requests[-1]) == set(server.requests[0])


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'),
        error(500, "tools param requires --jinja flag"),
        error(400, "registry.ollama.ai/library/gemma:2b does not support tools"),
        error(404, "No endpoints found that support tool use."),
        error(400, "Function calling is not enabled for models/gemma"),
        error(400, "Bad request"),
    ],
)
def test_refused_tools_are_not_offered_again(serve, open_model, refusal):
    server = serve(lambda request: refusal if "tools" in request else say("Hi"))
    model = open_model("m", server.url)
    with pytest.raises(ToolsRefused):
        model.complete(WITH_TOOL)
    server.requests.clear()
    with pytest.raises(ToolsRefused):
        model.complete(WITH_TOOL)
    assert model.complete(HELLO).content == "Hi"
    [sent] = server.requests
    assert {"seed", "temperature", "max_tokens"} <= set(sent)


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "This model's maximum context length is 4096 tokens. However, you requested 5000 tokens"),
        error(400, "The decoder prompt (length 9000) is longer than the maximum model length of 8192."),
        error(400, "max_tokens must be at least 1, got -186."),
        error(400, "You passed 9000 input tokens. However, the model's context length is only 8192 tokens"),
        error(400, "the request exceeds the available context size, try increasing it"),
        Raw(500, {"error": "the input length exceeds the context length"}),
        error(400, "Your input exceeds the context window of this model."),
        error(400, "Input tokens exceed the configured limit of 272000 tokens."),
        error(400, "prompt is too long: 210000 tokens > 200000 maximum"),
        error(400, "input length and `max_tokens` exceed context limit: 198000 + 8192 > 200000"),
        Raw(413, "<html>Request Entity Too Large</html>"),
    ],
)
def test_an_overflow_is_recognised_at_once(serve, open_model, refusal):
    server = serve(refusal)
    with pytest.raises(ContextOverflow):
        open_model("m", server.url).complete(HELLO)
    assert len(server.requests) == 1


@pytest.mark.parametrize("status", [400, 401, 404, 413, 500])
@pytest.mark.parametrize("where", ["key", "password", "query"])
def test_no_error_shows_a_key(serve, open_model, status, where):
    def echo(request):
        told = json.dumps({"got": f"{'x' * 270} {KEY} {server.keys[-1]} {server.paths[-1]}"})
        return Raw(status, told.replace("/", "\\/"))

    server = serve(echo)
    quoted = "sk-t0p%2Fs3cret%2Bkey"
    url = {"password": server.url.replace("//", f"//me:{quoted}@"), "query": f"{server.url}?api-key={quoted}"}
    model = open_model("m", url.get(where, server.url), api_key=KEY if where == "key" else None)
    with pytest.raises((ModelUnusable, ServiceFailure, ContextOverflow)) as caught:
        model.complete(HELLO)
    assert "sk-t0p" not in "".join(traceback.format_exception(caught.value))


def test_tools_that_have_worked_outlast_a_crash_that_mentions_them(serve, open_model):
    model = open_model("m", serve(say("Hi"), error(500, "unexpected fault in tools.py"), say("Hi")).url)
    assert [model.complete(WITH_TOOL).retries for _ in range(2)] == [0, 1]


def test_a_key_in_the_path_is_not_shown(serve, open_model):
    url = serve(Raw(404)).url.replace("/v1", f"/{'0f' * 16}/v1")
    with pytest.raises(ModelUnusable, match=r"/\[key\]/v1"):
        open_model("m", url).complete(HELLO)


def test_a_key_is_hidden_in_replies_but_a_placeholder_is_not(serve, open_model):
    server = serve(say(f"EMPTY {KEY}"))
    assert open_model("m", server.url, api_key=KEY).complete(HELLO).content == "EMPTY [key]"
    assert open_model("m", server.url, api_key="EMPTY").complete(HELLO).content == f"EMPTY {KEY}"

"""The reply parser, the throttle, the reply cache and the manual model."""

import io
import json
import subprocess
import sys
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted_server import error, say

from harness.models.base import ModelUnusable, Request, ServiceFailure
from harness.models.faults import Response, classify, explanation, retry_after
from harness.models.replies import parse_reply
from harness.models.throttle import Throttle
from runs.events import Call

HELLO = Request([{"role": "user", "content": "Hello"}], 50)
KEYS = st.sampled_from(["content", "tool_calls", "function", "arguments", "name", "id", "text", "error"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
)


def parsed(message):
    return parse_reply({"choices": [{"message": message, "finish_reason": None}]}, str)


def test_a_loose_call_is_read():
    reply = parsed({"tool_calls": [{"id": None, "function": {"name": "python", "arguments": {"code": "é"}}}]})
    assert reply.calls == [Call(name="python", arguments='{"code": "é"}')]
    assert (reply.content, reply.finish_reason, reply.prompt_tokens) == ("", "stop", 0)
    assert parsed({"function_call": {"name": "python"}}).calls == [Call(name="python")]


@pytest.mark.parametrize(
    "message",
    [
        {"content": "Hi", "reasoning": "Hm"},
        {"content": [{"type": "text", "text": "H"}, "i"], "reasoning_content": "Hm"},
        {"content": [{"type": "thinking", "thinking": [{"text": "Hm"}]}, {"type": "text", "text": "Hi"}]},
    ],
)
def test_content_and_reasoning_are_found(message):
    assert (parsed(message).content, parsed(message).reasoning) == ("Hi", "Hm")


def test_a_lone_surrogate_is_replaced():
    assert parsed({"content": "a\ud83d 😀"}).content == "a? 😀"


@given(st.dictionaries(KEYS, JSON))
def test_any_message_gives_a_reply_that_can_be_saved(message):
    assert json.loads(parsed(message).model_dump_json())["finish_reason"] == "stop"


@given(st.integers(200, 599), JSON.map(json.dumps) | st.text())
def test_any_response_is_classified_and_explained(status, body):
    assert classify(Response(status, body))
    assert explanation(Response(status, body)).encode().startswith(b"HTTP")


def test_retry_after_is_seconds_or_a_date_within_bounds():
    def wait(value):
        return retry_after(Response(429, "", {"retry-after": value}))

    assert [wait(value) for value in ("2", "-1", "nan", "soon", "86400")] == [2, 0, 0, 0, 120]
    assert 30 < wait(format_datetime(datetime.now(UTC) + timedelta(minutes=1), usegmt=True)) <= 60


def test_the_throttle_ignores_scattered_refusals_falls_on_a_streak_and_recovers():
    throttle = Throttle(8)
    for _ in range(10):
        throttle.overloaded()
        throttle.succeeded()
    assert throttle.limit == 8
    with throttle, throttle:
        for _ in range(3):
            throttle.overloaded()
    assert throttle.limit == 2
    for _ in range(50):
        throttle.succeeded()
    assert throttle.limit == 8


def test_connecting_loads_nothing_heavy():
    code = """
import sys
from harness.config.settings import Settings
from harness.models.connect import open_model
for name, base in [("m", "localhost:1"), ("ollama/m", None), ("openai/m", None), ("manual", None)]:
    open_model(Settings(model=name, api_base=base))
assert not {"litellm", "httpx", "pandas"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_cache_answers_only_the_same_request_to_the_same_model(serve, open_model, tmp_path):
    server, other = serve(say("Hi")), serve(say("Hi"))

    def cached(request=HELLO, name="m", url=server.url):
        return open_model(name, url, reply_cache=tmp_path).complete(request).cached

    assert [cached(), cached(), cached(replace(HELLO, timeout=5))] == [False, True, True]
    assert not any([cached(replace(HELLO, attempt=2)), cached(name="n"), cached(url=other.url)])
    assert len(server.requests) == 3


def test_the_cache_keeps_no_error_and_no_key_and_survives_damage(serve, open_model, tmp_path):
    server = serve(error(500, "no"), say("sk-secret-1"))
    model = open_model("m", server.url, api_key="sk-secret-1", retries=0, reply_cache=tmp_path)
    with pytest.raises(ServiceFailure):
        model.complete(HELLO)
    assert not model.complete(HELLO).cached
    [entry] = tmp_path.iterdir()
    assert "sk-secret-1" not in entry.read_text()
    entry.write_text("{")
    assert [model.complete(HELLO).cached for _ in range(2)] == [False, True]


def test_a_cache_that_cannot_be_written_loses_no_reply(serve, open_model, tmp_path, caplog):
    (tmp_path / "file").touch()
    model = open_model("m", serve(say("Hi")).url, reply_cache=tmp_path / "file")
    assert [model.complete(HELLO).content for _ in range(2)] == ["Hi", "Hi"]
    assert caplog.text.count("--reply-cache") == 1


def test_a_person_sees_each_message_once_and_replies_up_to_a_dot(open_model, monkeypatch, capsys):
    monkeypatch.setattr("sys.stdin", io.StringIO("one\n  two\n.\r\nlast"))
    model = open_model("manual")
    first = model.complete(HELLO)
    more = [{"role": "assistant", "content": first.content}, {"role": "user", "content": "Go on"}]
    second = model.complete(replace(HELLO, messages=HELLO.messages + more))
    assert (first.content, second.content, second.seconds) == ("one\n  two", "last", 0)
    shown = capsys.readouterr()
    assert (shown.out, shown.err.count("Hello"), shown.err.count("Go on")) == ("", 1, 1)
    with pytest.raises(ModelUnusable, match="Standard input ended"):
        model.complete(HELLO)

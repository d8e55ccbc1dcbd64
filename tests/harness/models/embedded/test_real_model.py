"""The smallest real model, from the hub. It proves the plumbing, not accuracy."""

import json
import re
from pathlib import Path

import pytest
from driving import command

from harness.config.settings import Settings
from harness.models.base import ContextOverflow, ModelTimeout, Request
from harness.models.embedded.chat import Chat
from harness.models.embedded.checkpoint import locate, read_shape
from harness.models.local import LocalModel
from runs.folder import RunFolder

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
EXAMPLE = Path(__file__).parents[4] / "examples" / "bakery"


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    model = LocalModel(NAME, Settings(context_window=1024, cache=tmp_path_factory.getbasetemp() / "cache"))
    yield model
    model.close()


def asking(text, max_tokens=16, **rest):
    return Request([{"role": "user", "content": text}], max_tokens, **rest)


def test_it_answers_and_stops(model):
    reply = model.complete(asking("What is the capital of France?", 60))
    assert "Paris" in reply.content
    assert reply.finish_reason == "stop"


def test_the_seed_belongs_to_the_request(model):
    stories = [model.complete(asking("Invent a story.", temperature=1.5, seed=seed)) for seed in (0, 1, 2, 1)]
    assert stories[1].content == stories[3].content != stories[2].content
    assert (stories[1].finish_reason, stories[1].completion_tokens) == ("length", 16)


def test_replies_keep_to_a_pattern_or_a_schema(model):
    assert re.fullmatch("colour: (红|蓝)", model.complete(asking("Hello", pattern="colour: (红|蓝)")).content)
    schema = {
        "type": "object",
        "properties": {"n": {"enum": [7]}},
        "required": ["n"],
        "additionalProperties": False,
    }
    assert json.loads(model.complete(asking("Hello", json_schema=schema)).content) == {"n": 7}


def test_other_likely_replies_come_with_their_odds(model):
    request = asking("Name a colour.", pattern="(Red|Blue|Green|Yellow)", alternatives=2)
    reply = model.complete(request)
    texts = [reply.content, *(other.content for other in reply.alternatives)]
    assert len(set(texts)) == len(texts) > 1
    assert all(re.fullmatch(request.pattern, text) for text in texts)
    assert 0 < reply.likelihood < 1
    assert all(0 < other.odds <= 1 for other in reply.alternatives)


def test_its_limits_are_named(model):
    with pytest.raises(ContextOverflow):
        model.complete(asking("word " * 2000))
    with pytest.raises(ModelTimeout):
        model.complete(asking("Hello", timeout=0))


def test_a_real_run_is_recorded_and_replays_offline(tmp_path, monkeypatch):
    result = command("run", EXAMPLE, "--out", tmp_path, "--model", f"local/{NAME}", "--max-turns", 2)
    assert "profile small" in result.stderr
    (trace,) = RunFolder(tmp_path).traces("bakery")
    assert trace.finished.reason in ("answered", "max_turns")
    assert any("SELECT" in getattr(event, "code", "") for event in trace.events)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert command("replay", tmp_path).stdout == "Replayed 1 task: all identical.\n"


def test_another_process_reads_a_known_prefix_from_disk(model):
    prompt = asking("Here is a list: " + ", ".join(map(str, range(60))) + ". What is the capital of France?")
    settings = model.settings
    first, second = (LocalModel(NAME, settings) for _ in range(2))
    expected = first.complete(prompt)
    chat, decoder = second._engine
    assert decoder.reuse(chat.encode(prompt)[:-1]) >= 192
    assert second.complete(prompt).content == expected.content


def test_the_stop_tokens_of_the_generation_config_end_a_reply(model, tmp_path):
    folder = locate(NAME)
    for name in ("tokenizer.json", "tokenizer_config.json"):
        (tmp_path / name).symlink_to(folder / name)
    (tmp_path / "generation_config.json").write_text('{"eos_token_id": [2, 77]}')
    assert Chat(tmp_path, read_shape(folder)).ends == {2, 77}

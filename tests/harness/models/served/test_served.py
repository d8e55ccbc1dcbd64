"""llama.cpp and Ollama with the smallest model. It proves the plumbing, not accuracy."""

import re
from contextlib import closing

import pytest
import tomli_w
from driving import command, write_task

from harness.api.arguments import announced
from harness.api.doctor import check_model
from harness.models.base import ContextOverflow, Request, ServiceFailure
from harness.models.connect import open_model
from harness.query.grammar import ANY_QUERY
from harness.solvers.conversation import Conversation, Turn
from runs.folder import RunFolder


@pytest.fixture
def model(served):
    with closing(open_model(announced(served.settings, None)[0])) as model:
        yield model


def asking(text, max_tokens=40, **rest):
    return Request([{"role": "user", "content": text}], max_tokens, reasoning=False, **rest)


def test_a_model_whose_name_says_nothing_gets_the_profile_of_its_size(served, model):
    assert announced(served.settings, None)[1].name == "small"
    able = model.abilities()
    assert (round(able.parameters / 1e6), able.tools, able.vision) == (135, True, False)


def test_doctor_finds_what_the_server_can_do(served, model, kind):
    findings = {each.name: each for each in check_model(model, announced(served.settings, None)[0])}
    assert findings.pop("grammar").ok == (kind == "llama.cpp")
    assert all(finding.ok for finding in findings.values()), findings
    assert "1024" in findings["context size"].detail


def test_a_tool_call_comes_back_and_is_taken_in_the_history(model):
    talk = Conversation(lambda *_: [{"role": "user", "content": "Again."}], tools=True, shrunk="")
    talk.turns = [Turn("", ["print(6 * 7)"], ["Again."], reasoning="Hm.") for _ in range(4)]
    reply = model.complete(Request(talk.messages(), 60, tools=True, reasoning=False))
    assert [(call.name, call.arguments.replace(" ", "")) for call in reply.calls] == [
        ("python", '{"code":"print(6*7)"}')
    ]


@pytest.mark.parametrize("kind", ["llama.cpp"])
def test_a_reply_keeps_to_a_pattern(model):
    assert re.fullmatch(r"[x-z]{3}-\d", model.complete(asking("Hello", pattern=r"[x-z]{3}-\d")).content)


def test_a_query_comes_with_its_likelihood_and_its_rivals(served, model, kind):
    shown = [
        ("Count the farms.", "SELECT COUNT(*) FROM farms"),
        ("List the crops.", "SELECT name FROM crops"),
    ]
    messages = [
        {"role": role, "content": content}
        for question, query in shown
        for role, content in (("user", question), ("assistant", f"```sql\n{query}\n```"))
    ]
    messages.append({"role": "user", "content": "Which shops are open?"})
    reply = model.complete(Request(messages, 60, reasoning=False, grammar=ANY_QUERY, alternatives=3))
    assert 0 < reply.likelihood < 1
    assert reply.alternatives if kind == "llama.cpp" else served.sent[1]["options"]["temperature"]
    for other in [reply, *reply.alternatives]:
        assert other.content.startswith("```sql\nSELECT")
        assert other.content.count("```sql") == 1


def test_a_long_prompt_is_refused_and_never_cut(model):
    with pytest.raises(ContextOverflow):
        model.complete(asking("What is 2 + 2?" + " the" * 3000))


def test_an_image_is_neither_retried_nor_dropped(served, model):
    with pytest.raises(ServiceFailure):
        model.complete(asking([{"type": "image_url", "image_url": {"url": "data:image/png;base64,aGk="}}]))
    assert served.sent == []


@pytest.mark.servers
def test_eight_tasks_on_four_workers_are_all_answered(live, kind, tmp_path):
    """Four of these prompts do not fit llama.cpp's cache together."""
    (profile := tmp_path / "profile").mkdir()
    (profile / "settings.toml").write_text('extends = "small"\ncandidates = 1\nmax_tokens = 40')
    examples = [
        {
            "briefing": f"CREATE TABLE {table} (id INT);",
            "question": f"How many {table} are there?",
            "reply": f"```sql\nSELECT COUNT(*) FROM {table}\n```",
        }
        for table in ("farms", "cows", "barns", "fields", "hens")
    ]
    (profile / "examples.jinja").write_text(tomli_w.dumps({"example": examples}))
    for number in range(8):
        orders = f"id,city_{number},amount\n1,Oslo,10\n2,Lima,20\n"
        write_task(tmp_path / "in" / f"task_{number}", "How many orders are there?", {"orders.csv": orders})
    flags = ["--model", "tiny", "--api-base", live[kind], "--workers", 4, "--profile", profile]
    done = command("run", tmp_path / "in", "--out", tmp_path / "out", "--context-window", 1024, *flags)
    assert "Answered 8 of 8" in done.stdout, done.stdout + done.stderr
    assert len(RunFolder(tmp_path / "out").predicted()) == 8

import json
import shutil
from pathlib import Path

import pytest
from driving import command, refusal
from hypothesis import given
from hypothesis import strategies as st
from llguidance import LLMatcher, LLTokenizer
from parcels import NAIVE, SOUND, calling, write_tasks
from scripted_server import call, say, turn

import harness
from harness.config import toolkit as folder
from harness.solvers import call_grammar as calls


@pytest.mark.parametrize("profile", ["generic", "small"])
def test_the_model_sees_signatures_and_examples_and_the_run_replays_without_the_toolkit(
    kit, serve, tmp_path, profile
):
    server, out = serve(calling), tmp_path / "out"
    tasks = write_tasks(tmp_path, ["Mule"], "test.jsonl")
    run = ["run", *tasks, "--out", out, "--toolkit", kit, "--profile", profile, *server.flags]
    assert command(*run).returncode == 0
    (request,) = server.requests
    seen = "\n".join(message["content"] for message in request["messages"])
    assert "total_grams(courier: str)  # The weight that a courier carried." in seen
    assert 'write_answer(total_grams(courier="Heron"))' in seen
    assert "grams > 0" not in seen
    assert json.loads((out / "submission.jsonl").read_text()) == {
        "task_id": "1",
        "agent_answer": "80.00",
        "reasoning_trace": 'write_answer(total_grams(courier="Mule"))',
    }
    (kit / "helper.py").write_text(NAIVE)
    assert "toolkit helper" in refusal(command(*run))
    shutil.rmtree(kit)
    assert command("replay", out).returncode == 0


def test_a_small_model_writes_sql_for_a_question_of_another_kind(kit, serve, tmp_path):
    server = serve(lambda _: say("```sql\nSELECT MAX(id) FROM parcels\n```"))
    result = harness.ask(
        "What is the highest id?", tmp_path / "data", toolkit=kit, profile="small", **server.settings
    )
    assert "CREATE TABLE parcels" in server.requests[0]["messages"][-1]["content"]
    assert result.answer.rows == [[6]]


def test_the_functions_outlast_a_lost_worker(kit, serve, tmp_path):
    crash = call("np.lib.stride_tricks.as_strided(np.zeros(1), [2], [2**45])[1]")
    server = serve(lambda request: calling(request) if turn(request) else crash)
    result = harness.ask(
        "What weight in grams did Mule carry?", tmp_path / "data", toolkit=kit, **server.settings
    )
    assert "restarted" in server.requests[1]["messages"][-1]["content"]
    assert result.answer.rows == [[80]]


@pytest.mark.parametrize(
    ("name", "text", "missing"),
    [
        ("parcels.csv", "id,courier\n1,Mule\n", "the column parcels.grams"),
        ("x.csv", "a\n1\n", "the table parcels"),
    ],
)
def test_a_toolkit_that_does_not_fit_says_what_is_missing(kit, serve, tmp_path, name, text, missing):
    (tmp_path / name).write_text(text)
    assert missing in refusal(
        command("ask", "What?", tmp_path / name, "--toolkit", kit, *serve(calling).flags)
    )


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("helper.py", "def (", "Line 1"),
        ("helper.py", "1 / 0", "ZeroDivisionError"),
        ("toolkit.toml", "format = 99", "newer"),
        ("examples.toml", "[[examples]]\nquestion = 'Why?'", "examples.0.code"),
    ],
)
def test_a_broken_toolkit_is_named(tmp_path, name, text, cause):
    data = write_tasks(tmp_path, ["Mule"])[-1]
    folder.write(tmp_path / "kit", folder.Toolkit(helper=SOUND))
    (tmp_path / "kit" / name).write_text(text)
    assert cause in refusal(command("shell", data, "--toolkit", tmp_path / "kit", stdin="1"))


@pytest.mark.parametrize(
    ("arguments", "allowed"),
    [
        ('courier="Swift (North)", least=5, fragile=True', True),
        ('unit="kg", courier="Swift"', True),
        ('courier="Heron"', False),
        ('courier="Swift", least=6', False),
        ('colour="Swift"', False),
    ],
)
def test_the_grammar_allows_only_the_functions_keywords_and_the_questions_values(arguments, allowed):
    helper = (
        'def total(courier: str, least: int = 0, fragile: bool = False, unit: str = "g"):\n    """Doc."""'
    )
    example = folder.Example(question="In kilos?", code="write_answer(total(unit='kg'))")
    toolkit = folder.Toolkit(helper=helper, examples=[example])
    assert allows(calls.grammar(toolkit, "Swift (North), from 5 on?", narrow=False), arguments) is allowed


@pytest.mark.parametrize(
    ("question", "arguments", "allowed"),
    [
        ("Swift?", 'courier="Swift"', True),
        ("Swift?", 'courier="Swift", courier="Swift"', False),
        ("Swift?", 'courier="Swift", fragile=False', False),
        ("Swift, if fragile?", 'courier="Swift"', False),
        ("Swift, if fragile?", "fragile=True", False),
        ("Swift, if fragile?", 'fragile=True, courier="Swift"', True),
        ("Swift, with glass?", 'courier="Swift", fragile=True', True),
    ],
)
def test_a_later_try_passes_once_each_keyword_that_the_question_calls_for(question, arguments, allowed):
    helper = 'def total(courier: str, fragile: bool | None = None):\n    """Doc.\n\n    fragile: glass"""'
    assert allows(calls.grammar(folder.Toolkit(helper=helper), question, narrow=True), arguments) is allowed


def allows(rules, arguments):
    matcher = LLMatcher(LLTokenizer("byte"), rules, log_level=0)
    assert not matcher.is_error(), matcher.get_error()
    reply = f"```python\nwrite_answer(total({arguments}))\n```"
    return matcher.consume_tokens(list(reply.encode())) and matcher.is_accepting()


@given(st.text(max_size=40), st.booleans())
def test_any_question_gives_a_valid_grammar_for_the_example_toolkit(question, narrow):
    toolkit = folder.read(Path(__file__).parents[3] / "examples" / "fees-toolkit")
    assert LLMatcher.validate_grammar(calls.grammar(toolkit, question, narrow)) == ""

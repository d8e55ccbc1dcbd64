import pytest
from driving import TOTAL, command, predicted, query, write_task
from hypothesis import given
from hypothesis import strategies as st
from scripted_server import call, error, in_turn, reply, say

import harness
from harness.solvers.consulting import read_verdict
from runs.events import Planned, Replied, Skipped
from runs.folder import RunFolder

OSLO = query("SELECT SUM(amount) FROM orders WHERE city = 'Oslo'")
LIMA = query("SELECT SUM(amount) FROM orders WHERE city = 'Lima'")


@pytest.fixture
def run(serve, tmp_path):
    """Run with one script for the agent, and replies in order for the calls without tools."""

    def run(agent, others, *flags):
        others = iter(others)
        server = serve(lambda request: agent(request) if "tools" in request else next(others))
        task = write_task(tmp_path / "task_1", "What is the total amount in Oslo?")
        done = command("run", task, "--out", tmp_path / "out", *server.flags, "--set", "retries=0", *flags)
        assert done.returncode == 0, done.stderr
        assert command("replay", tmp_path / "out").returncode == 0
        (trace,) = RunFolder(tmp_path / "out").traces("task_1")
        return trace, [request["messages"][-1]["content"] for request in server.requests]

    return run


def test_the_reviewer_sees_the_records_afresh_and_sends_an_answer_back_once(run, tmp_path):
    trace, prompts = run(in_turn(LIMA, OSLO), [say("These are Lima's orders.\nVerdict: revise")], "--review")
    _, review, sent_back = prompts
    assert all(part in review for part in ("total amount in Oslo", "city = 'Lima'", "2,Lima,20"))
    assert [len(call.messages) for call in trace.of(Replied) if call.purpose == "review"] == [1]
    assert "These are Lima's orders." in sent_back
    assert (predicted(tmp_path / "out"), trace.doubts) == (["40"], [])
    assert "doubted by the reviewer" in command("show", tmp_path / "out", "task_1").stdout


@pytest.mark.parametrize("review", [say("**Verdict:** accept"), say("Hmm."), error(500, "down")])
def test_an_answer_stands_unless_the_reviewer_objects(run, review):
    trace, prompts = run(in_turn(OSLO, LIMA), [review], "--review")
    assert (trace.answer.rows, trace.finished.reason, len(prompts)) == ([[40]], "answered", 2)
    assert len(trace.of(Skipped)) == (review.status == 500)


def test_stepwise_adds_a_step_and_replaces_a_wrong_one(run, tmp_path):
    agent = in_turn(
        call("rows = sql('SELECT * FROM orders')\nlen(rows)"),
        call("rows = rows[rows.city == 'Lima']\nrows"),
        call("rows = sql('SELECT * FROM orders').query('city == \"Oslo\"')\nrows"),
        call("write_answer(rows.amount.sum())"),
    )
    said = [
        *("Load the orders.", "Verdict: more", "Verdict: add"),
        *("Keep Lima.", "That is the wrong city.\nVerdict: more", "Verdict: replace 2"),
        *("Keep Oslo.", "Verdict: more", "Verdict: add"),
        *("Sum them.", "Verdict: enough"),
    ]
    trace, prompts = run(agent, map(say, said), "--strategy", "stepwise")
    assert predicted(tmp_path / "out") == ["40"]
    assert trace.of(Planned)[-1].steps == ["Load the orders.", "Keep Oslo.", "Sum them."]
    assert "Step 1: Load the orders." in prompts[1]
    assert "wrong city" in prompts[7]
    assert "Step 2 was wrong" in prompts[9]
    assert "Lima." not in prompts[-1]


def test_stepwise_ends_after_ten_rounds_and_still_answers(run):
    def agent(request):
        return TOTAL if "no more steps" in request["messages"][-1]["content"] else call("1")

    trace, _ = run(agent, [say("Verdict: more")] * 29, "--strategy", "stepwise")
    assert (len(trace.of(Planned)), trace.answer.rows, trace.of(Skipped)) == (10, [[60]], [])


def test_if_the_planner_fails_the_agent_answers_directly(run):
    trace, _ = run(in_turn(OSLO), [error(500, "down")], "--strategy", "stepwise")
    assert (trace.answer.rows, trace.of(Skipped)[0].what) == ([[40]], "planning")


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        ("<think>Verdict: revise</think>Fine.\nVERDICT - Accept.", "accept"),
        ("I would not accept this.\n**Revise**", "revise"),
        ("Revise: the city is wrong.", "revise"),
        ('{"verdict": "revise", "reason": "the city"}', "revise"),
        ("There is nothing to revise here", ""),
    ],
)
def test_a_verdict_is_read_as_models_write_it(text, verdict):
    assert read_verdict(text, ["accept", "revise"])[0] == verdict


@given(st.text(), st.sampled_from(["add", "replace 1", "replace 10"]))
def test_the_last_verdict_counts_whatever_comes_before(reasons, verdict):
    text = f"{reasons.replace('<', '')}\nVerdict: {verdict}"
    assert read_verdict(text, ["add", "replace 1", "replace 10"])[0] == verdict


def test_qwen_is_sampled_as_its_card_says_and_its_thinking_stays_out_of_the_history(serve, tmp_path):
    markup = (
        "<tool_call>\n<function=python>\n<parameter=code>\nprint(7)\n</parameter>\n</function>\n</tool_call>"
    )
    server = serve(reply({"content": None, "reasoning": f"Let me ponder.\n{markup}"}), OSLO)
    task = write_task(tmp_path / "task")
    result = harness.ask("Total in Oslo?", task, model="Qwen/Qwen3.5-35B-A3B", api_base=server.url)
    first, second = server.requests
    sampling = {"temperature": 0.6, "top_p": 0.95, "top_k": 20, "presence_penalty": 0, "max_tokens": 32768}
    assert sampling.items() <= first.items()
    assert "chat_template_kwargs" not in first
    assert "ponder" not in str(second["messages"])
    assert (second["messages"][-1]["content"], result.answer.rows) == ("7", [[40]])

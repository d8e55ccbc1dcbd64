import json
import threading

import pytest
from driving import ORDERS, TOTAL, predicted, write_task
from scripted_server import call, error, in_turn, reply, say, turn

import harness
from runs.events import Ran, Repaired, Replied
from runs.folder import RunFolder


@pytest.fixture
def attempt(tmp_path):
    def run(server, files=None, **settings):
        task = write_task(tmp_path / "task_1", files=files)
        harness.run(task, tmp_path / "out", **server.settings, **settings)
        (trace,) = RunFolder(tmp_path / "out").traces("task_1")
        return trace

    return run


def last_said(request):
    return request["messages"][-1]["content"]


def test_variables_last_and_the_record_holds_each_step(serve, attempt):
    server = serve(
        call("rows = sql('SELECT * FROM orders')\nlen(rows)"), call("write_answer(rows.amount.sum())")
    )
    trace = attempt(server)
    assert trace.answer.rows == [[60]]
    assert [event.kind for event in trace.events] == [
        *("started", "replied", "repaired", "ran", "replied", "repaired", "answered", "ran"),
        *("judged", "assessed", "finished"),
    ]
    assert last_said(server.requests[1]) == "3"
    assert [tool["function"]["name"] for tool in server.requests[0]["tools"]] == ["python"]
    assert (trace.finished.reason, trace.tokens, trace.queries) == ("answered", 220, ["SELECT * FROM orders"])


def test_without_tools_the_model_writes_fenced_code(serve, attempt):
    server = serve(say("Looking.\n```python\nprint(6 * 7)\n```"), say("```python\nwrite_answer(1)\n```"))
    assert attempt(server, tools=False).answer.rows == [[1]]
    assert "tools" not in server.requests[0]
    assert server.requests[1]["messages"][-2:] == [
        {"role": "assistant", "content": "Looking.\n\n```python\nprint(6 * 7)\n```"},
        {"role": "user", "content": "42"},
    ]


def test_a_server_that_refuses_tools_is_asked_for_fenced_code(serve, attempt):
    refusal = error(
        400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'
    )
    server = serve(lambda request: refusal if "tools" in request else say("```python\nwrite_answer(2)\n```"))
    assert attempt(server).answer.rows == [[2]]
    assert "```python" in server.requests[-1]["messages"][0]["content"]


def test_only_the_repaired_call_goes_into_the_history(serve, attempt):
    broken = {"id": "", "function": {"name": "run_code", "arguments": "{'script': 'print(1)'}"}}
    server = serve(reply({"tool_calls": [broken]}), say(""), TOTAL)
    trace = attempt(server)
    (sent,) = server.requests[1]["messages"][2]["tool_calls"]
    assert sent["function"] == {"name": "python", "arguments": '{"code": "print(1)"}'}
    assert trace.of(Replied)[0].reply.calls[0].name == "run_code"
    assert trace.of(Repaired)[0].rules
    assert "empty" in last_said(server.requests[2])
    assert trace.answer.rows == [[60]]


def test_a_cell_that_answers_and_then_fails_does_not_end_the_attempt(serve, attempt):
    assert attempt(serve(call("write_answer(1)\n1 / 0"), TOTAL)).answer.rows == [[60]]


def test_the_last_answer_written_stands_however_the_attempt_ends(serve, attempt, tmp_path):
    trace = attempt(serve(call("write_answer(7)\n1 / 0"), error(500, "down")), retries=0)
    assert trace.finished.reason == "service"
    assert predicted(tmp_path / "out") == ["7"]


def test_when_the_turns_run_out_the_best_answer_is_asked_for_once(serve, attempt):
    server = serve(
        lambda request: TOTAL if "last turn" in last_said(request) else call(f"print({turn(request)})")
    )
    assert attempt(server, max_turns=3).answer.rows == [[60]]
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    ("stuck", "reason", "told", "requests"),
    [(call("1 / 0"), "repeated", "already failed", 4), (say("Hmm."), "malformed", "no code", 3)],
)
def test_an_agent_that_is_stuck_is_told_and_then_stopped(serve, attempt, stuck, reason, told, requests):
    server = serve(stuck)
    assert attempt(server, max_stumbles=2).finished.reason == reason
    assert told in last_said(server.requests[-1])
    assert len(server.requests) == requests


@pytest.mark.parametrize(("replies", "reason"), [(1, "timeout"), (0, "service")])
def test_an_attempt_ends_at_its_time_out_and_a_silent_server_takes_the_blame(serve, attempt, replies, reason):
    released = threading.Event()
    server = serve(lambda request: call("1") if turn(request) < replies else released.wait(60) and TOTAL)
    trace = attempt(server, attempt_timeout=2)
    released.set()
    assert (trace.finished.reason, trace.answer) == (reason, None)


@pytest.mark.parametrize(
    "stray",
    ["while True: pass", "raise SystemExit", "print('x' * 10**7)", "sql = None", "open('/etc/passwd')"],
)
def test_the_attempt_goes_on_after_a_stray_cell(serve, attempt, stray):
    server = serve(call(stray), TOTAL)
    assert attempt(server, cell_timeout=2).answer.rows == [[60]]
    assert len(last_said(server.requests[1])) < 10_000


def test_spawned_sessions_answer_too(serve, attempt):
    assert attempt(serve(TOTAL), session_start="spawn").answer.rows == [[60]]


def flooding(turns):
    replies = iter([*(call(f"print('{number} word ' * 400)") for number in range(turns)), TOTAL])
    return lambda _: next(replies)


def test_old_outputs_shrink_before_the_context_overflows(serve, attempt):
    server = serve(flooding(15))
    assert attempt(server, context_window=4096).answer.rows == [[60]]
    assert max(len(json.dumps(request["messages"])) for request in server.requests) < 4096 * 3
    last = server.requests[-1]["messages"]
    assert "What is the total amount?" in last[1]["content"]
    assert "cut to save room" in last[-3]["content"]
    assert "cut to save room" not in last[-1]["content"]


def test_a_context_smaller_than_stated_is_met_by_shrinking(serve, attempt):
    flood = flooding(6)
    overflow = error(400, "This model's maximum context length is 2048 tokens.")
    server = serve(
        lambda request: overflow if len(json.dumps(request["messages"])) > 8000 else flood(request)
    )
    assert attempt(server).answer.rows == [[60]]


def test_a_prompt_that_can_never_fit_is_named(serve, attempt):
    trace = attempt(serve(error(400, "This model's maximum context length is 16 tokens.")))
    assert trace.finished.reason == "context"


@pytest.mark.parametrize(("paragraphs", "in_prompt"), [(1, True), (3000, False)])
def test_short_knowledge_is_in_the_prompt_and_long_knowledge_is_a_document(
    serve, attempt, paragraphs, in_prompt
):
    knowledge = "# Terms\n\n" + "Some background.\n\n" * paragraphs + "A whale is an order over 25."
    server = serve(call("prose_helper('whale', mode='search')"), TOTAL)
    attempt(server, {"orders.csv": ORDERS, "knowledge.md": knowledge})
    prompt = last_said(server.requests[0])
    assert ("order over 25" in prompt) is in_prompt
    assert "knowledge.md" in prompt
    assert "order over 25" in last_said(server.requests[1])


def test_an_unreadable_file_is_in_the_briefing_and_the_rest_load(serve, attempt):
    server = serve(TOTAL)
    trace = attempt(server, {"orders.csv": ORDERS, "broken.json": '{"a": [1,', "empty.pdf": ""})
    assert trace.answer.rows == [[60]]
    assert "broken.json" in last_said(server.requests[0])
    assert "empty.pdf" in last_said(server.requests[0])


def test_reading_calls_carry_no_tools_and_no_reasoning(serve, attempt):
    agent = in_turn(call("prose_helper('Who leads the depot?')"), TOTAL)
    server = serve(lambda request: agent(request) if "tools" in request else say("Ines Okafor"))
    files = {"orders.csv": ORDERS, "doc/depot.md": "Ines Okafor leads the depot."}
    trace = attempt(server, files, temperature=0.9, embedding_model="none")
    reading = next(request for request in server.requests if "tools" not in request)
    assert (reading["temperature"], reading["chat_template_kwargs"]) == (0, {"enable_thinking": False})
    assert "Ines Okafor" in trace.of(Ran)[0].output
    assert "reading" in [event.purpose for event in trace.of(Replied)]


def test_the_small_profile_takes_one_query_and_samples_afresh_after_an_error(serve, attempt):
    replies = iter(["SELECT SUM(nothing) FROM orders", "SELECT SUM(amount) FROM orders"])
    server = serve(lambda _: say(f"```sql\n{next(replies)}\n```"))
    assert attempt(server, profile="small").answer.rows == [[60]]
    first, second = server.requests
    assert "CREATE TABLE orders (id INT PRIMARY KEY, city TEXT" in last_said(first)
    assert second["messages"] == first["messages"]
    assert second["temperature"] > first["temperature"]

import json

import pytest
from driving import ORDERS, command, refusal
from hypothesis import given
from hypothesis import strategies as st
from scripted_server import call, say

from runs.answer import Answer
from runs.errors import RunError
from runs.rendering import render
from runs.scoring import dabstep
from runs.taskfile import Line, read_lines


@pytest.mark.parametrize(
    ("rows", "guidelines", "text"),
    [
        ([[2.675]], "Answer with a number rounded to 2 decimals.", "2.68"),
        ([[-1e-9]], "Round to six decimal places.", "0.000000"),
        ([[1e-7]], "Just a number.", "0.0000001"),
        ([[2.5]], "Round to the nearest integer.", "3"),
        ([[3], [12]], "A comma separated list, rounded to 2 decimals.", "3, 12"),
        ([], "If none applies, respond with 'Not Applicable'", "Not Applicable"),
        ([[None]], "If the list is empty, reply with an empty string. Else 'Not Applicable'", ""),
        ([[1]], "Answer must be just either yes or no.", "yes"),
        ([["A", 1.005]], "Rounded to 2 decimals, in this format: {scheme}:{fee}.", "A:1.01"),
        ([["A", 1.0], ["B", 2.0]], "Use the format [group_i: amount_i, ], to 1 decimal.", "[A: 1.0, B: 2.0]"),
    ],
)
def test_an_answer_is_rendered_as_the_guidelines_say(rows, guidelines, text):
    assert render(Answer(columns=["x"] * len((rows or [[0]])[0]), rows=rows), guidelines) == text


EITHER = "Give a number, or yes or no where the question calls for it."


@pytest.mark.parametrize(
    ("value", "guidelines", "question", "text"),
    [
        (1, EITHER, "How many shops closed?", "1"),
        (0, EITHER, "Count the shops that closed.", "0"),
        (1, EITHER, "Wie viele Läden schlossen?", "1"),
        (1, "Answer yes or no.", "In May, how many shops closed?", "1"),
        (1, "A number, not yes/no.", "Number of shops that closed?", "1"),
        (1, EITHER, "In May, did any shop close?", "yes"),
        (0, "Answer with 'yes' or 'no'.", "Any closures?", "no"),
        (True, "", "Any closures?", "yes"),
        (1.23456, "", "Prices have 2 decimals. What is their mean?", "1.23456"),
        (1.23456, "", "What is the mean of the fees rounded to 1 decimal?", "1.23456"),
        (1.23456, "", "What is the mean? Round each fee to the nearest integer.", "1.23456"),
        (1.23456, "", "What is the mean, rounded to 2 decimal places?", "1.23"),
        (1.23456, "", "What is the mean? Round your answer to three decimals.", "1.235"),
        (1.23456, "Fees have 2 decimals. Round to 4 decimals.", "What is the mean?", "1.2346"),
    ],
)
def test_a_value_is_changed_only_where_that_is_plainly_asked(value, guidelines, question, text):
    assert render(Answer(columns=["x"], rows=[[value]]), guidelines, question) == text


@pytest.mark.parametrize(
    ("gold", "given", "right"),
    [
        ("3, 12, B", "b,12 , 3", True),
        ("0.123456", "0.1235", True),
        ("1234.50", "1,234.5", True),
        ("100, 200", "100,200", True),
        ("Not Applicable", "not applicable", True),
        ("[A: 1.00, B: 2.00]", "B:2, A:1.00001", True),
        ("0.43", "0.4312", True),
        ("0.43", "0", False),
        ("0.43", "0.4", False),
        ("A:12.49", "A:12", False),
        ("5.25", "-5.25", False),
        ("A:5.25", "B:5.25", False),
        ("0.1234", "0.1236", False),
        ("3, 12", "3, 12, 12", False),
        ("1", "1e999999", False),
        ("3", "", False),
    ],
)
def test_the_rule_ignores_order_case_and_noise_but_not_signs_or_labels(gold, given, right):
    assert dabstep.judge(gold, given).score == right


@given(st.text("0123456789.,:;-e []A"), st.text("0123456789.,:;-e []A"))
def test_any_answer_equals_itself_and_a_miss_has_a_reason(one, other):
    assert dabstep.judge(one, one).score == 1
    verdict = dabstep.judge(one, other)
    assert (verdict.score == 1) == (verdict.difference is None)


@given(st.text(st.characters(codec="utf-8"), min_size=1, max_size=20))
def test_any_id_names_one_folder_inside_the_run(task_id):
    assert not set(Line(task_id=task_id).folder) & set("/\\:\0")


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"task_id": 1}\n\n{', "Line 3"), ("{}", "task_id"), ('{"task_id": 1}\n' * 2, "repeats")],
)
def test_a_broken_task_file_names_its_line(tmp_path, text, cause):
    (tmp_path / "tasks.jsonl").write_text(text)
    with pytest.raises(RunError, match=cause):
        read_lines(tmp_path / "tasks.jsonl", Line)


def test_a_task_file_is_run_scored_replayed_and_voted_on(serve, tmp_path):
    ids = ", ".join(map(str, range(500)))
    tasks = [
        {"task_id": 7, "question": "Which ids?", "guidelines": "A comma separated list.", "answer": ids},
        {
            "task_id": "../b",
            "question": "What mean?",
            "guidelines": "Round to 1 decimal.",
            "answer": "secret",
        },
        {"task_id": "9", "question": "Hmm?", "answer": ""},
    ]
    file, out = tmp_path / "tasks.jsonl", tmp_path / "out"
    file.write_text("\ufeff" + "\r\n".join(map(json.dumps, tasks)), encoding="utf-8")
    (tmp_path / "orders.csv").write_text(ORDERS)
    replies = {"Which ids?": call("write_answer(range(500))"), "What mean?": call("write_answer(20 / 3)")}
    server = serve(lambda r: next((v for k, v in replies.items() if k in str(r["messages"])), say("No.")))
    assert "--context" in refusal(command("run", file, "--out", out, *server.flags))
    assert (
        command("run", file, "--context", tmp_path / "orders.csv", "--out", out, *server.flags).returncode
        == 0
    )

    submitted = (out / "submission.jsonl").read_text()
    lines = {line["task_id"]: line["agent_answer"] for line in map(json.loads, submitted.splitlines())}
    assert lines == {"7": ids, "../b": "6.7", "9": ""}
    assert "secret" not in str(server.requests)
    scores = json.loads(command("score", out, "--gold", file, "--json").stdout)
    assert scores["rule"] == "dabstep"
    assert {task["task_id"]: task["score"] for task in scores["tasks"]} == {"7": 1, "../b": 0, "9": 0}
    assert command("report", out, "--gold", file).returncode == 0
    assert command("ensemble", out, "--out", tmp_path / "voted").returncode == 0
    assert (tmp_path / "voted" / "submission.jsonl").read_text() == submitted
    assert command("replay", out).returncode == 0
    (out / "submission.jsonl").write_text(submitted.replace("6.7", "6.8"))
    assert command("replay", out).returncode == 1

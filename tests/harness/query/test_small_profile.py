from driving import write_task
from harbour import FILES
from scripted_server import say

import harness
from runs.events import Judged, Ran


def ask_small(serve, tmp_path, question, queries, files=FILES, reading=None, **settings):
    replies = iter(queries)
    server = serve(
        lambda request: say(f"```sql\n{next(replies)}\n```" if request["max_tokens"] == 200 else reading)
    )
    task = write_task(tmp_path / "task", files=files)
    return harness.ask(question, task, profile="small", **server.settings, **settings), server


def test_changes_are_recorded_and_shown(serve, tmp_path):
    result, _ = ask_small(
        serve,
        tmp_path,
        "How many boats are from Peru?",
        ["SELECT COUNT(*) FROM boats WHERE country = 'Peru'"],
    )
    assert result.answer.rows == [[2]]
    assert "JOIN ports" in result.sql
    assert any("joined ports" in remark for remark in result.remarks)


def test_a_valid_query_is_rewritten_and_the_user_is_shown(serve, tmp_path):
    result, _ = ask_small(
        serve, tmp_path, "What is the total catch?", ["SELECT SUM(catch) FROM trips GROUP BY year"]
    )
    assert result.answer.rows == [[24]]
    assert any("dropped a GROUP BY" in remark for remark in result.remarks)


def test_if_every_sample_is_doubted_the_least_doubted_stands(serve, tmp_path):
    queries = ["SELECT length FROM boats", "SELECT AVG(length) FROM boats", "SELECT title FROM boats WHERE 0"]
    result, _ = ask_small(serve, tmp_path, "What is the average length of boats from Peru?", queries)
    assert result.answer.rows == [[14.75]]
    assert result.trace.finished.reason == "answered"
    assert len([event for event in result.trace.of(Judged) if event.doubts]) == 4
    assert result.trace.doubts == ["the question's Peru is not used"]


def test_records_in_prose_are_extracted_before_the_first_turn(serve, tmp_path):
    prose = "\n\n".join(f"Kiln K{number}0 holds {number}5 pots." for number in range(1, 7))
    files = {"sites.csv": "kiln_id,site\nK10,North\nK20,North\nK30,South\n", "kilns.md": prose}
    query = "SELECT SUM(pots) FROM sites WHERE site = 'North'"
    result, server = ask_small(
        serve, tmp_path, "How many pots do the kilns in the North hold?", [query] * 5, files, "none"
    )
    assert 'mode="table"' in result.trace.of(Ran)[0].code
    assert "-- join: sites.kiln_id = kilns.kiln_id" in server.requests[-1]["messages"][-1]["content"]
    assert result.answer.rows == [[40]]


def test_attempts_see_the_schema_differently_and_a_doubted_majority_loses(serve, tmp_path):
    doubted, sound = "SELECT AVG(length) FROM boats", "SELECT AVG(length) FROM boats WHERE country = 'Peru'"
    question = "What is the average length of boats from Peru?"
    result, server = ask_small(serve, tmp_path, question, [doubted] * 6 + [sound], attempts=3, workers=1)
    assert result.answer.rows == [[8.5]]
    first = [request for request in server.requests if request["temperature"] == 0]
    assert len({request["messages"][-1]["content"] for request in first}) == 3


def test_with_every_aid_off_the_model_sees_only_the_names(serve, tmp_path):
    off = dict.fromkeys(["focus", "examples", "rewrite", "check"], False)
    query = "SELECT boat_id, title FROM boats WHERE title = 'auk'"
    result, server = ask_small(serve, tmp_path, "Which boats are from Peru?", [query], **off)
    _system, task = server.requests[0]["messages"]
    assert "menus" in task["content"]
    assert "--" not in task["content"]
    assert (result.sql, result.answer.rows) == (query, [])

import pytest
from driving import query, write_task
from harbour import FILES, JOINED
from scripted_server import call, error, say

import harness
from runs.events import Aided, Ran, Skipped

EMPTY = "SELECT port_id FROM boats WHERE length > 99"


@pytest.fixture
def ask(serve, tmp_path):
    def ask(question, *replies, **settings):
        server = serve(*replies)
        task = write_task(tmp_path / "task", files=FILES)
        return harness.ask(question, task, **server.settings, **settings), server.requests

    return ask


def told(request):
    return request["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("question", "sql", "doubt"),
    [
        (
            "Which titles?",
            "SELECT title FROM boats WHERE length > 5 AND port_id = 99",
            "no row has port_id = 99",
        ),
        ("How many?", "SELECT COUNT(*) FROM ports WHERE country = 'Chile'", "no row has country = 'Chile'"),
        ("Which titles?", "SELECT title FROM boats JOIN ports ON title = name", "the join matches no rows"),
    ],
)
def test_a_doubted_answer_is_sent_back_once_and_stands_unchanged(ask, question, sql, doubt):
    result, requests = ask(question, query(sql))
    assert len(requests) == 2
    assert doubt in told(requests[1])
    assert (result.sql, result.trace.finished.reason) == (sql, "answered")
    assert any(doubt in remark for remark in result.remarks)


@pytest.mark.parametrize(
    ("question", "sql"),
    [
        ("How many long boats in port 12?", "SELECT COUNT(*) FROM boats WHERE length > 20 AND port_id = 12"),
        ("Which title is longest?", "SELECT title FROM boats ORDER BY length DESC LIMIT 1"),
        ("Which is the last year?", "SELECT year FROM trips ORDER BY year DESC LIMIT 1"),
        ("What is the catch a trip in 2024?", "SELECT SUM(catch) / 2 FROM trips"),
        ("What is the total catch of Tern?", f"SELECT SUM(catch) {JOINED} WHERE title = 'Tern'"),
        ("Best mark?", "SELECT MAX(CAST(mark AS INTEGER)) FROM grades"),
    ],
)
def test_a_sound_answer_is_accepted(ask, question, sql):
    result, requests = ask(question, query(sql))
    assert (len(requests), result.trace.doubts) == (1, [])


def test_a_better_answer_replaces_the_doubted_one(ask):
    result, _ = ask(
        "Which port ids have most boats?", query(EMPTY), query("SELECT DISTINCT port_id FROM boats")
    )
    assert (result.answer.rows, result.trace.doubts) == ([[11], [12]], [])


@pytest.mark.parametrize(
    ("cell", "doubted"),
    [
        ("names = ['Tern', 'Skua']\nwrite_answer(pd.DataFrame({'title': names}))", True),
        ("found = found[:2]\nwrite_answer(found)", False),
        ("write_answer(['yes', 'no'])", False),
    ],
)
def test_retyped_values_are_doubted(ask, cell, doubted):
    result, _ = ask(
        "Titles?", call("found = sql('SELECT title FROM boats')\nfound"), call(cell), say("Right.")
    )
    assert ["typed out" in doubt for doubt in result.trace.doubts] == [True] * doubted


def test_a_failure_after_the_answer_is_sent_back_loses_nothing(ask):
    result, _ = ask("Which port id has the most boats?", query(EMPTY), error(500, "down"), retries=0)
    assert (result.sql, result.trace.finished.reason) == (EMPTY, "answered")
    assert "down" in result.trace.of(Skipped)[0].why


def test_the_model_is_told_how_its_query_was_mended(ask):
    look = call('found = sql("SELECT b.catch FROM trips t WHERE t.boat_id = 22")')
    result, requests = ask("What did 22 catch?", look, call("write_answer(found)"))
    assert "read b.catch as trips.catch" in told(requests[1])
    assert result.answer.rows == [[9]]
    assert result.trace.of(Aided)[0].code == result.trace.of(Ran)[0].code


def test_a_mended_answer_is_shown_to_the_model_before_it_stands(ask):
    result, requests = ask("Catch?", query("SELECT SUM(catch) FROM trips WHERE title = 'Auk'"), say("Right."))
    assert "joined boats" in told(requests[1])
    assert result.answer.rows == [[2]]


def test_the_wording_never_raises_a_doubt(ask):
    result, requests = ask("Which one boat isn't the oldest?", query("SELECT boat_id, length FROM boats"))
    assert (len(requests), result.standing) == (1, "sure")

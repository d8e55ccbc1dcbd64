import sqlite3
from contextlib import closing

import pytest
from driving import write_task
from hypothesis import given
from hypothesis import strategies as st
from llguidance import LLMatcher, LLTokenizer
from scripted_server import say

import harness
from harness.aids import question as wording
from harness.aids.checks import doubts
from harness.aids.compact import View
from harness.aids.editing import Context, edit
from harness.aids.grammar import grammar
from harness.prepare import prepare
from harness.profile import open_profile
from harness.settings import Settings
from runs.answer import Answer
from runs.events import Aided, Ran

FILES = {
    "ports.csv": "port_id,name,country\n11,Bergen,Norway\n12,Callao,Peru\n13,Hull,England\n",
    "boats.csv": "boat_id,title,port_id,length\n21,Tern,11,12\n22,Skua,11,30\n23,Auk,12,8\n24,Gull,12,9\n",
    "trips.csv": "trip_id,boat_id,year,catch\n"
    "1,21,2023,5\n2,21,2024,7\n3,22,2024,9\n4,23,2023,2\n5,21,2024,1\n",
    "menus.csv": "dish,price\nSoup,4\nPie,6\n",
}
JOINED = "FROM boats JOIN trips ON trips.boat_id = boats.boat_id"


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("harbour")
    return prepare([write_task(folder / "task", files=FILES)], Settings(cache=folder / "cache"))


def edited(prepared, question, query, rewrite=True):
    context = Context(question, question, prepared.briefing, View.of(prepared.briefing, question, True))
    cell = edit(f"write_answer(sql({query!r}))", context, mend=True, rewrite=rewrite)
    return eval(cell, {"write_answer": str, "sql": str}), context.changes


def rows(prepared, query):
    with closing(sqlite3.connect(prepared.database)) as connection:
        return sorted(connection.execute(query))


@pytest.mark.parametrize(
    ("question", "tables"),
    [
        ("What is the longest boat's title?", {"boats"}),
        ("How many boats are from Peru?", {"boats", "ports"}),
        ("What was the total catch in Norway?", {"trips", "boats", "ports"}),
        ("Anything at all?", {"trips", "boats", "ports", "menus"}),
    ],
)
def test_focus_shows_the_tables_needed_and_those_between_them(prepared, question, tables):
    assert {match.table.name for match in View.of(prepared.briefing, question, True).matches} == tables


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT SUM(catch) FROM trips WHERE country = 'Peru'", [(2,)]),
        ("SELECT b.catch FROM boats b JOIN trips t ON t.boat_id = b.boat_id WHERE t.title = 'Auk'", [(2,)]),
        ("SELECT T.title FROM boats T JOIN trips T ON T.boat_id = T.boat_id WHERE T.catch = 9", [("Skua",)]),
        (f"SELECT boat_id {JOINED} WHERE catch = 9", [(22,)]),
        ("SELECT MAX(lenght) FROM boats", None),
        ("SELECT MAX(lengths) FROM boats", [(30,)]),
        ("SELECT boat_id FROM trips WHERE COUNT(*) > 1 AND year = 2024 GROUP BY boat_id", [(21,)]),
        ("SELECT price FROM boats", None),
    ],
)
def test_a_refused_query_is_mended_only_where_there_is_one_reading(prepared, query, expected):
    with pytest.raises(sqlite3.Error):
        rows(prepared, query)
    mended, changes = edited(prepared, "?", query, rewrite=False)
    assert (rows(prepared, mended) if changes else None) == expected


@pytest.mark.parametrize(
    "query",
    [
        'SELECT title FROM boats WHERE title = "Auk"',
        "SELECT a.title FROM boats a JOIN boats b ON a.port_id = b.port_id WHERE a.length > b.length",
        "SELECT title FROM boats b WHERE EXISTS (SELECT 1 FROM trips t WHERE t.catch > length)",
        "WITH ports AS (SELECT 1 AS catch) SELECT catch FROM ports",
        "SELECT year AS y, COUNT(*) AS n FROM trips GROUP BY y ORDER BY n",
        "SELECT rowid, name FROM ports LEFT JOIN (SELECT 1) ON 1",
        "SELECT port_id FROM boats JOIN ports USING (port_id)",
    ],
)
def test_mending_leaves_a_valid_query_alone(prepared, query):
    assert edited(prepared, "?", query, rewrite=False) == (query, [])


@pytest.mark.parametrize(
    ("question", "query", "expected"),
    [
        ("How many boats are from peru?", "SELECT COUNT(*) FROM boats WHERE port_id = 'peru'", [(2,)]),
        (
            "Which boat titles have no trips?",
            "SELECT title FROM boats WHERE port_id NOT IN (SELECT year FROM trips)",
            [("Gull",)],
        ),
        ("What is the average length of boats?", f"SELECT AVG(length) {JOINED}", [(14.75,)]),
        ("How many boats made trips?", f"SELECT COUNT(*) {JOINED}", [(3,)]),
        (
            "Titles of boats with at least 2 trips?",
            "SELECT title FROM boats GROUP BY boat_id HAVING COUNT(*) >= 2",
            [("Tern",)],
        ),
        (
            "What is the total catch for each year?",
            "SELECT year, SUM(catch) FROM trips",
            [(2023, 7), (2024, 17)],
        ),
        (
            "What is the total catch for each year?",
            "SELECT SUM(catch) FROM trips GROUP BY year",
            [(2023, 7), (2024, 17)],
        ),
        ("How many catches in 2023?", "SELECT COUNT(*) FROM trips WHERE year = 2023", [(7,)]),
        ("Which port is Auk from?", "SELECT port_id FROM boats WHERE title = 'Auk'", [("Callao",)]),
        ("What is the total catch?", "SELECT SUM(catch) FROM trips GROUP BY year", [(24,)]),
        (
            "Which year has the most trips?",
            "SELECT year, COUNT(*) FROM trips GROUP BY year ORDER BY COUNT(*) DESC LIMIT 1",
            [(2024,)],
        ),
        (
            "Title of the boat that is longest?",
            "SELECT boat_id, title, length FROM boats ORDER BY length DESC LIMIT 1",
            [("Skua",)],
        ),
        (
            "Titles with a length over 10?",
            "SELECT title FROM boats WHERE length > 10 AND port_id = 1",
            [("Skua",), ("Tern",)],
        ),
        (
            "Titles that sailed in both 2023 and 2024?",
            f"SELECT title {JOINED} WHERE year = 2023 AND year = 2024",
            [("Tern",)],
        ),
        (
            "How many trips in 2023 and 2024?",
            "SELECT COUNT(*) FROM trips WHERE year = 2023 AND year = 2024",
            [(5,)],
        ),
        ("What share of trips were in 2023?", "SELECT SUM(year = 2023) / COUNT(*) FROM trips", [(0.4,)]),
    ],
)
def test_a_query_that_cannot_be_meant_is_rewritten(prepared, question, query, expected):
    rewritten, changes = edited(prepared, question, query)
    assert rows(prepared, query) != expected
    assert rows(prepared, rewritten) == expected
    assert changes


@pytest.mark.parametrize(
    ("question", "query"),
    [
        ("Give the id, title and length of each boat.", "SELECT boat_id, title, length FROM boats"),
        (
            "Which year has the most trips, and how many?",
            "SELECT year, COUNT(*) FROM trips GROUP BY year ORDER BY 2 DESC LIMIT 1",
        ),
        ("Titles of boats that made trips?", f"SELECT DISTINCT title {JOINED}"),
        ("How many trips did Tern make?", f"SELECT COUNT(*) {JOINED} WHERE title = 'Tern'"),
    ],
)
def test_a_right_query_is_not_rewritten(prepared, question, query):
    assert edited(prepared, question, query) == (query, [])


WORDS = "SELECT FROM WHERE JOIN ON GROUP BY IN NOT ( ) , = * 1 'x' COUNT(*) boats trips title b.year"


@given(st.lists(st.sampled_from(WORDS.split())))
def test_editing_never_raises(prepared, words):
    assert isinstance(edited(prepared, "How many boats?", " ".join(["SELECT", *words]))[0], str)


@pytest.mark.parametrize(
    ("query", "allowed"),
    [
        (
            "SELECT COUNT(*) FROM boats JOIN ports ON boats.port_id = ports.port_id "
            "WHERE country = 'Peru' AND length > 8",
            True,
        ),
        ("SELECT size FROM boats", False),
        ("SELECT title FROM boats WHERE length > 99", False),
        ("SELECT title FROM boats WHERE title = 'Albatross'", False),
        ("SELECT title FROM boats ORDER BY length LIMIT 1", False),
        ("SELECT title FROM boats JOIN ports ON boats.boat_id = ports.port_id", False),
    ],
)
def test_the_grammar_allows_only_the_shown_names_and_the_questions_values(prepared, query, allowed):
    question = "How many boats from Peru have a length over eight?"
    rules = grammar(View.of(prepared.briefing, question, True), question, [], open_profile("small"))
    matcher = LLMatcher(LLTokenizer("byte"), rules, log_level=0)
    assert not matcher.is_error(), matcher.get_error()
    assert (
        matcher.consume_tokens(list(f"```sql\n{query}\n```".encode())) and matcher.is_accepting()
    ) is allowed


@given(st.text(max_size=40), st.sampled_from(["", "What of the boats ", "哪些 ", 'the "']))
def test_any_question_gives_a_valid_grammar(prepared, text, start):
    question = start + text
    rules = grammar(View.of(prepared.briefing, question, True), question, [], open_profile("small"))
    assert LLMatcher.validate_grammar(rules) == ""


def test_numbers_and_definitions_are_read_from_the_wording():
    assert wording.numbers("over 1,200 or twice, 2.5 million, 3万 in 2014,2015") >= {
        "1200",
        "2",
        "2500000",
        "30000",
        "2014",
        "2015",
    }
    notes = "# Terms\n- **Long boat**: a boat over 10 m.\n- **Good year**: any other."
    assert wording.defining("How many long boats?", notes) == ["Long boat: a boat over 10 m."]


@pytest.mark.parametrize(
    ("query", "found", "doubt"),
    [
        ("SELECT AVG(length) FROM boats WHERE country = 'Peru' AND length > 5", [[8.5]], None),
        ("SELECT AVG(length) FROM boats WHERE country = 'Peru' AND length > 5", [[None]], "empty"),
        ("SELECT length FROM boats WHERE country = 'Peru' AND length > 5", [[8]], "average"),
        ("SELECT AVG(length) FROM boats WHERE length > 5", [[14.75]], "Peru is not used"),
    ],
)
def test_checks_doubt_a_query_that_leaves_part_of_the_question_out(prepared, query, found, doubt):
    question = "What is the average length of boats from Peru longer than 5?"
    said = doubts(
        question, View.of(prepared.briefing, question, True), query, Answer(columns=["x"], rows=found)
    )
    assert [doubt in text for text in said] == [True] * bool(doubt)


def ask_small(serve, tmp_path, question, queries, files=FILES, reading=None):
    replies = iter(queries)
    server = serve(
        lambda request: say(f"```sql\n{next(replies)}\n```" if request["max_tokens"] == 200 else reading)
    )
    task = write_task(tmp_path / "task", files=files)
    return harness.ask(question, task, profile="small", **server.settings), server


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


def test_if_every_sample_is_doubted_the_least_doubted_stands(serve, tmp_path):
    queries = ["SELECT length FROM boats", "SELECT AVG(length) FROM boats", "SELECT title FROM boats WHERE 0"]
    result, _ = ask_small(serve, tmp_path, "What is the average length of boats from Peru?", queries)
    assert result.answer.rows == [[14.75]]
    assert result.trace.finished.reason == "answered"
    assert len([event for event in result.trace.of(Aided) if event.doubts]) == 3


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

import sqlite3
from contextlib import closing

import pytest
from driving import write_task
from harbour import JOINED, context
from hypothesis import given
from hypothesis import strategies as st

from harness.config.settings import Settings
from harness.data.prepare import prepare
from harness.query.candidates import Candidate, derive
from harness.query.editing import answering, answering_query, mend_cell
from harness.session.functions import register


def mended(prepared, query):
    cell, changes = mend_cell(answering(query), context(prepared, "?"))
    return answering_query(cell), changes


def candidates(prepared, question, query, **options):
    """The weightiest first."""
    found = derive(Candidate(query, 1, 1), context(prepared, question), mend=True, rewrite=True, **options)
    return sorted(found, key=lambda candidate: -candidate.weight)


def rows(prepared, query):
    with closing(sqlite3.connect(prepared.database)) as connection:
        register(connection)
        return sorted(connection.execute(query))


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT SUM(catch) FROM trips WHERE country = 'Peru'", [(2,)]),
        ("SELECT b.catch FROM boats b JOIN trips t ON t.boat_id = b.boat_id WHERE t.title = 'Auk'", [(2,)]),
        ("SELECT T.title FROM boats T JOIN trips T ON T.boat_id = T.boat_id WHERE T.catch = 9", [("Skua",)]),
        ("SELECT MAX(lengths) FROM boats", None),
        ("SELECT boat_id FROM trips WHERE COUNT(*) > 1 AND year = 2024 GROUP BY boat_id", [(21,)]),
        ("SELECT price FROM boats", None),
    ],
)
def test_a_refused_query_is_mended_only_where_there_is_one_reading(prepared, query, expected):
    with pytest.raises(sqlite3.Error):
        rows(prepared, query)
    edited, changes = mended(prepared, query)
    assert (rows(prepared, edited) if changes else None) == expected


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
    assert mended(prepared, query) == (query, [])


@pytest.mark.parametrize(
    ("question", "query", "expected"),
    [
        ("How many boats are from peru?", "SELECT COUNT(*) FROM boats WHERE port_id = 'peru'", [(2,)]),
        ("Whose catch was 9?", f"SELECT boat_id {JOINED} WHERE catch = 9", [(22,)]),
        ("catch by year", "SELECT year, SUM(catch) FROM trips", [(2023, 7), (2024, 17)]),
        ("What is the greatest length?", "SELECT MAX(lengths) FROM boats", [(30,)]),
        ("Norwegian ports", "SELECT name FROM ports WHERE country = 'Norwey'", [("Bergen",)]),
        ("Auk's catch", "SELECT catch FROM trips JOIN boats ON trip_id = length WHERE title = 'Auk'", [(2,)]),
        (
            "Total of the two best catches",
            "SELECT SUM(catch) FROM trips ORDER BY catch DESC LIMIT 2",
            [(16,)],
        ),
    ],
)
def test_the_weightiest_candidate_is_what_the_data_allows(prepared, question, query, expected):
    best = candidates(prepared, question, query)[0]
    assert rows(prepared, best.sql) == expected
    assert best.changes


def test_a_valid_query_stays_a_candidate_beside_its_rewrite(prepared):
    query = "SELECT name FROM ports WHERE country = 'Norwey'"
    _, own = candidates(prepared, "Norwegian ports", query)
    assert (own.sql, list(own.faults)) == (query, ["country never holds 'Norwey'"])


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
        ("How many voyages did Tern make?", f"SELECT COUNT(*) {JOINED} WHERE title = 'Tern'"),
        ("Tern有多少次航行?", f"SELECT COUNT(*) {JOINED} WHERE title = 'Tern'"),
        ("Titles of boats that sailed?", f"SELECT DISTINCT title {JOINED}"),
        ("How many boat trips were made?", f"SELECT COUNT(*) {JOINED}"),
        ("List boat titles along with their lengths.", "SELECT title, length FROM boats ORDER BY length"),
        (
            "For boats that are over 9, list the title and length.",
            "SELECT title, length FROM boats WHERE length > 9",
        ),
        ("最长的船的名字和长度是什么?", "SELECT title, length FROM boats ORDER BY length DESC LIMIT 1"),
        ("How many trips in each decade?", "SELECT year / 10.0, COUNT(*) FROM trips GROUP BY year / 10.0"),
        (
            "Names of Norse ports with an id over 3?",
            "SELECT name FROM ports WHERE port_id > 3 AND country = 'Norway'",
        ),
        (
            "Which port names have a boat without trips?",
            "SELECT name FROM ports JOIN boats ON boats.port_id = ports.port_id "
            "WHERE boat_id NOT IN (SELECT boat_id FROM trips)",
        ),
        ("Which titles have no length of 8?", "SELECT title FROM boats WHERE length NOT IN (SELECT 8)"),
        ("How many years have trips?", "SELECT COUNT(DISTINCT year) FROM trips"),
        ("How many catches are above 4?", "SELECT COUNT(*) FROM trips WHERE catch > 4"),
        (
            "Which port names are also boat titles?",
            "SELECT name FROM ports WHERE name IN (SELECT title FROM boats)",
        ),
        ("Titles with a length equal to or greater than 9?", "SELECT title FROM boats WHERE length >= 9"),
    ],
)
def test_a_right_query_is_not_rewritten(prepared, question, query):
    assert [each.sql for each in candidates(prepared, question, query)] == [query]


WORDS = "SELECT FROM WHERE JOIN ON GROUP BY IN NOT ( ) , = * 1 'x' COUNT(*) boats trips title b.year"


@given(st.lists(st.sampled_from(WORDS.split())))
def test_editing_never_raises(prepared, words):
    assert candidates(prepared, "How many boats?", " ".join(["SELECT", *words]))


def test_every_query_of_a_cell_is_mended_and_the_rest_stays(prepared):
    cell = 'é = sql("""SELECT x.title\nFROM boats"""); b = sql("SELECT  1")  # é\n'
    cell += "sql('SELECT y.name FROM ports')"
    assert mend_cell(cell, context(prepared, "?"))[0] == (
        "é = sql('SELECT boats.title FROM boats'); b = sql(\"SELECT  1\")  # é\n"
        "sql('SELECT ports.name FROM ports')"
    )


@pytest.mark.parametrize(
    ("question", "query", "expected"),
    [
        ("Which title is longest?", "SELECT boat_id, title FROM boats WHERE length = 30", [("Skua",)]),
        (
            "The busiest year",
            "SELECT year, COUNT(*) AS n FROM trips GROUP BY year ORDER BY n DESC LIMIT 1",
            [(2024,)],
        ),
        (
            "ports by country",
            "SELECT COUNT(*) FROM ports WHERE country IN ('Peru', 'Norway')",
            [("England", 1), ("Norway", 1), ("Peru", 1)],
        ),
    ],
)
def test_the_wording_wins_only_where_the_model_hesitated(prepared, question, query, expected):
    assert candidates(prepared, question, query, hesitation=0.1)[0].sql == query
    assert rows(prepared, candidates(prepared, question, query, hesitation=0.9)[0].sql) == expected


def test_of_several_keys_into_one_table_the_named_one_wins(tmp_path):
    files = {
        "shade.csv": "id,shade\n1,red\n2,tan\n3,blue\n",
        "car.csv": "id,plate,roof_shade_id,door_shade_id\n7,AA,1,2\n8,BB,2,1\n9,CC,3,3\n",
    }
    prepared = prepare([write_task(tmp_path / "task", files=files)], Settings(cache=tmp_path / "cache"))
    wrong = "SELECT plate FROM car JOIN shade ON car.roof_shade_id = shade.id WHERE shade = 'red'"
    for query in (wrong, "SELECT plate FROM car WHERE shade = 'red'"):
        best = candidates(prepared, "Which car has red doors?", query, hesitation=0.6)[0]
        assert rows(prepared, best.sql) == [("BB",)]

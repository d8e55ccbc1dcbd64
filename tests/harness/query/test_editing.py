import sqlite3
from contextlib import closing

import pytest
from harbour import JOINED
from hypothesis import given
from hypothesis import strategies as st

from harness.query.editing import edit
from harness.query.scope import Context
from harness.query.view import View
from harness.session.functions import register


def edited(prepared, question, query, rewrite=True):
    context = Context(question, question, prepared.briefing, View.of(prepared.briefing, question, True))
    cell = edit(f"write_answer(sql({query!r}))", context, mend=True, rewrite=rewrite)
    return eval(cell, {"write_answer": str, "sql": str}), context.changes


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
        (f"SELECT boat_id {JOINED} WHERE catch = 9", [(22,)]),
        ("SELECT MAX(lenght) FROM boats", None),
        ("SELECT MAX(lengths) FROM boats", None),
        ("SELECT TOP 1 title FROM boats ORDER BY length DESC;", [("Skua",)]),
        ("SELECT title FROM boats WHERE title ILIKE 'auk' AND 'ILIKE' = upper('ilike')", [("Auk",)]),
        ("SELECT EXTRACT(YEAR FROM DATE '2024-05-06')", [(2024,)]),
        ("SELECT SUM(catch)::numeric / COUNT(*) FROM trips", [(4.8,)]),
        ("SELECT ISNULL(NULL, length) FROM boats ORDER BY 1 FETCH FIRST 1 ROW ONLY", [(8,)]),
        ("SELECT '2024-05-06'::timestamp", None),
        ("SELECT TOP 1 year FROM trips UNION SELECT 1", None),
        ("SELECT country, datediff('2024-01-09', '2024-01-02') FROM boats", None),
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
        ("Which pupil has the best mark?", "SELECT pupil FROM grades ORDER BY mark DESC LIMIT 1", [("Cy",)]),
        ("Which pupil has fewest absences?", "SELECT pupil FROM grades ORDER BY absences LIMIT 1", [("Cy",)]),
        (
            "Which titles had no trip yet?",
            f"SELECT title {JOINED} WHERE year NOT IN (SELECT year FROM trips)",
            [("Gull",)],
        ),
        (
            "How many boats have a length of at least 12?",
            "SELECT COUNT(*) FROM boats WHERE length > 12",
            [(2,)],
        ),
        ("How many boats have a length under nine?", "SELECT COUNT(*) FROM boats WHERE length <= 9", [(1,)]),
        ("What are the lowest and highest length?", "SELECT MIN(length) FROM boats", [(8, 30)]),
        (
            "For each port, how many boats?",
            "SELECT COUNT(*) FROM boats GROUP BY port_id",
            [("Bergen", 2), ("Callao", 2)],
        ),
        (
            "How many trips for each country?",
            "SELECT country, COUNT(*) FROM ports GROUP BY country",
            [("Norway", 4), ("Peru", 1)],
        ),
        (
            "Title of the second longest boat?",
            "SELECT title FROM boats ORDER BY length DESC LIMIT 1",
            [("Tern",)],
        ),
        (
            "How many boats have more than 1 trip?",
            "SELECT COUNT(*) FROM trips GROUP BY boat_id HAVING COUNT(*) > 1",
            [(1,)],
        ),
        (
            "Which dish has tags hot and wet?",
            "SELECT dish FROM menus WHERE tags = 'hot' AND tags = 'wet'",
            [("Soup",)],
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
    assert edited(prepared, question, query) == (query, [])


WORDS = "SELECT FROM WHERE JOIN ON GROUP BY IN NOT ( ) , = * 1 'x' COUNT(*) boats trips title b.year"


@given(st.lists(st.sampled_from(WORDS.split())))
def test_editing_never_raises(prepared, words):
    assert isinstance(edited(prepared, "How many boats?", " ".join(["SELECT", *words]))[0], str)


def test_a_near_miss_of_a_name_is_a_guess_that_only_rewriting_makes(prepared):
    query, _ = edited(prepared, "What is the greatest length?", "SELECT MAX(lengths) FROM boats")
    assert rows(prepared, query) == [(30,)]


def test_every_query_of_a_cell_is_mended_and_the_rest_stays(prepared):
    cell = 'é = sql("""SELECT TOP 1\ntitle FROM boats"""); b = sql("SELECT  1")  # é\nsql(\'SELECT TOP 2 1\')'
    context = Context("?", "?", prepared.briefing, View.of(prepared.briefing, "?", True))
    assert edit(cell, context, mend=True, rewrite=False) == (
        "é = sql('SELECT title FROM boats\\nLIMIT 1'); b = sql(\"SELECT  1\")  # é\nsql('SELECT 1\\nLIMIT 2')"
    )

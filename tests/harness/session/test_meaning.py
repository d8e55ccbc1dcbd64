"""Each query is one that SQLite would get wrong, or refuse, on these files."""

import sqlite3
from contextlib import closing

import pytest

import harness

FILES = {
    "trip.csv": """id,boat_id,began,ended,day,fare,took,paid,port,season
1,1,2024-01-31 09:00:00,2024-01-31 12:00:00,2024-01-31,"1,200",9:30:00,yes,Ålesund,Mar
2,1,2024-02-29 18:00:00,2024-03-01 06:00:00,2024-02-29,open,26:15:00,no,bodø,Jan
3,2,2024-03-31 23:00:00,2024-04-01 02:00:00,2024-03-31,300,0:45:00,yes,Oslo,Feb
4,,2023-12-01 08:00:00,2023-12-01 09:00:00,2023-12-01,void,1:30:00,yes,OSLO,Dec
""",
    "boat.csv": "boat_id,name,price,seats,seen\n"
    "1,Tern,100,7,1704100000\n2,Gull,40,,1712000000\n3,Skua,60,2,1720000000\n",
    "repair.csv": "id,boat_id,cost\n1,1,0.1\n2,1,0.2\n3,1,-0.3\n4,2,5.5\n",
    "call.csv": "id,at\n1,2024-03-30T23:30:00+01:00\n2,2024-03-31T00:10:00+02:00\n",
    "odd.csv": "id,day\n1,01/02/2024\n2,03/01/2024\n",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    for name, text in FILES.items():
        (folder / name).write_text(text)
    with closing(sqlite3.connect(folder / "old.db")) as database:
        database.executescript(
            "CREATE TABLE lot (code TEXT PRIMARY KEY, bid TEXT, sold);"
            "INSERT INTO lot VALUES ('01', '900', 't'), ('02', '12,000', 'f'), ('03', '', 't')"
        )
    return folder


@pytest.fixture(scope="module")
def asked(folder, tmp_path_factory):
    with harness.open_session(
        [folder], today="2024-04-10", cache=tmp_path_factory.mktemp("cache")
    ) as session:

        def ask(query):
            cell = session.run(f"write_answer(sql({query!r}))")
            assert not cell.failed, cell.output
            assert all(str(note) in cell.output for note in cell.notes)
            return [v for row in session.answer.rows for v in row], {
                n.cause for n in cell.notes if n.doubtful
            }

        yield ask


@pytest.mark.parametrize(
    ("query", "values"),
    [
        ("SELECT SUM(fare), MAX(fare), AVG(fare) FROM trip", [1500, 1200, 750]),
        ("SELECT id FROM trip WHERE fare = 'Open'", [2]),
        ("SELECT COUNT(*) FROM trip WHERE fare <> 'void'", [3]),
        ("SELECT id FROM trip WHERE fare = '1,200'", [1]),
        ("SELECT fare FROM trip", [1200, "open", 300, "void"]),
        ("SELECT COUNT(DISTINCT fare) FROM trip", [4]),
        ("SELECT written(fare) FROM trip WHERE id = 1", ["1,200"]),
        ("SELECT MAX(bid), COUNT(bid) FROM lot WHERE sold = TRUE OR code = 2", [12000, 2]),
        ("SELECT CAST(began AS DATE), began::date FROM trip WHERE id = 1", ["2024-01-31"] * 2),
        ("SELECT MAX(day) - MIN(day) FROM trip", [121]),
        ("SELECT (ended - began) * 24 FROM trip WHERE id = 2", [12]),
        ("SELECT day + 1, day + INTERVAL '1 month' FROM trip WHERE id = 1", ["2024-02-01", "2024-02-29"]),
        (
            "SELECT date(day, '-1 month'), date(day, '+1 week') FROM trip WHERE id = 3",
            ["2024-02-29", "2024-04-07"],
        ),
        ("SELECT id FROM trip WHERE strftime('%m', day) = '2'", [2]),
        ("SELECT id FROM trip WHERE strftime('%H', began) BETWEEN 12 AND 20", [2]),
        ("SELECT id FROM trip WHERE EXTRACT(YEAR FROM day) = '2023'", [4]),
        ("SELECT id FROM trip WHERE began = '2024-02-29'", [2]),
        ("SELECT id FROM trip WHERE day IN ('31/01/2024', '2024-3-31')", [1, 3]),
        ("SELECT id FROM trip WHERE day = '2024-02'", [2]),
        ("SELECT id FROM trip WHERE day > date('now', '-15 days')", [3]),
        ("SELECT CURRENT_DATE, DATEDIFF(day, day, GETDATE()) FROM trip WHERE id = 3", ["2024-04-10", 10]),
        ("SELECT TO_CHAR(day, 'Mon YYYY'), strftime('%b', day) FROM trip WHERE id = 4", ["Dec 2023", "Dec"]),
        ("SELECT name FROM boat WHERE seen < '2024-02-01' AND strftime('%Y', seen) = '2024'", ["Tern"]),
        ("SELECT date(at) FROM call ORDER BY at", ["2024-03-31", "2024-03-30"]),
        ("SELECT SUM(took), MAX(took) FROM trip", ["38:00:00", "26:15:00"]),
        ("SELECT id FROM trip WHERE took > '2:00:00' ORDER BY took", [1, 2]),
        ("SELECT season FROM trip ORDER BY season", ["Jan", "Feb", "Mar", "Dec"]),
        ("SELECT SUM(paid), SUM(paid = 1), SUM(paid = 'true') FROM trip", [3, 3, 3]),
        ("SELECT SUM(price) / COUNT(*) FROM boat WHERE seats", [80]),
        ("SELECT seats / price FROM boat WHERE boat_id = 1", [0.07]),
        ("SELECT price / 50 * 50 FROM boat WHERE boat_id = 3", [50]),
        ("SELECT boat_id FROM repair GROUP BY 1 HAVING SUM(cost) = 0", [1]),
        ("SELECT name FROM boat WHERE boat_id NOT IN (SELECT boat_id FROM trip)", ["Skua"]),
        ("SELECT name FROM boat WHERE seats = NULL", ["Gull"]),
        ("SELECT id FROM trip WHERE port LIKE 'åle%' OR UPPER(port) = 'BODØ'", [1, 2]),
        ("SELECT id FROM trip WHERE port = 'BODØ'", [2]),
        ("SELECT TOP 1 name + '!' FROM boat ORDER BY price DESC", ["Tern!"]),
        ("SELECT SUM('price') FROM boat", [200]),
        ("SELECT SUM(r.cost) FROM repair r JOIN boat b USING (boat_id) WHERE b.name = 'Gull'", [5.5]),
        ("SELECT name FROM boat ORDER BY seats NULLS FIRST LIMIT 1", ["Gull"]),
        ("SELECT day FROM odd", ["01/02/2024", "03/01/2024"]),
        (
            "CREATE TEMP TABLE x AS SELECT CAST(began AS DATE) d FROM trip; SELECT MIN(d) FROM x",
            ["2023-12-01"],
        ),
    ],
)
def test_one_sensible_reading_is_taken_without_a_doubt(asked, query, values):
    assert asked(query) == (values, set())


JOINED = "FROM boat b JOIN trip t ON t.boat_id = b.boat_id"


@pytest.mark.parametrize(
    ("query", "values", "cause"),
    [
        ("SELECT COUNT(*) FROM trip WHERE began BETWEEN '2024-01-01' AND '2024-02-29'", [2], "whole_day"),
        ("SELECT seats / 2 FROM boat WHERE boat_id = 1", [3.5], "division"),
        ("SELECT name FROM boat ORDER BY seats LIMIT 1", ["Skua"], "null_order"),
        ("SELECT port FROM trip WHERE id < 4 ORDER BY port", ["Ålesund", "bodø", "Oslo"], "text_order"),
        ("SELECT COUNT(*) FROM trip WHERE port = 'Oslo'", [2], "variants"),
        (f"SELECT SUM(b.price), SUM(t.fare) {JOINED}", [140, 1500], "repeated_rows"),
        (
            f"SELECT SUM(t.fare), COUNT(r.id) {JOINED} JOIN repair r ON r.boat_id = b.boat_id",
            [1500, 4],
            "repeated_rows",
        ),
        (f"SELECT SUM(b.price) {JOINED}", [240], "repeated_rows"),
        ("SELECT id FROM trip ORDER BY paid DESC LIMIT 1", [1], "tie"),
        ("SELECT COUNT(price > 50) FROM boat", [2], "counted_test"),
        ("SELECT 1; SELECT 2", [2], "statements"),
        ("SELECT SUM(name) FROM boat", [0], "mismatch"),
        ("SELECT MAX(day) FROM odd", ["03/01/2024"], "guess"),
    ],
)
def test_a_second_reading_with_another_result_is_doubted(asked, query, values, cause):
    assert asked(query) == (values, {cause})


@pytest.mark.parametrize(
    ("code", "rows"),
    [
        ("sql('SELECT fare FROM trip WHERE fare > 1000 OR id = 2')", [["1,200"], ["open"]]),
        ("sql('SELECT * FROM lot').sort_values('bid').tail(2).head(1)[['bid']]", [["12,000"]]),
        ("sql('SELECT SUM(fare), MAX(fare) FROM trip')", [[1500, 1200]]),
        ("sql('SELECT fare FROM trip').fare.sum()", [[1500]]),
        ("sql('SELECT MIN(at) FROM call WHERE id = 1')", [["2024-03-30T23:30:00+01:00"]]),
    ],
)
def test_as_written_changes_only_how_a_selected_cell_is_shown(folder, code, rows):
    with harness.open_session([folder], as_written=True) as session:
        session.run(f"write_answer({code})")
        assert session.answer.rows == rows

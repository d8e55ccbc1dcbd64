"""Workbooks, Parquet files and databases."""

import datetime as dt
import sqlite3
from contextlib import closing
from decimal import Decimal

import duckdb
import openpyxl
import pyarrow as pa
import pyarrow.parquet

from harness.data.loaders import computing


def sqlite_file(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def test_each_sheet_with_merged_cells_and_dates(loaded, tmp_path):
    book = openpyxl.Workbook()
    sheet = book.active
    sheet.title = "Sales"
    sheet.append(["region", "day", "Amount", None, "code"])
    sheet.append([None, None, "net", "tax", None])
    sheet.append(["North", dt.date(2024, 1, 5), 10, 2.5, "007"])
    sheet.append([None, dt.date(2024, 2, 1), "#DIV/0!", "=1+1", "012"])
    for cells in ("A1:A2", "B1:B2", "C1:D1", "E1:E2", "A3:A4"):
        sheet.merge_cells(cells)
    sheet["D3"].number_format = "0%"
    book.create_sheet("Empty")
    for row in (["name"], ["Ann"]):
        (book["Staff"] if "Staff" in book else book.create_sheet("Staff")).append(row)
    book.save(tmp_path / "book.xlsx")
    result = loaded(tmp_path)
    assert list(result.tables) == ["Sales", "Staff"]
    assert result.names("Sales") == ["region", "day", "Amount net", "Amount tax", "code"]
    assert result.rows("Sales") == [
        ("North", "2024-01-05", 10, 2.5, "007"),
        ("North", "2024-02-01", None, None, "012"),
    ]
    assert "1 cell with an error" in result.notes("Sales")
    assert "percentages hold fractions" in result.notes("Sales")
    assert "1 cell with a formula" in result.notes("Sales")


def test_parquet_keeps_its_values(loaded, tmp_path):
    columns = {
        "text": ([" 1,200", None], " 1,200"),
        "small": (pa.array([0.1, float("nan")], pa.float32()), 0.1),
        "huge": (pa.array([2**64 - 1, 1], pa.uint64()), str(2**64 - 1)),
        "money": ([Decimal("12.50"), None], 12.5),
        "at": ([dt.datetime(2024, 1, 5, 10), None], "2024-01-05 10:00:00"),
        "tags": ([[1, 2], None], "[1, 2]"),
        "geo": ([{"x": 1}, None], 1),
        "raw": ([b"\xff", None], b"\xff"),
        "kind": (pa.array(["a", None]).dictionary_encode(), "a"),
    }
    pyarrow.parquet.write_table(
        pa.table({name: data for name, (data, _) in columns.items()}), tmp_path / "t.parquet"
    )
    result = loaded(tmp_path)
    assert result.written()[0] == tuple(value for _, value in columns.values())
    assert "geo_x" in result.names()


def test_duckdb_keeps_its_keys(loaded, tmp_path):
    with duckdb.connect(tmp_path / "shop.db") as database:
        database.execute(
            "CREATE TABLE a (id INT PRIMARY KEY, day DATE); CREATE TABLE b (a_id INT REFERENCES a (id))"
        )
        database.execute("INSERT INTO a VALUES (1, '2024-01-05')")
    result = loaded(tmp_path)
    assert (result.rows("a"), result.rows("b")) == ([(1, "2024-01-05")], [])
    assert result.query("""SELECT "table", "to" FROM pragma_foreign_key_list('b')""") == [("a", "id")]


def test_sqlite_values_and_keys_survive_a_renaming(loaded, tmp_path):
    sqlite_file(tmp_path / "a.db", "CREATE TABLE Users (x)")
    sqlite_file(
        tmp_path / "b[1]'s?.db",
        """CREATE TABLE users (
            id INTEGER PRIMARY KEY AUTOINCREMENT, mail VARCHAR(9) COLLATE NOCASE UNIQUE, v);
        CREATE TABLE posts (user INT REFERENCES users (id), n INT, PRIMARY KEY (n, user)) WITHOUT ROWID;
        INSERT INTO users VALUES (1, ' N/A', '1,200'), (2, 'Al', x'ff');
        CREATE VIRTUAL TABLE words USING fts5(body);""",
    )
    result = loaded(tmp_path)
    renamed = "users_b[1]'s?"
    assert list(result.tables) == ["Users", renamed, "posts", "words"]
    assert result.written(renamed) == [(1, " N/A", "1,200"), (2, "Al", b"\xff")]
    assert result.types(renamed) == ["INTEGER", "VARCHAR(9)", ""]
    assert result.query("""SELECT "table" FROM pragma_foreign_key_list('posts')""") == [(renamed,)]
    assert result.query("SELECT pk FROM pragma_table_info('posts')") == [(2,), (1,)]
    assert result.query(f"""SELECT id FROM "{renamed}" WHERE mail = 'aL'""") == [(2,)]


def test_a_live_database_is_read_whole_and_left_untouched(loaded, tmp_path):
    def contents():
        """SQLite keeps its readers' locks in the -shm file."""
        return {path.name: path.name.endswith("-shm") or path.read_bytes() for path in tmp_path.iterdir()}

    sqlite_file(tmp_path / "closed.db", "PRAGMA journal_mode = WAL; CREATE TABLE u (x)")
    with closing(sqlite3.connect(tmp_path / "live.db")) as live:
        live.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (x); INSERT INTO t VALUES (1)")
        before = contents()
        assert loaded(tmp_path).rows() == [(1,)]
        assert contents() == before


def test_a_broken_or_endless_view_costs_only_itself(loaded, tmp_path, monkeypatch):
    monkeypatch.setattr(computing, "MAX_VIEW_STEPS", 10_000)
    sqlite_file(
        tmp_path / "a.db",
        """CREATE TABLE t (x); INSERT INTO t VALUES (1); CREATE VIEW good AS SELECT x + 1 AS y FROM t;
        CREATE VIEW broken AS SELECT * FROM gone;
        CREATE VIEW endless AS
            WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c) SELECT n FROM c;""",
    )
    result = loaded(tmp_path)
    assert result.query("SELECT name FROM sqlite_master") == [("t",), ("good",)]
    assert (result.rows("good"), len(result.warnings)) == ([(2,)], 2)

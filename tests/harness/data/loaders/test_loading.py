"""Several files at once: failures, names, keys, stacks and profiles."""

import gzip
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from harness.data.loaders import profiling

GOOD = "id,n\n1,5\n"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.csv", "", "empty"),
        ("a.csv", "\n\n", "no table"),
        ("a.csv", 'id,name\n1,"Ann\n2,Bob,x\n', "never closed"),
        ("a.csv", "<!DOCTYPE html><html>", "HTML"),
        ("a.csv", bytes(range(256)) * 9, "not text"),
        ("a.csv", ",".join(f"c{n}" for n in range(2001)), "1,999 columns"),
        ("a.csv.gz", gzip.compress(GOOD.encode() * 99, mtime=0)[:-9], "ended"),
        ("a.json", '{"a":' * 60 + "1" + "}" * 60, "nested"),
        ("a.json", "[" * 100_000, "nested"),
        ("a.xlsx", "not a workbook", "not a workbook"),
        ("a.parquet", "not parquet", "Parquet"),
        ("a.zip", "not a zip", "zip"),
        ("a.db", "not a database", "not a SQLite"),
        ("a.db", b"SQLite format 3\0" + bytes(200), "not a database"),
        ("a.sav", "x", "Unable to read"),
        ("a.xml", "<a><b></a>", "not well-formed"),
        ("a.rds", "\2\3\4", "not supported"),
    ],
    ids=lambda value: repr(value[:12]),
)
def test_a_bad_file_is_named_and_the_rest_load(loaded, name, content, cause):
    result = loaded({name: content, "t.csv": GOOD})
    [warning] = result.warnings
    assert warning.startswith(f"{name} was not loaded")
    assert cause in warning
    assert result.query("SELECT name FROM sqlite_master") == [("t",)]


def test_tables_of_one_name_all_survive(loaded):
    result = loaded({"csv/Orders.csv": "a\n1\n", "json/orders.json": '[{"b": 2}]', "sqlite_x.csv": "c\n3\n"})
    assert {name: result.rows(name) for name in result.tables} == {
        "Orders": [(1,)],
        "orders_json": [(2,)],
        "_sqlite_x": [(3,)],
    }
    assert "orders_json" in result.warnings[0]


def test_an_odd_file_name(loaded):
    assert loaded({"a[1]'s\"*%20.csv": GOOD}).rows("a[1]'s\"*%20") == [(1, 5)]


@pytest.mark.parametrize(
    ("theirs", "ours", "expected"),
    [
        ("00123 45678", "45678 45678", ["45678", "45678"]),
        ("00123 45678", "123 45678", ["00123", "45678"]),
        ("7 A8", "7 9", ["7", "9"]),
        ("7 8", "7.0 8.0", [7, 8]),
        ("A7 A8", "7 8", [7, 8]),
    ],
)
def test_a_key_has_one_type_in_every_table(loaded, theirs, ours, expected):
    files = {"shops.csv": "\n".join(["id", *theirs.split()]), "t.csv": "\n".join(["ShopID", *ours.split()])}
    assert repr([value for (value,) in loaded(files).rows()]) == repr(expected)


def test_a_key_follows_the_type_in_a_database(loaded, tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db")) as database:
        database.executescript("CREATE TABLE a (shop_id TEXT); INSERT INTO a VALUES ('7')")
    (tmp_path / "t.csv").write_text("shop_id,n\n7,7\n")
    assert loaded(tmp_path).rows() == [("7", 7)]


def test_profiles_agree_for_files_and_views(loaded):
    result = loaded({"a1.csv": "n,s\n3,b\n,a\n3,c\n1,c\n", "a2.csv": "n,s\n"})
    for name in ("a1", "a_all"):
        found = [(c.nulls, c.distinct, c.minimum, c.maximum) for c in result.tables[name].columns[:2]]
        assert found == [(1, 2, 1, 3), (0, 3, "a", "c")]


def test_large_tables_get_close_estimates(loaded, monkeypatch):
    monkeypatch.setattr(profiling, "EXACT_ROWS", 1000)
    rows = "".join(f"{n},{n // 3},{n % 7}\n" for n in range(6000))
    result = loaded({"a1.csv": f"id,group,kind\n{rows}", "a2.csv": "id,group,kind\n"})
    for name in ("a1", "a_all"):
        distinct = [column.distinct for column in result.tables[name].columns[:3]]
        assert distinct == [6000, pytest.approx(2000, rel=0.2), 7]


def test_several_threads_load_at_once(loaded):
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda n: loaded(f"n\n{n}\n").rows(), range(12))
    assert list(found) == [[(n,)] for n in range(12)]

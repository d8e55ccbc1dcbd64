"""Small files that stand for huge tables."""

import sqlite3
from contextlib import closing

import duckdb
import pyarrow as pa
import pyarrow.parquet
import pytest
from capped import capped

COUNT = "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c)"
PLAIN = "CREATE TABLE t (x INT); INSERT INTO t VALUES (1); CREATE VIEW good AS SELECT x + 1 AS y FROM t;"


def passed_over(source):
    result = capped("load", source, "--db", source.with_name("out.db"), megabytes=800)
    assert "t: 1 row" in result.stdout
    assert "good: 1 row" in result.stdout
    return {line.split()[1] for line in result.stderr.splitlines() if "far more time or space" in line}


def test_what_sqlite_computes_is_bounded(tmp_path):
    views = {
        "one_value": "SELECT hex(zeroblob(400000000))",
        "many_values": f"{COUNT} SELECT printf('%.*c', 100000, 'x') || n FROM c",
        "in_order": f"{COUNT} SELECT randomblob(1000000) AS b FROM c ORDER BY b",
        "wide": "SELECT " + ", ".join(f"hex(zeroblob({4_000_000 + n}))" for n in range(200)),
    }
    with closing(sqlite3.connect(tmp_path / "a.db")) as database:
        database.executescript(
            "".join(f"CREATE VIEW {name} AS {sql};" for name, sql in views.items()) + PLAIN
        )
        database.executescript(
            "CREATE TABLE made (n); INSERT INTO made VALUES (400000000);"
            " ALTER TABLE made ADD COLUMN b AS (hex(zeroblob(n)))"
        )
    assert passed_over(tmp_path / "a.db") == {*views, "made"}


def test_a_generated_column_and_a_view_keep_their_values(loaded, tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db")) as database:
        database.executescript(
            "CREATE TABLE dump (x, twice AS (x * 2)); INSERT INTO dump VALUES ('007'), (1.5);"
            " CREATE VIEW v AS SELECT x FROM dump"
        )
    result = loaded(tmp_path)
    assert (result.rows("dump"), result.rows("v")) == ([("007", 14), (1.5, 3)], [("007",), (1.5,)])


def test_what_duckdb_computes_is_bounded(tmp_path):
    with duckdb.connect(tmp_path / "a.duckdb") as database:
        database.execute(PLAIN + "CREATE VIEW endless AS FROM range(1000000000000)")
        database.execute("CREATE VIEW huge AS SELECT repeat('x', 1000000) || range FROM range(100000)")
    assert passed_over(tmp_path / "a.duckdb") == {"endless", "huge"}


@pytest.mark.parametrize("shape", ["text", "category", "list"])
def test_parquet_that_unpacks_to_gigabytes_is_refused(tmp_path, shape):
    values = pa.DictionaryArray.from_arrays(pa.array([0] * 20_000), ["x" * 500_000])
    column = pa.ListArray.from_arrays(list(range(20_001)), values) if shape == "list" else values
    pyarrow.parquet.write_table(
        pa.table({"a": column}),
        tmp_path / "t.parquet",
        store_schema=shape == "category",
        write_statistics=False,
    )
    result = capped("load", tmp_path / "t.parquet", "--db", tmp_path / "out.db")
    assert "t.parquet was not loaded: it unpacks to more than" in result.stderr


def test_parquet_with_one_long_text_loads_whole(loaded, tmp_path):
    texts = [None] * 25_000 + ["x" * 100_000, *(f"n{n}" for n in range(5000))]
    pyarrow.parquet.write_table(pa.table({"a": texts, "n": range(len(texts))}), tmp_path / "t.parquet")
    assert loaded(tmp_path).rows() == list(zip(texts, range(len(texts)), strict=True))

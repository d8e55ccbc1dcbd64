"""Each command's function returns data and prints nothing. DataFrames go wherever paths do."""

import sqlite3
import subprocess
import sys
from contextlib import closing

import pandas as pd
import pytest
from driving import ORDERS, TOTAL, command, query, write_task
from scripted_server import call

import harness

FRAME = pd.DataFrame({"id": [1, 2, 3], "city": ["Oslo", "Lima", "Oslo"], "amount": [10, 20, 30]})


def rows(tables, sql):
    with harness.open_session(tables) as session:
        result = session.run(f"write_answer(sql({sql!r}))")
    assert not result.failed, result.output
    return session.answer.rows


def test_dataframes_and_files_are_asked_by_name_and_the_record_replays(serve, tmp_path):
    (tmp_path / "export (3).csv").write_text("city,country\nOslo,Norway\nLima,Peru\n")
    server = serve(
        lambda _: query("SELECT SUM(amount) FROM sales JOIN places USING (city) WHERE country = 'Norway'")
    )
    tables = {"sales": FRAME, "places": tmp_path / "export (3).csv"}
    result = harness.ask("What was sold in Norway?", tables, **server.settings)
    assert isinstance(result, harness.Result)
    assert result.table.iloc[0, 0] == 40
    assert "all identical" in command("replay", result.record).stdout


def test_the_query_of_a_result_is_the_one_that_answered(serve):
    cell = "write_answer(sql('SELECT SUM(amount) FROM orders')); sql('SELECT 1')"
    result = harness.ask("The total?", {"orders": FRAME}, **serve(lambda _: call(cell)).settings)
    assert result.sql == "SELECT SUM(amount) FROM orders"


@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        (FRAME[FRAME.id > 2], [[3, "Oslo", 30]]),
        (FRAME.groupby("city").amount.sum(), [["Lima", 20], ["Oslo", 40]]),
        (FRAME.groupby("city").agg({"amount": ["min", "max"]}), [["Lima", 20, 20], ["Oslo", 10, 30]]),
        (pd.DataFrame([[1, 2]], columns=[2024, 2024]), [[1, 2]]),
        (pd.DataFrame({"mixed": ["a", 1.5, None], "n": [1, 2, 3]}), [["a", 1], ["1.5", 2], [None, 3]]),
        (pd.DataFrame({"month": pd.period_range("2024-01", periods=1, freq="M")}), [["2024-01"]]),
        (pd.DataFrame({"size": pd.Categorical(["S", None]), "n": [1, 2]}), [["S", 1], [None, 2]]),
    ],
)
def test_a_dataframe_keeps_its_values_and_its_labels(frame, expected):
    assert rows({"given": frame}, "SELECT * FROM given") == expected


@pytest.mark.parametrize(
    ("tables", "words"),
    [
        (FRAME, "name each table"),
        ({"../orders": FRAME}, "cannot name a table"),
        ({"orders": [1, 2]}, "give a DataFrame or a path"),
        ({"orders": "missing.csv"}, "does not exist"),
        ({}, "No paths"),
    ],
)
def test_what_is_no_table_is_refused(tables, words):
    with pytest.raises(harness.HarnessError, match=words):
        harness.scout(tables)


def test_load_scout_and_score_return_data(serve, tmp_path):
    loaded = harness.load({"orders": FRAME}, tmp_path / "shop.sqlite")
    assert [(table.name, table.rows) for table in loaded.tables] == [("orders", 3)]
    with closing(sqlite3.connect(tmp_path / "shop.sqlite")) as connection:
        assert connection.execute("SELECT SUM(amount) FROM orders").fetchone() == (60,)
    scouted = harness.scout({"orders": FRAME})
    assert "Oslo" in scouted.text
    assert scouted.briefing.tables[0].key == ["id"]

    harness.run(write_task(tmp_path / "task_1"), tmp_path / "out", **serve(lambda _: TOTAL).settings)
    (tmp_path / "gold/task_1").mkdir(parents=True)
    (tmp_path / "gold/task_1/gold.csv").write_text("total\n60\n")
    assert harness.score(tmp_path / "out", str(tmp_path / "gold")).mean == 1


def test_the_functions_print_nothing_and_return_their_warnings(tmp_path):
    (data := tmp_path / "data").mkdir()
    (data / "orders.csv").write_text(ORDERS)
    (data / "broken.parquet").write_text("no table")
    program = """if True:
        import harness
        for made in harness.load("data", "db.sqlite"), harness.scout("data"), harness.explore("data", "a.ipynb", no_model=True):
            assert "broken.parquet" in made.warnings[0]
    """  # noqa: E501
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")

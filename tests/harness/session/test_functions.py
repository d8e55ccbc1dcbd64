import sqlite3
import statistics
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.session.functions import SCALARS, register


def evaluate(expression, values=()):
    with closing(sqlite3.connect(":memory:")) as connection:
        register(connection)
        connection.execute("CREATE TABLE t(x)")
        connection.executemany("INSERT INTO t VALUES (?)", [(value,) for value in values])
        return connection.execute(f"SELECT {expression}").fetchone()[0]


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("year('2024-03-09 10:11:12')", 2024),
        ("year(2024)", 2024),
        ("month('2024年3月9日')", 3),
        ("month('2024-03')", 3),
        ("day(20240309)", 9),
        ("quarter('2024/10/1')", 4),
        ("week('2024-01-08')", 2),
        ("hour('2024-03-09T23:11:12+02:00')", 23),
        ("month('03/04/2024')", None),
        ("day('2024-02-30')", None),
        ("year(NULL)", None),
        ("date_part('Minutes', '2024-03-09 10:11')", 11),
        ("date_trunc('quarter', '2024-12-09')", "2024-10-01"),
        ("date_trunc('week', '2024-03-10')", "2024-03-04"),
        ("date_trunc('hour', '2024-03-10 10:11:12')", "2024-03-10 10:00:00"),
        ("datediff('2024-03-01', '2024-02-01 23:00')", 29),
        ("date_diff('year', '2023-12-31', '2024-01-01')", 1),
        ("datediff('2024-03-01', NULL)", None),
        ("'abc12' REGEXP '\\d+$'", 1),
        ("NULL REGEXP 'a'", None),
        ("regexp_like(123, '^2')", 0),
        ("regexp_extract('ab-12', '\\d+')", "12"),
        ("regexp_extract('ab-12', '(\\w+)-(\\d+)')", "ab"),
        ("regexp_extract('ab-12', '(\\w+)-(\\d+)', 2)", "12"),
        ("regexp_extract('ab', '\\d')", None),
        ("regexp_replace('a1b2', '\\d', '')", "ab"),
        ("concat('a', NULL, 1)", "a1"),
        ("concat_ws('-', 'a', NULL, 'b')", "a-b"),
        ("\"left\"('Oslo', 2)", "Os"),
        ("\"right\"('Oslo', 2)", "lo"),
        ("\"right\"('Oslo', 0)", ""),
        ("lpad(7, 3, 0)", "007"),
        ("rpad('abcd', 2)", "ab"),
        ("split_part('a,b,c', ',', 2)", "b"),
        ("split_part('a,b,c', ',', -1)", "c"),
        ("split_part('a', ',', 2)", ""),
        ("greatest(1, NULL, 2.5)", 2.5),
        ("least(NULL, NULL)", None),
        ("least('a', 3)", 3),
        ("if(NULL, 1, 2)", 2),
    ],
)
def test_scalars(expression, expected):
    assert evaluate(expression) == expected


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("median(x)", 2.5),
        ("percentile(x, 25)", 1.75),
        ("percentile_cont(x, 1)", 4),
        ("percentile_disc(x, 0.5)", 2),
        ("var_pop(x)", 1.25),
        ("corr(x, -2 * x)", -1),
        ("corr(x, 1)", None),
        ("string_agg(x, '|')", "1|2|3|4|n/a"),
    ],
)
def test_aggregates_skip_nulls_and_read_numeric_text(expression, expected):
    assert evaluate(f"{expression} FROM t", [1, 2, None, "3", 4, "n/a"]) == expected


@pytest.mark.parametrize("values", [[], [None], [5]])
def test_too_few_values_give_null(values):
    assert evaluate("stddev(x) FROM t", values) is None


@given(st.lists(st.integers(-(10**6), 10**6), min_size=2))
def test_statistics_agree_with_python(values):
    assert evaluate("median(x) FROM t", values) == statistics.median(values)
    assert evaluate("stddev(x) FROM t", values) == pytest.approx(statistics.stdev(values))


@pytest.mark.parametrize("expression", ["'a' REGEXP '('", "date_trunc('eon', '2024-01-01')"])
def test_a_wrong_argument_is_an_error_and_not_a_null(expression):
    with pytest.raises(sqlite3.OperationalError):
        evaluate(expression)


def test_math_for_builds_without_it():
    assert SCALARS["log"][1](2, 8) == 3
    assert SCALARS["sqrt"][1]("9") == 3
    assert SCALARS["sqrt"][1](-1) is None


def test_a_function_that_exists_is_kept():
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.create_function("year", 1, lambda _: "kept")
        register(connection)
        assert connection.execute("SELECT year('2024-01-01')").fetchone() == ("kept",)

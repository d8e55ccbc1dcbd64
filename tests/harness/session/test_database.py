import sqlite3
from contextlib import closing, suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.session.answers import to_table
from harness.session.database import Database, SQLError
from harness.session.messages import Table
from harness.session.tokens import statements
from scouting.notation.names import quote


@pytest.fixture
def db(database):
    with closing(Database(f"{database.as_uri()}?mode=ro")) as db:
        yield db


def rows(db, query, params=()):
    return to_table(db.query(query, params), db.real_columns).rows


def error(db, query):
    with pytest.raises(SQLError) as caught:
        db.query(query)
    return str(caught.value)


TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"))
KINDS = [st.integers(-(2**63), 2**63 - 1), st.floats(allow_nan=False), st.sampled_from([1.0, 2.0]), TEXT]
COLUMNS = st.one_of(*(st.lists(kind | st.none(), min_size=1) for kind in [*KINDS, st.one_of(KINDS)]))


@given(COLUMNS)
def test_values_reach_the_answer_unaltered(values):
    with closing(Database(":memory:")) as db:
        answer = rows(db, "VALUES " + ", ".join(["(?)"] * len(values)), values)
    assert repr(answer) == repr([[value] for value in values])


def test_columns_keep_their_names_and_useful_types(db):
    frame = db.query('SELECT id, id, amount, price, city, count("city") FROM orders GROUP BY id')
    assert list(frame.columns) == ["id", "id", "amount", "price", "city", 'count("city")']
    assert list(map(str, frame.dtypes)) == ["int64", "int64", "Int64", "float64", "str", "int64"]
    assert to_table(db.query("SELECT id, city FROM orders WHERE 0")) == Table(["id", "city"], [])


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("SELECT value FROM json_each('[1, 2]')", [[1], [2]]),
        ("WITH t AS (SELECT 1) SELECT * FROM t; -- done", [[1]]),
        ("SELECT count(*) FROM pragma_table_info('orders')", [[6]]),
        (
            "CREATE TEMP TABLE t AS SELECT ';' a; UPDATE t SET a = a || 'b'; SELECT * FROM t",
            [[";b"]],
        ),
        ('CREATE TEMP VIEW "v" AS SELECT "id" FROM orders WHERE city = "Lima"; SELECT * FROM v', [[2]]),
        ("SELECT median(id) FROM orders", [[2]]),
    ],
)
def test_sqlites_features_work(db, query, expected):
    assert rows(db, query) == expected


def test_numpy_parameters_are_numbers(db):
    assert rows(db, "SELECT city FROM orders WHERE id = ?", [np.int64(2)]) == [["Lima"]]
    assert rows(db, 'SELECT "city" FROM orders WHERE id = :id', {"id": np.int64(2)}) == [["Lima"]]


@pytest.mark.parametrize(
    "query",
    [
        'SELECT "full name" FROM "customers" WHERE country = "France"',
        'SELECT "c"."country" AS "land" FROM customers "c" WHERE "country" <> "France" ORDER BY "land"',
        'SELECT 1 FROM customers WHERE country IN ("France", "Chile") AND country NOT IN ("Peru")',
        'SELECT 1 FROM customers WHERE country LIKE "Fr%" AND country NOT LIKE "%country%" ESCAPE "!"',
        'SELECT 1 FROM customers WHERE lower(country) = lower("FRANCE") AND country IS NOT "Peru"',
        'SELECT 1 FROM customers WHERE status = "active"',
        'SELECT count(*) FROM customers WHERE country = "Country A"',
        'SELECT CASE country WHEN "France" THEN "yes" ELSE "no" END FROM customers',
        'SELECT "full name" || " of " || country, replace(country, "a", "o") FROM customers',
        'SELECT coalesce(amount, "n/a") FROM orders',
        'SELECT strftime("%Y", "day"), date("2024-01-31", "+1 day"), date("now") > day FROM orders',
        'SELECT id FROM orders WHERE day BETWEEN "2024-01-01" AND "2024-01-31" AND "amount" > 1',
        'SELECT group_concat(city, ", "), \'say "hi"\' FROM orders /* "nope" */',
        'WITH "t"("a") AS (VALUES ("x"), ("y")) SELECT "a" FROM "t"',
        'SELECT name FROM pragma_table_info("orders")',
        'SELECT id FROM orders o JOIN customers c ON o.customer_id = c."customer_id" WHERE amount > "price"',
    ],
)
def test_a_value_in_double_quotes_works(db, database, query):
    with closing(sqlite3.connect(database)) as plain:
        expected = [list(row) for row in plain.execute(query)]
    assert expected
    assert rows(db, query) == expected


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ('SELECT "nope" FROM orders', "nope"),
        ('SELECT id, "nope" AS a FROM orders', "nope"),
        ('SELECT sum("2019") FROM orders', "2019"),
        ('SELECT id FROM orders WHERE "Frnace_col" = 3', "Frnace_col"),
        ('SELECT id FROM orders WHERE 3 = "nope"', "nope"),
        ('SELECT id FROM orders WHERE "nope" = "Oslo"', "nope"),
        ('SELECT id FROM orders WHERE "nope" IN ("Oslo")', "nope"),
        ('SELECT id FROM orders WHERE lower("nope") LIKE "o%"', "nope"),
        ('SELECT id FROM orders WHERE id IN (SELECT id, "nope" FROM orders)', "nope"),
        ('SELECT id FROM orders WHERE id BETWEEN 1 AND 2 AND "nope"', "nope"),
        ('SELECT id FROM orders WHERE amount > "nope" * 2', "nope"),
        ('SELECT id FROM orders WHERE amount > "prize"', "prize"),
        ('SELECT id FROM orders GROUP BY id, "nope"', "nope"),
        ('SELECT rank() OVER (PARTITION BY id, "nope") FROM orders', "nope"),
        ('SELECT CASE WHEN "nope" THEN 1 END FROM orders', "nope"),
        ('SELECT CASE WHEN id THEN "amont" END FROM orders', "amont"),
        ('SELECT country || " " || "fullname" FROM customers', "fullname"),
        ('SELECT strftime("%Y", "nope") FROM orders', "nope"),
        ('SELECT 1 FROM orders o JOIN customers ON o.customer_id = "custmer_id"', "custmer_id"),
        ('SELECT "country" FROM orders', "country"),
        ('CREATE TEMP VIEW v AS SELECT "nope" FROM orders', "nope"),
        ('CREATE TEMP TABLE t AS SELECT "a`b" FROM orders', "a`b"),
    ],
)
def test_a_misspelt_column_is_an_error(db, query, name):
    assert error(db, query).splitlines()[0] == f"no such column: {name}"


@pytest.mark.parametrize(
    ("query", "hint"),
    [
        ("SELECT ctiy FROM orders", "Nearest: city (in orders)."),
        ("SELECT full_name FROM orders", 'Nearest: "full name" (in customers).'),
        ("SELECT zzz FROM orders", "Columns of orders: id, customer_id, city, amount, price, day."),
        ("SELECT o.country FROM orders o", "country is a column of customers. Join that table."),
        ("SELECT o.country FROM orders o, customers", "Check the table or alias"),
        ("SELECT customer_id FROM orders, customers", "It is in orders, customers"),
        ("SELECT * FROM customer", "Nearest: customers."),
        ("SELECT * FROM city", "city is a column of orders."),
        ('SELECT "total" AS label', "single quotes: 'total'"),
        ("CREATE TABLE t (a)", "CREATE TEMP TABLE"),
        (" ; -- nothing", "empty"),
    ],
)
def test_an_error_says_how_to_mend_the_query(db, query, hint):
    assert hint in error(db, query)


@given(st.lists(TEXT, min_size=1, max_size=3))
def test_statements_are_split_only_outside_quotes(texts):
    parts = [f"SELECT {quote(text, chr(39))} AS {quote(text)}" for text in texts]
    assert statements(";/* ; */".join(parts) + "; -- ;") == parts


PIECES = 'SELECT CREATE TEMP VIEW AS IN NOT BETWEEN AND VALUES ( ) , ; = || . " \' "a" "" a 1 -- /*'.split()  # noqa: SIM905


@given(st.lists(st.sampled_from(PIECES)).map(" ".join))
def test_any_text_gives_a_frame_or_an_sql_error(text):
    with closing(Database(":memory:")) as db, suppress(SQLError):
        assert db.query(text).ndim == 2

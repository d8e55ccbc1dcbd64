"""Cells in which a real model opened the database itself."""

import pytest
from driving import query, write_task
from hypothesis import given
from hypothesis import strategies as st
from scripted_server import call

import harness
from harness.repair.code import mend
from harness.repair.plumbing import own_plumbing

OPEN = "import sqlite3\nconn = sqlite3.connect('database.db')\n"
MOST = "'SELECT MAX(amount) FROM orders'"
MENDED = [
    f"{OPEN}write_answer(max(row[0] for row in conn.execute('SELECT amount FROM orders')))",
    f"{OPEN}c = conn.cursor()\nc.execute('SELECT amount FROM orders')\n"
    "write_answer(c.fetchone()[0] + c.fetchone()[0])",
    f"""import sqlite3
def sql(query):
    conn = sqlite3.connect('database.db')
    return pd.read_sql_query(query, conn)
def write_answer(df, missing=""):
    print(df)
write_answer(sql({MOST}))""",
    f"{OPEN}c = conn.cursor()\nc.execute({MOST})\nrow = c.fetchone()\n"
    "write_answer(pd.DataFrame([row]))\nconn.close()",
    f"{OPEN}write_answer(conn.execute({MOST}).fetchall()[0][0])",
    f"import sqlite3\nwith sqlite3.connect('a.db') as db:\n"
    f"    df = pd.read_sql({MOST}, con=db)\nwrite_answer(df)",
]


@pytest.mark.parametrize("code", MENDED)
def test_the_real_helpers_take_over(code, tmp_path, serve):
    result = harness.ask("The most?", write_task(tmp_path), **serve(call(code)).settings)
    assert result.answer.rows == [[30]]
    assert "sqlite3" not in result.trace.code


@pytest.mark.parametrize(
    "code",
    [
        f"{OPEN}df = pd.read_sql('SELECT ?', conn, params=[1])",
        f"{OPEN}df.to_sql('t', conn)\nsql('SELECT 1')",
        "conn = sqlite3.connect(':memory:')\npd.read_sql('SELECT 1', conn)",
        "import sqlite3\nsql( 'SELECT 1' )  # it needs no connection",
    ],
)
def test_what_cannot_be_mended_or_need_not_be_is_left(code):
    assert own_plumbing(code) == code


@given(
    st.lists(st.sampled_from([line for code in MENDED for line in code.splitlines()]), max_size=8).map(
        "\n".join
    )
)
def test_mending_twice_changes_nothing_more(code):
    assert own_plumbing(own_plumbing(code)) == own_plumbing(code)


def test_a_result_that_is_only_shown_again_and_again_stands_as_unsure(tmp_path, serve):
    server = serve(lambda _: call(f"sql({MOST})"))
    result = harness.ask("The most?", write_task(tmp_path), profile="small-python", **server.settings)
    assert (result.answer.rows, result.standing) == ([[30]], "unsure")
    assert "seen this result already" in server.requests[2]["messages"][-1]["content"]


def test_a_name_of_several_words_gets_its_quotes(tmp_path, serve):
    task = write_task(tmp_path, files={"orders.csv": "Shop Name,Sub-Total\nShop Name,4\nEly,5\n"})
    server = serve(query("SELECT SUM(orders.Sub-Total) FROM orders WHERE shop name = 'Shop Name'"))
    assert harness.ask("How much?", task, mend=True, **server.settings).answer.rows == [[4]]


def test_the_quote_that_closes_the_arguments_is_no_part_of_the_code():
    assert mend('write_answer(df)"') == ("write_answer(df)", ["json_after_code"])

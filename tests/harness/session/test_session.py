import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.session import Limits, ProseResult, Session
from harness.session.session import MAX_HELPER_CALLS
from runs.answer import Answer


@pytest.mark.parametrize(
    ("code", "output"),
    [
        ("", ""),
        ("x = 1", ""),
        ("print('a'); '1'", "a\n'1'"),
        ("np.int64(3)", "3"),
        (
            "pd.DataFrame({'a': [1 / 3]})",
            "                   a\n0 0.3333333333333333\n\n[1 rows x 1 columns]",
        ),
        ("print('\\ud800 万')", "? 万"),
        ("schema()", "about everything"),
        ("print(schema())", "about everything"),
        ("text = schema()\ntext", "about everything"),
        ("schema()\nschema('orders')", "about everything\nabout orders"),
        ("for table in ['orders']:\n    schema(table)", "about orders"),
        ("prose_helper('Is it?')", "It says 'yes'.\nSee page 2."),
        ("text = prose_helper('Is it?')", ""),
    ],
)
def test_output_is_a_notebooks(session, code, output):
    result = session.run(code)
    assert (result.output, result.failed) == (output, False)


def test_state_lasts_and_sessions_share_none(open_session):
    first, second = open_session(), open_session()
    first.run("x = 41; pd.mine = 1; sql('CREATE TEMP TABLE t AS SELECT 1')")
    assert first.run("x + len(sql('SELECT * FROM t'))").output == "42"
    assert second.run("'x' in dir(), hasattr(pd, 'mine')").output == "(False, False)"
    assert "no such table" in second.run("sql('SELECT * FROM t')").output


def test_an_error_shows_only_the_models_lines(session):
    session.run("def pick(df):\n    return df['nope']")
    result = session.run("print('before')\npick(sql('SELECT 1'))")
    assert result.failed
    assert result.output.splitlines() == [
        "before",
        "Line 2: pick(sql('SELECT 1'))",
        "Line 2: return df['nope']",
        "KeyError: 'nope'",
    ]
    assert session.run("x = (1").output == "Line 1: x = (1\nSyntaxError: '(' was never closed"


def test_queries_are_those_of_this_cell_that_ran(session):
    session.run("sql('SELECT 0')")
    assert session.run("sql('SELECT 1'); sql('SELECT nope')").queries == ["SELECT 1"]


def test_a_flood_is_cut_and_the_error_survives(open_session):
    result = open_session(output_chars=500).run(
        "for n in range(50_000): print(n)\nraise ValueError('x' * 9999)"
    )
    assert len(result.output) <= 500
    assert result.output.startswith("0\n1\n")
    assert "characters cut" in result.output
    assert "49999\nLine 2" in result.output


def test_a_hosts_refusal_is_an_exception_in_the_cell(session):
    assert session.run("schema('x')").output.endswith("HelperError: There is no table x.")
    assert session.run("try: schema('x')\nexcept Exception: print('caught')").output == "caught"


def test_a_hosts_bug_propagates(session, host, still_answers):
    host.prose = lambda arguments: 1 / 0
    with pytest.raises(ZeroDivisionError):
        session.run("prose_helper('x')")
    still_answers(session)


def test_the_hosts_time_is_free(session, host):
    host.prose = lambda arguments: time.sleep(0.8) or ProseResult("done")
    result = session.run("import time; text = prose_helper('x'); time.sleep(0.1); text", seconds=0.6)
    assert result.output == "done"
    assert result.seconds < 0.8


def test_a_loop_of_helper_calls_ends(session, host):
    assert "at most" in session.run("for n in range(9999): prose_helper(f'x{n}')").output
    assert len(host.requests) == MAX_HELPER_CALLS


def test_a_cell_that_repeats_a_reading_pays_for_it_once(session, host):
    assert not session.run("for n in range(100): prose_helper(f'x{n % 2}')").failed
    assert len(host.requests) == 2


def test_a_cell_cannot_pour_text_into_readings(session, host):
    assert "at most 32 MB" in session.run("for n in range(99): prose_helper(str(n) * 12_000_000)").output
    assert len(host.requests) == 2


@pytest.mark.parametrize("ending", ["", "1 / 0", "pd.io.common.os._exit(1)"])
def test_of_a_loop_of_large_answers_the_first_and_last_are_saved(session, host, ending):
    session.run(f"for n in range(20): write_answer([n, 'x' * 300_000])\n{ending}")
    assert [answer.rows[0] for answer in host.answers] == [[0], [19]]


def test_a_loop_of_long_queries_reports_the_last(session):
    result = session.run("for n in range(400): sql(f'SELECT {n} --' + 'x' * 99_000)")
    assert [query.split()[1] for query in result.queries] == [str(n) for n in range(390, 400)]


def test_an_answer_reaches_the_host_before_the_cell_fails(session, host):
    assert session.run("write_answer(1); write_answer([2.0, True, 2**70, np.inf]); 1 / 0").failed
    assert repr([answer.rows for answer in host.answers]) == repr(
        [[[1]], [[2.0], [True], [2**70], [float("inf")]]]
    )


def test_an_answer_too_large_to_send_is_refused(session, still_answers):
    assert "more than 32 MB" in session.run("write_answer('x' * (33 << 20))").output
    still_answers(session)


def test_extracted_tables_become_temporary_tables(session, host):
    people = Answer(columns=["id", 'a "b"', "ID"], rows=[[1, "x", 2**70], [None, "y", 5]])
    host.result = ProseResult("Found 2.", {"my people": people, "other": Answer(columns=["n"], rows=[])})
    result = session.run("df = prose_helper('who', 'a.md', 'table', columns='id, a'); write_answer(df)")
    assert result.output == "Found 2."
    assert host.requests == [
        {
            "request": "who",
            "doc": "a.md",
            "mode": "table",
            "columns": ["id", "a"],
            "name": None,
            "labels": None,
        }
    ]
    assert host.answers[0].rows == [[1, "x", str(2**70)], [None, "y", 5]]
    assert session.run("schema('MY people')").output.startswith("MY people (temporary, 2 rows): id INTEGER")
    assert "other (temporary): n" in session.run("schema()").output

    host.result = ProseResult("Again.", {"Other": Answer(columns=["m"], rows=[[7]])})
    assert session.run("prose_helper(mode='table'); sql('SELECT m FROM other').m[0]").output == "Again.\n7"


def test_an_extracted_table_cannot_hide_a_source_table(session, host):
    assert "source table" in session.run("prose_helper(mode='table', name='Orders')").output
    assert not host.requests


def test_label_sends_the_rows_of_its_query(session, host):
    session.run(
        "prose_helper(mode='label', query='SELECT id, amount FROM orders WHERE id > 1', labels=('a', 'b'))"
    )
    assert host.requests[0]["rows"] == {"columns": ["id", "amount"], "rows": [[2, 20], [3, None]]}
    assert host.requests[0]["labels"] == ["a", "b"]
    assert "needs query=" in session.run("prose_helper(mode='label')").output


@pytest.mark.parametrize("code", ["sql = 5", "del write_answer", "def write_answer(df): pass", "pd = None"])
def test_a_rebound_helper_is_restored(session, still_answers, code):
    assert "has been restored" in session.run(code).output
    still_answers(session)


def test_a_query_kept_in_a_variable_named_sql_runs(session, host):
    assert not session.run("sql = 'SELECT 7'\nwrite_answer(sql(sql))").failed
    assert host.answers[0].rows == [[7]]


@pytest.mark.parametrize(
    ("code", "advice"),
    [
        ("import sqlite3; sqlite3.connect('a.db')", "Use sql(query)"),
        ("pd.read_sql('SELECT 1', None)", "Use sql(query)"),
        ("from os import *", "prose_helper"),
        ("open('notes.md')", "prose_helper"),
        ("from urllib import request; request", "no network"),
        ("import matplotlib.pyplot as plt; plt.show()", "Print the numbers"),
        ("import torch; torch.nn", "Use pandas, numpy"),
        ("eval('1')", "literal_eval"),
        ("sql('SELECT 1').to_excel('a.xlsx')", "write_answer"),
    ],
)
def test_the_check_says_what_to_use_instead(session, host, code, advice):
    result = session.run(f"write_answer(1)\n{code}")
    assert result.failed
    assert advice in result.output
    assert not host.answers


def test_a_refused_import_that_is_not_needed_is_skipped(session, host):
    result = session.run("import os, sqlite3\nfrom tools import write_answer\nopen = 3\nwrite_answer(open)")
    assert not result.failed
    assert result.output.count("import was skipped") == 2
    assert host.answers[0].rows == [[3]]


def test_many_threads_each_get_their_own_answer(database, host):
    def attempt(number):
        with Session(database, host, Limits()) as session:
            session.run(f"n = {number}")
            return session.run("write_answer(n); n").output

    with ThreadPoolExecutor(32) as pool:
        assert list(pool.map(attempt, range(32))) == [str(n) for n in range(32)]
    assert sorted(answer.rows[0][0] for answer in host.answers) == list(range(32))


def test_a_missing_database_is_named(tmp_path, host):
    with Session(tmp_path / "gone.db", host, Limits()) as session, pytest.raises(OSError, match=r"gone\.db"):
        session.run("1")

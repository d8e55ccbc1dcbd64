"""No command writes over an input, or over work that it did not make."""

import sqlite3
import stat
from contextlib import closing

import openpyxl
import pytest
from driving import ORDERS, TOTAL, answer, command, query, refusal
from python_calamine import CalamineWorkbook

import harness
from harness.api import spreadsheet


@pytest.fixture
def orders(tmp_path):
    (tmp_path / "shop").mkdir()
    (path := tmp_path / "shop" / "orders.csv").write_text(ORDERS)
    return path


def test_ask_replaces_neither_its_notes_nor_a_workbook_of_several_sheets(serve, orders, tmp_path):
    (notes := tmp_path / "notes.csv").write_text("Amounts are in euros.")
    book = openpyxl.Workbook()
    book.create_sheet("mine")
    book.save(workbook := tmp_path / "book.xlsx")
    for out, cause in ((notes, "among the inputs"), (workbook, "2 sheets"), (orders, "among the inputs")):
        before = out.read_bytes()
        done = command("ask", "Total?", orders.parent, "--notes", notes, "--out", out, *serve(TOTAL).flags)
        assert cause in refusal(done)
        assert out.read_bytes() == before


def test_a_workbook_holds_any_text_and_keeps_its_mode(serve, orders, tmp_path):
    texts = ["_x0041_", "a\uffffb", "=1+1", "bell\a"]
    (out := tmp_path / "out.xlsx").touch(0o600)
    assert command("ask", "Texts?", orders, "--out", out, *serve(answer(texts)).flags).returncode == 0
    rows = CalamineWorkbook.from_path(out).get_sheet_by_index(0).to_python()[1:]
    assert [rows[0], *rows[2:]] == [["_x0041_"], ["=1+1"], ["bell\a"]]
    assert harness.open_session([out]).run("print(ascii(sql('SELECT * FROM answer').iloc[1, 0]))").output == (
        "'a\\uffffb'"
    )
    assert stat.S_IMODE(out.stat().st_mode) == 0o600


def test_a_workbook_that_cannot_be_written_leaves_the_old_one(serve, orders, tmp_path):
    short, long = (
        harness.ask("?", orders, **serve(query(f"SELECT hex(zeroblob({n}))")).settings) for n in (1, 20_000)
    )
    spreadsheet.save(short, out := tmp_path / "saved" / "out.xlsx")
    before = out.read_bytes()
    with pytest.raises(harness.HarnessError, match="save it as"):
        spreadsheet.save(long, out)
    assert (out.read_bytes(), list(out.parent.iterdir())) == (before, [out])


def test_a_saved_answer_is_no_part_of_the_data_beside_it(serve, orders):
    out = orders.with_name("total.csv")
    for _ in range(2):
        assert command("ask", "Total?", orders.parent, "--out", out, *serve(TOTAL).flags).returncode == 0
    assert [table.name for table in harness.scout(orders.parent).briefing.tables] == ["orders"]


def test_a_second_load_drops_nothing_that_the_user_added(orders, tmp_path):
    harness.load(orders, db := tmp_path / "shop.db")
    harness.load(orders, db)
    with closing(sqlite3.connect(db)) as connection:
        connection.executescript("CREATE TABLE mine (a); INSERT INTO mine VALUES (1)")
    before = db.read_bytes()
    assert "--force" in refusal(command("load", orders, "--db", db))
    assert db.read_bytes() == before
    harness.load(orders, db, force=True)

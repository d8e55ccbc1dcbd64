from html import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from prose.errors import ProseError
from prose.reading.draft import Draft
from prose.reading.web import add_html

PROSE = "The mill stood idle for most of the winter, while the race was dredged and the wheel rebuilt. " * 2


def test_blocks_become_passages(read_file):
    page = """<!doctype html><head><title>x</title><style>p{}</style></head><nav>Home</nav><h1>Mills</h1>
    <div>Before<p>One <b>bo</b>ld
    line<!-- no --><p>Area 12<sup>3</sup><br>Next</p>After</div><p hidden>no<p>青禾
    农场<script>no()</script>"""
    passages = read_file("a.html", page).passages
    assert [p.text for p in passages] == [
        "Mills",
        "Before",
        "One bold line",
        "Area 12³\nNext",
        "After",
        "青禾农场",
    ]
    assert {p.section for p in passages} == {"Mills"}


def test_declared_encoding_is_used(read_file):
    page = '<meta charset="windows-1251"><p>Отчёт</p>'.encode("cp1251")
    assert read_file("a.html", page).passages[0].text == "Отчёт"


def test_merged_headers_and_cells(read_file):
    (table,) = read_file(
        "a.html",
        """<table><caption>Output</caption>
        <tr><th rowspan=2>River<th rowspan=2>Mill<th colspan=2>Tonnes
        <tr><th>2023<th>2024
        <tr><td>(1)<td>(2)<td>(3)<td>(4)
        <tr><td rowspan=2>Arle<td>Top<td>1<td>2
        <tr><td>Low<td>3<td>4
        <tr><td colspan=4>Dry weight</table>""",
    ).tables
    assert table.header == ["River", "Mill", "Tonnes 2023", "Tonnes 2024"]
    assert table.rows == [["Arle", "Top", "1", "2"], ["Arle", "Low", "3", "4"]]
    assert (table.caption, table.notes) == ("Output", ["Dry weight"])


def test_bands_become_a_column(read_file):
    rows = "<tr><td colspan=2>North<tr><td>Top<td>1<tr><td colspan=2>South<tr><td>Low<td>2"
    (table,) = read_file("a.html", f"<table><tr><th>Mill<th>t{rows}</table>").tables
    assert (table.header, table.rows) == (
        ["Mill", "t", "group"],
        [["Top", "1", "North"], ["Low", "2", "South"]],
    )


def test_a_table_without_a_header_keeps_its_first_row(read_file):
    (table,) = read_file("a.html", "<table><tr><td>1<td>2<td>3<tr><td>4<td>5<td>6</table>").tables
    assert table.rows == [["1", "2", "3"], ["4", "5", "6"]]


@pytest.mark.parametrize(
    "rows",
    [
        f"<tr><td>{PROSE}<td>{PROSE}" * 2,
        f"<tr><td colspan=2>Site<tr><td>Menu<td>{PROSE}",
        "<tr><td><a>Home</a><td><a>About</a>" * 3,
    ],
)
def test_layout_tables_are_prose(read_file, rows):
    document = read_file("a.html", f"<table>{rows}</table>")
    assert (document.tables, {p.kind for p in document.passages}) == ([], {"text"})


def test_data_inside_a_layout_table(read_file):
    inner = "<table><tr><td>Mill<td>t<tr><td>Top<td>1</table>"
    document = read_file("a.html", f"<table><tr><td>Menu<td>{inner}<tr><td>a<td>b</table>")
    assert [table.rows for table in document.tables] == [[["Top", "1"]]]


def test_deep_nesting_loses_nothing(read_file):
    assert read_file("a.html", "<div><font>" * 3000 + "deep").passages[0].text == "deep"


def test_spans_cannot_make_a_huge_table(read_file):
    with pytest.raises(ProseError, match="cells"):
        read_file("a.html", "<table>" + "<tr><th colspan=999 rowspan=999>x" * 1000)


@given(st.lists(st.lists(st.tuples(st.integers(1, 3), st.integers(1, 3)), max_size=4), max_size=5))
def test_any_spans_give_a_rectangle(spans):
    cells = [
        "".join(f"<td rowspan={down} colspan={across}>r{i}c{j}" for j, (down, across) in enumerate(row))
        for i, row in enumerate(spans)
    ]
    draft = Draft("a.html")
    add_html("<table><caption>c</caption><tr>" + "<tr>".join(cells), draft)
    assert all(len(row) == len(table.header) for table in draft.document.tables for row in table.rows)
    assert not (spans and spans[0]) or "r0c0" in draft.document.model_dump_json()


@given(st.lists(st.lists(st.text("ab1<&'万", min_size=1, max_size=5), min_size=2, max_size=2), min_size=1))
def test_cells_arrive_as_written(rows):
    body = "".join(f"<tr><td>{escape(a)}<td>{escape(b)}" for a, b in rows)
    draft = Draft("a.html")
    add_html(f"<table><tr><th>x<th>y{body}</table>", draft)
    assert draft.document.tables[0].rows == rows

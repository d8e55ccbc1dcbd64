"""Tables as statistical offices and companies set them, through the loader."""

import pytest
from reportlab.platypus import Paragraph, Spacer, Table
from typeset import BODY, GRID, STYLES, pdf

import harness

RIGHT = [("ALIGN", (1, 0), (-1, -1), "RIGHT")]
LOOKS = {"unruled": RIGHT, "ruled": [*RIGHT, *GRID], "rows only": [*RIGHT, *STYLES["rows only"]]}
ROWS = [["North", "1,200", "3.5"], ["South", "950", "4.1"], ["East", "70", "0.9"], ["West", "405", "2.0"]]
VALUES = [["North", 1200, 3.5], ["South", 950, 4.1], ["East", 70, 0.9], ["West", 405, 2.0]]

pytestmark = pytest.mark.parametrize("look", LOOKS.values(), ids=LOOKS)


@pytest.fixture
def tables(tmp_path):
    def tables(*story):
        (tmp_path / "a.pdf").write_bytes(pdf(*story))
        data = harness.open_data(tmp_path / "a.pdf")
        names = data.sql("SELECT name FROM sqlite_master WHERE type = 'table' AND name GLOB 'a*'")["name"]
        frames = [data.sql(f'SELECT * FROM "{name}"') for name in names]
        return [(list(frame.columns), frame.values.tolist()) for frame in frames]

    return tables


@pytest.mark.parametrize("align", ["TOP", "MIDDLE", "BOTTOM"])
def test_a_header_wrapped_over_several_lines(tables, look, align):
    header = ["Region", "Grain\nground in\nthe year", "Share\nlost"]
    found = tables(Table([header, *ROWS], colWidths=80, style=[*look, ("VALIGN", (0, 0), (-1, 0), align)]))
    assert found == [(["Region", "Grain ground in the year", "Share lost"], VALUES)]


@pytest.mark.parametrize(
    "between", [Spacer(1, 30), Paragraph("Table 2. Carters", BODY)], ids=["gap", "title"]
)
@pytest.mark.parametrize("width", [3, 4])
def test_two_tables_on_one_page(tables, look, between, width):
    header = ["Carter", "Loads", "Miles", "Horses"][:width]
    rows = [row[:width] for row in (["Hale", 4, 12, 2], ["Finch", 6, 30, 1], ["Arle", 9, 41, 3])]
    first = Table([["Region", "Tonnes", "Lost"], *ROWS], colWidths=70, style=look)
    found = tables(first, between, Table([header, *rows], colWidths=70, style=look))
    assert found == [(["Region", "Tonnes", "Lost"], VALUES), (header, rows)]


@pytest.mark.parametrize("align", ["TOP", "MIDDLE", "BOTTOM"])
def test_wrapped_row_labels(tables, look, align):
    rows = [["Mills on the\nlower river", "12", "1.5"], *ROWS, ["Upland and\nmoor mills", "8", "0.5"]]
    style = [*look, ("VALIGN", (0, 0), (-1, -1), align)]
    [(_, found)] = tables(Table([["Region", "Tonnes", "Lost"], *rows], colWidths=80, style=style))
    assert found == [["Mills on the lower river", 12, 1.5], *VALUES, ["Upland and moor mills", 8, 0.5]]


@pytest.mark.parametrize("header", [["Tonnes", "Lost"], ["2023", "2024"]])
def test_an_empty_corner_heading(tables, look, header):
    [(names, found)] = tables(Table([["", *header], *ROWS], colWidths=80, style=look))
    assert (names[1:], found) == (header, VALUES)


@pytest.mark.parametrize("minus", ["△", "△ ", "▲"])
def test_a_triangle_is_a_minus_sign(tables, look, minus):
    rows = [["Region", "Change", "Lost"], *ROWS, ["Coast", f"{minus}1,030", f"{minus}0.4"]]
    [(_, found)] = tables(
        Table(rows, colWidths=80, style=[*look, ("FONT", (0, 0), (-1, -1), "STSong-Light")])
    )
    assert found == [*VALUES, ["Coast", -1030, -0.4]]

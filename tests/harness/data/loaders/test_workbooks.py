"""A sheet gives the same table in every format."""

import books
import pytest
from books import Raised, Shown, Struck
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.data.loaders.sheets.formats import EPOCH_1900, Format
from harness.data.loaders.sheets.rich import Font, read_runs


@pytest.fixture(params=books.WRITERS)
def sheet(request, loaded):
    return lambda *args, **options: loaded(
        {f"t.{request.param}": books.WRITERS[request.param](*args, **options)}
    )


def column(result, position=1):
    return [row[position] for row in result.rows()]


def named(*values):
    return [["name", "value"], *([name, value] for name, value in zip("abcdefg", values, strict=False))]


def test_plain_values(sheet):
    rows = [["Name", "n", "x", "ok"], ["Łódź & 東京", -3, 1.659, True], ["b", 1200, 12.482, False]]
    assert sheet(rows).rows() == [("Łódź & 東京", -3, 1.659, 1), ("b", 1200, 12.482, 0)]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([Shown(2134, "00000", "02134"), Shown(85281, "00000", "85281")], ["02134", "85281"]),
        ([Shown(600042, r"000\-0000", "060-0042"), "100-0001"], ["060-0042", "100-0001"]),
        ([Shown(-0.0625, "[h]:mm"), Shown(1.5, "[h]:mm")], ["-1:30:00", "36:00:00"]),
        ([Shown(0.05, "0%"), "20%", Shown(0.255, "0.0%")], [0.05, 0.2, 0.255]),
        ([Shown(45415.5, "dd.mm.yyyy hh:mm")] * 2, ["2024-05-03 12:00:00"] * 2),
        ([("412", Raised("1")), (Raised("a"), "7"), 655], [412, 7, 655]),
        ([(Struck("120"), " 95"), ("80 ", Struck("70")), 30], [95, 80, 30]),
    ],
)
def test_values_are_read_as_the_sheet_shows_them(sheet, values, expected):
    assert column(sheet(named(*values))) == expected


def test_whole_amounts_of_money_divide_with_a_fraction(sheet):
    result = sheet(named(Shown(7, "#,##0.00", "7,00"), Shown(9, "#,##0.00", "9,00")))
    assert result.query("SELECT value / 2 FROM t") == [(3.5,), (4.5,)]


def test_a_day_number_among_dates_is_a_date(sheet):
    result = sheet(named(45418, Shown(45415, "d/m/yyyy"), 45429))
    assert column(result) == ["2024-05-06", "2024-05-03", "2024-05-17"]


def test_amounts_under_a_date_are_not_day_numbers(sheet):
    rows = [
        ["name", Shown(45415, "d/m/yyyy"), Shown(45446, "d/m/yyyy")],
        ["a", 45000, 46000],
        ["b", 44000, 1],
    ]
    assert column(sheet(rows)) == [45000, 44000]


def test_a_merged_label_fills_down_and_a_merged_amount_counts_once(sheet):
    rows = [
        ["Auftrag", "Kunde", "Porto", "Jahr", "Artikel", "Summe"],
        [7301, "Ana", 5, 2023, "Tisch", "540 €"],
        [None, None, None, None, "Stuhl", None],
        [5112, "Bo", 7, 2024, "Regal", "210 €"],
        [None, None, None, None, "Lampe", None],
    ]
    result = sheet(rows, merged=[(top, c, top + 1, c) for top in (1, 3) for c in (0, 1, 2, 3, 5)])
    assert result.rows()[2:] == [(5112, "Bo", 7, 2024, "Regal", 210), (5112, "Bo", None, 2024, "Lampe", None)]


def test_hidden_rows_are_loaded_and_named(sheet):
    result = sheet(named(1, 20, 300), hidden=[2])
    assert column(result) == [1, 20, 300]
    assert "1 row hidden or filtered out in the workbook, loaded like the others: b | 20" in result.notes()


@pytest.mark.parametrize(
    ("code", "value", "text"),
    [
        ("General", 3.0, "3"),
        ('0 "days"', 3.0, "3"),
        ("#,##0;[Red]-#,##0", 1200.0, "1200"),
        ("[Red]0", 5.0, "5"),
        ("0.00E+00", 1500.0, "1500.0"),
        ('0"%"', 5.0, "5"),
        ('"INV-"0000', 12.0, "INV-0012"),
        ("000", 12345.0, "12345"),
        ('[$-804]yyyy"年"m"月"d"日";@', 45415.0, "2024-05-03"),
        ("mmm", 45415.0, "2024-05-03"),
        ("yyyy-mm-dd", 59.0, "1900-02-28"),
        ("yyyy-mm-dd", 1e12, "1000000000000"),
        ("h:mm AM/PM", 0.375, "09:00:00"),
        ("h:mm", 45415.25, "2024-05-03 06:00:00"),
        ("mm:ss.0", 1.5 / 86400, "0:00:01.500"),
    ],
)
def test_number_formats(code, value, text):
    assert Format.of(code).show(value, EPOCH_1900) == text


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.text('0#.,%"\\[]hmsyd;_*- €', max_size=10), st.floats())
def test_any_format_shows_any_number(code, value):
    assert isinstance(Format.of(code).show(value, EPOCH_1900), str)


@pytest.mark.parametrize(
    ("before", "raised", "after", "text"),
    [
        ("Alaska", "2", "", "Alaska"),
        ("Москва", "1)", "", "Москва"),
        ("Area in km", "2", "", "Area in km²"),
        ("1", "st", " floor", "1st floor"),
        ("", "1", " Closed in May", "¹ Closed in May"),
        ("12.5", "2,3", "%", "12.5%"),
    ],
)
def test_raised_text(before, raised, after, text):
    assert read_runs([(before, Font()), (raised, Font(raised=True)), (after, Font())]) == text


def test_what_other_writers_put_in_an_xlsx(loaded):
    strings = "<si><t>東京</t><rPh><t>トウキョウ</t></rPh></si><si><t>a_x005F_x0041_b_x000A_c</t></si>"
    rows = (
        '<row><c t="inlineStr"><is><t>name</t></is></c><c t="str"><v>day</v></c></row>'
        '<row><c t="s"><v>0</v></c><c t="d"><v>2024-05-03T00:00:00</v></c></row>'
        '<row><c t="s"><v>1</v></c><c t="e"><v>#REF!</v></c></row>'
    )
    result = loaded({"t.xlsx": books.raw_xlsx(books.worksheet(rows), strings)})
    assert result.rows() == [("東京", "2024-05-03"), ("a_x0041_b\nc", None)]


@pytest.mark.parametrize("suffix", books.WRITERS)
@pytest.mark.parametrize("kept", [0.1, 0.3])
def test_a_cut_workbook_is_refused(loaded, suffix, kept):
    whole = books.WRITERS[suffix](named(1, 2))
    result = loaded({f"t.{suffix}": whole[: int(len(whole) * kept)]})
    assert "it is damaged" in result.warnings[0]

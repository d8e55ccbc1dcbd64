import csv
import io
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st


def one_column(values, name="v", delimiter=","):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([["row", name], *enumerate(values)])
    return text.getvalue()


def is_no_code(number):
    return not str(number).lstrip("-").startswith("99")


def values_of(result):
    return [value for _, value in result.rows()]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["1", "-2", "", " 3 "], [1, -2, None, 3]),
        (["1", "2.5", "1e-3", ".5", "1.5E3"], [1.0, 2.5, 0.001, 0.5, 1500.0]),
        (["9007199254740993", "1234567890123456789"], [9007199254740993, 1234567890123456789]),
        (["1,200", "15", "(3,000)", "7-", "−4", "+5"], [1200, 15, -3000, -7, -4, 5]),
        (["12,34,567", "1'000"], [1234567, 1000]),
        (["1.234,5", "1 000,25", "7"], [1234.5, 1000.25, 7.0]),
        (["1.234.567", "2.000"], [1234567, 2000]),
        (["$5.50", "-$2", "$(1,000)", "$ -"], [5.5, -2.0, -1000.0, None]),
        (["12,50 €", "3 €"], [12.5, 3.0]),
        (["$1.1M", "$20K", "$3"], [1100000.0, 20000.0, 3.0]),
        (["1.5万", "2亿", "300"], [15000.0, 200000000.0, 300.0]),
        (["1.5万元", "30元"], [15000.0, 30.0]),
        (["17.5%", "2 %", "(1)%"], [17.5, 2.0, -1.0]),
        (["1,200*", "5 (p)", "7[1]"], [1200, 5, 7]),
        (["1", "2", "3", "4 or more"], [1, 2, 3, None]),
        (["900", "offen", "1.200,5", "storniert"], [900.0, None, 1200.5, None]),
        (["2 km", "500 m", "1.5 km"], [2.0, 0.5, 1.5]),
        (["1.1K", "2M", "30"], [1100.0, 2000000.0, 30.0]),
        (["2,5 Mio. €", "300 €"], [2500000.0, 300.0]),
        (["12 zł", "1 300 zł", "△5 zł"], [12, 1300, -5]),
        (["5.00 CR", "2.50 DR"], [5.0, -2.5]),
        (["1h 30m", "45m", "2h"], [90.0, 45.0, 120.0]),
        (["07", "12", "01"], [7, 12, 1]),
        (["4", "-9999", "6", "5", "-9999"], [4, None, 6, 5, None]),
        (["400", "999", "650", "520", "999"], [400, 999, 650, 520, 999]),
        (["9:30", "14:05"], ["09:30", "14:05"]),
        (["9:30 PM", "7:05 am"], ["21:30", "07:05"]),
        (["févr. 2024", "août 2023"], ["2024-02", "2023-08"]),
        (["Q3 2023", "Q1 2024"], ["2023-Q3", "2024-Q1"]),
        (["3 de enero de 2024", "14 de agosto de 2024"], ["2024-01-03", "2024-08-14"]),
        (["14/03/58", "27/11/84", "30/06/47"], ["1958-03-14", "1984-11-27", "1947-06-30"]),
        (["2024-03-01T00:00:00+09:00", "2024-03-02T00:00:00Z"], ["2024-03-01", "2024-03-02"]),
        (
            ["2024-03-01T23:00+01:00", "2024-07-01T08:00+02:00"],
            ["2024-03-01 23:00:00+01:00", "2024-07-01 08:00:00+02:00"],
        ),
        (['="007"', '="012"'], ["007", "012"]),
        (["5 kg", "7kg"], [5, 7]),
        (["5 m", "7 m"], [5, 7]),
        (["1", "NA", "-", "#DIV/0!"], [1, None, None, None]),
        (["TRUE", "false", ""], [1, 0, None]),
        (["31/01/2024", "01/02/2024"], ["2024-01-31", "2024-02-01"]),
        (["1/31/24 3:05 PM", "2/1/24 12:00:30 am"], ["2024-01-31 15:05:00", "2024-02-01 00:00:30"]),
        (["5 Jan 2024", "March 3rd, 2021", "01-SEP-99"], ["2024-01-05", "2021-03-03", "1999-09-01"]),
        (["2024年1月5日", "2024/2/3", "n/a"], ["2024-01-05", "2024-02-03", None]),
        (["2024-01-01T00:30:00.25+01:00", "2024-01-01"], ["2024-01-01 00:30:00.25", "2024-01-01"]),
        (["NA", "None", "N/A", " e\u0301\u00a0b "], ["NA", "None", None, "é b"]),
    ],
)
def test_conversions(loaded, written, expected):
    assert repr(values_of(loaded(one_column(written)))) == repr(expected)


@pytest.mark.parametrize(
    ("written", "noted"),
    [
        (["007", "12"], "leading zeros"),
        ([*map(str, range(1, 200)), "007"], "'007'"),
        (["12345678901234567890123", "1"], "digits"),
        (["9999999999999999999", "1"], "digits"),
        (["9007199254740993", "1.5"], "kept as text"),
        (["01/02/2024", "03/04/2024"], "day or the month"),
        (["01/02/2024", "13/04/2024", "04/13/2024"], ""),
        (["$5", "$6", "€7", "€8"], "'€7'"),
        (["5 kg", "6 kg", "7 km", "8 km"], "'7 km'"),
        (["1.1", "1.9", "1.10"], "versions"),
        (["1980s", "1990s"], ""),
        (["3G", "4G", "5G"], ""),
        (["R1", "R2", "R3"], ""),
        (["1984", "Alien", "Heat", "Up"], ""),
        (["1", "2", "3", "<5", "<5"], "'<5'"),
        (["+4712345678", "+4787654321"], ""),
        (["12A", "14A", "2B"], ""),
        (["5E3", "1E2"], ""),
        (["1.2.10", "1.3.11"], ""),
        (["10.0.0.1", "192.168.100.200"], ""),
        (["10-12", "3-4"], ""),
        (["12 Main St", "14 Main St"], ""),
        (["1 of 3", "2 of 3"], ""),
        (["2012_2", "4171_1"], ""),
        ([".NET", ".Env", "Java"], ""),
    ],
)
def test_text_stays_text(loaded, written, noted):
    result = loaded(one_column(written))
    assert values_of(result) == written
    assert noted in result.notes()


@pytest.mark.parametrize("as_written", [True, False])
def test_one_odd_value_is_kept_and_told(loaded, as_written):
    result = loaded(one_column([*range(3000), "oops"]), as_written=as_written)
    assert (result.types()[1], values_of(result)[-2:]) == ("INTEGER", [2999, None])
    assert result.written()[-1] == (3000, "oops")
    assert "'oops'" in result.notes()


def test_a_late_value_can_change_the_reading(loaded):
    assert values_of(loaded(one_column([*range(3000), "0.5"])))[-2:] == [2999.0, 0.5]
    days = [f"{day:02}/{month:02}/2024" for day in range(1, 14) for month in range(1, 13)]
    assert values_of(loaded(one_column(days)))[1] == "2024-02-01"


def test_an_id_with_one_letter_is_text_throughout(loaded):
    assert values_of(loaded(one_column([1, 2, 3, 4, "A5"], "order_id"))) == ["1", "2", "3", "4", "A5"]


def test_other_columns_settle_the_decimal_mark(loaded):
    assert loaded("a;b;c\n1.234;1,234;2,5\n2.000;3,000;1\n").rows() == [(1234, 1.234, 2.5), (2000, 3.0, 1.0)]
    assert 'decimal = ","' in loaded(one_column(["1.234", "2.000"], delimiter=";")).notes()


def test_percent_signs_on_only_some_values_are_told(loaded):
    assert "only some" in loaded(one_column(["5%", "0.07", "9%"])).notes()


def test_a_declared_code_for_missing_values(loaded):
    assert values_of(loaded("Missing: -99\n\n" + one_column(["-99", "4"]))) == [None, 4]


def test_dots_that_indent_labels_are_removed(loaded):
    result = loaded("area,n\nLand,6\n.North,1\n.South,2\n.West,3\n")
    assert [row[0] for row in result.rows()] == ["Land", "North", "South", "West"]


@pytest.mark.parametrize("as_written", [True, False])
def test_values_are_typed_and_their_spelling_is_kept(loaded, as_written):
    result = loaded(
        'day,word,flag,n\n31/01/2024, N/A,True,"$1,200"\n01/02/2024,a,False,$3\n', as_written=as_written
    )
    assert result.rows() == [("2024-01-31", None, 1, 1200), ("2024-02-01", "a", 0, 3)]
    assert result.written() == [("31/01/2024", " N/A", "True", "$1,200"), ("01/02/2024", "a", "False", "$3")]


def test_a_count_of_missing_values_is_no_code(loaded):
    assert values_of(loaded("Cells with no data: 4\n\n" + one_column(["4", "7"]))) == [4, 7]


def test_a_neighbour_settles_the_order_of_day_and_month(loaded):
    assert loaded("a,b\n03/04/2024,03/25/2024\n").rows() == [("2024-03-04", "2024-03-25")]


@given(
    st.lists(st.integers(-(2**63), 2**63 - 1).filter(is_no_code), min_size=1), st.sampled_from(["{}", "{:,}"])
)
def test_integers_are_exact(loaded, numbers, spelling):
    found = [value for _, value in loaded(one_column(map(spelling.format, numbers))).written()]
    assert [int(str(value).replace(",", "")) for value in found] == numbers


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False).filter(is_no_code), min_size=1))
def test_floats_are_exact(loaded, numbers):
    assert values_of(loaded(one_column(numbers))) == numbers


@given(
    st.lists(st.dates(date(1900, 1, 1))),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%A, %B %d, %Y", "%Y/%m/%d"]),
)
def test_dates_become_iso(loaded, days, spelling):
    days = [*days, date(2024, 1, 31)]
    assert values_of(loaded(one_column(day.strftime(spelling) for day in days))) == [*map(str, days)]


@given(st.lists(st.text("0123456789,.-+()$%eE /:TZ万k", max_size=9), min_size=1), st.booleans())
def test_no_mixture_of_signs_loses_a_row(loaded, written, as_written):
    result = loaded(one_column(["1", *written]), as_written=as_written)
    assert (len(result.rows()), result.warnings) == (len(written) + 1, [])

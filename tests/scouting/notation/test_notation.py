from datetime import date
from fractions import Fraction

import pytest
from babel.dates import format_date
from babel.numbers import format_decimal
from hypothesis import given
from hypothesis import strategies as st

from scouting.notation.clocks import clock_text, seconds, time_of_day
from scouting.notation.compounds import read_compound
from scouting.notation.dates import Style, read_day, read_month, read_quarter
from scouting.notation.numbers import possible_points, read_digits, split_scale


@pytest.mark.parametrize(
    ("suffix", "expected"),
    [
        ("Mio. €", (10**6, "€")),
        ("万元", (10**4, "元")),
        ("km", (1, "km")),
        ("千克", (1, "千克")),
        ("K", (1000, "")),
    ],
)
def test_a_scale_is_told_from_a_unit(suffix, expected):
    assert split_scale(suffix) == expected


@pytest.mark.parametrize(
    ("text", "amount", "unit"), [("1h 30m", 90, "minute"), ("PT1M5S", 65, "second"), ("5'11\"", 71, "inch")]
)
def test_compound_quantities(text, amount, unit):
    value, last = read_compound(text)
    assert (value, last.name) == (amount, unit)


@given(
    st.decimals(0, 10**12, places=2),
    st.sampled_from([("en", "."), ("de", ","), ("fr", ","), ("de_CH", "."), ("en_IN", "."), ("pl", ",")]),
)
def test_numbers_as_each_language_writes_them(number, language):
    digits = format_decimal(number, locale=language[0])
    assert language[1] in possible_points(digits)
    assert read_digits(digits, language[1]) == Fraction(number)


@given(
    st.dates(date(1900, 1, 1), date(2100, 1, 1)),
    st.sampled_from(["en", "de", "fr", "es", "pt", "pl", "ru", "tr", "zh", "ko", "hu", "nl"]),
    st.sampled_from(["long", "full"]),
)
def test_days_as_each_language_writes_them(day, language, length):
    assert read_day(format_date(day, length, language), Style(language=language)) == day


def test_months_quarters_and_times():
    assert (
        read_month("janv. 2024", Style(language="fr")) == read_month("01/2024", Style()) == date(2024, 1, 1)
    )
    assert read_quarter("Q3 2024") == read_quarter("2024年第三季度") == "2024-Q3"
    assert time_of_day("9:05 p.m.") == time_of_day("下午9:05") == "21:05:00"


@given(st.integers(-(10**7), 10**7))
def test_a_length_of_time_reads_back(length):
    assert seconds(clock_text(length)) == length

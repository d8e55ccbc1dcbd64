from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from prose.errors import ProseError
from prose.extraction.columns import columns_in, parse_columns


@pytest.mark.parametrize(
    "columns",
    [
        ["kiln_id", "load (kg)"],
        "kiln_id, load: kg",
        "['kiln_id', 'load (in kg)']",
        {"kiln_id": str, "load": "final weight in kg, null if unknown"},
        {"kiln_id": "text", "load": {"type": "float", "unit": "kg"}},
        [{"name": "kiln_id"}, {"name": "load", "description": "kg"}],
        [("kiln_id", "TEXT"), ("load", "kg")],
    ],
)
def test_the_ways_a_model_writes_columns(columns):
    key, load = parse_columns(columns, "")
    assert (key.name, key.like_a_key, load.name, load.measure.unit.name) == ("kiln_id", True, "load", "kg")


@pytest.mark.parametrize(
    ("name", "note", "kind", "unit", "scale"),
    [
        ("fired_year", "", "year", None, 1),
        ("lease_years", "", "number", "years", 1),
        ("rent_per_month", "in dollars", "number", "usd", 1),
        ("sales_usd_millions", "", "number", "usd", 10**6),
        ("sales", "in thousands of euros", "number", "eur", 1000),
        ("profit_yi", "净利润，亿元", "number", "yuan", 10**8),
        ("staff", "number of staff over the last 12 months", "number", None, 1),
        ("heads", "年初人数", "number", None, 1),
        ("openedDate", "", "date", None, 1),
        ("kiln_name", "", "alias", None, 1),
        ("fuel", "wood, gas or coal", "choice", None, 1),
        ("pots", "integer or null", "number", None, 1),
        ("owner", "", None, None, 1),
    ],
)
def test_what_a_column_says_of_itself(name, note, kind, unit, scale):
    (column,) = parse_columns({name: note}, "")
    assert (column.kind, column.measure.unit and column.measure.unit.name, column.measure.scale) == (
        kind,
        unit,
        scale,
    )


def test_a_request_lists_columns_and_describes_those_passed():
    request = "One row per kiln with kiln_id (such as K7), fuel (wood, gas or coal) and load (tonnes)."
    assert list(columns_in(request)) == ["kiln_id", "fuel", "load"]
    fuel, load = parse_columns(["fuel", "load"], request)
    assert (fuel.choices, load.measure.unit.name) == (("wood", "gas", "coal"), "tonnes")


@pytest.mark.parametrize(
    "question", ["Which kilns with a cracked door burn gas?", "Compare kilns with wood and coal."]
)
def test_a_question_lists_no_columns(question):
    assert columns_in(question) == {}


@given(
    st.recursive(
        st.text() | st.none() | st.integers(),
        lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
        max_leaves=5,
    )
)
def test_any_argument_gives_distinct_columns_or_a_message(columns):
    with suppress(ProseError):
        names = [column.name.casefold() for column in parse_columns(columns, "")]
        assert all(names)
        assert len(set(names)) == len(names)

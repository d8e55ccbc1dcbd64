import pytest

from scouting.briefing import Briefing, Column, Table
from scouting.notes import Note
from scouting.render import describe, render


def claims(briefing):
    table = briefing.tables[0]
    return " | ".join(f.claim for part in (table, *table.columns) for f in part.findings)


@pytest.mark.parametrize(
    ("name", "values", "claim"),
    [
        ("city", ["São Paulo", "Sao Paulo", "Lima"], "'São Paulo' = 'Sao Paulo'"),
        ("城市", ["北京", "北京市", "上海"], "'北京' = '北京市'"),
        ("sex", ["M", "Male", "F", "Female"], "'M' = 'Male'; 'F' = 'Female'"),
        ("country", ["UK", "United Kingdom", "Peru"], "'UK' = 'United Kingdom'"),
        ("grade", ["A", "B", "C", "Absent"], None),
        ("reading", [-9999, -999, 3, 12, 8], "-9999, -999 may mean missing"),
        ("answer", [1, 2, 3, 4, 99], "99 may mean missing"),
        ("score", [10, 20, 35, 99], None),
        ("sales (000)", [12, 300, 45], "in units of 1,000"),
        ("revenue_k", [12, 300, 45], "in units of 1,000"),
        ("interest_rate", [0.5, 4.25, 12.5], "probably in percent"),
        ("hourly_rate", [10.5, 24.25, 12.5], None),
        ("amount", [5, 7, "", 12], "WHERE typeof(amount) != 'text'"),
        ("lines", ['[{"sku": "a", "n": 1}]', "[]"], "of objects with 'sku', 'n'"),
    ],
)
def test_a_planted_trap_is_found_and_its_look_alike_is_not(brief, name, values, claim):
    said = claims(brief({"t": {"id": list(range(3 * len(values))), name: values * 3}}))
    assert claim in said if claim else not said


def test_duplicate_rows_are_not_also_a_repeated_measure(brief):
    rows = [n % 30 for n in range(36)]
    briefing = brief({"t": {"name": [f"n{n}" for n in rows], "amount": [7 * n for n in rows]}})
    assert [finding.kind for finding in briefing.tables[0].findings] == ["duplicates"]


def test_a_note_on_many_columns_is_said_once():
    columns = [
        Column(
            name=f"y{n}",
            type="INTEGER",
            notes=[Note("converted", "converted", f"'{n},000'")],
        )
        for n in range(1, 7)
    ]
    title = [Note("quoted", "above the table", f"line {n}") for n in range(8)]
    briefing = Briefing(tables=[Table(name="t", source="t.csv", rows=9, columns=columns, notes=title)])
    text = render(briefing, "", 1000)
    assert (text.count("converted"), text.count("above the table")) == (1, 1)
    assert "likewise y2 to y6" in text
    assert describe(briefing, "t").count("converted") == 6

"""The routine cells: a query from here, then code from cells.jinja that an analyst can edit.

The data's own names enter a cell only inside its query, whose aliases then label the plot.
"""

from datetime import date
from functools import cache
from pathlib import Path

import pandas as pd
from jinja2 import Template

from harness.notebook.fields import Field, Subject, is_summed
from harness.notebook.relations import Relation
from harness.session.analysis.series import cut_short
from harness.session.analysis.tables import sampled
from runs.answer import Cell
from scouting.briefing import Briefing, Column, Table
from scouting.notation.names import identifier, quote_text

PLOTTED_ROWS, BARS = 100_000, 12
LEAST_ROWS = 5
"""For a group's mean to be compared."""
PERIODS = {"year": (4, "Y"), "quarter": (7, "Q"), "month": (7, "M"), "day": (10, "D")}
"""How many characters of an ISO date name each period, and what pandas calls it."""


@cache
def _macros() -> object:
    text = (Path(__file__).parent / "cells.jinja").read_text(encoding="utf-8")
    return Template(text, trim_blocks=True).module


def cell(query: str, macro: str, **options: object) -> str:
    plain = '"""' not in query and "\\" not in query and query.replace("\n", "").isprintable()
    literal = f'"""\n{query}\n"""' if plain else repr(query)
    return f"df = sql({literal})\n" * bool(query) + str(getattr(_macros(), macro)(**options)).strip()


def summary(measure: Field | None) -> tuple[str, str]:
    """What a group's rows come to, and its label."""
    if measure is None:
        return "COUNT(*)", "row count"
    if measure.kind == "flag":
        return f"100.0 * AVG({measure.sql})", f"% {measure.label}"
    function, word = ("SUM", "total") if measure.adds_up else ("AVG", "mean")
    if word in measure.label.lower():
        word = "" if measure.label.lower() == word else f"{function.lower()} of"
    return f"{function}({measure.sql})", f"{word} {measure.label}".strip()


def period_of(time: Field) -> str:
    low, high = (str(end) for end in (time.column.minimum, time.column.maximum))
    if len(low) == 4:
        return "year"
    try:
        days = (date.fromisoformat(high[:10]) - date.fromisoformat(low[:10])).days
    except ValueError:  # only months are given
        return "month" if int(high[:4]) - int(low[:4]) <= 30 else "year"
    return (
        "day"
        if days <= 120
        else "month"
        if days <= 30 * 365 and time.column.distinct > days / 100
        else "year"
    )


def within(time: Field, period: str) -> str:
    if period == "quarter":
        return f"substr({time.sql}, 1, 4) || 'Q' || CAST((substr({time.sql}, 6, 2) + 2) / 3 AS INTEGER)"
    return f"substr({time.sql}, 1, {PERIODS[period][0]})"


def incomplete(time: Field, period: str, measure: Field | None) -> list[str]:
    """A first or last period that the data covers only in part, which would mislead in a sum."""
    column = time.column
    ends = [str(column.minimum)[:10], str(column.maximum)[:10]]
    low, high = pd.to_datetime(ends, format="%Y-%m-%d", errors="coerce")
    if not is_summed(measure) or pd.isna(low) or pd.isna(high) or low == high:
        return []
    periods = pd.period_range(low, high, freq=PERIODS[period][1])
    gap = (high - low) / min(column.distinct - 1, (high - low).days)
    cut = [str(each) for each in cut_short(low, high, 3 * gap if gap.days > 1 else gap, periods)]
    return cut if len(periods) > 3 and column.distinct > 2 * len(periods) else []


def whole_periods(time: Field, period: str, measure: Field | None) -> str:
    cut = ", ".join(map(quote_text, incomplete(time, period, measure)))
    return f"{within(time, period)} NOT IN ({cut})" if cut else f"{time.sql} IS NOT NULL"


def sizes(tables: list[Table]) -> str:
    largest = sorted(tables, key=lambda table: -table.rows)[:BARS]
    counts = (
        f"SELECT {quote_text(t.name)} AS name, COUNT(*) AS rows FROM {identifier(t.name)}" for t in largest
    )
    return cell("\nUNION ALL ".join(counts), "sizes")


def joins(briefing: Briefing) -> str:
    links = [(join.left_table, join.right_table, join.left_column) for join in briefing.joins[:BARS]]
    return cell("", "joins", links=map(repr, links))


def missing(gaps: list[tuple[Table, Column]]) -> str:
    shares = (
        f"SELECT {quote_text(f'{table.name}.{column.name}')} AS column, "
        f"100.0 * AVG({identifier(column.name)} IS NULL) AS missing FROM {identifier(table.name)}"
        for table, column in gaps[:BARS]
    )
    return cell("\nUNION ALL ".join(shares), "missing")


def histogram(subject: Subject, field: Field, sample: "pd.Series[float]") -> str:
    low, high = field.column.minimum, field.column.maximum
    whole = isinstance(low, int) and isinstance(high, int) and max(high, sample.max()) - low <= 60
    least, most, usual = float(low or 0), float(high or 0), sample.quantile(0.95) - sample.quantile(0.05)
    shape = {
        "skewed": least > 0 and most > 30 * sample.median(),
        "outliers": most - least > 5 * usual > 0,
        "whole": whole,
        "sampled": subject.table.rows > PLOTTED_ROWS,
    }
    return cell(_rows(subject, field), "histogram", form=_form(field, mean=True), **shape)


def totals(subject: Subject, group: Field, measure: Field | None) -> str:
    once = group.column.distinct == subject.table.rows and not (group.join or subject.only)
    value = (f"MAX({measure.sql})", measure.label) if measure and once else summary(measure)
    return _ranking(subject, group, measure, value, _form(measure))


def trend(subject: Subject, time: Field, measure: Field | None) -> str:
    period = period_of(time)
    query = (
        f"SELECT {_select((within(time, period), time.label), summary(measure))}\n"
        f"FROM {subject.source(time, measure)}\n"
        f"WHERE {whole_periods(time, period, measure)} GROUP BY 1 ORDER BY 1"
    )
    shown = {
        "period": period,
        "frequency": PERIODS[period][1],
        "from_zero": measure is None or measure.adds_up or measure.kind == "flag",
        "cut": " and ".join(incomplete(time, period, measure)),
    }
    return cell(query, "trend", form=_form(measure), **shown)


def relation(found: Relation) -> str:
    subject, cause, effect = found.subject, found.cause, found.effect
    if cause.kind == "amount":
        return cell(_rows(subject, cause, effect), "scatter")
    if effect.kind == "category":
        pair = sorted((cause, effect), key=lambda field: -field.column.distinct)
        columns = _select(*((field.sql, field.label) for field in pair))
        return cell(
            f"SELECT {columns}, COUNT(*) AS _rows\nFROM {subject.source(*pair)} GROUP BY 1, 2",
            "shares",
            bars=BARS,
        )
    value = summary(effect) if effect.kind == "flag" else (f"AVG({effect.sql})", f"mean {effect.label}")
    having = f" HAVING COUNT(*) >= {LEAST_ROWS}" * (subject.table.rows > 200)
    return _ranking(subject, cause, effect, value, _form(effect, mean=True), having)


def driver(found: Relation) -> str:
    subject, cause, effect = found.subject, found.cause, found.effect
    if cause.kind != "amount":
        return relation(found)
    value = (
        (f"100.0 * {effect.sql}", f"% {effect.label}")
        if effect.kind == "flag"
        else (effect.sql, f"mean {effect.label}")
    )
    query = sampled(
        _select((cause.sql, cause.label), value), subject.source(cause), subject.table.rows, PLOTTED_ROWS
    )
    return cell(query, "bands", form=_form(effect, mean=True))


def change(
    subject: Subject, time: Field, measure: Field | None, group: Field, period: str, both: tuple[str, str]
) -> str:
    when = within(time, period)
    query = (
        f"SELECT {_select(group.as_group, (when, time.label), summary(measure))}\n"
        f"FROM {subject.source(time, group, measure)}\n"
        f"WHERE {when} IN ({', '.join(map(quote_text, both))}) GROUP BY 1, 2"
    )
    query += "" if is_summed(measure) else f" HAVING COUNT(*) >= {LEAST_ROWS}"
    return cell(query, "change", form=_form(measure), bars=BARS, additive=is_summed(measure))


def answer(query: str, rows: list[list[Cell]]) -> str:
    """A model's query, plotted if it gives a number for each of several things."""
    values = [
        row[1] for row in rows if len(row) == 2 and row[0] is not None and isinstance(row[1], int | float)
    ]
    if len(values) < 2:
        return cell(query, "table")
    whole = all(isinstance(value, int) or abs(value) >= 1000 for value in values)
    return cell(query, "ranking", form=",.0f" if whole else ".4g", bars=BARS)


def _ranking(
    subject: Subject, group: Field, measure: Field | None, value: tuple[str, str], form: str, having: str = ""
) -> str:
    query = (
        f"SELECT {_select(group.as_group, value)}\nFROM {subject.source(group, measure)}\n"
        f"WHERE {group.sql} IS NOT NULL GROUP BY 1{having}"
    )
    return cell(query, "ranking", form=form, bars=BARS)


def _rows(subject: Subject, *fields: Field) -> str:
    columns = _select(*((field.sql, field.label) for field in fields))
    return sampled(columns, subject.source(*fields), subject.table.rows, PLOTTED_ROWS)


def _select(*pairs: tuple[str, str]) -> str:
    return ", ".join(
        sql if sql == identifier(label) else f"{sql} AS {identifier(label)}" for sql, label in pairs
    )


def _form(field: Field | None, mean: bool = False) -> str:
    """The format of its numbers."""
    if field is None:
        return ",.0f"
    if field.kind == "flag":
        return ".1f"
    size = max(abs(float(end or 0)) for end in (field.column.minimum, field.column.maximum))
    if field.adds_up and not mean:
        return ",.0f" if size >= 1000 or isinstance(field.column.maximum, int) else ",.2f"
    return ",.0f" if size >= 1e5 else ",.5g" if size >= 1000 else ".4g"

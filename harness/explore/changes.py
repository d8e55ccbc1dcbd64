"""Where a change between two periods came from, when the goal asks about one."""

import calendar
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd

from harness.explore import plots
from harness.explore.fields import Field, Subject

CHANGE = re.compile(
    r"(?i)\b(r[io]se\w*|f[ae]ll\w*|drop\w*|gr[oe]w\w*|(in|de)creas\w+|declin\w+|chang\w+|spik\w+|jump\w*|dip\w*|up|down)\b"
    "|上升|下降|增[加长]|减少|变化|[涨跌]"
)
MOST_GROUPS, SHOWN = 6, 2
LEAST_ROWS = 5


def change_cells(subject: Subject, measure: Field | None, goal: str, database: Path) -> list[str]:
    times = subject.of("time")
    if not times or not CHANGE.search(goal):
        return []
    time, (total, _) = times[0], plots.summary(measure)
    fields = [time, *([measure] if measure else [])]
    month = _month(goal)
    period = plots.period_of(time)
    period = "month" if month and period == "day" else "year" if not month and _year(goal) else period
    when = plots.PERIODS[period][0].format(time.sql)
    with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro&immutable=1", uri=True)) as connection:
        query = f"SELECT {when}, {total} FROM {subject.source(*fields)} WHERE {when} IS NOT NULL GROUP BY 1 ORDER BY 1"
        periods = _periods(pd.Series(dict(connection.execute(query)), dtype=float).dropna(), _year(goal), month)
        if not periods:
            return []
        standing_out = {}
        groups = [group for group in subject.of("category", "flag", "name") if group is not measure]
        for number, group in enumerate(sorted(groups, key=lambda group: group.kind == "name")[:MOST_GROUPS]):
            source = subject.source(group, *fields)
            query = f"SELECT {group.sql} AS part, {when} AS period, {total} AS value, COUNT(*) AS n FROM {source}"
            parts = pd.read_sql_query(f"{query} WHERE {when} IN (?, ?) GROUP BY 1, 2", connection, params=periods)
            standing_out[number] = group, _unevenness(parts.dropna(), measure is None or measure.adds_up)
    best = sorted((found for found in standing_out.values() if found[1] > 0), key=lambda found: -found[1])
    return [plots.change(subject, time, measure, group, periods) for group, _ in best[:SHOWN]]


def _year(goal: str) -> str:
    return "".join(re.findall(r"(?<!\d)(?:19|20)\d\d(?!\d)", goal)[-1:])


def _month(goal: str) -> str:
    names = {name: number for number, name in enumerate(calendar.month_name) if name}
    found = [names[name.title()] for name in re.findall(rf"\b((?i:(?!may){'|'.join(names)})|May)\b", goal)]
    return "".join(f"{int(number):02}" for number in (found or re.findall(r"(\d{1,2})月", goal))[-1:])


def _periods(series: "pd.Series[float]", year: str, month: str) -> tuple[str, str] | None:
    """Of the periods that the goal may mean, the one that changed most, after the one before it."""
    steps = series.diff().abs().dropna()
    meant = steps[[name.startswith(year) and month in (name[5:7], "") for name in steps.index]]
    if meant.empty:
        return None
    after = str(meant.idxmax())
    return str(series.index[list(series.index).index(after) - 1]), after


def _unevenness(parts: pd.DataFrame, additive: bool) -> float:
    """How much of the whole change one value accounts for, beyond its share."""
    values, rows = (parts.pivot(index="part", columns="period", values=name) for name in ("value", "n"))
    if values.shape[1] < 2 or len(values) < 2:
        return 0
    before, after = (values.fillna(0) if additive else values).astype(float).T.to_numpy()
    if additive:
        return float(abs(after - before * after.sum() / (before.sum() or 1)).max())
    weights = (rows.min(axis=1).where(rows.min(axis=1) >= LEAST_ROWS) / rows.sum().min()).fillna(0)
    moved = pd.Series(after - before, index=values.index).fillna(0)
    return float(((moved - (moved * weights).sum()) * weights).abs().max())

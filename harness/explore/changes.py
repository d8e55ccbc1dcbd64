"""Where a change between two periods came from, when the goal asks about one."""

import calendar
import re
from pathlib import Path

import pandas as pd

from harness.explore import plots
from harness.explore.fields import Field, Subject
from harness.explore.relations import look

CHANGE = re.compile(
    r"(?i)\b(r[io]se\w*|f[ae]ll\w*|drop\w*|gr[oe]w\w*|(in|de)creas\w+|declin\w+"
    r"|chang\w+|spik\w+|jump\w*|dip\w*|up|down)\b"
    "|上升|下降|增[加长]|减少|变化|[涨跌]"
)
MOST_GROUPS, SHOWN = 6, 2
LEAST_ROWS = 5


def change_cells(subject: Subject, measure: Field | None, goal: str, database: Path) -> list[str]:
    if not subject.of("time") or not CHANGE.search(goal):
        return []
    time, year, month = subject.of("time")[0], _year(goal), _month(goal)
    period = plots.period_of(time)
    period = "month" if month and period == "day" else "year" if year and not month else period
    when = plots.within(time, period)
    totals = f"{when} AS period, {plots.summary(measure)[0]} AS value, COUNT(*) AS n"
    whole = look(database, f"SELECT {totals} FROM {subject.source(time, measure)} GROUP BY 1 ORDER BY 1")
    both = _periods(whole.dropna().set_index("period")["value"], year, month)
    if not both:
        return []

    def unevenness(group: Field) -> float:
        source = f"{subject.source(group, time, measure)} WHERE {when} IN (?, ?)"
        parts = look(database, f"SELECT {group.sql} AS part, {totals} FROM {source} GROUP BY 1, 2", both)
        return _unevenness(parts.dropna(), measure is None or measure.adds_up)

    groups = [
        group for group in [*subject.of("category", "flag"), *subject.of("name")] if group is not measure
    ]
    scored = sorted(((unevenness(group), group) for group in groups[:MOST_GROUPS]), key=lambda pair: -pair[0])
    telling = [group for score, group in scored[:SHOWN] if score > scored[0][0] / 2]
    return [plots.change(subject, time, measure, group, period, both) for group in telling]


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

"""Where a change between two periods came from, when the goal names a period or asks about a change."""

import re
from pathlib import Path

import pandas as pd

from harness.notebook import plots
from harness.notebook.fields import Field, Subject, is_summed
from harness.notebook.periods import Named, named_in
from harness.notebook.relations import look

RISE = re.compile(r"(?i)\b(r[io]s(e[ns]?|ing)|gr[oe]w\w*|increas\w+|spik\w+|jump\w*|up|higher)\b|上升|增|涨")
FALL = re.compile(r"(?i)\b(f[ae]ll\w*|drop\w*|decreas\w+|declin\w+|dip\w*|down|lower)\b|下降|减少|跌")
CHANGE = re.compile(r"(?i)\bchang|变化")
MOST_GROUPS, SHOWN = 6, 2


def change_cells(subject: Subject, measure: Field | None, goal: str, database: Path) -> list[str]:
    named = named_in(goal)
    if not subject.of("time") or not (
        named.period or any(each.search(goal) for each in (RISE, FALL, CHANGE))
    ):
        return []
    time = subject.of("time")[0]
    period = plots.period_of(time)
    period = named.period if named.period and len(str(time.column.minimum)) > 4 else period
    when = plots.within(time, period)
    totals = f"{when} AS period, {plots.summary(measure)[0]} AS value, COUNT(*) AS n"
    rows = f"{subject.source(time, measure)} WHERE {plots.whole_periods(time, period, measure)}"
    steps = look(database, f"SELECT {totals} FROM {rows} GROUP BY 1 ORDER BY 1").dropna().set_index("period")
    direction = bool(RISE.search(goal)) - bool(FALL.search(goal))
    both = _periods(steps["value"], named, direction)
    if not both:
        return []

    def unevenness(group: Field) -> float:
        source = f"{subject.source(group, time, measure)} WHERE {when} IN (?, ?)"
        parts = look(database, f"SELECT {group.sql} AS part, {totals} FROM {source} GROUP BY 1, 2", both)
        return _unevenness(parts.dropna(), is_summed(measure))

    groups = [
        group for group in [*subject.of("category", "flag"), *subject.of("name")] if group is not measure
    ]
    scored = sorted(((unevenness(group), group) for group in groups[:MOST_GROUPS]), key=lambda pair: -pair[0])
    telling = [group for score, group in scored[:SHOWN] if score > scored[0][0] / 2]
    return [plots.change(subject, time, measure, group, period, both) for group in telling]


def _periods(series: "pd.Series[float]", named: Named, direction: int) -> tuple[str, str] | None:
    """Of the periods that the goal may mean, the one that moved most its way, after the one before."""
    steps = (series.diff() * direction if direction else series.diff().abs()).dropna()
    meant = steps[list(map(named.matches, steps.index))]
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
    weights = (rows.min(axis=1).where(rows.min(axis=1) >= plots.LEAST_ROWS) / rows.sum().min()).fillna(0)
    moved = pd.Series(after - before, index=values.index).fillna(0)
    return float(((moved - (moved * weights).sum()) * weights).abs().max())

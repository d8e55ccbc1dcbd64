"""Dated values as a regular series, with its season."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from harness.session.analysis.tables import as_dates
from harness.session.analysis.wording import Unfit
from scouting.names import lexicon, words

# Each period: pandas' name for it, its least length in days, and how many make a season.
PERIODS = {
    "year": ("Y", 365, 1),
    "quarter": ("Q", 89, 4),
    "month": ("M", 28, 12),
    "week": ("W", 7, 52),
    "day": ("D", 1, 7),
    "hour": ("h", 1 / 24, 24),
}
ENOUGH_POINTS, MOST_POINTS = 36, 1500
FLOWS = lexicon(
    "booking click demand expense income paid payment profit revenue sale sold spend spent turnover visit"
)
AMOUNTS = lexicon(
    "amount amt case cost count num number order qty quantity sum total unit volume 金额 数量 总数 人数 额 量"
)
"""These may be levels as well, which only the data can tell."""
LEVELS = lexicon(
    "age average avg balance day fixed growth margin mean median pct per percent percentage price rate "
    "rating ratio score share 价格 价 率 均 余 质"
)
LEAST_STEPS, EVEN, STEADY = 10, 0.55, 0.15
DAY, IDLE = pd.Timedelta(days=1), pd.Timedelta(days=4)
"""A month may lack a day at its ends, or a long weekend if other days have no rows."""
SEASONAL = 0.4
"""How far the autocorrelation must rise again for a cycle to count as a season."""


@dataclass(frozen=True)
class Series:
    values: "pd.Series[float]"
    """By period, or by step where the times are plain numbers."""
    period: str
    what: str
    notes: list[str]


def adds_up(name: str) -> bool:
    parts = words(name)
    if parts[:2] in (("unit", "cost"), ("unit", "value")):
        return False
    return not (FLOWS | AMOUNTS).isdisjoint(parts) and LEVELS.isdisjoint(parts) and "%" not in name


def is_level(name: str, sums: pd.DataFrame) -> bool:
    """Whether the same things are read at even steps, and change little from one to the next, as stocks do.

    A steady flow passes too, and its mean is as true as its sum. `sums` is as for `regular`.
    """
    sums = sums[sums["count"] > 0].dropna().sort_values("time")
    if (
        FLOWS.intersection(words(name))
        or len(sums) < LEAST_STEPS
        or (dates := as_dates(sums["time"], "time")) is None
    ):
        return False
    gaps, counts = dates.diff().dt.round("h").value_counts(normalize=True), sums["count"].astype(float)
    if gaps.max() < EVEN or (counts == counts.median()).mean() < EVEN:
        return False
    means = sums["sum"].astype(float) / counts
    return bool(means.diff().abs().median() * counts.median() ** 0.5 < STEADY * means.abs().mean())


def regular(sums: pd.DataFrame, time: str, value: str, period: str | None, how: str | None) -> Series:
    """`sums` has each `time` once, with the `sum` and `count` of its values."""
    if period not in (None, *PERIODS) or how not in (None, "sum", "mean"):
        raise Unfit(f'`every` is one of {", ".join(PERIODS)}, and `how` is "sum" or "mean".')
    sums = sums[sums["time"].notna() & (sums["count"] > 0)].infer_objects()
    dates = as_dates(sums["time"], time)
    notes = []
    if dates is not None:
        if unread := int(sums["count"][dates.isna()].sum()):
            notes.append(f"{unread:,} rows whose {time} is no date are left out.")
        sums, dates = sums[dates.notna()], dates.dropna()
        period = period or _period(dates, events=sums["count"].max() > 1)
        keys: Any = dates.dt.to_period(PERIODS[period][0])
        stride = int(np.gcd.reduce(np.diff(np.unique(keys.astype("int64"))))) or 1
        every: Any = pd.period_range(keys.min(), keys.max())[::stride]
        notes += [f"Values come every {stride} {period}s, and each counts as one {period}."] * (stride > 1)
    elif pd.api.types.is_integer_dtype(sums["time"]) and np.ptp(sums["time"].to_numpy(dtype=float)) < 2 * len(
        sums
    ):
        period, keys = "step", sums["time"]
        every = pd.RangeIndex(keys.min(), keys.max() + 1)
    else:
        raise Unfit(
            f"{time} holds neither dates nor evenly spaced whole numbers, so it cannot order a series."
        )
    totals = sums[["sum", "count"]].astype(float).groupby(keys).sum().reindex(every)
    several = totals["count"].max() > 1
    spans_times = len(sums) > 1.5 * len(every)
    how = how or (
        "sum" if several and adds_up(value) and not (spans_times and is_level(value, sums)) else "mean"
    )
    values = totals["sum"] if how == "sum" else totals["sum"] / totals["count"]
    if dates is not None and how == "sum" and (partial := _partial(dates, every)):
        values = values.drop(partial)
        notes.append(f"The data covers only part of {' and '.join(map(str, partial))}, which is left out.")
    if gaps := int(values.isna().sum()):
        if gaps > len(values) / 2:
            raise Unfit(f'Most {period}s have no {value}; pass a longer period, such as every="month".')
        notes.append(
            f"{gaps:,} {period}s have no rows, and {'count as 0' if how == 'sum' else 'are interpolated'}."
        )
        values = values.fillna(0) if how == "sum" else values.interpolate()
    what = (
        f"{'total' if how == 'sum' else 'mean'} {value}".replace("total total", "total") if several else value
    )
    return Series(values, period, what, notes)


def _period(dates: "pd.Series[Any]", events: bool) -> str:
    """The data's own spacing, unless that gives too many points. Events get the longest that gives enough."""
    gaps = (
        dates.drop_duplicates().sort_values().astype("datetime64[s]").astype("int64").diff().dropna() / 86_400
    )
    points = {name: gaps.sum() / days for name, (_, days, _) in PERIODS.items()}
    own = next((name for name, (_, days, _) in PERIODS.items() if days <= gaps.median()), "hour")
    longer = list(PERIODS)[: list(PERIODS).index(own) + 1]
    if (events and own in ("day", "hour")) or gaps.nunique() > max(len(gaps) / 4, 4):
        return next((name for name in longer if name != "quarter" and points[name] >= ENOUGH_POINTS), own)
    return next((name for name in reversed(longer) if points[name] <= MOST_POINTS), "year")


def _partial(dates: "pd.Series[Any]", periods: Any) -> list[Any]:
    gap = dates.drop_duplicates().sort_values().diff().quantile(0.99)
    return cut_short(dates.min(), dates.max(), gap, periods) if dates.nunique() > 1.5 * len(periods) else []


def cut_short(first: Any, last: Any, gap: Any, periods: Any) -> list[Any]:
    """The first and last period, if more of them is without rows than the usual `gap` between rows."""
    if periods[0].end_time - periods[0].start_time > 6 * IDLE:
        gap = max(gap, IDLE if gap > DAY else 2 * DAY)
    bare = {periods[0]: first - periods[0].start_time >= gap, periods[-1]: periods[-1].end_time - last > gap}
    return [period for period in bare if bare[period]]


def seasons(values: Any, period: str) -> list[int]:
    """The lengths worth trying: the calendar's, and the cycle that the values show."""
    steps = np.arange(len(values))
    rest = values - np.polyval(np.polyfit(steps, values, 1), steps)
    likeness = np.correlate(rest, rest, "full")[len(rest) - 1 :] / max(float(rest @ rest), 1e-300)
    longest = len(values) // 2
    peaks = [lag for lag in range(2, longest + 1) if likeness[lag - 1] < likeness[lag] >= likeness[lag + 1]]
    shown = [max(peaks, key=lambda lag: likeness[lag])] if peaks else []
    usual = [PERIODS[period][2]] if period in PERIODS else []
    lengths = usual + [lag for lag in shown if likeness[lag] - likeness[:lag].min() >= SEASONAL]
    return [length for length in dict.fromkeys(lengths) if 1 < length <= longest]

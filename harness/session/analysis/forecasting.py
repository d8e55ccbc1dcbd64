"""Forecast a series by exponential smoothing, judged on its latest part."""

import warnings
from dataclasses import dataclass
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from statsmodels.tsa.exponential_smoothing.ets import ETSModel

from harness.session.analysis import series, tables
from harness.session.analysis.wording import COVERED, Unfit, number, verdict
from scouting.names import column_name

LEAST_POINTS, MOST_AHEAD, MOST_JUDGED = 12, 1000, 60
MIRRORING = 0.99
TRENDS: dict[str, dict[str, Any]] = {
    "no trend": {},
    "a trend": {"trend": "add"},
    "a damped trend": {"trend": "add", "damped_trend": True},
}


@dataclass(repr=False)
class Forecast:
    table: pd.DataFrame
    """Each coming period's `forecast`, `low` and `high`."""
    history: "pd.Series[float]"
    error: float
    """The mean absolute error on the latest periods, forecast from those before them."""
    baseline: float
    leaks: list[str]
    report: str

    def __repr__(self) -> str:
        return f"<Forecast: error {number(self.error)}, baseline {number(self.baseline)}>"


def forecast(
    rows: tables.Rows, value: str, time: str | None, periods: int | None, every: str | None, how: str | None
) -> Forecast:
    frame, _ = rows.sample()
    value = tables.column(frame, value)
    if not pd.api.types.is_numeric_dtype(tables.varying(frame, value)):
        raise Unfit(f"{value} holds text, and only numbers can be forecast.")
    time = tables.column(frame, time) if time else tables.time_column(frame, value) or _steps(frame, value)
    found = series.regular(rows.sums(time, value), time, value, every, how)
    history, unit, values = found.values, found.period, found.values.to_numpy(dtype=float)
    if len(values) < LEAST_POINTS:
        raise Unfit(
            f"The series of {value} is too short to forecast: "
            f"it has {len(values)} {unit}s, of {LEAST_POINTS} needed."
        )
    if not np.ptp(values):
        raise Unfit(
            f"The {found.what} is {number(values[0])} in every {unit}, so there is nothing to forecast."
        )
    if periods is not None and not 1 <= periods <= MOST_AHEAD:
        raise Unfit(f"`periods` is from 1 to {MOST_AHEAD:,}.")
    judged = min(max(len(values) // 5, 2), MOST_JUDGED)
    earlier, latest = values[:-judged], values[-judged:]
    _, season, tested = _ahead(earlier, unit, judged)
    error = float(abs(tested["forecast"] - latest).mean())
    naive = {f"the last {unit}": earlier[-1], "the mean": earlier.mean()}
    naive |= {"the last season": np.resize(earlier[-season:], judged)} if season else {}
    errors = {name: float(abs(guess - latest).mean()) for name, guess in naive.items()}
    best = min(errors, key=lambda name: errors[name])
    inside = ((tested["low"] <= latest) & (latest <= tested["high"])).mean()
    model, _, table = _ahead(values, unit, periods or min(judged, max(season, 12)))
    stride = history.index[1] - history.index[0]
    table.index = pd.Index(
        [history.index[-1] + step * stride for step in range(1, len(table) + 1)], name=time
    )
    leaks = _mirrors(frame, value, time)
    coming = table.iloc[0]
    report = [
        f"Forecast {found.what} by {unit} from {len(values):,} {unit}s, "
        f"by exponential smoothing with {model}.",
        f"Mean absolute error on the latest {judged} {unit}s, held out: {number(error)}, against "
        f"{number(errors[best])} for the baseline, repeating {best}. {verdict(error, errors[best])}",
        f"For {table.index[0]} the forecast is {number(coming['forecast'])}, with a {COVERED:.0%} "
        f"interval of {number(coming['low'])} to {number(coming['high'])}. "
        f"Such intervals held {inside:.0%} of the held-out {unit}s.",
        *found.notes,
        *(f"Warning: {name} moves with {value} and would leak the target; it is not used." for name in leaks),
    ]
    _plot(found, tested.set_index(history.index[-judged:]), table, time)
    return Forecast(table, history, error, errors[best], leaks, "\n".join(report))


def _steps(frame: pd.DataFrame, value: str) -> str:
    for name in frame.columns.drop(value):
        if column_name(name).is_time or name.lower() in ("t", "step"):
            return str(name)
    raise Unfit(f"No column holds dates, so {value} is not a series in time.")


def _ahead(values: Any, unit: str, steps: int) -> tuple[str, int, pd.DataFrame]:
    """The model with the best AICc, its season's length, and what it expects."""
    scale = float(np.std(values)) or 1.0  # the optimiser does best near 1
    fits = {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the held-out error says how well it went
        for season in [0, *series.seasons(values, unit)]:
            cycle = {"seasonal": "add", "seasonal_periods": season} if season else {}
            start = "heuristic" if season > 24 and len(values) >= 10 + 2 * (season // 2) else "estimated"
            for name, trend in TRENDS.items():
                model = ETSModel(pd.Series(values / scale), initialization_method=start, **trend, **cycle)
                fits[name, season] = model.fit(disp=False, maxiter=200)
        name, season = min(fits, key=lambda key: np.nan_to_num(fits[key].aicc, nan=np.inf))
        expected = (
            fits[name, season].get_prediction(len(values), len(values) + steps - 1).summary_frame(1 - COVERED)
        )
    table = scale * expected[["mean", "pi_lower", "pi_upper"]].set_axis(
        ["forecast", "low", "high"], axis="columns"
    )
    described = f"{name} and {f'a season of {season}' if season else 'no season'}"
    return described, season, table.clip(lower=0 if values.min() >= 0 else None)


def _mirrors(frame: pd.DataFrame, value: str, time: str) -> list[str]:
    """Changes are compared, since any two things that grow are correlated."""
    changes = (
        frame.sort_values(time)
        .select_dtypes("number")
        .drop(columns=time, errors="ignore")
        .astype(float)
        .diff()
    )
    others = changes.drop(columns=value).loc[:, lambda some: some.std() > 0]
    with np.errstate(all="ignore"):
        return [
            str(name)
            for name, related in others.corrwith(changes[value]).items()
            if abs(related) >= MIRRORING
        ]


def _plot(found: series.Series, tested: pd.DataFrame, table: pd.DataFrame, time: str) -> None:
    def places(index: Any) -> Any:
        return index.to_timestamp() if isinstance(index, pd.PeriodIndex) else index

    recent = found.values.tail(max(4 * len(tested), 60))
    _, axes = plt.subplots()
    axes.plot(places(recent.index), recent, label="actual")
    axes.plot(places(tested.index), tested["forecast"], "--", color="grey", label="held-out test")
    axes.plot(places(table.index), table["forecast"], color="C1", marker=".", label="forecast")
    band: dict[str, Any] = {"color": "C1", "alpha": 0.2, "linewidth": 0, "label": f"{COVERED:.0%} interval"}
    axes.fill_between(places(table.index), table["low"], table["high"], **band)
    axes.set(title=f"Forecast of {found.what} by {found.period}", xlabel=time, ylabel=found.what)
    axes.legend(frameon=False)

"""An answer as a picture: a line over time, sorted bars for categories, and points for two measures."""

import re
import textwrap
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from harness.api.arguments import log
from harness.api.result import Result
from harness.api.spreadsheet import PICTURES, saving
from harness.session.analysis import style
from runs.answer import Answer
from runs.errors import HarnessError
from runs.report.terminal import printable
from runs.wording import shorten
from scouting.names import column_name

MOST_BARS, MOST_SERIES, MOST_MEASURES, MOST_TICKS, LABEL_CHARS = 25, 8, 4, 12, 40
PERIOD = re.compile(r"\d{4}([-/ ]?(Q[1-4]|W?\d\d?)([-/]\d\d?([ T].*)?)?)?")


def save(result: Result, path: Path, inputs: Sequence[Path], option: str = "--chart") -> None:
    with mpl.rc_context(), warnings.catch_warnings(record=True) as said:
        style.use()
        mpl.rcParams["svg.fonttype"] = "none"
        figure = draw(result.readable, result.computed if result.trace.started.history else result.question)
        with saving(path, inputs, PICTURES, option) as draft:
            figure.savefig(draft, dpi=150)
    if any("Glyph" in str(warning.message) for warning in said) and not style.chinese_font():
        log.warning(style.NO_FONT)


def draw(answer: Answer, title: str) -> Figure:
    frame = pd.DataFrame(answer.rows, columns=[_text(name, 1000) for name in answer.columns], dtype=object)
    numbers = [name for name in frame if _holds_numbers(frame[name])]
    times = [
        name
        for name in frame.columns[: -1 if len(numbers) == frame.shape[1] else None]
        if _is_time(frame[name])
    ]
    measures = [name for name in numbers if name not in times and not column_name(name).is_id]
    if not measures and frame.columns[-1] in numbers and frame.shape[1] > 1:
        measures, times = numbers[-1:], [name for name in times if name != numbers[-1]]
    times.sort(key=lambda name: not PERIOD.match(str(frame[name].dropna().iloc[0])))  # the year first
    if not measures:
        raise HarnessError("This answer has no figures to draw; ask for a count or a total beside its names.")
    labels = [name for name in frame if name not in measures + times]
    is_cloud = False
    if not (labels or times) and len(frame) > 1 and len(measures) > 1:
        labels = [measures.pop(0)]
        is_cloud = len(frame) > MOST_BARS or not frame[labels[0]].is_unique
    measures, values = (
        measures[:MOST_MEASURES],
        frame[measures].astype(float).replace([np.inf, -np.inf], np.nan),
    )
    is_line = (
        bool(times) and len(frame[times].drop_duplicates()) > 1 and not frame.duplicated(times + labels).any()
    )
    is_line = is_line and (not labels or bool(frame.duplicated(labels).any()))
    height = 4 if is_line or is_cloud else 1.4 + 0.28 * min(len(frame), MOST_BARS)
    figure = Figure(figsize=(8, height * len(measures) ** 0.8))
    figure.suptitle(textwrap.fill(_text(title, 240), 80), x=0.01, ha="left")
    for axes, name in zip(figure.subplots(len(measures), squeeze=False)[:, 0], measures, strict=True):
        if is_cloud:
            axes.scatter(frame[labels[0]].astype(float), values[name], s=12, alpha=0.6)
            axes.set(xlabel=labels[0], ylabel=name)
        elif is_line:
            _line(axes, frame[times], _joined(frame[labels]), values[name])
        else:
            _bars(axes, _joined(frame[labels + times]), values[name])
    return figure


def _text(value: object, most: int = LABEL_CHARS) -> str:
    return "(none)" if value is None else printable(shorten(" ".join(str(value).split()), most))


def _joined(columns: pd.DataFrame) -> "pd.Series[str]":
    texts = [", ".join(_text(cell, 1000) for cell in row) for row in columns.to_numpy()]
    return pd.Series(texts, name=", ".join(columns.columns), dtype=object)


def _holds_numbers(column: "pd.Series[Any]") -> bool:
    return bool(column.notna().any()) and all(type(value) in (int, float) for value in column.dropna())


def _is_time(column: "pd.Series[Any]") -> bool:
    known = column.dropna()
    if known.empty or not all(isinstance(value, str | int) for value in known):
        return False
    if all(str(value).isdecimal() for value in known):
        says = column_name(str(column.name))
        is_year = not (says.is_amount or says.is_id) and all(1900 <= int(value) <= 2100 for value in known)
        return says.is_time or is_year
    return all(PERIOD.fullmatch(str(value)) for value in known)


def _line(axes: Axes, times: pd.DataFrame, groups: "pd.Series[str]", values: "pd.Series[float]") -> None:
    """Dates and single numbers are spaced as they are in time, and other periods evenly."""
    times = times.dropna()
    texts = pd.Series(["-".join(str(cell).zfill(2) for cell in row) for row in times.to_numpy()], times.index)
    places: pd.Series[Any] = texts
    if texts.str.fullmatch(r"\d{1,4}").all():
        places = texts.astype(int)
        axes.xaxis.set_major_locator(ticker.MaxNLocator(MOST_TICKS, integer=True))
    elif texts.str.match(r"\d{4}-\d\d").all() and not any(
        "quarter" in name.lower() or "week" in name.lower() for name in times.columns
    ):
        moments = pd.to_datetime(texts, format="ISO8601", errors="coerce", utc=True)
        places = moments if moments.notna().all() and moments.nunique() == texts.nunique() else texts
    lines = pd.DataFrame({"x": places, "group": groups, "y": values}).dropna(subset="x")
    wide = lines.groupby(["x", "group"])["y"].first().unstack()
    shown = wide.abs().sum().nlargest(MOST_SERIES).index
    for group in shown:
        axes.plot(wide.index, wide[group], marker="." if len(wide) <= 60 else "", label=" " + _text(group))
    if places is texts:
        axes.xaxis.set_major_locator(ticker.MaxNLocator(MOST_TICKS // 2, integer=True))
    if groups.name:
        largest = f", the largest {len(shown)} of {wide.shape[1]}" * (len(shown) < wide.shape[1])
        axes.legend(title=f"{groups.name}{largest}", frameon=False, loc="upper left", bbox_to_anchor=(1, 1))
    axes.set(xlabel=" and ".join(times.columns), ylabel=str(values.name))
    axes.yaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,.12g}"))
    axes.grid(axis="y", alpha=0.3)


def _bars(axes: Axes, labels: "pd.Series[str]", values: "pd.Series[float]") -> None:
    shown = values.loc[values.abs().nlargest(MOST_BARS).index].dropna().sort_values()
    bars = axes.barh(range(len(shown)), shown.to_numpy())
    axes.set_yticks(range(len(shown)), [_text(label) for label in labels[shown.index]])
    figures = [f"{value:,.0f}" if abs(value) >= 1000 or value % 1 == 0 else f"{value:.4g}" for value in shown]
    axes.bar_label(bars, figures, padding=3)
    largest = f", the largest {len(shown)} of {values.count():,}" * (len(shown) < len(values.dropna()))
    axes.set(xlabel=f"{values.name}{largest}", ylabel=str(labels.name))
    axes.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:,.12g}"))
    axes.margins(x=0.12, y=0.02)

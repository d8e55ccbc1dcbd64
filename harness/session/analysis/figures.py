"""The plots that a cell has drawn, as PNG, each with a description that is computed from what it plots."""

import base64
import io
import re
import warnings
from collections.abc import Iterator
from typing import Any, Literal

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection, QuadMesh
from matplotlib.container import BarContainer
from matplotlib.patches import Wedge

from harness.session.analysis.style import NO_FONT
from harness.session.analysis.wording import number
from harness.session.messages import Figure
from scouting.notation.words import HAN

MOST_FIGURES, MOST_PARTS, MOST_PIXELS = 6, 6, 2000
LISTED = 6
Side = Literal["x", "y"]


def take() -> list[Figure]:
    """Closes them."""
    try:
        figures = [plt.figure(each) for each in plt.get_fignums()[:MOST_FIGURES]]
        return [_rendered(figure) for figure in figures if figure.axes]
    finally:
        plt.close("all")


def _rendered(figure: Any) -> Figure:
    png = io.BytesIO()
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        figure.savefig(png, format="png", dpi=min(100, MOST_PIXELS / max(figure.get_size_inches())))
    found = (re.match(r"Glyph (\d+)", str(warning.message)) for warning in warned)
    missing = "".join(dict.fromkeys(chr(int(glyph[1])) for glyph in found if glyph))
    lack = f"No font here has the characters {missing[:10]}; install one that does, such as Noto Sans."
    return Figure(
        png=base64.b64encode(png.getvalue()).decode(),
        description="\n".join(
            describe(axes) for axes in figure.axes[:MOST_PARTS] if axes.get_label() != "<colorbar>"
        ),
        warning=NO_FONT if re.search(f"[{HAN}]", missing) else lack if missing else "",
    )


def describe(axes: Axes) -> str:
    title = axes.get_title("left") or axes.get_title()
    labels = {"x": axes.get_xlabel(), "y": axes.get_ylabel()}
    named = ", ".join(f"{side}: {label}" for side, label in labels.items() if label)
    parts = [*_bars(axes), *_lines(axes), *_points(axes), *_others(axes)][:MOST_PARTS]
    advice = ["It needs a title."] * (not title) + ["Its axes need labels."] * (axes.axison and not named)
    return " ".join([f'Plot "{title}"' + f" ({named})" * bool(named) + ".", *parts, *advice])


def _bars(axes: Axes) -> Iterator[str]:
    for bars in (each for each in axes.containers if isinstance(each, BarContainer) and each.patches):
        upright = bars.orientation != "horizontal"
        side: Side = "x" if upright else "y"
        ticks = _worded_ticks(axes, side)
        found = []
        for bar, value in zip(bars.patches, np.asarray(bars.datavalues, dtype=float), strict=True):
            start, size = (bar.get_x(), bar.get_width()) if upright else (bar.get_y(), bar.get_height())
            span = f"{_at(axes, side, start)} to {_at(axes, side, start + size)}"
            name = _at(axes, side, start + size / 2) if ticks else span
            found += [(value, f"{name}: {number(value)}")] * bool(np.isfinite(value))
        ranked = [text for _, text in sorted(found, key=lambda pair: -pair[0])]
        shown = ranked if len(ranked) <= LISTED else [*ranked[:3], "...", ranked[-1]]
        yield f"Bars{_name(bars.get_label())}, largest first: {'; '.join(shown)}."


def _lines(axes: Axes) -> Iterator[str]:
    for line in (each for each in axes.lines if each.get_transform() == axes.transData):
        points = np.asarray(line.get_xydata(), dtype=float)
        points = points[np.isfinite(points).all(axis=1)]
        if len(points) < 2:
            continue
        if line.get_linestyle() == "None":
            yield _cloud(points)
            continue
        y = points[:, 1]
        first, last, low, high = (
            f"{number(y[at])} at {_at(axes, 'x', points[at, 0])}" for at in (0, -1, y.argmin(), y.argmax())
        )
        yield f"A line{_name(line.get_label())} from {first} to {last}; lowest {low}, highest {high}."


def _points(axes: Axes) -> Iterator[str]:
    for cloud in (each for each in axes.collections if isinstance(each, PathCollection)):
        points: Any = np.ma.filled(np.ma.asarray(cloud.get_offsets(), dtype=float), np.nan)
        points = points[np.isfinite(points).all(axis=1)]
        if len(points) > 1 and axes.axison:
            yield _cloud(points)


def _cloud(points: Any) -> str:
    spans = " and ".join(
        f"{n} from {number(v.min())} to {number(v.max())}" for n, v in zip("xy", points.T, strict=True)
    )
    related = (
        f", with a correlation of {np.corrcoef(points.T)[0, 1]:.2f}" if np.ptp(points, axis=0).all() else ""
    )
    return f"{len(points):,} points, {spans}{related}."


def _others(axes: Axes) -> Iterator[str]:
    if wedges := [patch for patch in axes.patches if isinstance(patch, Wedge)]:
        wedges.sort(key=lambda wedge: wedge.theta1 - wedge.theta2)
        shares = (
            f"{wedge.get_label()}: {(wedge.theta2 - wedge.theta1) / 360:.1%}" for wedge in wedges[:LISTED]
        )
        yield f"A pie, largest first: {'; '.join(shares)}."
    for grid in [*axes.images, *(each for each in axes.collections if isinstance(each, QuadMesh))]:
        values: Any = np.ma.masked_invalid(np.ma.asarray(grid.get_array(), dtype=float))
        if values.ndim == 2 and values.count():
            row, column = np.unravel_index(values.argmax(), values.shape)
            place = f"{_at(axes, 'y', float(row))} and {_at(axes, 'x', float(column))}"
            yield f"A heat map from {number(values.min())} to {number(values.max())}, highest at {place}."


def _worded_ticks(axes: Axes, side: Side) -> dict[float, str]:
    """The labels of an axis of categories, by their place."""
    axis = axes.xaxis if side == "x" else axes.yaxis
    if type(axis.get_major_locator()).__name__ not in ("FixedLocator", "StrCategoryLocator"):
        return {}
    return dict(zip(axis.get_ticklocs(), (text.get_text() for text in axis.get_ticklabels()), strict=False))


def _at(axes: Axes, side: Side, place: float) -> str:
    axis = axes.xaxis if side == "x" else axes.yaxis
    if ticks := _worded_ticks(axes, side):
        return ticks[min(ticks, key=lambda tick: abs(tick - place))]
    if frequency := getattr(axis, "freq", None):  # pandas counts periods
        return str(pd.Period(ordinal=round(place), freq=frequency))
    if isinstance(axis.get_major_locator(), dates.DateLocator):
        return f"{dates.num2date(place):%Y-%m-%d}"
    return number(place).replace(",", "")


def _name(label: object) -> str:
    return f" of {label}" if label and not str(label).startswith("_") else ""

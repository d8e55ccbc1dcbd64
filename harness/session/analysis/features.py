"""A table's columns as the numbers that a model learns from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from harness.session.analysis.tables import as_dates
from scouting.names import column_name

MOST_VALUES, MOST_COLUMNS = 30, 60
Encode = Callable[["pd.Series[Any]"], Any]


@dataclass(frozen=True)
class Features:
    encoders: dict[str, Encode]

    @classmethod
    def of(cls, frame: pd.DataFrame, chosen: bool) -> "Features":
        """Of ids and free text, only whether they are there is used, unless they were `chosen`."""
        found = {name: _encoder(frame[name], name, chosen) for name in frame.columns}
        return cls(dict([(name, encode) for name, encode in found.items() if encode][:MOST_COLUMNS]))

    def without(self, names: list[str]) -> "Features":
        return Features({name: encode for name, encode in self.encoders.items() if name not in names})

    def blocks(self, frame: pd.DataFrame) -> dict[str, Any]:
        return {name: np.asarray(encode(frame[name]), dtype=float) for name, encode in self.encoders.items()}

    def matrix(self, frame: pd.DataFrame) -> Any:
        return np.hstack(list(self.blocks(frame).values()))


def _encoder(values: "pd.Series[Any]", name: str, chosen: bool) -> Encode | None:
    distinct = values.nunique()
    if distinct + values.hasnans < 2:
        return None
    numeric = pd.api.types.is_numeric_dtype(values)
    counts_rows = (
        numeric and distinct == len(values) and bool((values.sort_values().diff().dropna() == 1).all())
    )
    is_id = not chosen and (
        column_name(name).is_id or (counts_rows and name.startswith(("column_", "Unnamed")))
    )
    if not numeric and as_dates(values, name) is not None:
        return _with_gaps(values, _days)
    if numeric and not is_id:
        return _with_gaps(values, _numbers)
    counts = values.astype("string").value_counts()
    common = list(counts[counts > 2].index[:MOST_VALUES]) if distinct <= MOST_VALUES or not is_id else []
    if not common and not values.hasnans:
        return None
    return lambda new: np.column_stack(
        [*(new.astype("string").isin([value]) for value in common), new.isna()]
    )


def _with_gaps(known: "pd.Series[Any]", read: Callable[["pd.Series[Any]"], pd.DataFrame]) -> Encode:
    usual = read(known).median().fillna(0)
    return lambda new: np.column_stack([read(new).fillna(usual), new.isna()])


def _numbers(values: "pd.Series[Any]") -> pd.DataFrame:
    return pd.to_numeric(values, errors="coerce").astype(float).replace([np.inf, -np.inf], np.nan).to_frame()


def _days(values: "pd.Series[Any]") -> pd.DataFrame:
    dates = pd.to_datetime(values.astype("string"), format="ISO8601", errors="coerce", utc=True).dt
    parts = {"year": dates.year + dates.day_of_year / 366, "month": dates.month, "weekday": dates.day_of_week}
    return pd.DataFrame(parts).astype(float)

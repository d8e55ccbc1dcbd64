"""The rows that `predict` and `forecast` work on, and what kind of thing each column holds."""

import difflib
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from harness.session.analysis.wording import Unfit
from scouting.names import column_name
from scouting.notation.names import quote

Sql = Callable[[str], pd.DataFrame]
MOST_ROWS = 50_000
NEARLY_ALL = 0.95
QUERY = re.compile(r"\s*(select|with)\s", re.IGNORECASE)
CALENDAR = {"%Y": (1500, 2200), "%Y%m": (150001, 220012), "%Y%m%d": (15000101, 22001231)}
"""How a whole number spells a date, by its range."""


@dataclass(frozen=True)
class Rows:
    """A table's name, a query or a DataFrame."""

    sql: Sql
    data: str | pd.DataFrame

    @property
    def source(self) -> str:
        text = str(self.data)
        return f"({text.strip().rstrip(';')}\n)" if QUERY.match(text) else quote(text)

    def sample(self) -> tuple[pd.DataFrame, int]:
        """At most about `MOST_ROWS` rows, in order and the same each time; and how many there are in all."""
        if not isinstance(self.data, str):
            whole = pd.DataFrame(self.data)
            whole = whole.reset_index(
                drop=pd.api.types.is_integer_dtype(whole.index) and not whole.index.name
            )
            frame, total = whole.sample(min(len(whole), MOST_ROWS), random_state=0).sort_index(), len(whole)
        else:
            total = int(self.sql(f"SELECT COUNT(*) AS n FROM {self.source}")["n"][0])
            frame = self.sql(sampled("*", self.source, total, MOST_ROWS)).drop(
                columns="_row", errors="ignore"
            )
        if not total:
            raise Unfit("The table has no rows, so there is nothing to learn from.")
        frame = frame.rename(columns=str).infer_objects()
        for name in frame.columns[frame.dtypes == "object"]:
            frame[name] = _unmixed(frame[name])
        return frame, total

    def sums(self, time: str, value: str) -> pd.DataFrame:
        """For each time, the `sum` and `count` of the values, from every row."""
        if not isinstance(self.data, str):
            whole = pd.DataFrame(self.data).rename(columns=str)
            whole = whole if time in whole else whole.reset_index()
            return (
                pd.to_numeric(whole[value], errors="coerce")
                .groupby(whole[time].rename("time"))
                .agg(["sum", "count"])
                .reset_index()
            )
        totals = f"TOTAL({quote(value)}) AS sum, COUNT({quote(value)}) AS count"
        numbers = f"{self.source} WHERE typeof({quote(value)}) IN ('integer', 'real')"
        return self.sql(f"SELECT {quote(time)} AS time, {totals} FROM {numbers} GROUP BY 1")


def _unmixed(values: "pd.Series[Any]") -> "pd.Series[Any]":
    """Blobs count as missing, and so does a little text among numbers."""
    values = values.mask(values.map(lambda value: isinstance(value, bytes)))
    numbers = values.where(values.map(lambda value: isinstance(value, int | float)))
    return pd.to_numeric(numbers) if numbers.count() >= 0.9 * values.count() else values


def sampled(columns: str, source: str, rows: int, most: int) -> str:
    """A query for about `most` rows, spread evenly. Hashing their numbers keeps a cycle from lining up."""
    if rows <= most:
        return f"SELECT {columns} FROM {source}"
    numbered = f"SELECT {columns}, row_number() OVER () AS _row FROM {source}"
    return f"SELECT * FROM ({numbered})\nWHERE _row * 2654435761 % 4294967296 < {2**32 * most // rows}"


def column(frame: pd.DataFrame, wanted: object) -> str:
    names = {name.lower(): name for name in frame.columns}
    if (name := names.get(str(wanted).lower())) is None:
        nearest = difflib.get_close_matches(str(wanted), list(frame.columns), cutoff=0)
        raise Unfit(f"There is no column {wanted}; the nearest are {', '.join(nearest)}.")
    return name


def varying(frame: pd.DataFrame, name: str) -> "pd.Series[Any]":
    values = frame[name].replace([float("inf"), float("-inf")], float("nan")).dropna()
    if values.empty:
        raise Unfit(f"{name} is missing in every row, so there is nothing to learn from.")
    if values.nunique() == 1:
        raise Unfit(f"{name} is always {values.iloc[0]}, so there is nothing to predict.")
    return values


def calendar(name: str, low: object, high: object) -> str | None:
    """The format of a column of whole numbers that are dates."""
    if not (column_name(name).is_time and isinstance(low, int) and isinstance(high, int)):
        return None
    return next((form for form, (least, most) in CALENDAR.items() if least <= low and high <= most), None)


def as_dates(values: "pd.Series[Any]", name: str) -> "pd.Series[Any] | None":
    """None unless nearly all are dates."""
    known = values.dropna()
    if known.empty:
        return None
    if pd.api.types.is_integer_dtype(known):
        form = calendar(name, int(known.min()), int(known.max()))
    else:
        form = "ISO8601" if known.head(20).astype(str).str.match(r"\d{4}-\d\d(-|$)").mean() > 0.5 else None
    if not form:
        return None
    read = pd.to_datetime(values.astype("string"), format=form, errors="coerce", utc=True).dt.tz_localize(
        None
    )
    return read if read.count() >= 0.9 * len(known) else None


def time_column(frame: pd.DataFrame, other_than: str) -> str | None:
    dated = {name: as_dates(frame[name], name) for name in frame.columns if name != other_than}
    return leading({name: dates for name, dates in dated.items() if dates is not None})


def leading(dated: "dict[str, pd.Series[Any]]") -> str | None:
    """The fullest and finest column of dates, unless it follows another closely, as shipping does."""
    ranks = {name: (dates.count(), dates.dt.date.nunique()) for name, dates in dated.items()}
    if not (best := max((name for name in ranks if ranks[name][1] > 1), key=ranks.__getitem__, default=None)):
        return None
    span, leads = dated[best].max() - dated[best].min(), {best: pd.Timedelta(0)}
    for name, dates in dated.items():
        lead = (dated[best] - dates).dropna()
        is_before = (lead >= pd.Timedelta(0)).sum() >= NEARLY_ALL * ranks[best][0]
        if is_before and lead.mean() < span / 4 and 2 * ranks[name][1] > ranks[best][1]:
            leads[name] = lead.mean()
    return max(leads, key=leads.__getitem__)

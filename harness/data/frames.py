"""A table that a program gives by name, as a file that loads under that name and replays."""

import os
import re
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from harness.data.loaders.sources import COMPRESSIONS
from runs.errors import HarnessError


def save(name: str, table: object, folder: Path) -> Path:
    """A DataFrame becomes Parquet, and a file a link. A folder's tables keep their own names."""
    if not isinstance(name, str) or not re.fullmatch(r"\w[^/\\\0]{0,99}", name):
        raise HarnessError(f"{name!r} cannot name a table; use up to 100 letters, digits and underscores.")
    folder.mkdir(parents=True, exist_ok=True)
    if isinstance(table, str | os.PathLike):
        if not (source := Path(table).absolute()).is_file():
            return source
        packed = source.suffix.lower() in COMPRESSIONS
        link = folder / (name + "".join(source.suffixes[-2 if packed else -1 :]))
        link.symlink_to(source)
        return link
    if not isinstance(table, pd.DataFrame | pd.Series):
        raise HarnessError(f"The table {name} is a {type(table).__name__}; give a DataFrame or a path.")
    frame = pd.DataFrame(table)
    if any(frame.index.names) or not pd.api.types.is_integer_dtype(frame.index):  # else it only numbers rows
        frame = frame.reset_index(allow_duplicates=True)
    labels = (label if isinstance(label, tuple) else (label,) for label in frame.columns)
    names = [" ".join(map(str, label)).strip() for label in labels]
    names = [f"{n}_{names[:at].count(n) + 1}" if n in names[:at] else n for at, n in enumerate(names)]
    pq.write_table(
        pa.table([_array(column) for _, column in frame.items()], names), folder / f"{name}.parquet"
    )
    return folder / f"{name}.parquet"


def _array(column: "pd.Series[Any]") -> pa.Array:
    """Mixed values, periods and intervals go as text, which the loader types like any other."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    try:
        array = pa.array(column, from_pandas=True)
        if not isinstance(array.type, pa.ExtensionType):
            return array
    except (pa.ArrowException, OverflowError):
        pass
    return pa.array(column.astype(object).map(str, na_action="ignore"), pa.string(), from_pandas=True)

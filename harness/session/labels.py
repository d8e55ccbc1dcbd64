"""Telling the integers that a cell chose as labels, such as years, from pandas' row numbers.

Both are an unnamed index, and rows 2023 and 2024 can be left by a filter. So labels are named where the
cell's code gives them, and pandas carries that name for as long as it keeps them. The names are those that
`reset_index` gives to unnamed levels, so code that goes on to use them is none the wiser.
"""

import ast
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

NAME = "index"
HOOK = "__labelling__"
MAKERS = {"Series", "DataFrame", "from_dict", "from_records", "set_axis"}
WATCHED = {*MAKERS, "value_counts", "concat", "groupby"}


def wire(node: ast.AST) -> None:
    """Pass a call that may give labels, or a list that is assigned as an index, through `labelling`."""
    match node:
        case ast.Call(func=ast.Attribute(attr=name) | ast.Name(id=name)) if name in WATCHED:
            node.func = _hooked(name, node.func)
        case ast.Assign(targets=[ast.Attribute(attr="index")]):
            node.value = _hooked("index", node.value)


def _hooked(name: str, value: ast.expr) -> ast.expr:
    call = ast.Call(ast.Name(HOOK, ast.Load()), [ast.Constant(name), value], [])
    return ast.fix_missing_locations(ast.copy_location(call, value))


def labelling(name: str, value: Any) -> Any:
    if name != "index":
        return partial(_grouped, value) if name == "groupby" else partial(made, name, value)
    chosen = isinstance(value, list) and all(isinstance(label, int | np.integer) for label in value)
    return pd.Index(value, name=NAME) if chosen and value != list(range(len(value))) else value


def _grouped(groupby: Callable[..., Any], *args: Any, **options: Any) -> Any:
    if args and isinstance(getattr(groupby, "__self__", None), pd.Series | pd.DataFrame):
        by = pd.Index(args[0]) if isinstance(args[0], np.ndarray) and args[0].ndim == 1 else args[0]
        if isinstance(by, pd.Series | pd.Index) and by.name is None and by.dtype.kind in "iu":
            args = (by.rename(NAME), *args[1:])
    return groupby(*args, **options)


def made(name: str, make: Callable[..., Any], /, *args: Any, **options: Any) -> Any:
    """Call `make`, and name the labels that it was given."""
    table = make(*args, **options)
    if not isinstance(table, pd.Series | pd.DataFrame) or NAME in getattr(table, "columns", ()):
        return table
    index, data = table.index, args[0] if args else options.get("data")
    if name == "concat":
        keyed = index.nlevels > 1 and (isinstance(data, Mapping) or options.get("keys") is not None)
        levels = range(keyed)
    else:
        chosen = name == "value_counts" or _chosen(table, data, options.get("index", args[1:2]))
        levels = range(index.nlevels if chosen else 0)
    names = list(index.names)
    for at in levels:
        if names[at] is None and index.get_level_values(at).dtype.kind in "iu":
            names[at] = NAME if index.nlevels == 1 else f"level_{at}"
    if names != index.names:
        table.index = index.set_names(names)
    return table


def _chosen(table: "pd.Series[Any] | pd.DataFrame", data: object, index: object) -> bool:
    """Whether a new table's labels were spelt out, rather than counted or taken from another table."""
    if isinstance(table, pd.Series) and (table.empty or isinstance(data, Mapping)):
        return True  # An empty one is about to be filled by key.
    if table.index.equals(pd.RangeIndex(len(table))):
        return False
    parts = [data, *(data.values() if isinstance(data, Mapping) else data if isinstance(data, list) else ())]
    given = index if isinstance(index, tuple) else (index,)
    if given:
        return not isinstance(given[0], pd.Index)
    return not any(isinstance(part, pd.Series | pd.DataFrame | pd.Index) for part in parts)

"""What the paths of a family's files say, as columns: the folders and the parts of the names that vary."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import PurePosixPath

from harness.data.loaders.sources import split_name

MOST_PARTS = 4

Values = list[str | None] | list[int]


def origins(sources: Sequence[str]) -> dict[str, Values]:
    """Each column has a value for each source, which is a file and perhaps a sheet after a comma."""
    files, sheets = zip(*map(_file_and_sheet, sources), strict=True)
    folders = _varying([PurePosixPath(file).parent.parts for file in files])
    words = [re.findall(r"[^\W\d_]+|\d+|[\W_]+", split_name(file)[0]) for file in files]
    names = _varying(words)
    if len({len(each) for each in words}) > 1 or len(names) > MOST_PARTS or not _are_apart(words):
        names = _varying([[middle] for middle in _middles(words)])
    found: dict[str, Values] = {}
    for label, columns in (
        ("folder", folders),
        ("file", names),
        ("sheet", _varying([[each] for each in sheets])),
    ):
        for number, values in enumerate(columns, 1):
            name, typed = _typed(label if len(columns) == 1 else f"{label}_{number}", label, values)
            found[name if name not in found else f"{name}_{number}"] = typed
    return found


def _file_and_sheet(source: str) -> tuple[str, str]:
    found = re.fullmatch(r"(.*?\.\w{1,8}), (.*)", source)
    return (found[1], found[2]) if found else (source, "")


def _varying(rows: Sequence[Sequence[str]]) -> list[tuple[str | None, ...]]:
    return [column for column in zip_longest(*rows) if len(set(column)) > 1]


def _are_apart(words: list[list[str]]) -> bool:
    """north_2023 and south_2024 have two parts, and New York and North Dakota one."""
    return all(
        len(set(column)) == 1 or all(word.isalnum() for word in column) for column in zip(*words, strict=True)
    ) and not any(" " in each[1:-1] and not any(map(str.isdigit, each)) for each in words)


def _middles(words: list[list[str]]) -> list[str]:
    """Without what all start and end with."""
    for end in (0, -1):
        while all(len(each) > 1 for each in words) and len({each[end] for each in words}) == 1:
            words = [each[1:] if end == 0 else each[:-1] for each in words]
    return ["".join(each) for each in words]


def _typed(name: str, label: str, values: tuple[str | None, ...]) -> tuple[str, Values]:
    """Years and other short figures are numbers. A folder such as region=north names its column."""
    keys = {found[1] if (found := re.fullmatch(r"(\w+)=.*", value or "")) else "" for value in values}
    if len(keys) == 1 and all(keys):
        name, values = keys.pop(), tuple(str(value).partition("=")[2] for value in values)
    elif all(re.fullmatch(r"(19|20)\d\d", value or "") for value in values):
        name = f"{label}_year"
    if all(re.fullmatch(r"[0-9]{1,2}|[1-9][0-9]{2,8}", value or "") for value in values):
        return name, [int(str(value)) for value in values]
    return name, [value or None for value in values]

"""dataset.toml: what a user knows about the data. It overrules the loader's guesses."""

import difflib
import json
import re
import tomllib
from bisect import bisect_left
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path, PureWindowsPath
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from runs.errors import HarnessError

NAME = "dataset.toml"
MAX_BYTES = 10**6

Key = Sequence[str | int]
"""The way to a value, such as ("files", "a.csv", "header")."""
ColumnType = Literal["text", "integer", "real", "number", "date", "boolean"]


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError('give an encoding such as "utf-8", "cp1252" or "shift_jis"') from None
    return name


def _separator(text: str) -> str:
    if not text or re.search('["\r\n\0]', text):
        raise ValueError('give what stands between cells, such as ";", or "\\t" for a tab')
    return "\t" if text == r"\t" else text


def _spelt(value: object) -> object:
    return str(value) if type(value) in (int, float) else value


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, defer_build=True)


class _Stated(_Part):
    encoding: Annotated[str, AfterValidator(_encoding)] | None = None
    separator: Annotated[str, AfterValidator(_separator)] | None = None
    header: Annotated[int, Field(ge=0)] | None = None
    totals: bool | None = None
    groups: bool | None = None
    decimal: Literal[".", ","] | None = None
    dates: Literal["dmy", "mdy", "ymd"] | None = None
    nulls: list[Annotated[str, BeforeValidator(_spelt)]] = []
    types: dict[str, ColumnType] = {}


class StatedJoin(_Part):
    left: str
    right: str


class Example(_Part):
    question: str
    sql: str


class _Parts(_Part):
    files: dict[str, _Stated] = {}
    columns: dict[str, str] = {}
    joins: list[StatedJoin] = []
    definitions: dict[str, str] = {}
    examples: list[Example] = []


@dataclass(frozen=True)
class FileOptions:
    """What is stated about one file. None leaves the matter to the loader."""

    file: str = "*"
    encoding: str | None = None
    separator: str | None = None
    header: int | None = None
    """The header's line, or a sheet's row, from 1. With 0 there is none."""
    totals: bool | None = None
    """Whether the rows that look like totals are totals, or records."""
    groups: bool | None = None
    """Whether a label that stands alone, or over empty cells, belongs to the rows under it."""
    decimal: Literal[".", ","] | None = None
    dates: Literal["dmy", "mdy", "ymd"] | None = None
    nulls: Sequence[str] | None = None
    types: dict[str, ColumnType] = field(default_factory=dict)
    """By the column's name in lower case."""

    def remedy(self, *key: str, value: object) -> str:
        """The end of a message about a guess, with the line that settles it."""
        return f"add to {NAME}: {_dotted(['files', self.file, *key])} = {_toml(value)}"


@dataclass(frozen=True)
class Dataset:
    path: Path
    text: str
    parts: _Parts = field(compare=False)

    def options(self, *names: str) -> FileOptions:
        """Those of the file with these names. Its own name beats a pattern, and a later pattern wins."""
        stated: dict[str, Any] = {}
        types: dict[str, ColumnType] = {}
        for pattern in sorted(self.parts.files, key=lambda pattern: pattern in names):
            if _matches(pattern, names):
                part = self.parts.files[pattern]
                stated |= part.model_dump(exclude_unset=True)
                types |= {column.lower(): kind for column, kind in part.types.items()}
        stated["types"] = types
        return FileOptions(names[0], **stated)

    def check(self, files: Sequence[tuple[Sequence[str], Collection[str] | None]]) -> None:
        """Refuse what describes nothing, given each file's names and, if it gave tables, their columns."""
        for pattern, part in self.parts.files.items():
            matched = [columns for names, columns in files if _matches(pattern, names)]
            if not matched:
                hint = nearest(pattern, [names[0] for names, _ in files])
                raise self.error(["files", pattern], f"no file matches {_toml(pattern)}; {hint}")
            known = {column.lower(): column for columns in matched for column in columns or ()}
            for column in part.types:
                if known and column.lower() not in known:
                    problem = f"{pattern} has no column {_toml(column)}; {nearest(column, known.values())}"
                    raise self.error(["files", pattern, "types", column], problem)

    def error(self, key: Key, problem: str) -> HarnessError:
        return _error(self.path, self.text, key, problem)


def read_dataset(path: Path) -> Dataset:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise HarnessError(f"{path} is larger than {MAX_BYTES // 10**6} MB; shorten it.")
        text = data.decode("utf-8-sig")
        parts = _Parts.model_validate(_parse(text))
    except OSError as error:
        raise HarnessError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeDecodeError:
        raise HarnessError(f"{path} is not UTF-8 text; save it as UTF-8.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise HarnessError(f"{path} is not valid TOML: {error}; correct that line.") from None
    except ValidationError as error:
        fault = error.errors()[0]
        key = fault["loc"]
        if fault["type"] == "extra_forbidden":
            kinds: dict[object, type[_Part]] = {"files": _Stated, "joins": StatedJoin, "examples": Example}
            known = (kinds[key[0]] if len(key) > 1 else _Parts).model_fields
            problem = f"there is no key {_dotted(key[-1:])}; {nearest(str(key[-1]), known)}"
        elif fault["type"] == "missing":
            key, problem = key[:-1], f"this entry of {key[0]} has no {key[-1]}; add it"
        else:
            reason = re.sub("^Value error, |(?<=dictionary) or instance.*", "", fault["msg"])
            reason = reason.replace("Input should be", "give").replace("valid dictionary", "table")
            problem = f"{_toml(fault['input'])} does not fit {_dotted(key)}; {reason}"
        raise _error(path, text, key, problem) from None
    for pattern in parts.files:
        if PureWindowsPath(pattern).anchor or ".." in PureWindowsPath(pattern).parts or pattern[:2] == "~/":
            problem = f"{_toml(pattern)} leads outside the data; give a path below the data's folder"
            raise _error(path, text, ["files", pattern], problem)
    return Dataset(path, text, parts)


def _parse(text: str) -> dict[str, Any]:
    """A line such as `files."a.csv".header = 2` means the same under whichever heading it was pasted."""
    whole = tomllib.loads(text)
    for section in list(_sections(whole)):
        if isinstance(section.get("files"), dict):
            _merge(whole, {"files": section.pop("files")})
    return whole


def _sections(whole: dict[str, Any]) -> Iterator[dict[str, Any]]:
    for name, part in whole.items():
        inner = list(part.values()) if name == "files" and isinstance(part, dict) else [part]
        yield from (each for each in (part if isinstance(part, list) else inner) if isinstance(each, dict))


def _merge(into: dict[str, Any], more: dict[str, Any]) -> None:
    for name, value in more.items():
        if isinstance(value, dict) and isinstance(into.get(name), dict):
            _merge(into[name], value)
        else:
            into[name] = value


def _error(path: Path, text: str, key: Key, problem: str) -> HarnessError:
    """tomllib keeps no positions, so a key's line ends the shortest start of the text that has it."""
    lines = text.split("\n")

    def has_key(count: int) -> bool:
        for end in range(count, len(lines)):
            with suppress(tomllib.TOMLDecodeError):  # cut inside a value of several lines
                return _holds(_parse("\n".join(lines[:end]) + "\n"), key)
        return True

    return HarnessError(f"{path}, line {bisect_left(range(len(lines)), True, key=has_key)}: {problem}.")


def _holds(value: Any, key: Key) -> bool:
    try:
        for step in key:
            value = value[step]
    except (LookupError, TypeError):
        return False
    return True


def _matches(pattern: str, names: Sequence[str]) -> bool:
    """What is said of a folder or an archive holds for the files in it."""
    plain = pattern.replace("\\", "/").removeprefix("./").removesuffix("/").replace("**/", "*")
    return any(
        name == pattern or fnmatchcase(name, plain) or fnmatchcase(name, f"{plain}/*") for name in names
    )


def nearest(wrong: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(wrong, known, 1, cutoff=0.4)
    return f"the nearest is {_toml(close[0])}" if close else "correct or remove it"


def _dotted(key: Key) -> str:
    names = [step for step in key if isinstance(step, str)]
    return ".".join(name if re.fullmatch("[A-Za-z0-9_]+", name) else _toml(name) for name in names)


def _toml(value: object) -> str:
    """Text, numbers and lists are written alike in JSON."""
    return json.dumps(value, ensure_ascii=False, default=str)

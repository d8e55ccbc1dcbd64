"""The `dataspace` rule: a task scores 1 if whole rows equal the gold's, read by the types in its config."""

import re
import unicodedata
from collections.abc import Hashable
from datetime import time
from decimal import Decimal
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, ValidationError, model_validator

from runs.errors import RunError
from runs.events import Record
from runs.matching import assign
from runs.scoring import values
from runs.scoring.difference import Verdict, explain
from runs.scoring.table import InvalidTable, Table
from runs.wording import count, shorten

_THOUSANDS = re.compile(r"[+-]?\d{1,3}(,\d{3})+(\.\d+)?([eE][+-]?\d+)?")
_BOOLEANS = {
    **dict.fromkeys(["1", "true", "yes", "y", "是"], True),
    **dict.fromkeys(["0", "false", "no", "n", "否"], False),
}


class Comparison(Record):
    mode: Literal["integer", "decimal_places", "significant_digits"]
    digits: int = Field(0, ge=0, le=30)

    @model_validator(mode="after")
    def _has_digits(self) -> Self:
        if self.mode != "integer" and "digits" not in self.model_fields_set:
            raise ValueError(f"{self.mode} needs digits")
        return self

    def apply(self, value: Decimal) -> Decimal:
        if self.mode == "decimal_places":
            return values.rounded(value, self.digits)
        if self.mode == "significant_digits":
            return values.rounded(value, self.digits - value.adjusted() - 1)
        if value != value.to_integral_value():
            raise ValueError("is not a whole number")
        return value


class ColumnType(Record):
    """Called on a cell's text, it gives the value that is compared, or raises `ValueError`."""

    type: Literal["text", "number", "date", "datetime", "boolean"]
    comparison: Comparison = Comparison(mode="integer")
    unit: Literal["plain", "percentage_points", "fraction"] = "plain"
    allow_percent_sign: bool = False

    @model_validator(mode="after")
    def _has_comparison(self) -> Self:
        if self.type == "number" and "comparison" not in self.model_fields_set:
            raise ValueError("a number needs a comparison")
        return self

    def __call__(self, cell: str) -> Hashable:
        text = cell.strip()
        if self.type == "text":
            return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))
        if values.is_null(text):
            return None
        if self.type == "number":
            return self.comparison.apply(self._number(text))
        if self.type == "boolean":
            if text.casefold() not in _BOOLEANS:
                raise ValueError("is not a boolean")
            return _BOOLEANS[text.casefold()]
        moment = values.moment(text)
        if self.type == "datetime":
            return moment
        if moment.time() != time.min:
            raise ValueError("is not at midnight")
        return moment.date()

    def _number(self, text: str) -> Decimal:
        percent = text.endswith("%")
        if percent and not self.allow_percent_sign:
            raise ValueError("has a percent sign")
        text = text.removesuffix("%").strip()
        value = values.number(text.replace(",", "") if _THOUSANDS.fullmatch(text) else text)
        return values.EXACT.scaleb(value, -2) if percent and self.unit == "fraction" else value


class Config(Record):
    order_sensitive: bool
    columns: list[ColumnType] = Field(min_length=1)


def read_config(path: Path) -> Config:
    try:
        return Config.model_validate_json(path.read_text("utf-8-sig", errors="replace"))
    except ValidationError as error:
        first = error.errors()[0]
        fault = " ".join([".".join(map(str, first["loc"])), first["msg"]]).strip()
        raise RunError(f"{path} is not a dataspace config ({fault}); correct it or remove it.") from None


def check_gold(gold: Table, config: Config) -> None:
    """Raise `InvalidTable` if the gold itself breaks its config."""
    if len(gold.columns) != len(config.columns):
        raise InvalidTable(
            f"it has {count(len(gold.columns), 'column')} and its config {len(config.columns)}"
        )
    for read, column in zip(config.columns, gold.columns, strict=True):
        for cell in dict.fromkeys(column):
            try:
                read(cell)
            except ValueError as error:
                raise InvalidTable(f"{shorten(cell, 40)!r} {error}, against its config") from None


def adapt(config: Config, gold: Table, other: Table) -> Config:
    """The config of another fair answer.

    A column is read as the gold's of that name if it can be, else as the first of the config's other types
    that fits, else as a number to two places, else as text.
    """
    named = dict(zip(gold.names, config.columns, strict=True))
    typed = [read for read in config.columns if read.type not in ("text", "boolean")]
    number = ColumnType(type="number", comparison=Comparison(mode="decimal_places", digits=2))
    columns = []
    for name, column in zip(other.names, other.columns, strict=True):
        choices = filter(None, [named.get(name), *typed, number])
        columns.append(next((read for read in choices if _reads(read, column)), ColumnType(type="text")))
    return config.model_copy(update={"columns": columns})


def _reads(read: ColumnType, column: tuple[str, ...]) -> bool:
    try:
        for cell in set(column):
            read(cell)
    except ValueError:
        return False
    return True


def judge(gold: Table, predicted: Table, config: Config) -> Verdict:
    if assign(gold.columns, predicted.columns, config.columns, ordered=config.order_sensitive) is not None:
        return Verdict(1)
    return Verdict(0, explain(gold, predicted, config.columns))

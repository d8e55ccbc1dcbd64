"""The ways in which a column can spell its numbers."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import pyarrow as pa
import pyarrow.compute as pc

from harness.data.loaders.arrays import each_distinct, literal, matching
from harness.data.loaders.cells import FOOTNOTE
from scouting.notation.names import quote, quote_text

DecimalStyle = Literal["point", "comma", "mixed", "unknown"]
"""What a table's other columns say about 1.234 and 1,234. If mixed, both are decimals."""

# Python runs each pattern on a sample and RE2 on the column. None admits a leading zero, which marks a code.
INTEGER = re.compile(r"-?(?:0|[1-9][0-9]{0,18})")
REAL = re.compile(
    r"-?(?:(?:0|[1-9][0-9]{0,14})(?:\.[0-9]*)?|(?:[1-9][0-9]{15})?\.[0-9]+)(?:[eE][-+][0-9]{1,3})?"
    r"|-?[0-9](?:\.[0-9]+[eE]|e)[0-9]{1,2}"  # but 5E3 is more often a code
)
CODE = re.compile(r"-?0[0-9]+(\.[0-9]+)?|-?[0-9]{16,}(\.[0-9]+)?")

_SPACES = " \u00a0\u202f\u2009"
_CURRENCY = re.compile(r"[-+−(]?((?:US|[ACR]|HK|NZ)?\$|[€£¥￥₹₩₽]|USD|EUR|GBP|CHF|CNY|RMB|JPY|INR)")
_TELEPHONE = re.compile(r"\+[0-9 ]{8,}")
_PROVES_DECIMAL = re.compile(
    r"[^0-9.,]{0,4}(?:[0-9 \u00a0]+([.,])(?:[0-9]{1,2}|[0-9]{4,})|0([.,])[0-9]+"
    r"|[0-9]+(?:[.,][0-9]{3})+([.,])[0-9]{1,2})[^0-9.,]{0,4}"
)
_ATTACHED_UNIT = r"[%％‰€£$元]|°[CF]?|[km]?g|[kcm]m|lbs?|ms|ml|kWh|[KMG]B"
_MONEY_SCALES = {"k": 3, "K": 3, "m": 6, "M": 6, "MM": 6, "mn": 6, "B": 9, "bn": 9, "T": 12}
_SCALES = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12, "千": 3, "万": 4, "亿": 8, "万亿": 12}
_UNIT = re.compile(
    rf"[0-9](?:[{_SPACES}]?(?:万亿|[万亿千])?({_ATTACHED_UNIT})"
    rf"|[{_SPACES}]([a-z(µ°][^0-9]{{0,11}}(?:(?<=m)[23])?|[A-Z]{{1,3}}))\)?$"
)


@dataclass(frozen=True)
class PlainNumbers:
    pattern: re.Pattern[str]
    type: str

    def fits(self, value: str) -> bool:
        return bool(self.pattern.fullmatch(value))

    def convert(self, text: pa.Array) -> pa.Array:
        return matching(text, self.pattern.pattern).cast(
            pa.int64() if self.type == "INTEGER" else pa.float64()
        )


@dataclass(frozen=True)
class DecoratedNumbers:
    """Numbers with thousands separators, a decimal comma, a currency, a unit, a scale or an unusual sign."""

    type: str
    point: str
    currency: str
    unit: str

    @cached_property
    def scales(self) -> dict[str, int]:
        return {**_SCALES, **(_MONEY_SCALES if self.currency else {})} if self.type == "REAL" else {}

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        space = f"[{_SPACES}]*"
        groups = rf"[{',' if self.point == '.' else '.'}'’{_SPACES}]"
        whole = rf"0|[1-9][0-9]{{0,14}}|[1-9][0-9]{{0,2}}(?:{groups}[0-9]{{3}}){{1,5}}"
        if self.point == ".":
            whole += r"|[1-9][0-9]?(?:,[0-9]{2}){1,5},[0-9]{3}"  # lakhs and crores
        digits = f"(?:{whole})"
        if self.type == "REAL":
            digits = rf"(?:{digits}(?:[{self.point}][0-9]+)?|[{self.point}][0-9]+)"
            digits += f"(?:{space}(?:{'|'.join(self.scales)}))?"
        before, after = (
            f"(?:{_escape(sign)}{space})?" if sign else "" for sign in (self.currency, self.unit)
        )
        amount = f"{digits}{space}{after}"
        signed = rf"[-+−–±]?{before}{amount}|{before}(?:[-−]{amount}|{amount}-)"
        bracketed = rf"\({before}{amount}\)|{before}\({amount}\){after}"
        return re.compile(f"[*†‡]{{0,3}}(?:{signed}|{bracketed})(?:{FOOTNOTE})?")

    def fits(self, value: str) -> bool:
        return bool(self.pattern.fullmatch(value))

    def convert(self, text: pa.Array) -> pa.Array:
        text = pc.replace_substring_regex(matching(text, self.pattern.pattern), f"(?:{FOOTNOTE})$", "")
        for sign in filter(None, (self.currency, self.unit)):
            text = pc.replace_substring(text, sign, "")
        digits = pc.replace_substring_regex(text, f"[^0-9{self.point}]+", "")
        if self.type == "REAL":
            scale = pc.utf8_trim(text, f"0123456789.,'’()+-−–±*†‡{_SPACES}")
            exponent = each_distinct(scale, lambda word: f"e{self.scales.get(word, 0)}")
            digits = pc.binary_join_element_wise(
                pc.replace_substring(digits, ",", "."), exponent, literal("")
            )
        values = digits.cast(pa.int64() if self.type == "INTEGER" else pa.float64())
        return pc.if_else(pc.match_substring_regex(text, "[-−–(]"), pc.negate(values), values)

    def expression(self, column: str, sample: Sequence[str]) -> str | None:
        """SQL that reads the written values, where taking characters out is enough."""
        marks = {mark for value in sample for mark in re.sub("[-0-9]", "", value.removesuffix(self.unit))}
        if any(re.search(r"[(\[−–]|-$", value.replace(self.unit, "")) for value in sample) or any(
            mark.isalpha() and mark not in self.currency for mark in marks
        ):
            return None
        sql = quote(column)
        for mark in sorted(marks - {self.point}):
            sql = f"REPLACE({sql}, {quote_text(mark)}, '')"
        return (
            f"CAST({sql} AS {self.type})" if self.point == "." else f"CAST(REPLACE({sql}, ',', '.') AS REAL)"
        )


Numbers = PlainNumbers | DecoratedNumbers


def number_readings(sample: Sequence[str], decimals: DecimalStyle) -> Iterator[Numbers]:
    """The readings to try, the plainest and likeliest first."""
    yield PlainNumbers(INTEGER, "INTEGER")
    if decimals != "comma":
        yield PlainNumbers(REAL, "REAL")
    if any(map(_TELEPHONE.fullmatch, sample)):
        return
    currency = _commonest([match[1] for match in map(_CURRENCY.match, sample) if match])
    scales = _SCALES | _MONEY_SCALES if currency else _SCALES
    units = [match[1] or match[2] for match in map(_UNIT.search, sample) if match]
    unit = _commonest([unit for unit in units if unit not in scales and not re.fullmatch(FOOTNOTE, unit)])
    if 2 * units.count(unit) <= len(sample) and not re.fullmatch(_ATTACHED_UNIT, unit):
        unit = ""  # "10 or more" among plain numbers
    for point in ",." if decimals in ("comma", "mixed") else ".,":
        yield DecoratedNumbers("INTEGER", point, currency, unit)
        yield DecoratedNumbers("REAL", point, currency, unit)


def decimal_marks(sample: Sequence[str]) -> set[str]:
    """The marks that some value proves to be decimal: 1,5 and 1.234,567 do, and 1,234 does not."""
    marked = (value for value in sample if "," in value or "." in value)
    return {match[match.lastindex or 0] for match in map(_PROVES_DECIMAL.fullmatch, marked) if match}


def _commonest(signs: list[str]) -> str:
    return Counter(signs).most_common(1)[0][0] if signs else ""


def _escape(text: str) -> str:
    """Unlike `re.escape`, this leaves spaces alone, as RE2 needs."""
    return re.sub(r"([][\\^$.|?*+(){}])", r"\\\1", text)

"""The columns asked for: what their names and descriptions say of type, unit and allowed values."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, get_args

from prose.errors import ProseError
from prose.text import stems
from scouting.notation.measures import CURRENCIES, RATE, SCALES, UNITS, unit_named
from scouting.notation.units import Unit
from scouting.notation.words import HAN

UNIT_STEMS = stems(" ".join([*UNITS, *SCALES]))
MAX_COLUMNS = 40
Kind = Literal["number", "year", "date", "choice", "alias", "name", "words"]
"""An alias is one record's own name; a name is any proper name; words are any stretch of the text."""
FIGURES = ("number", "year", "date")
PLACE = re.compile(r"; in part (\d+)$")
"""Ends the description of a proposed column: which of the parts that go through the records has it."""

_COMMONPLACE = stems("null unknown final total number current")
_KEY = re.compile(r"(^|[_ ])(?i:id|code|ref|reference|no|number|key)$|[a-z]I[dD]$|编号|代码")
_NUMERIC = re.compile(
    r"\b(int|integer|float|real|numeric|decimal|number of|count|num|amount|total|cost|price|capacity|quantity"
    r"|weight|height|length|area|revenue|salary|score|age|rate)\b|^number\b|人数|数量|金额|收入"
)
_MONEY = re.compile(r"amount|cost|price|revenue|sales|salary|budget|profit|income|value|收入|金额|利润|成本")
_EXAMPLES = re.compile(r"(?:such as|e\.g\.,?|for example,?|\blike\b|例如|如)\s*([^;；)）]+)")
_ABSENT = re.compile(
    r"[,;，；]?\s*(\bor )?\b(null|none|blank|empty) (if|when|where|for)\b.*|\bor null\b|[,，]?缺失.*", re.I
)
_POINTS_IN_TIME = ("year", "month", "day", "week", "hour", "年")
_SCALE = "|".join(sorted(SCALES, key=len, reverse=True))
_UNIT = "|".join(map(re.escape, sorted(UNITS, key=len, reverse=True)))
_MEASURE = rf"(?=\S)(?:({_SCALE})(?![a-z克米瓦])(?: of | )?)?((?!yes/|n/a|true/){RATE}|{_UNIT})?"
_WHOLE_MEASURE = re.compile(_MEASURE)
_DECLARED_MEASURE = re.compile(rf"(?:\bin |\bas an? |单位[:：为是]|以|多少|[(（]){_MEASURE}(?![a-z])")


@dataclass(frozen=True)
class Measure:
    unit: Unit | None = None
    scale: int = 1


@dataclass(frozen=True)
class Column:
    name: str
    description: str = ""
    kind: Kind | None = None
    """None when only the text can tell."""
    measure: Measure = Measure()
    choices: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()
    is_other: bool = False
    """An earlier column holds the records' own names, so this one does not."""

    @property
    def phrase(self) -> str:
        return _phrase(self.name)

    @property
    def as_asked(self) -> "Column":
        """Without its unit and its place, so that the same replies serve whatever unit is wanted."""
        words = self.phrase.split()
        while self.measure != Measure() and words[1:] and (words[-1] in UNITS or words[-1] in SCALES):
            words.pop()
        said = [] if PLACE.search(self.description) else [self.description]
        return replace(self, name="_".join(words), description="".join(said))

    @property
    def cues(self) -> set[str]:
        """The words that would show a sentence to be about it."""
        return stems(f"{self.phrase} {self.description}") - _COMMONPLACE

    def named_in(self, text: str) -> bool:
        """Whether the text has a word of the column's name, units apart."""
        return bool(stems(text) & (stems(self.phrase) - _COMMONPLACE - UNIT_STEMS))

    @property
    def like_a_key(self) -> bool:
        return bool(_KEY.search(self.name) or re.match(r"record (id|name)\b", self.description))

    @property
    def like_money(self) -> bool:
        return bool(_MONEY.search(f"{self.phrase} {self.description}"))


def parse_columns(columns: object, request: str) -> list[Column]:
    """From a list, a dict of types or descriptions, or a string with commas. The request may say more."""
    described = columns_in(request)
    pairs = [(name.strip(), note) for name, note in _pairs(columns) if name.strip()]
    if not 0 < len(pairs) <= MAX_COLUMNS:
        raise ProseError(
            f'Give 1 to {MAX_COLUMNS} columns, such as columns=["item_id", "name", "weight_kg"].'
        )
    notes = {name.casefold(): (name, note, described.get(name, "")) for name, note in pairs}
    return [_column(name, "; ".join(dict.fromkeys(filter(None, said)))) for name, *said in notes.values()]


def columns_in(request: str) -> dict[str, str]:
    """The columns that a request lists, as in "one row per kiln with kiln_id, owner and load_kg (final)"."""
    for opener in re.finditer(
        rf"\bwith\b|\b(?:columns|fields)\b:?|[:：]|列为|字段为?|^|[{HAN}] ?(?=[a-z])", request
    ):
        items = [_item(text) for text in _split(request[opener.end() :].strip().rstrip(".。"))]
        deliberate = len(items) > 2 or any("_" in name or note for name, note in items)
        if len(items) > 1 and deliberate and all(re.fullmatch(r"\w+", name) for name, _ in items):
            return dict(items)
    return {}


def declared_measure(text: str) -> Measure:
    """The unit and scale of "in thousands of euros" or "单位：万元"."""
    return _measure(next((m for m in _DECLARED_MEASURE.finditer(text.lower()) if m[1] or m[2]), None))


def listed(text: str) -> list[str]:
    """The items of "a, b or c"."""
    items = (item.strip(" \"'.") for item in re.split(r",|\bor\b|\band\b|[|/，、或]", text))
    return [item for item in items if item]


def _pairs(columns: object) -> list[tuple[str, str]]:
    if isinstance(columns, str):
        return [_item(text) for text in _split(columns.strip("[] "))]
    if isinstance(columns, Mapping):
        return [(str(name), _note(note)) for name, note in columns.items()]
    if not isinstance(columns, list | tuple):
        return []
    if all(isinstance(column, str) for column in columns):
        return _pairs(", ".join(columns))  # the session cuts "fuel (wood, gas)" at its comma
    pairs = []
    for column in columns:
        if isinstance(column, Mapping) and "name" in column:
            pairs.append((str(column["name"]), _note({k: v for k, v in column.items() if k != "name"})))
        elif isinstance(column, list | tuple) and len(column) == 2:
            pairs.append((str(column[0]), _note(column[1])))
        else:
            pairs += _pairs(column)
    return pairs


def _note(note: object) -> str:
    if isinstance(note, Mapping):
        return "; ".join(map(_note, note.values()))
    if isinstance(note, list | tuple):
        return "one of: " + " | ".join(map(str, note))
    return re.sub(r"<class '(?:\w+\.)*(\w+)'>", r"\1", str(note or ""))


def _split(text: str) -> list[str]:
    """Cut at the commas and "and"s that stand outside brackets."""
    parts = re.split(r"(?:[,，、;\n]|\band\b|和(?=\s*[A-Za-z]))(?![^(（]*[)）])", text)
    return [part.strip() for part in parts if part.strip()]


def _item(text: str) -> tuple[str, str]:
    name, *note = re.split(r"[(（:：]| (?=(?:INTEGER|INT|REAL|TEXT|FLOAT|DATE)\b)", text, maxsplit=1)
    return name.strip(" `\"'"), "".join(note).strip(" )）")


def _phrase(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_\s()（）]+", " ", name).strip().lower()


def _column(name: str, description: str) -> Column:
    example = _EXAMPLES.search(description)
    plain = _ABSENT.sub("", _EXAMPLES.sub("", description))
    phrase, note = _phrase(name), plain.lower()
    measure = _named_measure(phrase, note)
    choices = () if measure != Measure() else _choices(phrase, plain)
    kind = "choice" if choices else _kind(phrase, note, measure)
    examples = tuple(listed(_ABSENT.sub("", example[1]))) if example else ()
    return Column(name, description, kind, measure if kind == "number" else Measure(), choices, examples)


def _kind(phrase: str, note: str, measure: Measure) -> Kind | None:
    if PLACE.search(note):
        return next((kind for kind in get_args(Kind) if note.startswith(kind)), None)
    if measure != Measure():
        return "number"
    if re.search(r"\byear\b|年份", re.sub(r"\b(per|last|this) year", "", phrase)) or re.match(
        r"year\b", note
    ):
        return "year"
    if re.search(r"\bdate\b|日期", phrase) or re.match(r"date", note):
        return "date"
    if re.search(r"\bname$|名称|姓名", phrase):
        return "alias"
    textual = re.match(r"(str|string|text)\b", note)
    return "number" if not textual and (_NUMERIC.search(phrase) or _NUMERIC.search(note)) else None


def _named_measure(phrase: str, note: str) -> Measure:
    """From the end of the name, a part of the description that is only a unit, or "in" and a unit."""
    words = phrase.partition(" per ")[0].split() or [""]
    spelt_out = [word for word in words if word in UNITS and word.endswith(("s", "pct", "percent"))]
    endings = [" ".join(words[-2:]), " ".join(words[:-3:-1]), words[-1]]
    texts = (*endings, *re.split(r"\s*[,;，；]\s*", note), *spelt_out)
    found = [_measure(_WHOLE_MEASURE.fullmatch(text)) for text in texts if text not in _POINTS_IN_TIME]
    found.append(declared_measure(note))
    if " per " in phrase:  # "t_per_ha" is not in tonnes, though "usd_per_month" is in dollars
        found = [
            one for one in found if not one.unit or one.unit.dimension in CURRENCIES or "/" in one.unit.name
        ]
    return Measure(
        next((one.unit for one in found if one.unit), None), max((one.scale for one in found), default=1)
    )


def _measure(match: re.Match[str] | None) -> Measure:
    return Measure(unit_named(match[2] or ""), SCALES.get(match[1], 1)) if match else Measure()


def _choices(phrase: str, description: str) -> tuple[str, ...]:
    if re.search(r"\bbool(ean)?\b", description, re.I) or re.match(r"(is|has) ", phrase):
        return ("yes", "no")
    for part in re.split(r"[;；]", description):
        opener, _, rest = part.rpartition("one of")
        items = listed(rest.rpartition(":")[2])
        offered = opener or "one of" in part or re.search(rf"\bor\b|\||[{HAN}]或", part)
        if offered and len(items) > 1 and all(len(item.split()) <= 3 for item in items):
            return () if _NUMERIC.search(part.lower()) and "one of" not in part else tuple(items)
    return ()

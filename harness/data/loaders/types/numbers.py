"""Columns of numbers, plain or with separators, signs, scales and units."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache, partial

import pyarrow as pa
import pyarrow.compute as pc

from harness.data.loaders.arrays import each_distinct, joined, matching
from harness.data.loaders.types.marks import Meaning, read_meanings
from harness.data.loaders.types.reading import Conventions, Reading
from harness.data.loaders.wording import examples
from scouting.notation.compounds import read_compound
from scouting.notation.numbers import PARTS, Point, digits_pattern, possible_points, split_number
from scouting.notes import Note

# Python runs each pattern on a sample and RE2 on the column. None admits a leading zero, which marks a code.
INTEGER = r"-?(?:0|[1-9][0-9]{0,18})"
REAL = (
    r"-?(?:(?:0|[1-9][0-9]{0,14})(?:\.[0-9]*)?|(?:[1-9][0-9]{15})?\.[0-9]+)(?:[eE][-+][0-9]{1,3})?"
    r"|-?[0-9](?:\.[0-9]+[eE]|e)[0-9]{1,2}"  # but 5E3 is more often a code
)
TWO_DIGITS = "[0-9]{1,2}"
CODE = re.compile(r"-?0[0-9]+(\.[0-9]+)?|-?[0-9]{16,}(\.[0-9]+)?")

_TELEPHONE = re.compile(r"\+[0-9 ]{8,}")
_COMPOUND = re.compile(r"PT?[0-9].*|([0-9.]+ ?[^0-9.,:/ -]{1,8},? ?){2,4}")
_ARROW = {"INTEGER": pa.int64(), "REAL": pa.float64()}
_SEPARATOR = "\x1f"


def plain(pattern: str, type: str, described: str = "") -> Reading:
    def convert(text: pa.Array) -> pa.Array:
        return matching(text, pattern).cast(_ARROW[type])

    return Reading("number", type, re.compile(pattern).fullmatch, convert, described)


def number_readings(sample: Sequence[str], conventions: Conventions) -> Iterator[Reading]:
    """The plainest first."""
    yield plain(INTEGER, "INTEGER")
    point, guess = _point(sample, conventions)
    if point == ".":
        reading = plain(REAL, "REAL")
        reading.notes.extend(guess)
        yield reading
    if not any(map(_TELEPHONE.fullmatch, sample)):
        yield from _amounts(sample, point, guess)
        yield from _compounds(sample)


def proven_points(sample: Sequence[str]) -> set[Point]:
    """1,5 and 1.234,567 prove a decimal comma, and 1,234 does not."""
    marked = (parts[1] for value in sample if re.search("[.,]", value) and (parts := split_number(value)))
    return {points[0] for points in map(possible_points, marked) if len(points) == 1}


def _point(sample: Sequence[str], conventions: Conventions) -> tuple[Point, list[Note]]:
    """The decimal mark, and a note if it is a guess."""
    if stated := conventions.options.decimal:
        return stated, []
    digits = [parts[1] for parts in map(split_number, sample) if parts]
    if not (marked := [each for each in digits if re.search("[.,]", each)]):
        return ".", []
    if proven := Counter(points[0] for points in map(possible_points, marked) if len(points) == 1):
        return proven.most_common(1)[0][0], []
    mark: Point = "." if "." in marked[0] else ","
    other: Point = "," if mark == "." else "."
    is_stored = conventions.delimiter in ("", ",")  # 1.234 may be a sheet's or JSON's own number
    # Whatever writes 41.200 with its zeros would not write 987 without them.
    beside_whole = any(each.isdigit() and len(each) < 4 for each in digits)
    if beside_whole and any(each.endswith("0") for each in marked) and conventions.delimiter:
        return other, []
    if len(conventions.points) == 1:
        return "." if is_stored and mark == "." else min(conventions.points), []
    if conventions.delimiter != ";" or (mark == "," and not beside_whole):
        return "," if conventions.delimiter == ";" else ".", []
    point, instead = (other, mark) if beside_whole else (mark, other)
    taken = "to separate thousands" if beside_whole else "as a decimal mark"
    remedy = conventions.options.remedy("decimal", value=instead)
    return point, [Note("guess", f"the {mark!r} was taken {taken}", f"{marked[0]}; if wrongly, {remedy}")]


def _amounts(sample: Sequence[str], point: Point, guess: list[Note]) -> Iterator[Reading]:
    is_number = re.compile(digits_pattern(point)).fullmatch
    parts = [found for found in map(split_number, sample) if found and is_number(found[1])]
    if not parts or not (meaning := read_meanings(parts)):
        return
    factors = [meaning.factor(before, after) for before, _, after in parts]
    is_whole = all(abs(factor or 1) == 1 for factor in factors)
    is_whole &= not any(re.search(f"[eE{point}]", digits) for _, digits, _ in parts)
    pattern = digits_pattern(point)

    def fits(value: str) -> bool:
        found = split_number(value)
        return bool(found and is_number(found[1]) and meaning.factor(found[0], found[2]))

    described = f"numbers in {meaning.unit}" if meaning.unit else "written numbers"
    notes = [*guess, *meaning.notes]
    if any(meaning.has_footnote(before, after) for before, _, after in parts):
        marked = ("".join(each) for each in parts if meaning.has_footnote(each[0], each[2]))
        notes.append(Note("converted", "footnote marks removed", examples(marked)))
    convert = partial(_convert, pattern=pattern, point=point, meaning=meaning, is_whole=is_whole)
    yield Reading("number", "INTEGER" if is_whole else "REAL", fits, convert, described, meaning.unit, notes)


def _convert(text: pa.Array, pattern: str, point: Point, meaning: Meaning, is_whole: bool) -> pa.Array:
    """A power of ten goes into the digits' exponent, so that 1.1M is exactly 1100000."""

    @cache
    def split(marks: str) -> tuple[str | None, str | None]:
        factor = meaning.factor(*marks.split(_SEPARATOR, 1))
        if not factor or (is_whole and abs(factor) != 1):
            return None, None
        power = next((n for n in range(-15, 16) if abs(factor) == Fraction(10) ** n), 0)
        rest = factor / Fraction(10) ** power
        return f"e{power}" * bool(power), str(rest) if is_whole else repr(float(rest))

    before, digits, after = pc.extract_regex(text, PARTS).flatten()
    marks = joined(before, after, separator=_SEPARATOR)
    digits = matching(matching(digits, pattern), f"[^eE{point}]+") if is_whole else matching(digits, pattern)
    digits = pc.replace_substring(pc.replace_substring_regex(digits, f"[^-+eE0-9{point}]+", ""), ",", ".")
    kind = pa.int64() if is_whole else pa.float64()
    powered = joined(digits, each_distinct(marks, lambda each: split(each)[0]))
    return pc.multiply(powered.cast(kind), each_distinct(marks, lambda each: split(each)[1]).cast(kind))


def _compounds(sample: Sequence[str]) -> Iterator[Reading]:
    """1h 30m or 5 ft 11 in, as a number of the smallest unit that is used."""
    if not (found := list(filter(None, map(read_compound, filter(_COMPOUND.fullmatch, sample))))):
        return
    unit = min((unit for _, unit in found), key=lambda unit: unit.size)

    def read(value: str) -> str | None:
        amount = read_compound(value, unit.dimension)
        return repr(float(amount[0] * amount[1].size / unit.size)) if amount else None

    def convert(text: pa.Array) -> pa.Array:
        return each_distinct(text, read).cast(pa.float64())

    yield Reading("number", "REAL", read, convert, f"numbers in {unit.name}s", unit.name)

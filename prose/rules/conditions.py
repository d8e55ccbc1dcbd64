"""A rule's conditions. The model reads each line that could set one, and code settles which stand."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from prose.extraction.days import Calendar
from prose.reader import Reader, any_of
from prose.rules.offers import Attribute, Value, offers
from prose.rules.scenes import How, Scene
from scouting.notation.numerals import in_digits

MOST_SCENES, MOST_LINES, MOST_A_LINE = 8, 16, 4
TOKENS_A_LINE = 60
DROPPED, BECOMES = "is dropped", "becomes"
IN_FORCE, NOT_IN_FORCE = "In force: yes", "In force: no"

_COMPARISON = rf"NOT IN|IN|BETWEEN|[<>!]=|<>|[<>=]|{BECOMES}|{DROPPED}"
_LITERAL = r"'[^']*'|-?\d+(?:\.\d+)?"
_SPELLINGS = {"IN": "=", "NOT IN": "!=", "<>": "!="}

Offers = Mapping[str, Mapping[str, Value]]


@dataclass(frozen=True)
class Condition:
    column: str
    comparison: str
    """=, !=, <, <=, > or >=. The first two may have several values."""
    values: tuple[Value, ...]
    place: str
    how: How

    def __str__(self) -> str:
        return f"{self.column} {self.comparison} {', '.join(map(repr, self.values))}".strip()

    def meets(self, other: "Condition") -> bool:
        """Whether both bound a column on one side, so that only one can stand."""
        return self.column == other.column and {self.comparison[0], other.comparison[0]} != {"<", ">"}


def read_conditions(
    reader: Reader,
    question: str,
    scenes: Iterable[Scene],
    attributes: Sequence[Attribute],
    calendar: Calendar,
) -> tuple[list[Condition], list[Condition]]:
    """Those that stand, and those that were corrected, withdrawn or overruled."""
    standing: list[Condition] = []
    seen: list[Condition] = []
    is_settled, asked = False, 0
    on_screen: list[tuple[str, str]] = []
    for scene in scenes:
        scene = replace(scene, lines=list(map(in_digits, _labelled(scene.lines, attributes, calendar))))
        if (
            not (offered := _offered(scene, attributes, standing, calendar))
            or (asked := asked + 1) > MOST_SCENES
        ):
            continue
        in_force, found = _ask(reader, question, scene, offered, attributes, standing)
        on_screen += [(scene.title, c.column) for c in found if scene.how == "shown"]
        if scene.how == "said":
            found = [c for c in found if c.comparison != DROPPED or (scene.title, c.column) not in on_screen]
        if is_settled and not in_force:
            continue
        if found and not is_settled and not any(c.comparison in (BECOMES, DROPPED) for c in found):
            standing = [c for c in standing if scene.how == "said" != c.how]
        is_settled |= in_force and bool(found)
        before = standing
        for condition in found:
            standing = _amended(standing, condition, before)
        seen += [c for c in found if c.comparison not in (BECOMES, DROPPED)]
    stated = set(map(str, standing))
    return standing, list({str(c): c for c in seen if str(c) not in stated}.values())


def _amended(standing: list[Condition], new: Condition, before: list[Condition]) -> list[Condition]:
    """A later condition replaces an earlier one, unless it is only spoken and that one was shown."""
    old = [each for each in standing if each.meets(new) and each in before]
    if new.comparison == DROPPED:
        return [each for each in standing if each not in old]
    if new.how == "said" and any(each.how == "shown" for each in old):
        return standing
    if new.comparison == BECOMES:
        if not old:
            return standing
        value = new.values[0]
        old = [min(old, key=lambda c: 0 if isinstance(value, str) else abs(float(c.values[0]) - value))]
        new = replace(new, comparison=old[0].comparison)
    if any(str(each) == str(new) for each in standing):
        return standing
    if alike := [c for c in standing if c not in old and c.meets(new) and c.comparison == new.comparison]:
        is_list = new.comparison in ("=", "!=")
        old, new = (
            [*old, *alike],
            replace(new, values=alike[0].values + new.values if is_list else new.values),
        )
    return [*(each for each in standing if each not in old), new]


def _labelled(lines: Sequence[str], attributes: Sequence[Attribute], calendar: Calendar) -> Iterator[str]:
    """A row of several values under a row of labels gives a line for each."""

    def values(cells: list[str]) -> int:
        return sum(any(offers(cell, each, calendar) for each in attributes) for cell in cells)

    for above, line in pairwise(["", *lines]):
        labels, cells = above.split(" | "), line.split(" | ")
        is_under = len(labels) == len(cells) and values(cells) > 1 and not values(labels)
        yield from map(" | ".join, zip(labels, cells, strict=True)) if is_under else [line]


def _offered(
    scene: Scene, attributes: Sequence[Attribute], standing: Sequence[Condition], calendar: Calendar
) -> dict[str, Offers]:
    """By line and column. A line may also name a column only to withdraw its condition."""
    tested = {condition.column for condition in standing}
    found = {
        line: {
            each.name: values
            for each in attributes
            if (values := offers(line, each, calendar)) or (each.name in tested and each.is_named_in(line))
        }
        for line in scene.lines
    }
    return dict([(line, own) for line, own in found.items() if own][:MOST_LINES])


def _ask(
    reader: Reader,
    question: str,
    scene: Scene,
    offered: Mapping[str, Offers],
    attributes: Sequence[Attribute],
    standing: Sequence[Condition],
) -> tuple[bool, list[Condition]]:
    tested = {condition.column for condition in standing}
    used = [each for each in attributes if any(each.name in own for own in offered.values())]
    pattern = ""
    for line, own in offered.items():
        one = "|".join(_forms(each, own[each.name], each.name in tested) for each in used if each.name in own)
        pattern += rf"{any_of([line])} => (none|({one})( AND ({one})){{0,{MOST_A_LINE - 1}}})\n"
    reply = reader.ask(
        "rule",
        sum(len(line.encode()) + TOKENS_A_LINE for line in offered),
        {"conditions": {"type": "array", "items": {"type": "string"}}, "in_force": {"type": "boolean"}},
        pattern + any_of([IN_FORCE, NOT_IN_FORCE]),
        question=question,
        scene=scene,
        columns=[each.name for each in used],
        standing=standing,
    )
    values = {
        each.name: {k: v for own in offered.values() for k, v in own.get(each.name, {}).items()}
        for each in used
    }
    said = "\n".join(line.rpartition("=>")[2] for line in re.split(r'\n|",\s*"', reply))
    return not re.search(r"(?i)in.force\W+(no|false)", reply), list(_parsed(said, values, scene))


def _forms(attribute: Attribute, values: Mapping[str, Value], is_tested: bool) -> str:
    one, forms = any_of(values), [DROPPED] * is_tested
    if values and (attribute.span or attribute.is_date):
        forms += [f"([<>]=?|!?=) {one}", *[f"BETWEEN {one} AND {one}"] * (len(values) > 1)]
        forms += [f"{BECOMES} {one}"] * is_tested
    elif values:
        forms += [
            f"!?= {one}",
            *[rf"(NOT )?IN \({one}(, {one}){{1,{len(values) - 1}}}\)"] * (len(values) > 1),
        ]
    return f"{any_of([attribute.name])} ({'|'.join(forms)})"


def _parsed(reply: str, offered: Offers, scene: Scene) -> Iterator[Condition]:
    """A value that the text does not hold is left out, and one that it holds counts once."""
    names = "|".join(map(re.escape, sorted(offered, key=len, reverse=True)))
    literals = "|".join(
        map(re.escape, {text for own in offered.values() for text in own if "'" in text[1:-1]})
    )
    one = f"(?:{literals + '|' if literals else ''}{_LITERAL})"
    used: set[tuple[str, Value]] = set()
    for match in re.finditer(rf"(?<!\w)({names}) ?({_COMPARISON}) ?\(?((?:{one}(?:, ?| AND )?)*)", reply):
        column, comparison = match[1], _SPELLINGS.get(match[2], match[2])
        values = [offered[column][text] for text in re.findall(one, match[3]) if text in offered[column]]
        values = [value for value in values if (column, value) not in used]
        used.update((column, value) for value in values)
        if comparison == "BETWEEN" and len(values) == 2:
            for bound, value in zip((">=", "<="), sorted(values), strict=True):
                yield Condition(column, bound, (value,), scene.place, scene.how)
        elif comparison == DROPPED or (values and comparison != "BETWEEN"):
            kept = dict.fromkeys(values if comparison in ("=", "!=") else values[:1])
            yield Condition(column, comparison, tuple(kept), scene.place, scene.how)

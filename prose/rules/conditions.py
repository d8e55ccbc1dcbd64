"""A rule's conditions. The model reads each line that could set one, and code settles which stand."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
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
) -> tuple[list[Condition], list[Condition], list[str]]:
    """Those that stand, those that were corrected, withdrawn or overruled, and any doubts."""
    doubts: list[str] = []
    standing: list[Condition] = []
    seen: list[Condition] = []
    is_settled, asked = False, 0
    on_screen: list[tuple[str, str]] = []
    for scene in scenes:
        if scene.is_aside and not standing:
            continue
        scene = replace(scene, lines=list(map(in_digits, _labelled(scene.lines, attributes, calendar))))
        if not (offered := _offered(scene, attributes, standing, calendar)):
            continue
        if scene.is_aside and not any(_may_correct(each, scene, offered, attributes) for each in standing):
            continue
        if (asked := asked + 1) > MOST_SCENES or len(offered) > MOST_LINES:
            doubts.append(f"not all that bears on the rule was read, from {scene.place} on")
        if asked > MOST_SCENES:
            break
        reply = _ask(reader, question, scene, dict(list(offered.items())[:MOST_LINES]), attributes, standing)
        said = "\n".join(line.rpartition("=>")[2] for line in re.split(r'\n|",\s*"', reply))
        in_force, found = (
            not re.search(r"(?i)in.force\W+(no|false)", reply),
            list(_parsed(said, offered, scene)),
        )
        if any(len(set(re.findall(r"(?:^| OR ) ?(\w+)", line))) > 1 for line in said.splitlines()):
            doubts.append(f"the rule at {scene.place} offers alternatives, and all of them were required")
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
    doubts += ["the rule that was read may be old or rejected"] * bool(standing and not is_settled)
    stated = set(map(str, standing))
    return standing, list({str(c): c for c in seen if str(c) not in stated}.values()), doubts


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
        old = [min(old, key=lambda each: abs(_size(each) - _size(new)))]
        new = replace(new, comparison=old[0].comparison)
    if new.comparison == "!=" and old and old[0].comparison == "=":
        left = tuple(value for value in old[0].values if value not in new.values)
        new = replace(new, comparison="=", values=left) if left else new
    if any(str(each) == str(new) for each in standing):
        return standing
    if alike := [c for c in standing if c not in old and c.meets(new) and c.comparison == new.comparison]:
        is_list = new.comparison in ("=", "!=")
        old, new = (
            [*old, *alike],
            replace(new, values=alike[0].values + new.values if is_list else new.values),
        )
    return [*(each for each in standing if each not in old), new]


def _may_correct(
    old: Condition, scene: Scene, offered: Mapping[str, Offers], attributes: Sequence[Attribute]
) -> bool:
    """Whether a card names a tested column, and has its figure beside just one other."""
    column = next(each for each in attributes if each.name == old.column)
    values = {value for own in offered.values() for value in own.get(old.column, {}).values()}
    return (
        bool(column.span)
        and column.is_named_in(" ".join(scene.lines))
        and len(values) == 2
        and old.values[0] in values
    )


def _size(condition: Condition) -> float:
    value = condition.values[0]
    is_date = isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value)
    return date.fromisoformat(str(value)).toordinal() if is_date else 0 if isinstance(value, str) else value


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
    return {line: own for line, own in found.items() if own}


def _ask(
    reader: Reader,
    question: str,
    scene: Scene,
    offered: Mapping[str, Offers],
    attributes: Sequence[Attribute],
    standing: Sequence[Condition],
) -> str:
    tested = {condition.column for condition in standing}
    used = [each for each in attributes if any(each.name in own for own in offered.values())]
    pattern = ""
    for line, own in offered.items():
        one = "|".join(_forms(each, own[each.name], each.name in tested) for each in used if each.name in own)
        pattern += rf"{any_of([line])} => (none|({one})( (AND|OR) ({one})){{0,{MOST_A_LINE - 1}}})\n"
    return reader.ask(
        "rule",
        sum(len(line.encode()) + TOKENS_A_LINE for line in offered),
        {"conditions": {"type": "array", "items": {"type": "string"}}, "in_force": {"type": "boolean"}},
        pattern + any_of([IN_FORCE, NOT_IN_FORCE]),
        question=question,
        scene=scene,
        columns=[each.name for each in used],
        standing=standing,
    )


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


def _parsed(reply: str, by_line: Mapping[str, Offers], scene: Scene) -> Iterator[Condition]:
    """A value that the text does not hold is left out, and one that it holds counts once."""
    offered: dict[str, dict[str, Value]] = {}
    for name, own in (pair for line in by_line.values() for pair in line.items()):
        offered.setdefault(name, {}).update(own)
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

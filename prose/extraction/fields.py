"""A document's fields, whatever the question.

Code sees which figures and names recur, and the model names them. It also proposes the categories, which code
keeps if the text bears them out.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from prose.extraction.candidates import Candidate, candidates
from prose.extraction.columns import Column, Kind, Measure, listed
from prose.extraction.cues import prefer, superseded
from prose.extraction.cutting import MASK
from prose.extraction.names import short_forms
from prose.extraction.records import Clause, Part, Record, Records
from prose.reader import Reader, any_of, json_object
from prose.replies import rows_in
from prose.text import STOP_WORDS, excerpt, squeezed, stems, whole
from scouting.notation.measures import SCALES, UNITS
from scouting.notation.quantities import quantities
from scouting.notation.units import Unit
from scouting.notation.words import HAN, segments

COVERAGE = 0.6
NAMED_OUTRIGHT = 0.35
"""The share of records in which a category's examples must stand. The others may imply it."""
MOST_USUAL, OVERLAP, MOST_OFFERED = 0.75, 1.4, 120
UNIT_SHARE, RARE_UNIT = 0.25, 0.1
SAMPLE_BYTES, LEAD_CHARS = 1_000, 400
EXAMPLES, MOST_CATEGORIES = 3, 2
NAME = r"[a-z]{2,14}(_[a-z]{2,14}){0,2}"

_ENUMERATION = re.compile(
    rf"(?<![\w-])(?:[\w-]+, ){{1,12}}[\w-]+,? (?:or|and) [\w-]+|(?:[{HAN}]{{2}}、){{2,}}[{HAN}]{{2}}", re.A
)
_ANY = Column("value")


@dataclass(frozen=True)
class Field:
    name: str
    kind: Kind
    part: int
    """Counted from 1, among those that go through the records."""
    examples: Sequence[str]
    unit: Unit | None = None
    choices: tuple[str, ...] = ()

    def column(self, measure: Measure | None = None) -> tuple[str, str]:
        """A name and a description that `parse_columns` reads back."""
        unit, scale = (measure.unit or self.unit, measure.scale) if measure else (self.unit, 1)
        scaled = [word for word, size in SCALES.items() if size == scale and word.isascii()][:1]
        suffix = " ".join([*scaled, *([unit.name] if unit else [])])
        said = [
            f"one of: {' | '.join(self.choices)}" if self.choices else self.kind,
            suffix,
            f"such as {', '.join(self.examples)}" if self.kind == "words" else "",
            f"in part {self.part}",
        ]
        return re.sub(r"\W+", "_", f"{self.name} {suffix}".strip()), "; ".join(filter(None, said))


def propose(reader: Reader, records: Records) -> list[Field]:
    """The key first."""
    found: list[Field] = []
    for own in reader.each(lambda pair: _of_part(reader, records, *pair), enumerate(records.major, 1)):
        for field in own:
            if not any(set(field.choices) & set(other.choices) for other in found):
                while any(other.name == field.name for other in found):
                    field = replace(field, name=f"other_{field.name}")
                found.append(field)
    return found


def _of_part(reader: Reader, records: Records, number: int, part: Part) -> list[Field]:
    within = [record for record in records.all if record.id in part.records]
    clauses = {record: [clause for clause in record.clauses if clause.part is part] for record in within}
    seen = [*_own(records, within)] * (number == 1) + [
        *_series(clauses, part),
        *_shared_names(records, clauses),
    ]
    lists = _ENUMERATION.findall(f"{part.lead} {records.major[0].lead}")
    for choices in dict.fromkeys(tuple(listed(found)) for found in lists):
        if _share(choices, clauses) >= NAMED_OUTRIGHT:
            seen = [field for field in seen if set(choices).isdisjoint(field.examples)]
            seen.append(Field("", "choice", 0, choices, choices=choices))
    taken = [
        *(text for field in seen for text in field.examples),
        *(records.ids.labels if records.ids else ()),
    ]
    recurring = _recurring_words(clauses, " ".join(taken))
    said = _ask(reader, _sample(records, part, clauses), [", ".join(f.examples) for f in seen], recurring)
    names = {squeezed(examples): name for examples, name in said}
    fields = [replace(f, name=names.pop(squeezed("".join(f.examples)), "") or f.kind) for f in seen]
    for examples, name in said:
        items = [
            item
            for item in dict.fromkeys(listed(examples))
            if not stems(item).isdisjoint(stems(" ".join(recurring)))
        ]
        is_new = squeezed(examples) in names and all(set(items).isdisjoint(f.examples) for f in fields)
        if name and items[1:] and is_new and _is_category(items, clauses):
            fields.append(Field(name, "words", 0, items))
    return [replace(field, part=number) for field in fields]


def _own(records: Records, within: Sequence[Record]) -> Iterator[Field]:
    called = [next(iter(record.called.values()), record.id) for record in within[:EXAMPLES]]
    ids = [text if record.id in text else record.id for record, text in zip(within, called, strict=False)]
    yield Field("", "words", 0, ids)
    if aliases := [record.alias for record in within if record.alias]:
        yield Field("", "alias", 0, aliases[:EXAMPLES])


def _recurring_words(clauses: dict[Record, list[Clause]], taken: str) -> list[str]:
    """Those that could be a category's values: several records have each, and not most."""

    def own_words(text: str) -> Iterator[str]:
        yield from re.findall(r"(?<![\w'’-])[a-z][a-z-]{2,}", text)
        for run in re.findall(f"[{HAN}]+", text):
            yield from (word for word, is_content in segments(run) if is_content and word[1:])

    texts = (" ".join(clause.text for clause in own if clause.own) for own in clauses.values())
    users = Counter(word for text in texts for word in dict.fromkeys(own_words(text)))
    return [
        word
        for word, count in users.most_common()
        if 1 < count <= MOST_USUAL * len(clauses) and word not in STOP_WORDS and word not in UNITS
        if word not in SCALES and word not in taken and not quantities(word)
    ][:MOST_OFFERED]


def _is_category(items: Sequence[str], clauses: dict[Record, list[Clause]]) -> bool:
    """Whether few records have several of these, and they stand in the same places or in no fixed one."""
    some = _share(items, clauses)
    if sum(_share([item], clauses) for item in items) > OVERLAP * some:
        return False
    text = "\n".join(clause.masked for own in clauses.values() for clause in own if clause.own)
    frames = [
        Counter(re.findall(rf"(?i)([a-z]*[ ,]*|[{HAN}]){whole(item)}(?=( ?[a-z]+| ?.))", text))
        for item in items
    ]
    shared = Counter(frame for own in frames for frame in own if MASK not in frame[1] and frame[0].strip())
    if max(shared.values(), default=0) > 1:
        return some >= NAMED_OUTRIGHT / 2
    is_phrase = any(own.total() > 2 and max(own.values()) > MOST_USUAL * own.total() for own in frames)
    return some >= NAMED_OUTRIGHT and len(items) > 2 and not is_phrase


def _series(clauses: dict[Record, list[Clause]], part: Part) -> Iterator[Field]:
    """A field for each figure that most records have. Those of one sort are told apart by their size."""
    figures = [_by_sort(_figures(own), part) for own in clauses.values()]
    units = Counter(sort for own in figures for sort in own if sort not in ("number", "year", "date"))
    if len(common := [sort for sort in units if units[sort] >= UNIT_SHARE * len(figures)]) == 1:
        for own in (own for own in figures if common[0] not in own):  # "42 euros, followed by K2 at 39"
            own[common[0]] = [found for found in own["number"] if not found.counted]
            own["number"] = [found for found in own["number"] if found.counted]
    for sort in dict.fromkeys(sort for own in figures for sort in list(own)):
        counts = sorted(len(own[sort]) for own in figures)
        if not (usual := counts[int((1 - COVERAGE) * len(counts))]):
            continue
        unit = _unit([found for own in figures for found in own[sort]], part)
        plain = list(
            {
                tuple(c.text for c in own[sort]): own[sort] for own in figures if len(own[sort]) == usual
            }.values()
        )
        plain = plain[:EXAMPLES]
        for column in zip(*(sorted(own, key=lambda c: c.value(Measure(unit))) for own in plain), strict=True):
            yield Field("", column[0].kind, 0, [_with_noun(found) for found in column], unit)


def _with_noun(found: Candidate) -> str:
    return f"{found.text}{' ' * found.counted.isascii()}{found.counted}".strip()


def _shared_names(records: Records, clauses: dict[Record, list[Clause]]) -> Iterator[Field]:
    """Proper names beside the records' own, such as makers or towns."""
    own = short_forms({record.alias or record.id: record.id for record in records.all})
    named = [
        dict.fromkeys(
            n.text
            for c in each
            if c.own
            for n in c.names
            if n.sure and n.text not in own and not c.is_dated(n.start)
        )
        for each in clauses.values()
    ]
    users = Counter(name.split()[-1] for names in named for name in names)
    rare = [[name for name in names if users[name.split()[-1]] < COVERAGE * len(named)] for names in named]
    if sum(map(bool, rare)) >= COVERAGE * len(named):
        best = dict.fromkeys(max(names, key=lambda name: users[name.split()[-1]]) for names in rare if names)
        yield Field("", "name", 0, list(best)[:EXAMPLES])


def _share(words: Sequence[str], clauses: dict[Record, list[Clause]]) -> float:
    pattern = re.compile("|".join(map(whole, words)), re.I)
    return sum(any(pattern.search(c.text) for c in own if c.own) for own in clauses.values()) / len(clauses)


def _figures(clauses: Sequence[Clause]) -> list[Candidate]:
    own, record = [clause for clause in clauses if clause.own], Record("")
    found = [*candidates(record, own, _ANY, "date"), *candidates(record, own, _ANY, "number")]
    return prefer([each for each in found if not superseded(each)], lambda each: not each.passing)


def _by_sort(figures: Sequence[Candidate], part: Part) -> dict[str, list[Candidate]]:
    """By kind, and numbers with a unit by its dimension."""
    found = defaultdict(list)
    for figure in figures:
        unit = figure.unit or (None if figure.counted else part.measure.unit)
        found[unit.dimension if unit and figure.kind == "number" else figure.kind].append(figure)
    return found


def _unit(found: Sequence[Candidate], part: Part) -> Unit | None:
    units = Counter(
        unit for each in found if each.kind == "number" and (unit := each.unit or part.measure.unit)
    )
    if not units:
        return None
    unit = units.most_common(1)[0][0]
    if (
        unit.dimension in ("months", "time") and unit.name != "minutes"
    ):  # so that a year and a half is a whole number
        return min(
            (u for u in units if units[u] > RARE_UNIT * units.total()), key=lambda u: u.size, default=unit
        )
    return UNITS["percent"] if unit.dimension == "share" else unit


def _sample(records: Records, part: Part, clauses: dict[Record, list[Clause]]) -> str:
    """The part's opening, and its first records."""
    sentences, room = (
        dict.fromkeys(c.sentence for own in clauses.values() for c in own if c.own),
        SAMPLE_BYTES,
    )
    first = [
        text for at, text in enumerate(sentences) if (room := room - len(text.encode())) > 0 or at < EXAMPLES
    ]
    title = [passage.text for passage in records.passages[:1] if passage.kind == "heading"]
    return "\n".join(
        [*dict.fromkeys([*title, part.heading]), excerpt(part.lead, LEAD_CHARS), " ".join(first)]
    ).strip()


def _ask(reader: Reader, text: str, seen: Sequence[str], recurring: Sequence[str]) -> list[tuple[str, str]]:
    """Pairs of examples and a name: those that code has seen, and then the model's own."""
    own = rf"{any_of(recurring)}(, {any_of(recurring)}){{1,4}} = {NAME}"
    more = rf"Categories:\n(none|{own}(\n{own}){{0,{MOST_CATEGORIES - 1}}})" if recurring else "Categories:"
    lines = "".join(rf"{any_of([examples])} = {NAME}\n" for examples in seen)
    item = json_object({"values": {"type": "string"}, "name": {"type": "string"}})
    reply = reader.ask(
        "fields",
        sum(len(examples.encode()) + 20 for examples in seen) + 60 * MOST_CATEGORIES,
        {"columns": {"type": "array", "items": item, "maxItems": len(seen) + MOST_CATEGORIES}},
        lines + more,
        text=text,
        seen=seen,
    )
    pairs = [(row.get("values", ""), row["name"]) for row in rows_in(reply, ["name"])] if "{" in reply else []
    return [(examples, _plain(name)) for examples, name in pairs or re.findall(r"^(.+) = (.+)$", reply, re.M)]


def _plain(name: str) -> str:
    """Without a unit, which code adds."""
    words = re.findall(r"[^\W_]+", name.lower())
    while words[1:] and (words[-1] in UNITS.keys() - {"year"} or words[-1] in SCALES or words[-1] == "in"):
        words.pop()
    return "_".join(words)

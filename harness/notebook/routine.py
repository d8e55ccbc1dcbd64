"""The routine part of a notebook: what code can say about any data, and the few plots that matter."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import pandas as pd

from harness.data.prepare import Prepared
from harness.notebook import plots, relations
from harness.notebook.changes import change_cells
from harness.notebook.drivers import drivers
from harness.notebook.fields import Field, Subject, subjects
from harness.notebook.notebook import Cell, escape
from harness.notebook.timing import timed, within_goal
from runs.wording import count, shorten
from scouting.briefing import Briefing, Table
from scouting.names import lexicon, words
from scouting.notation.names import identifier
from scouting.spelling import percent

MOST_LISTED, NOTE_CHARS = 15, 300
DISTRIBUTIONS, TRENDS, RELATIONS = 4, 3, 4
DRIVERS = "What goes with it"
ENOUGH_ROWS = 20
FLAT = 0.05
"""A ranking whose values vary by less than this share of their mean says nothing."""
MONEY = lexicon("total amount revenue sale profit cost value")
LOUDEST = [
    "duplicates",
    "sentinel",
    "variants",
    "numbers-as-text",
    "repeated",
    "snapshot",
    "look-alike",
    "unit",
]


@dataclass(frozen=True)
class Section:
    title: str
    text: str
    """In Markdown."""
    cells: list[Cell]


def sections(prepared: Prepared, goal: str) -> Iterator[Section]:
    briefing = prepared.briefing
    chosen = subjects(briefing, goal)
    yield _tables(briefing, chosen)
    yield _quality(briefing, prepared.warnings)
    database, samples = prepared.database, [relations.sample(each, prepared.database) for each in chosen]
    chosen = [timed(subject, sample, database) for subject, sample in zip(chosen, samples, strict=True)]
    scoped = [within_goal(subject, goal, database) for subject in chosen]
    parts = [
        (part, relations.sample(part, database) if label else sample)
        for (part, label), sample in zip(scoped, samples, strict=True)
    ]
    labels = {part.table.name: label for part, label in scoped}
    spread = _in_turn([list(_distributions(*pair)) for pair in parts], DISTRIBUTIONS)
    yield _section("Distributions", spread, "No column holds amounts or categories that vary.", labels=labels)
    trends = _in_turn([list(_trends(subject)) for subject in chosen], TRENDS)
    yield _section(
        "Trends",
        trends,
        "No table has dates over several periods.",
    )
    found = [each for pair in zip(chosen, samples, strict=True) for each in relations.related(*pair)]
    drawn = {cell.partition("\nWHERE")[0] for _, cell in spread}
    none = "The strongest are plotted above." if found else "No two columns are related beyond chance."
    found = [each for each in found if plots.relation(each).partition("\nWHERE")[0] not in drawn]
    related = [(each.subject, plots.relation(each)) for each in relations.strongest(found, RELATIONS)]
    caution = "The strongest that chance would hardly give. A relation need not be a cause."
    yield _section("Relations", related, none, caution)
    if causes := [
        (each.subject, plots.driver(each)) for pair in parts[: bool(goal)] for each in drivers(*pair)
    ]:
        caution = "The strongest first, each beyond what the other columns account for. None need be a cause."
        yield _section(DRIVERS, causes, "", caution, labels)
    for subject in chosen[:1]:
        measures = _measures(subject)
        measure = measures[0] if measures and measures[0].asked else None
        if cells := change_cells(subject, measure, goal, database):
            yield _section("Where the change came from", [(subject, cell) for cell in cells], "")


def _section(
    title: str,
    found: list[tuple[Subject, str]],
    otherwise: str,
    remark: str = "",
    labels: Mapping[str, str] = {},
) -> Section:
    """`labels` has the period to which a table's cells are limited."""
    cells: list[Cell] = []
    for subject, code in found:
        name = subject.table.name
        period = labels.get(name, "")
        heading = f"### {escape(name)}" + f", in {escape(period)}" * bool(period)
        cells.append(
            Cell(code, before=heading * (not cells or cells[-1].table != name), table=name, period=period)
        )
    return Section(title, remark if cells else otherwise, cells)


def _in_turn(offers: list[list[tuple[Subject, str]]], most: int) -> list[tuple[Subject, str]]:
    """The first subject's two best, then each one's next."""
    ranked = [
        (place - (not number), number, cell)
        for number, some in enumerate(offers)
        for place, cell in enumerate(some)
    ]
    kept = sorted(ranked, key=lambda item: item[:2])[:most]
    return [cell for _, _, cell in sorted(kept, key=lambda item: item[1])]


def _tables(briefing: Briefing, chosen: list[Subject]) -> Section:
    lines = ["| Table | Rows | Columns | Key | From |", "|---|--:|--:|---|---|"]
    for table in sorted(briefing.tables, key=lambda table: -table.rows)[:MOST_LISTED]:
        name, key, source = map(escape, (table.name, ", ".join(table.key), table.source))
        lines.append(f"| {name} | {table.rows:,} | {len(table.columns)} | {key} | {source} |")
    if rest := len(briefing.tables[MOST_LISTED:]):
        lines.append(f"\n`schema()` lists the other {count(rest, 'table')}.")
    joins = [
        f"{join.left} refers to {join.right}: {join.cardinality}, and {percent(join.matched)} of rows match."
        for join in briefing.joins
    ]
    several = len(briefing.tables) > 1
    cells = [Cell(plots.joins(briefing) if joins else plots.sizes(briefing.tables))] * several
    cells += [Cell(f"sql({f'SELECT * FROM {identifier(each.table.name)} LIMIT 5'!r})") for each in chosen[:1]]
    return Section(
        "The tables", "\n".join([*lines, "", _listed(joins) or "No joins were found." * several]), cells
    )


def _quality(briefing: Briefing, warnings: list[str]) -> Section:
    tables = [table for table in briefing.tables if not table.parts]
    found = [(finding, table.name) for table in tables for finding in table.findings]
    found += [
        (f, f"{table.name}.{column.name}")
        for table in tables
        for column in table.columns
        for f in column.findings
    ]
    points = [
        *warnings,
        *(
            f"{table.name} has no rows, so there is nothing to explore in it."
            for table in tables
            if not table.rows
        ),
    ]
    points += [
        f"{place}: {f.claim} ({f.evidence})." for kind in LOUDEST for f, place in found if f.kind == kind
    ]
    points += [point for table in tables for point in _blanks(table)]
    points += [
        f"{table.name}.{c.name}: {note}." for table in tables for c in table.columns for note in c.notes
    ]
    gaps = [(table, column) for table in tables for column in table.columns if 0 < column.nulls < table.rows]
    gaps.sort(key=lambda gap: -gap[1].nulls / gap[0].rows)
    clean = "No duplicate rows, variant spellings or codes for missing values were found."
    text = _listed(points) or clean + " No value is missing." * (not gaps)
    return Section("Data quality", text, [Cell(plots.missing(gaps))] if gaps else [])


def _blanks(table: Table) -> Iterator[str]:
    if table.rows > 1:
        for distinct, state in ((0, "Empty in every row"), (1, "With one value only")):
            if names := [column.name for column in table.columns if column.distinct == distinct]:
                yield f"{state}, in {table.name}: {', '.join(names)}."


def _listed(points: list[str]) -> str:
    rest = [f"- And {len(points) - MOST_LISTED:,} more, which `schema(table)` shows."] * (
        len(points) > MOST_LISTED
    )
    return "\n".join([*(f"- {escape(shorten(point, NOTE_CHARS))}" for point in points[:MOST_LISTED]), *rest])


def _measures(subject: Subject) -> list[Field]:
    """What the goal asks about, then what adds up."""
    own = [field for field in subject.of("amount", "flag") if not field.join]
    return sorted(
        own, key=lambda field: (-field.asked, not field.adds_up, MONEY.isdisjoint(words(field.label)))
    )


def _distributions(subject: Subject, sample: pd.DataFrame) -> Iterator[tuple[Subject, str]]:
    measures = _measures(subject)
    amounts = [field for field in measures if field.kind == "amount"]
    plenty = amounts if subject.table.rows >= ENOUGH_ROWS else []
    spreads = [plots.histogram(subject, field, sample[field.label].astype(float)) for field in plenty]
    measure = measures[0] if measures and (measures[0].asked or measures[0].adds_up) else None
    uneven = {group.label: _unevenness(sample, group, measure) for group in subject.of("category")}
    telling = [group for group in subject.of("category") if group.asked or uneven[group.label] > FLAT]
    telling.sort(
        key=lambda group: (-group.asked, -min(uneven[group.label], 0.5) * sample[group.label].count())
    )
    groups = [plots.totals(subject, group, measure) for group in telling]
    groups += [
        plots.totals(subject, name, measure or amounts[0]) for name in subject.of("name")[:1] if amounts
    ]
    for place in range(max(len(spreads), len(groups))):
        yield from ((subject, cell) for cell in [*groups[place : place + 1], *spreads[place : place + 1]])


def _unevenness(sample: pd.DataFrame, group: Field, measure: Field | None) -> float:
    groups = sample.groupby(group.label)
    totals = groups[measure.label].agg("sum" if measure.adds_up else "mean") if measure else groups.size()
    return float(totals.std() / (totals.abs().mean() or 1))


def _trends(subject: Subject) -> Iterator[tuple[Subject, str]]:
    for time in [time for time in subject.of("time") if time.column.distinct > 2][:1]:
        measures: list[Field | None] = [*_measures(subject)[:2]]
        if subject.table.rows > 2 * time.column.distinct or not measures:
            measures.insert(1, None)  # the number of rows
        yield from ((subject, plots.trend(subject, time, measure)) for measure in measures)

"""Before the first turn: the rule that the question refers to becomes a view, or a slide's table a table."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from harness.data.meanings import cosines
from harness.query import glossing
from harness.query.aliases import plain
from harness.query.focus import route
from harness.query.linking import texts
from harness.query.ruling import Rule, constant, test, where
from harness.query.view import kind_of
from harness.solvers.attempt import Attempt
from harness.solvers.conversation import Turn
from prose.document import Document
from prose.rules import conditions as stated
from prose.rules.listings import Listing
from prose.rules.offers import Attribute
from prose.rules.scenes import slides
from runs.answer import Answer
from runs.events import Condition, Stated
from scouting.briefing import Briefing, Table
from scouting.names import ID, words
from scouting.notation.names import identifier

MOST_VALUES = 200
LEAST_FOR_A_HEADING = 0.7


def read_rule(attempt: Attempt, document: Document) -> bool:
    """Whether the document states anything that the question refers to."""
    brief, briefing = attempt.brief, attempt.brief.prepared.briefing
    nearness = partial(cosines, model=brief.settings.multilingual_model, settings=brief.settings)
    headings = (
        line for slide in slides(document) for line in (*slide.title, *(c.lines[0] for c in slide.cards))
    )
    meant = glossing.pairs(
        brief.subject, filter(glossing.is_wording, headings), LEAST_FOR_A_HEADING, nearness
    )
    question = " ".join([brief.subject, *(f"({heading})" for _, heading in meant)])
    columns = attributes(brief.view.tables, briefing)
    names = " ".join(
        name for table in brief.view.tables for name in (table.name, *(c.name for c in table.columns))
    )
    attempt.host.extracting = True
    found = attempt.host.prose_helper.statement(question, document.name, list(columns), names)
    places = {attribute.name: place for attribute, place in columns.items()}

    def located(conditions: Sequence[stated.Condition]) -> list[Condition]:
        return [
            Condition(
                table=places[each.column][0],
                column=places[each.column][1],
                comparison=each.comparison,
                values=list(each.values),
                place=f"in {each.place}" if each.how == "written" else f"{each.how} at {each.place}",
            )
            for each in conditions
        ]

    if found.doubts:
        attempt.sink(
            Stated(document=document.name, doubts=[f"of {document.name}, {doubt}" for doubt in found.doubts])
        )
    if found.conditions:
        _offer_view(attempt, document.name, located(found.conditions), located(found.set_aside))
    elif found.listing:
        _offer_table(attempt, document.name, found.listing)
    return bool(found.conditions or found.listing)


def _offer_view(attempt: Attempt, document: str, conditions: list[Condition], old: list[Condition]) -> None:
    """It filters the largest of the conditions' tables. Each condition is tried on the data."""
    briefing = attempt.brief.prepared.briefing
    base = max(
        (t for t in briefing.tables if any(c.table == t.name for c in conditions)), key=lambda t: t.rows
    )
    kept = [each for each in conditions if route(briefing.joins, [base.name], each.table) is not None]
    rule = Rule(base.name, _free(f"chosen_{base.name}", briefing), kept)
    source = f"FROM {identifier(base.name)} WHERE"
    _run(
        attempt,
        f"CREATE TEMP VIEW {identifier(rule.view)} AS SELECT * {source} {where(base.name, kept, briefing)}",
    )
    doubts = [
        f"no key ties {each.table} to {base.name}, so {test(each)} is not applied"
        for each in conditions
        if each not in kept
    ]
    for each in kept:
        count = attempt.probe(f"SELECT COUNT(*) {source} {where(base.name, [each], briefing)}") or ""
        if meeting := {"0": "no", str(base.rows): "every"}.get(count.rpartition("\n")[2]):
            doubts.append(f"{meeting} row meets {test(each)}, which was {each.place} of {document}")
    if not doubts and (attempt.probe(f"SELECT COUNT(*) FROM {identifier(rule.view)}") or "").endswith("\n0"):
        doubts.append(f"no row meets the whole rule of {document}")
    text = f"The rule in {document}: {_listed(kept)}." + f" Set aside: {_listed(old)}." * bool(old)
    attempt.sink(Stated(document=document, conditions=kept, text=text, doubts=doubts))
    prepared = replace(attempt.brief.prepared, briefing=rule.added_to(briefing))
    attempt.brief = replace(
        attempt.brief, prepared=prepared, rule=rule, extracted=[rule.view, *attempt.brief.extracted]
    )


def _offer_table(attempt: Attempt, document: str, listing: Listing) -> None:
    name, table = _free(listing.caption.lower(), attempt.brief.prepared.briefing), listing.table
    rows = ", ".join(f"({', '.join(map(constant, row))})" for row in table.rows)
    shown = f"WITH shown({', '.join(map(identifier, table.columns))}) AS (VALUES {rows}) SELECT * FROM shown"
    _run(attempt, f"CREATE TEMP TABLE {identifier(name)} AS {shown}")
    attempt.host.extracted[name] = Answer(columns=table.columns, rows=table.rows)
    attempt.sink(
        Stated(document=document, text=f"{name} is the table shown at {listing.place} of {document}.")
    )
    attempt.brief = replace(attempt.brief, shown=name)


def _run(attempt: Attempt, statement: str) -> None:
    attempt.run([f"_ = sql({statement!r})"], Turn(""))


def _free(name: str, briefing: Briefing) -> str:
    name = plain(name)
    while any(table.name.lower() == name.lower() for table in briefing.tables):
        name += "_shown"
    return name


def _listed(conditions: Sequence[Condition]) -> str:
    return "; ".join(f"{test(each)} ({each.place})" for each in conditions)


def attributes(tables: Sequence[Table], briefing: Briefing) -> dict[Attribute, tuple[str, str]]:
    """The columns that a rule may test, with their tables' names and their own. Keys are left out."""
    keys = {(join.left_table, join.left_column) for join in briefing.joins}
    keys |= {(join.right_table, join.right_column) for join in briefing.joins}
    found: dict[Attribute, tuple[str, str]] = {}
    for table in tables:
        for column in table.columns:
            if (table.name, column.name) in keys or not ID.isdisjoint(words(column.name)[-1:]):
                continue
            name = plain(column.name)
            name = plain(f"{table.name} {name}") if any(each.name == name for each in found) else name
            low, high = column.minimum, column.maximum
            if isinstance(low, int | float) and isinstance(high, int | float):
                attribute = Attribute(name, span=(low, high))
            else:
                attribute = Attribute(
                    name, tuple(texts(column)[:MOST_VALUES]), is_date=kind_of(column) == "DATE"
                )
            found[attribute] = table.name, column.name
    return found

"""Running one statement as it was meant. If any of that fails, it runs as it was written."""

import math
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any

from sqlglot import exp

from harness.session.engine import Engine, Rows
from harness.session.meaning import arithmetic, clauses, comparisons, dates, foreign, joins, ordering, text
from harness.session.meaning.evidence import Evidence
from harness.session.meaning.notes import QueryNote
from harness.session.meaning.query import Query, Rules
from harness.session.meaning.syntax import bare, call_name

SENSELESS = (
    arithmetic.SENSELESS,
    dates.SENSELESS,
    comparisons.SENSELESS,
    *text.SENSELESS,
    ordering.SENSELESS,
)
SECOND_READINGS: Sequence[Rules] = (
    arithmetic.SECOND_READINGS,
    *comparisons.SECOND_READINGS,
    *text.SECOND_READINGS,
    ordering.SECOND_READINGS,
    joins.SECOND_READINGS,
)
MOST_CHARS = 50_000
LEAST_STEPS, TIMES_AS_LONG = 20_000_000, 5
"""The work that a further reading may take."""
_CREATE = re.compile(r"(?is)CREATE\s[^(]*?\bAS\s+(?=SELECT|WITH)")


@dataclass
class Reading:
    sql: str
    """As it was run."""
    result: Rows
    notes: list[QueryNote] = field(default_factory=list)


class Reader:
    def __init__(self, engine: Engine, today: str | None) -> None:
        self.engine = engine
        self.evidence = Evidence(engine)
        self._foreign = foreign.rules(today)
        self._today = today

    def run(self, statement: str, params: Any) -> Reading:
        head = found[0] if (found := _CREATE.match(statement)) else ""
        sql, notes = self._translated(statement[len(head) :], params)
        other, second = self._edited(sql, params, SECOND_READINGS)
        if head or not re.match(r"(?i)[\s(]*(SELECT|WITH|VALUES)", sql):
            self.evidence.forget()
            if head and second and _differ(self.engine.run(sql, params), self.engine.run(other, params)):
                sql, notes = other, notes + second
            return Reading(head + sql, self.engine.run(head + sql, params), notes)
        reading = Reading(sql, self.engine.run(sql, params), notes)
        if (
            other != sql
            and (result := self._further(other, params, reading))
            and _differ(result, reading.result)
        ):
            reading = Reading(other, result, notes + second)
        with _optional():
            reading.notes += self._doubts(reading, params)
        return reading

    def parsed(self, sql: str) -> Query | None:
        with _optional():
            return Query(sql, self.evidence) if len(sql) <= MOST_CHARS else None
        return None

    def _translated(self, sql: str, params: Any) -> tuple[str, list[QueryNote]]:
        notes: list[QueryNote] = []
        reads_clock = self._today and re.search("(?i)now|current_|date|time|julianday", sql)
        if not (is_valid := self.engine.accepts(sql, params)) or reads_clock:
            plain, notes = (sql, []) if is_valid else clauses.translate(sql)
            plain, more = self._edited(plain, params, [self._foreign], checked=is_valid)
            sql, notes = plain, notes + more
        sql, more = self._edited(sql, params, SENSELESS)
        return sql, notes + more

    def _edited(
        self, sql: str, params: Any, rules: Sequence[Rules], checked: bool = True
    ) -> tuple[str, list[QueryNote]]:
        with _optional():
            if query := self.parsed(sql):
                query.apply(*rules)
                edited, notes = query.take()
                if edited == sql or not checked or self.engine.accepts(edited, params):
                    return edited, notes
        return sql, []

    def _further(self, sql: str, params: Any, first: Reading) -> Rows | None:
        with suppress(sqlite3.Error):
            return self.engine.run(sql, params, LEAST_STEPS + TIMES_AS_LONG * first.result.steps)
        return None

    def _doubts(self, reading: Reading, params: Any) -> Iterator[QueryNote]:
        if not (query := self.parsed(reading.sql)):
            return
        if probe := ordering.tie_probe(query):
            pair, width = self._further(probe, params, reading), len(reading.result.names)
            last, dropped = pair.rows if pair and len(pair.rows) == 2 else [(), ()]
            if last[width:] == dropped[width:] and last[:width] != dropped[:width]:
                yield QueryNote("tie", f"LIMIT {len(reading.result.rows)}", doubtful=True)
        query.apply(joins.SECOND_READINGS)
        for other, note in query.suspects:
            if (result := self._further(other, params, reading)) and _differ(result, reading.result):
                yield note
        guesses = {
            entry.guess: node for node in query.nodes if (entry := query.entry(node)) and _rests_on(node)
        }
        yield from (
            QueryNote("guess", query.written(n), "", True, guess) for guess, n in guesses.items() if guess
        )


def _rests_on(node: exp.Expr) -> bool:
    """Whether it is a column that is more than listed or counted."""
    is_listed = isinstance(node.parent, exp.Select) and node.parent.parent is None
    return isinstance(node, exp.Column) and not is_listed and call_name(bare(node.parent or node)) != "count"


def _differ(one: Rows, other: Rows) -> bool:
    pairs = (pair for rows in zip(one.rows, other.rows, strict=False) for pair in zip(*rows, strict=True))
    return len(one.rows) != len(other.rows) or any(
        ours != theirs
        and not (isinstance(ours, float) and isinstance(theirs, float) and math.isclose(ours, theirs))
        for ours, theirs in pairs
    )


@contextmanager
def _optional() -> Iterator[None]:
    """sqlglot does not parse all that SQLite does, and a rule may meet a tree that it does not expect."""
    try:
        yield
    except MemoryError:
        raise
    except Exception:
        return

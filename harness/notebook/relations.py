"""Which pairs of columns are most strongly related, judged on a sample."""

import math
import sqlite3
from collections import Counter
from contextlib import closing
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

import pandas as pd
from scipy import stats

from harness.notebook.fields import Field, Subject
from harness.session.analysis.tables import sampled
from scouting.relevance import terms

SAMPLE_ROWS, LEAST_ROWS, MOST_PAIRED = 5000, 8, 30
WEAKEST, RESTATED, EXACT = 0.01, 0.95, 0.999
"""Shares of the variation. Groups, or columns of like names, that share more than `RESTATED` say the same."""
BY_CHANCE = 0.05
USES = 2
ORDER = ["category", "flag", "amount"]
"""Of two columns, the earlier kind makes the groups."""


@dataclass(frozen=True)
class Relation:
    subject: Subject
    cause: Field
    """Only in the sense that it goes on the x axis, or makes the groups."""
    effect: Field
    strength: float

    @property
    def interest(self) -> float:
        """A rate differs by less than an amount does, and is no less telling. Like names are no surprise."""
        weight = 1 + 2 * self.effect.asked + self.cause.asked + (self.effect.kind == "flag")
        return math.sqrt(self.strength) * weight / (1 + _akin(self.cause, self.effect))


def look(database: Path, query: str, values: tuple[str, ...] = ()) -> pd.DataFrame:
    """A query of the harness's own, to choose what to plot."""
    with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro&immutable=1", uri=True)) as connection:
        return pd.read_sql_query(query, connection, params=values)


def sample(subject: Subject, database: Path) -> pd.DataFrame:
    """A column for each field, by its label."""
    columns = ", ".join(f"{field.sql} AS c{number}" for number, field in enumerate(subject.fields))
    query = sampled(columns, subject.source(*subject.fields), subject.table.rows, SAMPLE_ROWS)
    frame = look(database, query)
    return frame.iloc[:, : len(subject.fields)].set_axis(
        [field.label for field in subject.fields], axis="columns"
    )


def related(subject: Subject, frame: pd.DataFrame) -> list[Relation]:
    """Those that chance would hardly give among so many pairs."""
    pairs = [
        pair
        for pair in combinations(subject.of("amount", "flag", "category")[:MOST_PAIRED], 2)
        if not all(f.join for f in pair)
    ]
    found = []
    for pair in pairs:
        cause, effect = sorted(pair, key=lambda field: (ORDER.index(field.kind), field.asked, not field.join))
        known = frame[[cause.label, effect.label]].dropna()
        if len(known) >= LEAST_ROWS and known.nunique().min() > 1:
            strength, chance = _tested(cause, effect, known[cause.label], known[effect.label])
            most = EXACT if cause.kind == "amount" and not _akin(cause, effect) else RESTATED
            if WEAKEST <= strength <= most and chance < BY_CHANCE / len(pairs):
                found.append(Relation(subject, cause, effect, strength))
    return found


def strongest(relations: list[Relation], most: int) -> list[Relation]:
    """No column in more than two, and each further one from a table counts for less."""
    used: Counter[str] = Counter()
    chosen: list[Relation] = []

    def names(relation: Relation) -> list[str]:
        return [f"{relation.subject.table.name}.{field.label}" for field in (relation.cause, relation.effect)]

    def worth(relation: Relation) -> float:
        return relation.interest / (
            1 + sum(used[name] for name in [relation.subject.table.name, *names(relation)]) / 3
        )

    while len(chosen) < most:
        rest = [
            each
            for each in relations
            if each not in chosen and all(used[name] < USES for name in names(each))
        ]
        if not rest:
            break
        chosen.append(max(rest, key=worth))
        used.update([chosen[-1].subject.table.name, *names(chosen[-1])])
    return chosen


def _akin(one: Field, other: Field) -> bool:
    return not terms(one.column.name).isdisjoint(terms(other.column.name))


def _tested(cause: Field, effect: Field, x: "pd.Series[Any]", y: "pd.Series[Any]") -> tuple[float, float]:
    """The share of the variation that one accounts for in the other, and the chance of that by luck."""
    if cause.kind == "amount":
        result = stats.spearmanr(x, y)
        return float(result.statistic**2), float(result.pvalue)
    if effect.kind == "category":
        counts = pd.crosstab(x, y)
        test = stats.chi2_contingency(counts)
        return float((test.statistic - test.dof) / len(x) / (min(counts.shape) - 1)), float(test.pvalue)
    groups = [values.to_numpy() for _, values in y.groupby(x)]
    ranks = stats.kruskal(*groups)
    return float((ranks.statistic - len(groups) + 1) / max(len(y) - len(groups), 1)), float(ranks.pvalue)

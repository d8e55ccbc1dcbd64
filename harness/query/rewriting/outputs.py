"""Rules for SELECT: which columns the answer has."""

import difflib
import re

from sqlglot import exp

from harness.query.focus import likeness
from harness.query.query import Scope, name_of, reference
from harness.query.question import listed, requested
from scouting.briefing import Column
from scouting.names import column_name, words
from scouting.relevance import terms

NEAR = 0.85
STATISTICS: dict[str, type[exp.AggFunc]] = {
    **dict.fromkeys(["average", "mean"], exp.Avg),
    **dict.fromkeys(["minimum", "min", "lowest", "smallest"], exp.Min),
    **dict.fromkeys(["maximum", "max", "highest", "largest"], exp.Max),
}
STATISTIC = re.compile(rf"\b(?:{'|'.join(STATISTICS)})\b", re.IGNORECASE)
LISTED = re.compile(rf"{STATISTIC.pattern}(?:(?:,? and |, )(?:the )?{STATISTIC.pattern})+", re.IGNORECASE)


def near_names(scope: Scope) -> None:
    """A column that no table has is the only one that is spelt nearly like it."""
    known = {column.name.lower() for table in scope.context.tables.values() for column in table.columns}
    aliases = {alias.alias.lower() for alias in scope.select.root().find_all(exp.Alias)}
    for node in scope.columns():
        wanted = node.name.lower()
        if wanted in known | aliases or node.is_star or (node.this.quoted and not node.table):
            continue
        longer = [name for name in known if f"_{wanted}_" in f"_{name}_"]
        if len(near := longer or difflib.get_close_matches(wanted, known, cutoff=NEAR)) == 1:
            scope.say(f"read {node.name} as {near[0]}")
            node.set("this", name_of(near[0]))


def ambiguous_columns(scope: Scope) -> None:
    """Of several columns with one name, the one that holds the thing is meant, not one that refers to it."""
    referring = {(join.left_table, join.left_column.lower()) for join in scope.context.briefing.joins}
    for node in scope.columns():
        if len(owners := scope.owners(node)) > 1 and not node.is_star:
            table = min(owners, key=lambda owner: (owner.name, node.name.lower()) in referring)
            node.set("table", name_of(table.name))
            scope.say(f"read {node.name} as {node.sql()}")


def unasked_columns(scope: Scope) -> None:
    """The answer has only what the question asks to see."""
    select = scope.select
    if select.parent is not None:
        return
    question = scope.context.question
    outputs = list({output.sql().lower(): output for output in select.expressions}.values())
    fit = {id(output): _fit(output.unalias(), requested(question), scope) for output in outputs}
    asked = listed(question)
    kept = [output for output in outputs if fit[id(output)] >= 0 or len(outputs) <= asked] or outputs
    most = asked + ("each" in scope.context.asks)  # one more names the groups
    while len(kept) > most and any(fit[id(o)] > 0 for o in kept):
        if not (vague := [output for output in kept if fit[id(output)] == 0]):
            break
        kept.remove(vague[-1])
    dropped = [output for output in select.expressions if not any(output is each for each in kept)]
    if dropped and not any(output.alias for output in dropped):
        scope.say(
            f"left out {', '.join(output.sql() for output in dropped)}, which the question does not ask for"
        )
        select.set("expressions", kept)


def names_for_ids(scope: Scope) -> None:
    """Where a number alone would stand for a thing, and no id is asked for, the thing's name is shown."""
    plain = [output for output in scope.select.expressions if isinstance(output, exp.Column)]
    found = scope.resolve(plain[0]) if len(plain) == 1 and scope.select.parent is None else None
    if not found or not _is_number_id(found[1]) or _fit(plain[0], scope.context.question, scope) > 0:
        return
    table, column = found
    links = [
        j for j in scope.context.briefing.joins if (j.left_table, j.left_column) == (table.name, column.name)
    ]
    thing = scope.context.tables[links[0].right_table.lower()] if links else table
    names = [c for c in thing.columns if {"name", "title", *words(thing.name)} >= set(words(c.name))]
    if names and isinstance(names[0].minimum, str) and (links or table.key == [column.name]):
        if thing not in scope.tables:
            scope.follow(links[0])
        shown = plain[0].replace(reference(thing.name, names[0].name))
        scope.say(f"showed {shown.sql()} in place of {column.name}")


def listed_statistics(scope: Scope) -> None:
    """Of "the minimum and maximum age", a query that takes only one gets the other too."""
    select = scope.select
    wording = LISTED.search(scope.context.question)
    taken = [output for output in select.expressions if isinstance(output, exp.AggFunc)]
    if not wording or select.parent or len({output.this.sql() for output in taken if output.this}) != 1:
        return
    wanted = [STATISTICS[word.lower()] for word in re.findall(STATISTIC, wording[0])]
    if {type(output) for output in taken} < set(wanted):
        others = [output for output in select.expressions if output not in taken]
        select.set("expressions", [*others, *(kind(this=taken[0].this.copy()) for kind in wanted)])
        scope.say(f"took each of the {wording[0]}")


def _fit(output: exp.Expr, wanted: str, scope: Scope) -> int:
    """1 if the question asks to see this, -1 if it plainly does not, else 0."""
    if isinstance(output, exp.Count):
        return (
            1
            if re.search(r"(?i)\b(how (many|often)|(numbers?|amount) of|counts?|total)\b|多少|几|数", wanted)
            else -1
        )
    found = scope.resolve(output)
    if not found:
        return 1
    column = found[1]
    if _is_number_id(column):
        return (
            1
            if re.search(r"(?i)(?<![a-z])(ids?|identifiers?|codes?|numbers?(?!s? of))\b|编号", wanted)
            else -1
        )
    if likeness(column.name, terms(wanted)):
        return 1
    clauses = filter(None, map(scope.select.args.get, ("order", "where")))
    return -any(scope.resolve(node) == found for clause in clauses for node in scope.columns(clause))


def _is_number_id(column: Column) -> bool:
    return column_name(column.name).is_id and isinstance(column.minimum, int)

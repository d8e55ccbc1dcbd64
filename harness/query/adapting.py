"""A verified query, for its own question or for one that differs from that only in values.

Where it is not plain what a value does in the query, the question is left to the model.
"""

import re
from collections.abc import Callable, Iterator
from functools import partial

from sqlglot import exp

from harness.data.dataset import Example
from harness.query.editing import scopes
from harness.query.linking import texts
from harness.query.provenance import parse
from harness.query.rewriting import compared_texts
from harness.query.scope import Context
from harness.session.tokens import TOKEN
from scouting.briefing import Column
from scouting.notation.names import quote_text
from scouting.notation.words import HAN

Change = Callable[[str], dict[str, str] | None]
"""From the words in a value's place to the query's tokens that are replaced, unless they do not fit."""

YEAR = r"(?<![\d.])(?:19|20)\d\d(?![\d.])"
MOST_CHARS = 500


def plain_words(text: str) -> str:
    """Without what typing varies: case, spaces and the ends of sentences."""
    text = re.sub(r"[?!.,;。？！，]+(?!\S)|[\"“”‘’]|(?<!\w)'|'(?!\w)", " ", text.casefold())
    return " ".join(re.findall(rf"[{HAN}]|\d+(?:\.\d+)+|[^\W{HAN}]+|\S", text))


def adapted(example: Example, question: str, context: Callable[[], Context]) -> str | None:
    known, asked = plain_words(example.question), plain_words(question)
    if known == asked:
        return example.sql
    if len(asked) > MOST_CHARS or not (tree := parse(example.sql)):
        return None
    names = f" {plain_words(' '.join(n.name for n in tree.find_all(exp.Identifier)).replace('_', ' '))} "
    unsaid = [
        literal
        for literal in tree.find_all(exp.Literal)
        if f" {plain_words(literal.name)} " not in f" {known} "
        and not re.fullmatch(r"[01]|100|1(00)?\.0", literal.name)
    ]
    slots = dict([*_numbers(example.sql, tree, known, unsaid), *_texts(tree, context(), unsaid)])
    values = [v for v in slots if v and f" {known} ".count(f" {v} ") == 1 and f" {v} " not in names]
    if not values:
        return None
    marks = "|".join(map(re.escape, sorted(values, key=len, reverse=True)))
    parts = re.split(rf"(?<!\S)({marks})(?!\S)", known)
    if len(parts) > 9 or not (found := re.fullmatch("(.+?)".join(map(re.escape, parts[::2])), asked)):
        return None
    tokens: dict[str, str] = {}
    for old, new in zip(parts[1::2], found.groups(), strict=True):
        if (changed := {} if old == new else slots[old](new)) is None or changed.keys() & tokens.keys():
            return None
        tokens |= changed
    return TOKEN.sub(lambda token: tokens.get(token[0], token[0]), example.sql)


def _texts(tree: exp.Query, context: Context, unsaid: list[exp.Literal]) -> Iterator[tuple[str, Change]]:
    """A value that the question does not give may depend on one of the same column, as last month does."""
    compared = [
        (text.name, column) for s in scopes(tree, context) for _, text, _, column in compared_texts(s)
    ]
    spelt = [literal.name for literal in tree.find_all(exp.Literal)]
    others = {literal.name for literal in unsaid}
    for old in {text for text, _ in compared}:
        columns = [column for text, column in compared if text == old]
        is_tied = any(text in others and column in columns for text, column in compared)
        is_tied |= bool(re.search(r"\d", old) and re.search(r"\d", " ".join(others)))
        if not is_tied and len(columns) == sum(old.lower() in text.lower() for text in spelt):
            yield plain_words(old), partial(_stored, old, columns, spelt)


def _stored(old: str, columns: list[Column], spelt: list[str], words: str) -> dict[str, str] | None:
    found = [{text for text in texts(column) if plain_words(text) == words} for column in columns]
    if len(found[0]) != 1 or any(each != found[0] for each in found):
        return None
    (new,) = found[0]
    is_fixed = len(spelt) > 1 and new in spelt  # such as the region that all others are compared with
    return None if is_fixed else {quote_text(old): quote_text(new)}


def _numbers(
    sql: str, tree: exp.Query, known: str, unsaid: list[exp.Literal]
) -> Iterator[tuple[str, Change]]:
    tokens = [token[0] for token in TOKEN.finditer(sql)]
    has_figures = any(re.search(r"\d", each.name) and each.find_ancestor(exp.Predicate) for each in unsaid)
    for old in re.findall(r"(?<!\S)\d+(?!\S)", known):
        if re.fullmatch(YEAR, old):
            if len(re.findall(YEAR, known)) == 1:
                yield old, partial(_year, old, tokens)
        elif re.findall(r"\d+", sql).count(old) == 1:
            uses = [each.parent for each in tree.find_all(exp.Literal) if each.is_number and each.name == old]
            is_bound = any(isinstance(use, exp.GT | exp.GTE | exp.LT | exp.LTE | exp.Limit) for use in uses)
            is_label = any(isinstance(use, exp.EQ) for use in uses) and not has_figures
            if old not in ("0", "1") and (is_bound or is_label):
                yield old, partial(_number, old)


def _number(old: str, words: str) -> dict[str, str] | None:
    return {old: words} if re.fullmatch(r"[0-9]+", words) else None


def _year(old: str, tokens: list[str], words: str) -> dict[str, str] | None:
    """Only years, months and their ends move, with the next New Year's Day. Any other year is in doubt."""
    if not re.fullmatch(YEAR, words) or not words.isascii():
        return None
    changed = {}
    for token in tokens:
        if token == f"'{int(old) + 1}-01-01'":
            changed[token] = f"'{int(words) + 1}-01-01'"
        elif re.fullmatch(rf"{old}|'{old}(-\d\d(-(01|30|31)( [\d:]+)?)?)?-?%?'", token):
            changed[token] = token.replace(old, words, 1)
        elif re.search(rf"(19|20)\d\d|(?<!\d){old[2:]}(?!\d)", token):
            return None
    return changed if any(old in token for token in changed) else None

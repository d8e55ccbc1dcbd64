"""Plain names for the model, in place of those that SQL must quote, and for the terms of dataset.toml."""

import re
from collections.abc import Mapping
from itertools import pairwise

from harness.session.tokens import tokenize, unquote
from scouting.briefing import Briefing
from scouting.notation.names import RESERVED, identifier, quote


def plain(name: str) -> str:
    bare = re.sub(r"\W+", "_", name.replace("%", " pct ").replace("#", " no ")).strip("_") or "column"
    return "n" * bare[0].isdigit() + bare + "_" * bool(RESERVED.fullmatch(bare))


class Aliases:
    """Call it with a real name. Two names that would look alike keep their own."""

    def __init__(self, briefing: Briefing, terms: Mapping[str, str]) -> None:
        names = [n for table in briefing.tables for n in (table.name, *(c.name for c in table.columns))]
        taken = set(map(str.lower, names))
        self._meant = {plain(term).lower(): f"({sql})" for term, sql in terms.items()}
        self._meant |= {term.lower(): f"({sql})" for term, sql in terms.items()}
        self._meant = {name: sql for name, sql in self._meant.items() if name not in taken}
        for name in names:
            if identifier(name) != name and plain(name).lower() not in taken:
                self._meant.setdefault(plain(name).lower(), quote(name))

    def __call__(self, name: str) -> str:
        return (
            plain(name)
            if self._meant.get(plain(name).lower(), "").lower() == quote(name).lower()
            else identifier(name)
        )

    def resolved(self, query: str) -> str:
        """The query on real names. A name that the query gives to one of its own outputs is left."""
        tokens = tokenize(query)
        own = {unquote(b[0]).lower() for a, b in pairwise(tokens) if a[0].upper() == "AS"}
        for token in reversed(tokens):
            name = unquote(token[0]).lower()
            if (meant := self._meant.get(name)) and not (meant[0] == "(" and name in own):
                query = query[: token.start()] + meant + query[token.end() :]
        return query

"""Questions that are worded alike, and whether they were solved alike."""

import re
from collections.abc import Iterable

from scouting.relevance import terms

ALIKE = 0.6
SPECIFIC = re.compile(r"""(?<=[\w,:=] )[A-Z][\w-]*|\d[\d,.]*|"[^"]*"|(?<!\w)'[^']*'""")
"""What differs within a family: names, numbers and quoted text."""


def families(questions: dict[str, str]) -> list[list[str]]:
    """The keys of the questions, each with the first earlier one that it is most like."""
    found: list[tuple[frozenset[str], list[str]]] = []
    for key, question in questions.items():
        words = terms(SPECIFIC.sub(" ", question))
        best = max(found, key=lambda family: _overlap(words, family[0]), default=None)
        if best and _overlap(words, best[0]) >= ALIKE:
            best[1].append(key)
        else:
            found.append((words, [key]))
    return [keys for _, keys in found]


def method(queries: Iterable[str]) -> frozenset[str]:
    """The names and operators of some code or queries, without their values, order or spelling."""
    bare = re.sub(r"""(?<==)"[^"]*"|'[^']*'|(?i: AS \w+)""", " ", " ".join(queries))
    return frozenset(re.findall(r"(?<![\w])[^\W\d]\w*\b(?!\.)|[<>!]=?|[-+*/]", bare.lower()))


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    return len(one & other) / max(len(one | other), 1)

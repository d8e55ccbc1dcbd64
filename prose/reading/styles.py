"""What HTML's tags and styles do to the meaning of a text: they hide it, raise it or strike it out."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import islice

MAX_RULES = 500
NEAREST_ANCESTORS = 12


Look = int
"""A sum of the bits below. An enum's operators would take longer than all the parsing."""
PLAIN, GONE, INVISIBLE, RAISED, STRUCK = 0, 1, 2, 4, 8

TAGS = {"sup": RAISED, "s": STRUCK, "strike": STRUCK, "del": STRUCK}
ZERO = r"0(\.0*)?[a-z%]*(;|!|$)"
DECLARATIONS = {
    GONE: re.compile(r"(^|;)display:none"),
    INVISIBLE: re.compile(
        rf"(^|;)(visibility:(hidden|collapse)|(font-size|opacity):{ZERO}|color:transparent"
        r"|clip:rect\([01]|clip-path:inset\((50|100)%|(left|text-indent):-\d{4})"
    ),
    RAISED: re.compile(
        r"(^|;)(vertical-align:(super|[\d.]*[1-9])|font-variant-position:super|top:-[\d.]*[1-9]"
        r"|vertical-align:(text-)?top(;.*)?;font-size|font-size:[^;]*;(.*;)?vertical-align:(text-)?top)"
    ),
    STRUCK: re.compile(r"(^|;)text-decoration(-line)?:[^;]*line-through"),
}
COMMENT = re.compile(r"/\*.*?(\*/|\Z)|<!--|-->|@(import|charset)[^;]*;?", re.DOTALL)
BRACE = re.compile(r"([^{}]*)([{}]|\Z)")
SELECTOR = re.compile(r"[\w.#>\s-]+")
NAME = re.compile(r"[.#]?[\w-]+")

Names = frozenset[str]
"""An element's tag, `.classes` and `#id`, or those that a selector asks for."""


def names_of(tag: str, attributes: Mapping[str, str]) -> Names:
    classes = (f".{name}" for name in attributes.get("class", "").split())
    return frozenset([tag, f"#{attributes.get('id', '')}", *classes])


def declared(style: str) -> Look:
    look, style = PLAIN, "".join(style[:2000].lower().split())
    for kind, declaration in DECLARATIONS.items():
        if declaration.search(style):
            look |= kind
    return look


class Stylesheet:
    """A page's own rules that give a look, where they select by tag, class and id and for every medium."""

    def __init__(self) -> None:
        self._rules: dict[str, list[tuple[list[Names], Look]]] = defaultdict(list)
        self._count = 0

    def __bool__(self) -> bool:
        return bool(self._count)

    def add(self, source: str) -> None:
        depth, selectors = 0, ""
        for match in BRACE.finditer(COMMENT.sub("", source)):
            if match[2] == "{":
                depth, selectors = depth + 1, "" if depth else match[1]
                continue
            if depth == 1 and (look := declared(match[1])):
                for selector in filter(SELECTOR.fullmatch, selectors.split(",")):
                    self._add_rule(selector, look)
            depth = max(0, depth - 1)

    def _add_rule(self, selector: str, look: Look) -> None:
        parts = [frozenset(NAME.findall(part)) for part in selector.replace(">", " ").split()]
        if parts and all(parts) and self._count < MAX_RULES:
            self._rules[min(parts[-1])].append((parts[::-1], look))
            self._count += 1

    def look(self, path: Sequence[Names]) -> Look:
        """The look of the last element of a path from the root."""
        found = PLAIN
        for (own, *outer), look in (rule for name in path[-1] for rule in self._rules.get(name, ())):
            ancestors = islice(reversed(path), 1, NEAREST_ANCESTORS)
            if own <= path[-1] and all(any(part <= names for names in ancestors) for part in outer):
                found |= look
        return found

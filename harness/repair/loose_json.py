"""Reads JSON as models miswrite it, in one pass, and says whether it was cut off.

json-repair is no substitute: it closes a cut-off string without saying so, and mangles Python.
"""

import json
import re
from dataclasses import dataclass, field

from harness.repair.code import mend
from harness.repair.intent import Ending
from harness.repair.syntax import is_sound

MAX_DEPTH = 20
SPACE = re.compile(r"\s*+")
COMMAS = re.compile(r"[\s,]*+")
KEY = re.compile(r"""\s*+["'“]?([\w.-]{1,60}+)["'”]?\s*+[:=]""")
WORD = re.compile(r"[\w.+-]++(?!\(| = )")
QUOTE = re.compile(r'''"""|\'\'\'|["'`“]|<escape>|<\|"\|>''')
TAG = r"</[\w:]+>|<[|｜]|<tool_call|<parameter|```|\[TOOL_CALLS\]"
NEXT_KEY = r"""(?:\s*+,\s*+|\s++)["'][\w.-]++["']\s*+:|\s*+,\s*+\w++\s*+:"""
AFTER_VALUE = re.compile(rf"""{NEXT_KEY}|\s*+(?:,?\s*+[}}\]](?![}}\]]*+["')])|[,)]?\s*+(?:\Z|{TAG}))""")
AFTER_ITEM = re.compile(r"\s*+[,\]]")
LAST_BRACES = re.compile(rf"[\s}}\]]*+(?:\Z|{TAG})")
UNQUOTED_END = re.compile(r"(?<!\})\}++\s*+(?:</tool_call>\s*+)?\Z|</tool_call>\s*+\Z")
ESCAPE = re.compile(r"\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|\\u[0-9a-f]{4}|\\.", re.IGNORECASE)
ESCAPES = {"n": "\n", "r": "\r", "t": "\t", '"': '"', "\\": "\\", "/": "/"}
"""Without b and f: in a model's broken JSON those belong to a regular expression or a path."""
WORDS = {"true": True, "false": False, "null": None, "none": None}


@dataclass
class Reader:
    """A place in `text`, and the faults passed on the way to it."""

    text: str
    position: int = 0
    rules: list[str] = field(default_factory=list)
    ending: Ending = "closed"

    def value(self, depth: int = 0, after: re.Pattern[str] = AFTER_VALUE) -> object:
        self._take(SPACE)
        if depth > MAX_DEPTH or self.position == len(self.text):
            self._cut()
            return None
        if self._skip("{"):
            return self._object(depth + 1)
        if self._skip("["):
            return self._array(depth + 1)
        if quote := self._take(QUOTE):
            return self._string(quote[0], after)
        if word := self._take(WORD):
            return _word(word[0])
        return self._unquoted() if self.text[self.position].isalpha() else None

    def _object(self, depth: int) -> dict[str, object]:
        members = {}
        while key := self._take(KEY):
            members[key[1]] = self.value(depth)
            self._take(COMMAS)
        self._close("}")
        return members

    def _array(self, depth: int) -> list[object]:
        items = []
        while self._take(COMMAS) and (QUOTE.match(self.text, self.position) or self._at_item()):
            items.append(self.value(depth, AFTER_ITEM))
        self._close("]")
        return items

    def _at_item(self) -> bool:
        return self.text.startswith(("{", "["), self.position) or bool(WORD.match(self.text, self.position))

    def _close(self, bracket: str) -> None:
        self._take(SPACE)
        if not self._skip(bracket):
            self.rules.append("unbalanced_json")
            self._doubt()

    def _string(self, quote: str, after: re.Pattern[str]) -> str | None:
        start = self.position
        end = self._closing_quote("”" if quote == "“" else quote, after)
        if end is None:
            raw = self._unquoted()
            return raw and self._unescaped(raw, quote[0])
        self.position = end + len(quote)
        if quote.startswith("<"):  # Gemma's marks, between which nothing is escaped
            return self.text[start:end]
        if quote != '"':
            self.rules.append("wrong_quotes")
        return self._unescaped(self.text[start:end], quote[0])

    def _unquoted(self) -> str | None:
        """A value that no quote closes runs to the end of the call. If there is none, it was cut off."""
        end = UNQUOTED_END.search(self.text, self.position)
        if not end:
            self._cut()
            return None
        start, self.position = self.position, end.start()
        self.rules.append("missing_quote")
        self._doubt()
        return self.text[start : end.start()]

    def _closing_quote(self, quote: str, after: re.Pattern[str]) -> int | None:
        """The first quote that JSON goes on from, and that is not the second of a pair in the code."""
        escape = "" if quote.startswith("<") else r"\\.|"
        strays = 0
        for found in re.compile(escape + re.escape(quote), re.DOTALL).finditer(self.text, self.position):
            if found[0] != quote:
                continue
            if (after if strays % 2 == 0 else LAST_BRACES).match(self.text, found.end()):
                if strays:
                    self.rules.append("unescaped_quotes")
                if strays % 2:
                    self._doubt()
                return found.start()
            strays += 1
        return None

    def _unescaped(self, raw: str, quote: str) -> str:
        escapes = ESCAPES | {quote: quote}

        def decode(found: re.Match[str]) -> str:
            if len(found[0]) > 2:
                return str(json.loads(f'"{found[0].lower()}"'))
            if found[0][1] not in escapes:
                self.rules.append("bad_escapes")
            return escapes.get(found[0][1], found[0])

        text = ESCAPE.sub(decode, raw)
        if "\n" in raw or "\t" in raw:
            self.rules.append("control_characters")
        if "\\" in raw and not is_sound(text):  # the escapes may be the code's own, as in a path
            escapes |= {"n": "\\n", "r": "\\r", "t": "\\t"}
            kept = mend(ESCAPE.sub(decode, raw))[0]
            return kept if is_sound(kept) and not is_sound(mend(text)[0]) else text
        return text

    def _doubt(self) -> None:
        if self.ending == "closed":
            self.ending = "open"

    def _cut(self) -> None:
        self.position = len(self.text)
        self.ending = "cut"

    def _skip(self, mark: str) -> bool:
        found = self.text.startswith(mark, self.position)
        self.position += found
        return found

    def _take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if found := pattern.match(self.text, self.position):
            self.position = found.end()
        return found


def _word(word: str) -> object:
    try:
        return json.loads(word)
    except ValueError:
        return WORDS.get(word.lower(), word)

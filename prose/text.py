"""Words, sentences and excerpts, in English and Chinese."""

import re
import unicodedata
from collections.abc import Iterator

from scouting.notation.words import HAN, stem

STEM_LETTERS = 6
STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a about above across after against all along also although among an and another any are around
        as at be because been before behind being below beside between beyond both but by can could
        despite did do does down during each either every few for from had has have he her here hers him
        his how however i if in into is it its just many may me meanwhile might more most much must my
        near neither no nor not now of off on once only onto or other our out over per she should since
        so some such than that the their them then there these they this those though through thus to too
        under unlike until up upon us very was we were what when where whereas whether which while who
        whom whose why will with within without would yet you your""",
    )
)

_WORD = re.compile(rf"([{HAN}]+)|[^\W_{HAN}]+")
_SENTENCE_END = re.compile(r"""[.!?]["”’)]*\s+(?=[^a-z\s])|[。！？][”’）]*\s*""")
_ABBREVIATION = re.compile(
    r"(?<![\w/°])(?:[A-Z]|Mrs?|Ms|Dr|Prof|St|[Nn]o|[Rr]ef|Jan|Feb|Aug|Sept?|Oct|Nov|Dec|vs|approx|e\.g|i\.e)$"
)


def words(text: str) -> list[str]:
    """Lower-case words. Chinese has no spaces, so it gives overlapping pairs of characters."""
    found = []
    for match in _WORD.finditer(unicodedata.normalize("NFKC", text).lower()):
        if run := match[1]:
            found += [run[at : at + 2] for at in range(max(len(run) - 1, 1))]
        else:
            found.append(match[0])
    return found


def stems(text: str) -> set[str]:
    """The words that carry meaning, cut so that "certified" meets "certificates"."""
    return {word if word.isdigit() else stem(word)[:STEM_LETTERS] for word in set(words(text)) - STOP_WORDS}


def sentences(text: str) -> list[str]:
    found, start = [], 0
    for end in _SENTENCE_END.finditer(text):
        if end[0][0] != "." or not _ABBREVIATION.search(text, max(end.start() - 8, 0), end.start()):
            found.append(text[start : end.end()].strip())
            start = end.end()
    return [sentence for sentence in (*found, text[start:].strip()) if sentence]


def pieces(text: str, chars: int) -> Iterator[str]:
    """The text in parts of at most `chars`, cut after a sentence or else a word where there is one."""
    start = 0
    while len(text) - start > chars:
        window = text[start : start + chars]
        ends = [end.end() for end in _SENTENCE_END.finditer(window, chars // 2)]
        length = ends[-1] if ends else window.rfind(" ", chars // 2) + 1 or chars
        yield window[:length].strip()
        start += length
    yield text[start:]


def excerpt(text: str, chars: int, around: int = 0, breaks: str = " ") -> str:
    """At most `chars` of the text near an offset, with its cuts marked and `breaks` between its lines."""
    start = max(min(around - chars // 3, len(text) - chars), 0)
    body = breaks.join(
        " ".join(line.split()) for line in text[start : start + chars].splitlines() if line.strip()
    )
    return ("…" if start else "") + body + ("…" if start + chars < len(text) else "")


def whole(phrase: str) -> str:
    """A pattern for a phrase that is not part of a longer word or number."""
    return rf"(?<![A-Za-z0-9]){re.escape(phrase)}(?![A-Za-z0-9])" if phrase.isascii() else re.escape(phrase)


def squeezed(text: str) -> str:
    """Letters and digits alone, to compare a model's copy with the original."""
    return re.sub(r"(?!(?<=\d)\.\d)[\W_]", "", unicodedata.normalize("NFKC", text).casefold())

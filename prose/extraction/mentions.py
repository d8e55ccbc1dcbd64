"""The other ways in which a text refers to a record: by a name, by a part of one, or by an ordinal."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from prose.document import Passage
from prose.extraction.days import Day
from prose.extraction.ids import Ids, Mention
from prose.extraction.names import Name, short_forms, untitled
from prose.text import STOP_WORDS, whole
from scouting.notation.ordinals import ordinals
from scouting.notation.quantities import quantities

LEAST_COUNTED = 3
"""A noun that follows this many different ordinals is what the records are called."""

_NEXT = re.compile(r" ?([A-Za-z]+|[^\W\d])?")


@dataclass(frozen=True)
class Sentence:
    text: str
    masked: str
    """With its ids blotted out, so that they are not read as values."""
    ids: list[Mention]
    names: list[Name]
    days: list[Day]


Text = Sequence[tuple[Passage, Sequence[Sentence]]]


def mentions(
    text: Text, ids: Ids | None, names: Mapping[str, str], others: Mapping[str, str]
) -> list[list[list[Mention]]]:
    """For each sentence of each passage. `names` and `others` give ids, by a record's names.

    An id or a whole name is plain. The rest count only where a section has nothing plain for that record.
    """
    named, short = _finder(names), short_forms({**others, **names})
    in_chinese = _finder({part: id_ for part, id_ in short.items() if not part.isascii()})
    in_lower_case = _finder(_title_words(text, names, short))
    counted = _counter(text, ids)
    plain = [[_apart([*s.ids, *named(s.text)]) for s in sentences] for _, sentences in text]
    covered: dict[str, set[str]] = defaultdict(set)
    for (passage, _), found in zip(text, plain, strict=True):
        covered[passage.section] |= {mention.id for sentence in found for mention in sentence}

    def loose(sentence: Sentence) -> Iterator[Mention]:
        for name in sentence.names:
            if id_ := short.get(untitled(name.text)):
                yield Mention(name.start, name.end, id_)
        yield from [*in_chinese(sentence.text), *counted(sentence), *in_lower_case(sentence.text)]

    for (passage, sentences), found in zip(text, plain, strict=True):
        is_undivided = len(covered) < LEAST_COUNTED and not any(s.ids for s in sentences)
        known = {m.id for each in found for m in each} if is_undivided else covered[passage.section]
        for at, sentence in enumerate(sentences):
            found[at] = _apart([*found[at], *(m for m in loose(sentence) if m.id not in known)])
    return plain


def _title_words(text: Text, names: Mapping[str, str], short: Mapping[str, str]) -> dict[str, str]:
    """ "The cobbler" may mean The Last Cobbler, if no section has that word more than once."""
    titles = {name.text for _, sentences in text for s in sentences for name in s.names if name.quoted}
    own = {
        word for title in titles.intersection(names) for word in title.split() if word in short and word[2:]
    }
    uses = Counter((p.section, word) for p, _ in text for word in re.findall(r"\b[a-z]+\b", p.text))
    usual = {word for (_, word), count in uses.items() if count > 1}
    return {word.lower(): short[word] for word in sorted(own) if word.lower() not in usual}


def _apart(found: Sequence[Mention]) -> list[Mention]:
    """In the text's order, less those that overlap an earlier one of the list."""
    kept: list[Mention] = []
    for mention in found:
        if all(mention.end <= other.start or other.end <= mention.start for other in kept):
            kept.append(mention)
    return sorted(kept)


def _finder(ids: Mapping[str, str]) -> Callable[[str], list[Mention]]:
    pattern = re.compile("|".join(map(whole, sorted(ids, key=len, reverse=True))) or "(?!)")
    return lambda text: [Mention(*match.span(), ids[match[0]]) for match in pattern.finditer(text)]


def _counter(text: Text, ids: Ids | None) -> Callable[[Sentence], Iterator[Mention]]:
    """Finds "the seventh lot" and "lot seven". Codes are taken so only if they count up from one."""
    numbered = {int(n[0]): id_ for id_ in (ids.found if ids else ()) if (n := re.search(r"\d{1,9}$", id_))}
    labels = ids.labels if ids else frozenset()
    if not labels and sorted(numbered) != list(range(1, len(numbered) + 1)):
        numbered = {}
    counts = defaultdict(set)
    for sentence in (sentence for _, sentences in text for sentence in sentences if numbered):
        for match, number in ordinals(sentence.text):
            counts[_next_word(sentence.text, match.end())].add(number)
    nouns = labels | {word for word, numbers in counts.items() if len(numbers) >= LEAST_COUNTED} - STOP_WORDS

    counting = {
        passage.section
        for passage, sentences in text
        for sentence in (sentences if numbered else ())
        if any(_next_word(sentence.text, match.end()) in nouns - {""} for match, _ in ordinals(sentence.text))
    }
    among_counted = {s.text for passage, sentences in text if passage.section in counting for s in sentences}

    def find(sentence: Sentence) -> Iterator[Mention]:
        text = sentence.text
        for match, number in ordinals(text) if numbered else ():
            after, is_definite = _next_word(text, match.end()), text[: match.start()].lower().endswith("the ")
            is_bare = is_definite and (not after or after in STOP_WORDS - {"of"})
            stands_alone = is_bare and sentence.text in among_counted
            if (
                number in numbered
                and not any(day.covers(match.start()) for day in sentence.days)
                and ((after and after in nouns) or stands_alone)
            ):
                yield Mention(
                    match.start(),
                    match.end() + (len(after) + after.isascii()) * (not stands_alone),
                    numbered[number],
                )
        for found in quantities(text) if labels else ():
            label = "".join(text[: found.start].lower().split()[-1:])
            if label in labels and found.text.isalpha() and found.value in numbered:
                yield Mention(found.start, found.end, numbered[int(found.value)])

    return find


def _next_word(text: str, at: int) -> str:
    found = _NEXT.match(text, at)
    return ((found and found[1]) or "").lower()

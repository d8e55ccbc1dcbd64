"""Records that go by Chinese names. No capitals mark those, but each comes up about once in every section."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile

from prose.document import Document
from scouting.notation.words import HAN, tagged

KEY_SIZES, LONGEST_NAME, LONGEST_ENDING = (2, 3, 4), 14, 6
MOST_USES = 2
NOUN_TAGS = ("n", "vn", "j", "l")
SHARED = 0.4
"""An ending that this share of the names have, such as 合作社, is part of them."""

_RUN = re.compile(f"[{HAN}]+")

Spot = tuple[str, int]
"""A run of Chinese, and an offset in it."""


def chinese_names(document: Document) -> list[str]:
    sections: dict[str, list[str]] = defaultdict(list)
    for passage in document.passages:
        sections[passage.section] += _RUN.findall(passage.text) if passage.kind != "heading" else []
    sizes = {name: sum(map(len, runs)) for name, runs in sections.items()}
    major = [runs for name, runs in sections.items() if 4 * sizes[name] > max(sizes.values()) > 0]
    if len(major) < 2:
        return []
    spots: dict[str, list[list[Spot]]] = defaultdict(lambda: [[] for _ in major])
    for number, runs in enumerate(major):
        for run, size in ((run, size) for run in runs for size in KEY_SIZES):
            for at in range(len(run) - size + 1):
                spots[run[at : at + size]][number].append((run, at))
    cores: dict[str, list[Spot]] = {}
    for key, own in spots.items():
        is_spread = own[0] and sum(map(bool, own)) >= max(len(major) - (len(major) > 3), 2)
        if is_spread and sum(map(len, own)) <= MOST_USES * len(major):
            core, places = _widened(key, [spot for section in own for spot in section])
            if len({run for run, _ in places}) > 1 and len(core) <= LONGEST_NAME:  # else a stock phrase
                cores.setdefault(core, places)
    # Of two that overlap, the shorter is the one that every mention has.
    cores = {core: own for core, own in cores.items() if not any(part in cores for part in _parts(core))}
    return _with_endings(cores)


def _widened(key: str, spots: Sequence[Spot]) -> tuple[str, list[Spot]]:
    """With the characters on either side that all its uses share."""
    before = _shared([run[:at][::-1] for run, at in spots])[::-1]
    core = before + _shared([run[at:] for run, at in spots])
    return core, [(run, at - len(before)) for run, at in spots]


def _shared(texts: Sequence[str]) -> str:
    return "".join(
        same[0] for same in takewhile(lambda chars: len(set(chars)) == 1, zip(*texts, strict=False))
    )


def _parts(text: str) -> Iterator[str]:
    return (
        text[start:end] for end in range(len(text) + 1) for start in range(end - 1) if end - start < len(text)
    )


def _with_endings(cores: dict[str, list[Spot]]) -> list[str]:
    """If the names share an ending, those without it are something else."""
    written = {
        core: {run[at : at + len(core) + more] for run, at in own for more in range(LONGEST_ENDING + 1)}
        for core, own in cores.items()
    }
    endings = Counter(
        ending
        for texts in written.values()
        for ending in {
            text[-size:] for text in texts for size in range(2, LONGEST_ENDING + 1) if text[size + 1 :]
        }
    )
    most = max(endings.values(), default=0)
    usual = [ending for ending, count in endings.items() if count >= max(SHARED * len(cores), 0.9 * most)]
    usual = [
        ending
        for ending in usual
        if "的" not in ending and all(tag.startswith(NOUN_TAGS) for _, tag in tagged(ending))
    ]
    if not usual:
        return list(cores)
    opening = [own[0][0] for own in cores.values()]  # a name is first given in full
    ending = max(
        usual, key=lambda each: (2 * sum(each in run for run in opening) > len(cores), len(each), each)
    )
    names = (
        min((text for text in texts if text.endswith(ending)), key=len, default="")
        for texts in written.values()
    )
    found = dict.fromkeys(name for name in names if name[len(ending) + 1 :])
    return [name for name in found if not any(part in found for part in _parts(name))]

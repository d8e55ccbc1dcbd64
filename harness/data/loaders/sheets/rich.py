"""Text whose parts are raised or struck out, as the value that a reader takes it for."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from harness.data.loaders.cells import look

_RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_MARK = re.compile(r"[\s(\[]*(\d{1,2}|[^\W\d]|[*†‡§]+)([,\s]+\w{1,2})*[\s)\]/]*")
_TAKES_A_POWER = re.compile(r"(?<![^\W\d])[a-zA-Zµ]{1,2}$|[x×*·] ?10$")


@dataclass(frozen=True)
class Font:
    raised: bool = False
    struck: bool = False


def read_runs(runs: Iterable[tuple[str, Font]]) -> str:
    """A correction replaces what is struck out, and a footnote mark is no part of a figure or a name."""
    written = [run for run in runs if run[0]]
    standing = [run for run in written if not run[1].struck]
    if len(standing) < len(written) and not any(text.strip() for text, _ in standing):
        standing = written
    parts = [
        ("".join(text for text, _ in group), raised)
        for raised, group in groupby(standing, lambda run: run[1].raised and bool(run[0].strip()))
    ]
    level = "".join(text for text, raised in parts if not raised)
    if not level.strip():
        return "".join(text for text, _ in parts)
    shown = ""
    for text, raised in parts:
        if not raised:
            shown += text
        elif _TAKES_A_POWER.search(shown) or not (
            look(level) == "figure" or (shown and _MARK.fullmatch(text))
        ):
            shown += text.translate(_RAISED)
    return shown if len(standing) == len(written) else shown.strip()


def read_offsets(text: str, starts: Sequence[tuple[int, int]], fonts: Sequence[Font]) -> str:
    """The binary formats give the place where each run starts, and the number of its font."""
    edges = [
        (0, Font()),
        *((at, fonts[font] if font < len(fonts) else Font()) for at, font in sorted(starts)),
    ]
    return read_runs((text[at:end], font) for (at, font), (end, _) in pairwise([*edges, (len(text), Font())]))

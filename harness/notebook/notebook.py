"""A notebook's cells, and its file."""

import pprint
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import nbformat
from nbformat import v4

from harness.session.messages import Figure
from runs.files import write_atomically

LOADING = """\
# Warning: in Jupyter these cells run with your own rights, and can reach your files and network.
# The harness ran them only in its contained session, and a model may have written some. Read them first.
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import harness

data = harness.open_data({arguments})
schema, sql, prose_helper = data.schema, data.sql, data.prose_helper
predict, forecast = data.predict, data.forecast"""
METADATA = {
    "kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"},
    "language_info": {"name": "python"},
}


@dataclass
class Cell:
    code: str
    by_model: bool = False
    output: str = ""
    figures: list[Figure] = field(default_factory=list)
    before: str = ""
    """Markdown that introduces it."""
    table: str = ""
    """What a routine cell is about."""
    period: str = ""
    seen: str = ""
    """What a vision model says of its plots."""
    number: int = 0
    """As the model knows it. It stays when other cells go."""

    @property
    def evidence(self) -> str:
        """All that was computed."""
        return "\n".join(filter(None, [self.output, *(figure.description for figure in self.figures)]))


def escape(text: str) -> str:
    """Text as Markdown that shows it on one line, and does nothing else."""
    plain = re.sub(r"[\\`*\[\]|#~!]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))
    marked = {
        "&": "&amp;",
        "<": "&lt;",
        ">": "&gt;",
        "$": "<span>$</span>",
    }  # two dollars would make a formula
    return re.sub("[&<>$]", lambda found: marked[found[0]], plain)


def loading(paths: Sequence[Path], options: Mapping[str, object]) -> str:
    given = [
        repr([str(path) for path in paths]),
        *(f"{name}={pprint.pformat(value)}" for name, value in options.items()),
    ]
    return LOADING.format(arguments=", ".join(given))


def numbered(parts: Sequence[str | Cell]) -> dict[int, int]:
    """Each cell's count in Jupyter, by its own number. The cell that loads the data is the first."""
    return {cell.number: place for place, cell in enumerate((p for p in parts if isinstance(p, Cell)), 2)}


def write(path: Path, first: str, parts: Sequence[str | Cell]) -> None:
    """Whole or not at all. A text among `parts` is Markdown."""
    counts = numbered(parts)
    cells = [v4.new_code_cell(first, execution_count=1)]
    for part in parts:
        if isinstance(part, str):
            cells.append(v4.new_markdown_cell(part))
            continue
        cells += [v4.new_markdown_cell(part.before)] if part.before else []
        cells.append(v4.new_code_cell(part.code, execution_count=counts[part.number], outputs=_outputs(part)))
        cells += [v4.new_markdown_cell(f"*A vision model's view:* {escape(part.seen)}")] if part.seen else []
    for place, cell in enumerate(cells):
        cell["id"] = f"cell-{place}"  # the same data gives the same file
    write_atomically(path, nbformat.writes(v4.new_notebook(cells=cells, metadata=METADATA)) + "\n")


def _outputs(cell: Cell) -> list[Any]:
    plots = [{"image/png": figure.png, "text/plain": figure.description} for figure in cell.figures]
    printed = [v4.new_output("stream", name="stdout", text=cell.output + "\n")] if cell.output else []
    return [*(v4.new_output("display_data", plot) for plot in plots), *printed]

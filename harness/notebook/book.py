"""A notebook as it is being made. Only cells that ran stay, and it is on disk after each."""

import ast
import logging
from collections.abc import Callable
from itertools import count
from pathlib import Path

from harness.notebook import notebook
from harness.notebook.notebook import Cell
from harness.session.cell import REBOUND
from harness.session.check import ANALYSIS_MODULES, drop_needless_imports
from harness.solvers.host import Host, recorded
from harness.solvers.meter import Sink

log = logging.getLogger("harness")


class Book:
    def __init__(
        self, path: Path, loading: Callable[[], str], host: Host, sink: Sink, look: Callable[[Cell], str]
    ) -> None:
        self.path = path
        self.loading = loading
        self.session = host.open_session(analysis=True)
        self.sink = sink
        self.look = look
        self.parts: list[str | Cell] = []
        self.warnings: list[str] = []
        self._numbers = count(1)
        self._doubtful = False
        """The session has run code that the notebook does not hold, or not in that order."""

    @property
    def cells(self) -> list[Cell]:
        return [part for part in self.parts if isinstance(part, Cell)]

    def say(self, markdown: str) -> None:
        self.parts.append(markdown)
        self.save()

    def warn(self, sentence: str) -> None:
        if sentence not in self.warnings:
            self.warnings.append(sentence)
            log.warning(sentence)
            self.say(f"**Note.** {notebook.escape(sentence)}")

    def add(self, cell: Cell, replacing: Cell | None = None) -> str | None:
        """Run the cell, and keep it unless it fails. Returns its error."""
        if error := self._run(cell):
            self._doubtful |= cell.by_model
            return error
        cell.code, cell.seen = _without_habits(cell.code), self.look(cell)
        if replacing:
            cell.number, cell.before = replacing.number, cell.before or replacing.before
            self.parts[self.parts.index(replacing)] = cell
            self._doubtful = True
        else:
            cell.number = next(self._numbers)
            self.parts.append(cell)
        self.save()
        for figure in (figure for figure in cell.figures if figure.warning):
            self.warn(figure.warning)
        return None

    def settle(self) -> None:
        """If need be, run every cell again in a new session, as Jupyter would. Those that fail go."""
        while self._doubtful:
            self._doubtful = False
            self.session.close()
            for place, cell in enumerate(self.cells):
                if self._run(cell, restarted=not place):
                    self.parts.remove(cell)
                    self._doubtful = True  # it may have left variables that others use
            self.save()

    def save(self) -> None:
        notebook.write(self.path, self.loading(), self.parts)

    def _run(self, cell: Cell, restarted: bool = False) -> str | None:
        result = self.session.run(cell.code)
        self.sink(recorded(cell.code, result, restarted=restarted))
        if result.failed or REBOUND.partition("`{0}`")[2] in result.output:  # Jupyter would not restore it
            return result.output
        cell.output, cell.figures = result.output, result.figures
        return None


def _without_habits(code: str) -> str:
    """The session skips an import that it refuses and the cell can do without. Jupyter would not."""
    tree = ast.parse(code)
    return ast.unparse(tree) if drop_needless_imports(tree, ANALYSIS_MODULES) else code

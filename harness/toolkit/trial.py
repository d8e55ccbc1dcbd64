"""Run the training tasks through a toolkit, in the contained session and with no agent."""

import ast
import re
import sqlite3
import tempfile
from contextlib import closing
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness.config.profile import Profile
from harness.config.settings import Settings
from harness.config.toolkit import Toolkit
from harness.data.prepare import Prepared, prepare
from harness.data.tasks import Task
from harness.session import HelperError
from harness.session.tokens import tables_named
from harness.solvers.host import Host, Read
from harness.toolkit.training import Training
from prose.asking import Prompt
from runs.answer import Answer

ERROR_CHARS = 600
TELLING_DIGITS = 4
TELLING_ITEMS = 3
MOSTLY = 0.8
COMMONPLACE = {"", "0", "yes", "no", "true", "false", "not applicable"}
"""Answers that empty tables may rightly give."""


@dataclass
class Results:
    faults: dict[str, str] = field(default_factory=dict)
    """How each task that does not pass fails."""
    held: list[str] = field(default_factory=list)
    """The tasks whose answer is in the code, and not computed."""
    needs: dict[str, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Trial:
    training: Training
    settings: Settings
    profile: Profile
    read: Read

    def run(self, toolkit: Toolkit) -> Results:
        results = Results()
        for task in self.training.tasks:
            if fault := self._fault(task, toolkit, results):
                results.faults[task.id] = fault
        return results

    def _fault(self, task: Task, toolkit: Toolkit, results: Results) -> str | None:
        call = toolkit.tests.get(task.id)
        if call is None:
            return "there is no call for it"
        prepared = prepare(task.paths, self.settings)
        answer, error, queries = self._answer(prepared, [toolkit.helper, call], self.read)
        if fault := error or self.training.fault(task, answer):
            return fault
        if self.holds_answer(task, [toolkit.helper, call]):
            results.held.append(task.id)
            return "its answer is written into the code, and not computed from the data"
        if not toolkit.is_used_by(call):
            return "its call uses no function of helper.py"
        tables = {table.name: [column.name for column in table.columns] for table in prepared.briefing.tables}
        for table, columns in tables_named("\n".join(queries), tables).items():
            results.needs[table] = [
                c for c in columns if re.search(rf"(?<!\w){re.escape(c)}(?!\w)", toolkit.helper)
            ]
        return None

    def holds_answer(self, task: Task, cells: list[str]) -> bool:
        """Whether the code spells the answer out, or still gives it when every table is empty."""
        cells_of_gold = [str(cell or "") for row in self.training.expected(task).rows for cell in row]
        if {text.lower() for text in cells_of_gold} <= COMMONPLACE:
            return False
        if _spelt_out(", ".join(cells_of_gold), cells, task.question):
            return True
        prepared = prepare(task.paths, self.settings)
        with tempfile.TemporaryDirectory() as folder:
            emptied = replace(prepared, database=_emptied(prepared.database, Path(folder) / "empty.sqlite"))
            answer, error, _ = self._answer(emptied, cells, _unread)
        return not error and not self.training.fault(task, answer)

    def _answer(
        self, prepared: Prepared, cells: list[str], read: Read
    ) -> tuple[Answer | None, str, list[str]]:
        """The answer, the error of a cell that failed, and the queries."""
        answers: list[Answer] = []
        queries: list[str] = []
        with Host(prepared, self.settings, self.profile, read, answers.append).open_session() as session:
            for cell in cells:
                result = session.run(cell)
                if result.failed:
                    return None, result.output[-ERROR_CHARS:], queries
                queries += result.queries
        return answers[-1] if answers else None, "", queries


def _spelt_out(gold: str, cells: list[str], question: str) -> bool:
    """Whether the gold's figures, if they are too many or too long for chance, are literals of the code."""
    figure = r"\d+(?:\.\d+)?"
    wanted = set(re.findall(figure, gold)) - set(re.findall(figure, question))
    constants = [
        node.value for cell in cells for node in ast.walk(ast.parse(cell)) if isinstance(node, ast.Constant)
    ]
    written = {float(text) for constant in constants for text in re.findall(figure, str(constant))}
    telling = len(wanted) >= TELLING_ITEMS or any(
        len(text.replace(".", "").strip("0")) >= TELLING_DIGITS for text in wanted
    )
    found = [
        text
        for text in wanted
        if any(round(number, len(text.partition(".")[2])) == float(text) for number in written)
    ]
    return telling and len(found) >= MOSTLY * len(wanted) and sum(map(len, found)) > TELLING_DIGITS


def _emptied(database: Path, copy: Path) -> Path:
    with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro&immutable=1", uri=True)) as source:
        made = "SELECT sql FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite%'"
        statements = [statement for (statement,) in source.execute(made)]
    with closing(sqlite3.connect(copy)) as empty:
        for statement in statements:
            empty.execute(statement)
    return copy


def _unread(_prompt: Prompt, _extracting: bool) -> str:
    raise HelperError("the documents are out of reach in this trial")

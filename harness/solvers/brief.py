"""What an attempt is told. What is the same for every task comes first, so that prefix caches hit."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING

from harness.config.profile import Profile
from harness.config.settings import ModelSettings, SolverSettings
from harness.config.toolkit import Toolkit
from harness.data.prepare import Prepared
from harness.data.tasks import Task
from harness.query.compact import ANGLES, Angle, View
from harness.query.question import cues, defining
from harness.solvers.toolkit_use import nearest
from runs.events import Message
from scouting import render, tokens

if TYPE_CHECKING:
    from harness.query.query import Context

# The share of the context window that each part may take, and its most tokens in any window.
TABLES = (1 / 4, 4000)
KNOWLEDGE = (1 / 8, 4000)
DOCUMENTS = (1 / 16, 1500)
WARNINGS_SHOWN = 10


def budget(part: tuple[float, int], settings: ModelSettings, scale: float = 1) -> int:
    share, most = part
    return int(min(share * settings.context_window, most) * scale)


@dataclass(frozen=True)
class Brief:
    """All that an attempt starts from."""

    task: Task
    prepared: Prepared
    settings: SolverSettings
    profile: Profile
    compact: bool = False
    """The tables are shown as CREATE TABLE lines, and not with all that scouting found."""
    angle: Angle = ANGLES[0]
    extracted: Sequence[str] = ()
    """The names of tables made from documents for this question."""
    excerpts: Sequence[str] = ()

    @cached_property
    def definitions(self) -> list[str]:
        """The lines of the notes that define the question's terms, and the excerpts."""
        notes = f"{self.prepared.documents.knowledge}\n{self.task.notes}"
        return [*defining(self.task.question, notes), *self.excerpts]

    @cached_property
    def view(self) -> View:
        briefing, focused = self.prepared.briefing, self.settings.focus
        return View.of(briefing, self.relied_on, focused, self.extracted, self.angle)

    @property
    def relied_on(self) -> str:
        return "\n".join([self.task.question, *self.definitions])

    def context(self) -> "Context":
        from harness.query.query import Context

        return Context(self.task.question, self.relied_on, self.prepared.briefing, self.view)

    @property
    def toolkit(self) -> Toolkit:
        return self.profile.toolkit or Toolkit()

    def text(self, scale: float = 1) -> str:
        """What the model is told about the data, at a share of its token budget."""
        task, prepared, settings = self.task, self.prepared, self.settings
        documents = prepared.documents
        short = tokens.count(documents.knowledge) <= budget(KNOWLEDGE, settings, scale)
        listed = documents.with_data if short else documents.read
        chars, most = 3 * budget(DOCUMENTS, settings, scale), budget(TABLES, settings, scale)
        return self.profile.render(
            "briefing",
            tables=self.view.text(most)
            if self.compact
            else render.render(prepared.briefing, task.question, most),
            documents=documents.library(settings).listing(task.question, chars) if listed else "",
            knowledge=documents.knowledge.strip() if short else "",
            definitions=self.definitions,
            excerpts=self.excerpts,
            notes=task.notes.strip(),
            warnings=prepared.warnings[:WARNINGS_SHOWN],
            more_warnings=len(prepared.warnings[WARNINGS_SHOWN:]),
        )

    def system(self, tools: bool) -> str:
        render, today = self.profile.render, self.settings.today or date.today()
        return f"{render('system', tools=tools)}\n{render('today', today=today)}".strip()

    def messages(self, system: str, examples: list[dict[str, str]], briefing: str) -> list[Message]:
        task, render, toolkit = self.task, self.profile.render, self.toolkit
        functions, near = toolkit.signatures(), nearest(toolkit, task.question)
        advice = [render("guidance", asks=cues(task.question))] * self.settings.guidance
        asked = {
            "briefing": briefing,
            "guidance": "\n".join([*advice, *(f"- {insight}" for insight in toolkit.insights)]).strip(),
            "guidelines": task.listed.guidelines if task.listed else "",
            "hint": task.hint,
            "toolkit": render("toolkit", only=False, functions=functions, examples=near) if functions else "",
        }
        messages: list[Message] = [{"role": "system", "content": system}]
        for example in examples:
            messages.append({"role": "user", "content": render("task", **dict.fromkeys(asked, "") | example)})
            messages.append({"role": "assistant", "content": example["reply"]})
        return [*messages, {"role": "user", "content": render("task", question=task.question, **asked)}]

    def examples(self) -> list[dict[str, str]]:
        """Those for every question, then one for a question of this shape."""
        examples = tomllib.loads(self.profile.render("examples")).get("example", [])
        if not (examples and self.settings.examples):
            return []
        shape = cues(self.task.question) | {"join" if self.view.joins else "single"}
        shaped = [example for example in examples if shape.issuperset(example.get("when", ["never"]))]
        return [example for example in examples if "when" not in example] + shaped[:1]

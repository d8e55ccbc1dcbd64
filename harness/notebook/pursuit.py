"""A model pursues the goal: it adds, edits and runs cells, and ends with findings."""

import re

from harness.notebook import findings
from harness.notebook.book import Book
from harness.notebook.findings import Finding
from harness.notebook.notebook import Cell, escape
from harness.repair import Repair
from harness.solvers.agent import Agent
from harness.solvers.brief import Brief
from harness.solvers.conversation import Outcome, Turn
from harness.solvers.loop import Loop
from harness.solvers.meter import Shape
from runs.events import Message, Reply, Stop
from runs.wording import abridge

EDIT = re.compile(r"\s*# *edit(?: cell)? *(\d+).*\n", re.IGNORECASE)
SHOWN_CHARS = 600


class Pursuit:
    """A solver whose cells go into the notebook, and whose answer is its findings."""

    def __init__(self, brief: Brief, book: Book, output_chars: int) -> None:
        self.brief, self.book, self.output_chars = brief, book, output_chars
        self.say = brief.profile.say
        self.routine = [(cell.number, abridge(told(cell), SHOWN_CHARS)) for cell in book.cells]
        self.found: list[Finding] | None = None

    def opening(self, tools: bool, scale: float) -> list[Message]:
        render = self.brief.profile.render
        cells = [(number, abridge(output, int(SHOWN_CHARS * scale))) for number, output in self.routine]
        shown = {"briefing": self.brief.text(scale), "cells": cells, "goal": self.brief.task.question}
        return [
            {"role": "system", "content": render("explore", tools=tools)},
            {"role": "user", "content": render("goal", **shown)},
        ]

    def shape(self, first_try: bool) -> Shape:
        return Shape()

    def meaning(self, reply: Reply) -> Repair:
        return Agent.understand(reply, self.brief.settings)

    def act(self, meant: Repair, turn: Turn) -> Outcome:
        if meant.cells:
            turn.cells = meant.cells
            turn.outputs = [self._run(code, "" if at else meant.text) for at, code in enumerate(meant.cells)]
            return "ran"
        self.book.settle()
        sent_back, self.found = self.found is not None, findings.read(meant.text, self.book.cells)
        if sent_back or not (unfounded := [number for each in self.found for number in each.unfounded]):
            return "answered"
        turn.note = self.say("unfounded", unfounded)
        return "ran"

    def solve(self, loop: Loop) -> Stop:
        reason = loop.run("findings_now")
        self.book.settle()
        self.found = [findings.checked(each.text, self.book.cells) for each in self.found or []]
        return reason

    def _run(self, code: str, words: str) -> str:
        replacing = None
        if edit := EDIT.match(code):
            code = code[edit.end() :]
            replacing = next((cell for cell in self.book.cells if cell.number == int(edit[1])), None)
            if not replacing:
                return self.say("no_cell")
        worded = words and not findings.checked(words, self.book.cells).unfounded
        cell = Cell(code.strip(), by_model=True, before=escape(words) if worded else "")
        if error := self.book.add(cell, replacing):
            return f"{abridge(error, self.output_chars)}\n{self.say('not_kept')}"
        return f"[Cell {cell.number}]\n{abridge(told(cell), self.output_chars) or self.say('no_output')}"


def told(cell: Cell) -> str:
    """A cell's output for the model, with its plots as text."""
    return "\n".join(filter(None, [cell.evidence, cell.seen]))

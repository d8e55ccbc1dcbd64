"""A model pursues the goal: it adds, edits and runs cells, and ends with findings."""

import re
from dataclasses import dataclass

from harness.notebook import findings
from harness.notebook.book import Book
from harness.notebook.findings import Finding
from harness.notebook.notebook import Cell, escape
from harness.repair import Repair, repair
from harness.solvers.conversation import Conversation, Turn
from harness.solvers.meter import Meter
from harness.solvers.opening import Opening
from runs.events import Message, Repaired
from runs.wording import abridge

EDIT = re.compile(r"\s*# *edit(?: cell)? *(\d+).*\n", re.IGNORECASE)
SHOWN_CHARS = 600


@dataclass
class Pursuit:
    opening: Opening
    book: Book
    meter: Meter
    output_chars: int

    def run(self) -> list[Finding]:
        settings = self.opening.settings
        routine = [(cell.number, abridge(told(cell), SHOWN_CHARS)) for cell in self.book.cells]
        conversation = Conversation(
            lambda tools, scale: self._first(routine, tools, scale), settings.tools, self._say("shrunk")
        )
        found: list[Finding] | None = None
        for left in reversed(range(settings.max_turns + 1)):
            if not left:
                conversation.tell(self._say("findings_now"))
            meant = self._ask(conversation)
            turn = Turn(meant.text)
            conversation.turns.append(turn)
            if meant.problem == "no_code":
                self.book.settle()
                sent_back, found = found is not None, findings.read(meant.text, self.book.cells)
                if sent_back or not (unfounded := [number for each in found for number in each.unfounded]):
                    break
                conversation.tell(self._say("unfounded", unfounded))
            elif meant.problem:
                conversation.tell(self._say(meant.problem))
            elif left:
                turn.cells = meant.cells
                turn.outputs = [
                    self._run(code, "" if at else meant.text) for at, code in enumerate(meant.cells)
                ]
        self.book.settle()
        return [findings.checked(each.text, self.book.cells) for each in found or []]

    def _run(self, code: str, words: str) -> str:
        replacing = None
        if edit := EDIT.match(code):
            code = code[edit.end() :]
            replacing = next((cell for cell in self.book.cells if cell.number == int(edit[1])), None)
            if not replacing:
                return self._say("no_cell")
        worded = words and not findings.checked(words, self.book.cells).unfounded
        cell = Cell(code.strip(), by_model=True, before=escape(words) if worded else "")
        if error := self.book.add(cell, replacing):
            return f"{abridge(error, self.output_chars)}\n{self._say('not_kept')}"
        return f"[Cell {cell.number}]\n{abridge(told(cell), self.output_chars) or self._say('no_output')}"

    def _ask(self, conversation: Conversation) -> Repair:
        settings = self.opening.settings
        reply = self.meter.converse(conversation, settings.temperature, settings.seed)
        meant = repair(reply, max_tokens=settings.reply_tokens)
        self.meter.sink(Repaired(cells=meant.cells, rules=meant.rules, problem=meant.problem))
        return meant

    def _first(self, routine: list[tuple[int, str]], tools: bool, scale: float) -> list[Message]:
        render = self.opening.profile.render
        cells = [(number, abridge(output, int(SHOWN_CHARS * scale))) for number, output in routine]
        shown = {"briefing": self.opening.briefing(scale), "cells": cells, "goal": self.opening.task.question}
        return [
            {"role": "system", "content": render("explore", tools=tools)},
            {"role": "user", "content": render("goal", **shown)},
        ]

    def _say(self, situation: str, points: list[str] | None = None) -> str:
        return self.opening.profile.render("feedback", situation=situation, points=points or [])


def told(cell: Cell) -> str:
    """A cell's output for the model, with its plots as text."""
    return "\n".join(filter(None, [cell.evidence, cell.seen]))

"""What an attempt is told. What is the same for every task comes first, so that prefix caches hit."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property, partial
from typing import TYPE_CHECKING

from harness.config.profile import Profile
from harness.config.settings import ModelSettings, SolverSettings
from harness.config.toolkit import Toolkit
from harness.data.dataset import Example
from harness.data.loaders.loading import NAME_TAKEN
from harness.data.meanings import cosines, meanings
from harness.data.prepare import Prepared
from harness.data.tasks import Task
from harness.query.aliases import Aliases
from harness.query.glossing import Gloss, glosses
from harness.query.linking import bearing, find_values
from harness.query.ruling import Rule
from harness.query.view import ANGLES, Angle, View
from harness.solvers.toolkit_use import EXAMPLES_SHOWN, likeness, nearest
from runs.events import Asked, Message
from scouting import render, tokens
from scouting.notation.numerals import in_digits
from scouting.notation.words import is_chinese
from scouting.spelling import literal

if TYPE_CHECKING:
    from harness.query.scope import Context

# The share of the context window that each part may take, and its most tokens in any window.
TABLES = (1 / 4, 16_000)
FOUND = (1 / 12, 3000)
KNOWLEDGE = (1 / 8, 4000)
DOCUMENTS = (1 / 16, 1500)
WARNINGS_SHOWN = 10
MOST_EARLIER = 4
NEAR = 0.4
"""A verified example that is less like the question would only distract."""
DEFINITION_TOKENS = 250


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
    lean: bool = False
    """Only the definitions of terms that the question uses are shown."""
    extracted: Sequence[str] = ()
    """The names of tables made from documents for this question."""
    titles: Mapping[str, str] = field(default_factory=dict)
    """Of their documents, by table."""
    excerpts: Sequence[str] = ()
    rule: Rule | None = None
    shown: str = ""
    """The name of a table that was read from a slide."""

    @property
    def earlier(self) -> Sequence[Asked]:
        return self.task.history[-MOST_EARLIER:]

    @cached_property
    def question(self) -> str:
        """As the model is asked it."""
        question = self.task.question
        places = find_values(self.prepared.briefing, question) if is_chinese(question) else []
        return in_digits(question, [place.value for place in places])

    @property
    def subject(self) -> str:
        """The question, after those that it may follow on from."""
        return "\n".join([*(each.question for each in self.earlier), self.question])

    @cached_property
    def glosses(self) -> list[Gloss]:
        said = "\n".join([*(each.question for each in self.earlier), self.task.question])
        nearness = partial(cosines, model=self.settings.multilingual_model, settings=self.settings)
        return glosses(said, self.prepared.briefing, nearness)

    @property
    def sought(self) -> str:
        """The subject, with the names and values that its words mean in the data's language."""
        return "\n".join([self.subject, *(gloss.meant for gloss in self.glosses)])

    @cached_property
    def definitions(self) -> list[str]:
        """The lines of the notes and of dataset.toml that bear on the question, and the excerpts."""
        question, terms = self.sought, self.prepared.terms
        defined = "\n".join(f"{term} = {sql}" for term, sql in terms.items())
        notes = f"{defined}\n{self.profile.notes}\n{self.prepared.documents.knowledge}"
        return [*bearing(question, notes, DEFINITION_TOKENS, self.lean or self.angle.narrow), *self.excerpts]

    @cached_property
    def meanings(self) -> dict[str, float]:
        return meanings(self.prepared.briefing, self.sought, self.settings)

    @cached_property
    def alias(self) -> Aliases:
        return Aliases(self.prepared.briefing, self.prepared.terms)

    @cached_property
    def view(self) -> View:
        relied_on = "\n".join([self.sought, *self.definitions])
        return View.of(
            self.prepared.briefing, relied_on, self.alias, self.settings.focus, self.extracted, self.angle
        )

    @property
    def verified(self) -> list[Example]:
        """The examples of dataset.toml that are most like the question, the nearest last."""
        alike = [(likeness(self.task.question, each.question), each) for each in self.prepared.examples]
        return [
            each for score, each in sorted(alike, key=lambda pair: pair[0])[-EXAMPLES_SHOWN:] if score >= NEAR
        ]

    def context(self) -> "Context":
        from harness.query.scope import Context

        meant = [gloss.meant for gloss in self.glosses if gloss.said in self.task.question.lower()]
        view, said = self.view, "\n".join([self.question, *meant]).lower()
        if self.earlier:  # a follow-up need not use the earlier values, and may use the last query's numbers
            places = [place for place in view.places if place.value.lower() in said]
            view = replace(view, places=places, question=f"{view.question}\n{self.earlier[-1].sql}")
        if self.rule:
            view = replace(view, question=f"{view.question}\n{self.rule}")
        return Context(self.question, self.prepared.briefing, view, self.titles)

    @property
    def toolkit(self) -> Toolkit:
        return self.profile.toolkit or Toolkit()

    def text(self, scale: float = 1) -> str:
        """What the model is told about the data, at a share of its token budget."""
        prepared, settings = self.prepared, self.settings
        documents = prepared.documents
        short = tokens.count(documents.knowledge) <= budget(KNOWLEDGE, settings, scale)
        listed = documents.with_data if short else documents.read
        chars, most = 3 * budget(DOCUMENTS, settings, scale), budget(TABLES, settings, scale)
        defined = [f"{term} = {sql}" for term, sql in prepared.terms.items()]
        solved = [f"{example.question} => {' '.join(example.sql.split())}" for example in self.verified]
        pairs = [
            f"{g.said} = {literal(g.meant) if g.is_value else self.alias(g.meant)}" for g in self.glosses
        ]
        glossed = [", ".join(pairs)] * bool(pairs)
        stated = (
            [self.profile.render("stated", rule=self.rule, shown=self.shown)]
            if self.rule or self.shown
            else []
        )
        warnings = [text for text in prepared.warnings if not text.endswith(NAME_TAKEN)]  # a heading says it
        return self.profile.render(
            "briefing",
            tables=self.view.text(most)
            if self.compact
            else render.render(prepared.briefing, self.sought, most, lambda: self.meanings),
            documents=documents.library(settings).listing(self.subject, chars) if listed else "",
            knowledge=documents.knowledge.strip() if short else "",
            definitions=[*self.definitions, *solved, *glossed, *stated],
            excerpts=[*self.excerpts, *stated],
            notes="\n".join([self.profile.notes, *([] if self.compact else defined + solved)]).strip(),
            warnings=warnings[:WARNINGS_SHOWN],
            more_warnings=len(warnings[WARNINGS_SHOWN:]),
        )

    def system(self, tools: bool, can_decline: bool) -> str:
        render, today = self.profile.render, self.settings.today or date.today()
        parts = [
            render("system", tools=tools),
            render("declining") * can_decline,
            render("today", today=today),
        ]
        return "\n".join(filter(None, parts))

    def messages(self, system: str, examples: list[dict[str, str]], briefing: str) -> list[Message]:
        task, render, toolkit = self.task, self.profile.render, self.toolkit
        functions, near = toolkit.signatures(), nearest(toolkit, task.question)
        advice = [render("advice")] * self.settings.guidance
        turns = self.earlier if self.compact and briefing and all(each.sql for each in self.earlier) else ()
        if turns:
            examples = [
                *examples,
                *({"question": a.question, "reply": f"```sql\n{a.sql}\n```"} for a in turns),
            ]
            examples[-len(turns)]["briefing"], briefing = briefing, ""
        if self.earlier:
            advice.append(render("following", earlier=() if turns else self.earlier))
        asked = {
            "briefing": briefing,
            "guidance": "\n".join([*advice, *(f"- {insight}" for insight in toolkit.insights)]).strip(),
            "guidelines": task.listed.guidelines if task.listed else "",
            "hint": task.hint,
            "toolkit": render("toolkit", only=False, functions=functions, examples=near) if functions else "",
        }
        messages: list[Message] = [{"role": "system", "content": system}]
        for example in examples:
            parts = [render("task", **dict.fromkeys(asked, "") | example)]
            parts += [render("probe")] * ("probe" in example)
            messages.append({"role": "user", "content": "\n\n".join(parts)})
            messages.append({"role": "assistant", "content": example["reply"]})
        return [*messages, {"role": "user", "content": render("task", question=self.question, **asked)}]

    def examples(self) -> list[dict[str, str]]:
        examples = tomllib.loads(self.profile.render("examples")).get("example", [])
        left_out = {"when"} if self.settings.decline_below else {"when", "probe"}
        return [example for example in examples if self.settings.examples and left_out.isdisjoint(example)]

"""The solver whose model writes SQL from a compact schema. The best of its likely queries answers."""

import math
import re
import tomllib
from dataclasses import replace
from functools import cached_property

from harness.models.base import Request
from harness.query import candidates
from harness.query.aliases import plain
from harness.query.candidates import Candidate
from harness.query.editing import answering, answering_query
from harness.query.grammar import ANY_QUERY, grammar
from harness.query.linking import holds
from harness.repair import Repair
from harness.solvers.agent import Agent
from harness.solvers.attempt import Attempt
from harness.solvers.conversation import Outcome, Turn
from harness.solvers.loop import Loop
from harness.solvers.meter import Shape
from runs.equivalence import is_empty
from runs.events import Aided, Message, Ranked, Reply, Rival, Stop

NAMING = r"\bAS( \w*)?$"
"""What a query calls its outputs changes no result."""
NOTHING_HOLDS = "No column holds "
"""As the worked examples put it."""
LATER_TRY = 0.5
LEAST_CHANCE, LEAST_LIKELIHOOD = 0.02, 5e-5
HESITATION = 0.2
"""How far an unlikely query counts towards declining: the power of its likelihood, among the odds."""


class OneQuery(Agent):
    writes_python = False

    def __init__(self, attempt: Attempt) -> None:
        super().__init__(attempt)
        self.replies: list[Reply] = []
        self.pool: list[Candidate] = []
        self.written = 0
        self.lean_reply = 0
        """Which reply was written with fewer definitions, if one was."""

    def shape(self, first_try: bool) -> Shape:
        """The first try is free to name what is not there, which tells more than a name forced on it."""
        brief, others = self.attempt.brief, self.settings.candidates - 1
        if first_try or not (self.settings.constrain and brief.view.tables):
            return Shape(ANY_QUERY, others * first_try, NAMING)
        return Shape(
            grammar(brief.view, brief.profile, map(plain, brief.prepared.terms)), min(others, 1), NAMING
        )

    def meaning(self, reply: Reply) -> Repair:
        self.replies.append(reply)
        return super().meaning(reply)

    def act(self, meant: Repair, turn: Turn) -> Outcome:
        if len(meant.cells) != 1 or not (query := answering_query(meant.cells[0])):
            return super().act(meant, turn)
        resolved = self.attempt.brief.alias.resolved
        if not self.settings.resample:
            self.pool = []
        with self.attempt.optional("ranking the queries"):
            self._gather(resolved(query), 1)
            for other in self.replies[-1].alternatives:
                for cell in self.understand(Reply(content=other.content), self.settings).cells[:1]:
                    self._gather(resolved(answering_query(cell) or ""), other.odds)
        groups = candidates.grouped(self.pool)
        best = groups[0][0] if groups else Candidate(resolved(query), 1, 0)
        cell = meant.cells[0] if best.sql == query else answering(best.sql)
        if len(self.pool) > 1:
            rivals = [
                Rival(sql=c.sql, weight=c.weight, group=at) for at, group in enumerate(groups) for c in group
            ]
            self.attempt.sink(Ranked(candidates=rivals))
        if best.changes:
            self.attempt.sink(Aided(code=cell, changes=best.changes))
        outcome = self.attempt.run([cell], turn)
        if outcome == "answered" and self.settings.check:
            self._check()
        return outcome

    def solve(self, loop: Loop) -> Stop:
        reason = super().solve(loop)
        if self.settings.decline_below and self.replies and self.replies[0].likelihood is not None:
            with self.attempt.optional("asking whether the data can answer"):
                self._ask_if_answerable(loop.conversation.opening(False, loop.conversation.scale))
        if self.replies and _likelihood(self.replies[0]) < self.settings.retry_below:
            with self.attempt.optional("asking with fewer definitions"):
                reason = "answered" if self._try_lean() == "answered" else reason
        with self.attempt.optional("weighing the answer"):
            self._weigh()
        return reason

    def _try_lean(self) -> Outcome | None:
        """A small model that hesitates may be trying to apply every definition that it is shown."""
        attempt, lean = self.attempt, replace(self.attempt.brief, lean=True)
        if attempt.missing or lean.definitions == attempt.brief.definitions:
            return None
        attempt.brief, self.lean_reply = lean, len(self.replies)
        return Loop(self, attempt.meter, attempt.profile).turn()

    def _sample_again(self, loop: Loop) -> None:
        """An empty result gets one more try, whose queries join the others."""
        if self.doubts and is_empty(self.attempt.answer) and loop.turns_left > 0:
            with self.attempt.optional("sampling again"):
                loop.discard()
                loop.turn()

    def _gather(self, query: str, odds: float) -> None:
        self.written += 1
        lead = _likelihood(self.replies[self.lean_reply])
        odds *= (
            (lead / _likelihood(self.replies[0])) ** 0.5
            if self.lean_reply
            else LATER_TRY ** (len(self.replies) - 1)
        )
        settings, brief = self.settings, self.attempt.brief
        query, changes = (
            brief.rule.applied(query, brief.sought, brief.prepared.briefing) if brief.rule else (query, [])
        )
        written = Candidate(query, odds, self.written, changes)
        context = replace(brief.context(), wanted=lambda: self._wanted)
        aids = {"mend": settings.mend, "rewrite": settings.rewrite}
        for candidate in candidates.derive(written, context, **aids, hesitation=1 - lead):
            known = next((each.answer for each in self.pool if each.sql == candidate.sql), None)
            answer = known or self.attempt.trial(answering(candidate.sql), is_first=not self.pool)
            self.pool.append(replace(candidate, answer=answer))

    @cached_property
    def _wanted(self) -> list[str]:
        """Without a likelihood no output is ever left out, so the model is not asked."""
        if self.replies[0].likelihood is None or not self.settings.rewrite:
            return []
        prompt = tomllib.loads(self.attempt.profile.render("outputs"))
        messages: list[Message] = [{"role": "system", "content": prompt["system"]}]
        for question, things in prompt["examples"].items():
            messages += [{"role": "user", "content": question}, {"role": "assistant", "content": things}]
        messages.append({"role": "user", "content": self.attempt.brief.question})
        reply = self.attempt.meter.consult("probe", Request(messages, 32, reasoning=False))
        return re.findall("[^,，、]+", reply.content.strip())

    def _weigh(self) -> None:
        """Leave the signs that the answer's probability is made from."""
        signs, groups = self.attempt.signs, candidates.grouped(self.pool)
        if groups:
            best = groups[0][0]
            signs |= {"faults": len(best.faults), "mended": bool(best.changes) + best.guessed}
            signs["retried"] = len(self.replies) > 1
            self.attempt.reasons += best.faults
        if not self.replies or (likelihood := self.replies[0].likelihood) is None:
            return
        signs["likelihood"] = max(math.log(likelihood or 1e-9), -8) + 2
        if groups and self.settings.candidates > 1:
            failed = {
                c.source: c.odds for c in self.pool if c.source not in {c.source for g in groups for c in g}
            }
            share = candidates.support(groups[0]) / (
                sum(map(candidates.support, groups)) + sum(failed.values()) / 2
            )
            signs["agreement"] = 2 * share - 1
            if len(groups) > 1:
                self.attempt.reasons.append(f"another likely query gives another result: {groups[1][0].sql}")

    def _ask_if_answerable(self, messages: list[Message]) -> None:
        """It follows the question, so that the engine has read all but its last line."""
        asked = f"{messages[-1]['content']}\n\n{self.attempt.profile.render('probe')}"
        request = Request([*messages[:-1], {"role": "user", "content": asked}], 1, reasoning=False)
        reply = self.attempt.meter.consult("probe", replace(request, pattern="Yes|No"))
        if reply.likelihood is None or reply.content not in ("Yes", "No"):
            return
        chance = min(max(reply.likelihood, LEAST_CHANCE), 1 - LEAST_CHANCE)
        chance = chance if reply.content.startswith("Y") else 1 - chance
        self.attempt.signs["answerable"] = math.log(chance / (1 - chance))
        odds = chance / (1 - chance) * _likelihood(self.replies[0]) ** HESITATION
        if odds / (1 + odds) < self.settings.decline_below:
            request = replace(request, max_tokens=24, pattern=rf"No\. {NOTHING_HOLDS}[^\n`.]{{2,80}}\.")
            reply = self.attempt.meter.consult("probe", request)
            missing = reply.content.partition(NOTHING_HOLDS)[2].partition(".")[0]
            if not missing:
                self.attempt.reasons.append("the model doubts that the data can answer")
            elif holds(self.attempt.brief.prepared.briefing, missing):
                self.attempt.reasons.append(f"the model finds no column for {missing}")
            else:
                self.attempt.missing = missing


def _likelihood(reply: Reply) -> float:
    """A model that gives none is taken as certain."""
    return 1 if reply.likelihood is None else max(reply.likelihood, LEAST_LIKELIHOOD)

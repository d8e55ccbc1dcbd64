"""The solver whose model writes one call of a toolkit's function, and is shown no data."""

import re

from harness.solvers import call_grammar
from harness.solvers.agent import Agent
from harness.solvers.meter import Shape
from harness.solvers.toolkit_use import nearest
from runs.events import Message


class OneCall(Agent):
    writes_python = False

    def read_first(self) -> None:
        """The functions read what they need."""

    def opening(self, tools: bool, scale: float) -> list[Message]:
        brief = self.attempt.brief
        system = brief.profile.render("toolkit", only=True, functions=brief.toolkit.signatures(), examples=[])
        examples = [
            {"question": example.question, "reply": f"```python\n{example.code}\n```"}
            for example in nearest(brief.toolkit, brief.task.question)
        ]
        return brief.messages(system, examples, briefing="")

    def shape(self, first_try: bool) -> Shape:
        brief = self.attempt.brief
        if self.settings.constrain:
            return Shape(call_grammar.grammar(brief.toolkit, brief.task.question, narrow=not first_try))
        return Shape()

    def own_doubts(self) -> list[str]:
        brief, code = self.attempt.brief, self.attempt.ran[-1].code.lower()
        numbers = re.findall(
            r"(?<![\w.,-])\d+(?![\w,%]|\.\d| decimal| million| thousand)", brief.task.question
        )
        given = dict.fromkeys([*numbers, *(place.value for place in brief.view.places)])
        unused = [f"the question's {item} is not used" for item in given if item.lower() not in code]
        return [*unused, *call_grammar.misfits(brief.toolkit, brief.task.question, self.attempt.ran[-1].code)]

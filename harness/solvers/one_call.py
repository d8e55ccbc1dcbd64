"""The solver whose model writes one call of a toolkit's function, and is shown no data."""

from harness.solvers import call_grammar
from harness.solvers.agent import Agent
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

    def grammar(self, first_try: bool) -> str | None:
        brief = self.attempt.brief
        if self.settings.constrain:
            return call_grammar.grammar(brief.toolkit, brief.task.question, narrow=first_try)
        return None

"""The solver whose model writes one SQL query, from a compact schema. Its result is the answer."""

from harness.query.grammar import grammar
from harness.solvers.agent import Agent

ANY_QUERY = r"start: /```sql\n(SELECT|WITH) [^`]+\n```/"


class OneQuery(Agent):
    writes_python = False

    def grammar(self, first_try: bool) -> str | None:
        brief = self.attempt.brief
        if self.settings.constrain and brief.view.matches:
            return grammar(brief.view, brief.task.question, brief.definitions, brief.profile)
        return ANY_QUERY

"""The answer to a question, with how it was made."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from runs.answer import Answer
from runs.events import Aided, Ran
from runs.standing import Standing, trust
from runs.trace import Trace

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Result:
    """What `ask` returns."""

    answer: Answer
    trace: Trace
    """The attempt that gave the answer."""
    confidence: float
    """The share of attempts that agree with it."""
    record: Path
    """The run folder, for `harness show`, `report` and `replay`."""

    @property
    def table(self) -> "pd.DataFrame":
        import pandas as pd

        frame = pd.DataFrame(self.answer.rows, columns=range(len(self.answer.columns)), dtype=object)
        for number, values in frame.items():
            if len({type(value) for value in values if value is not None}) == 1:  # a mixture stays as it is
                frame[number] = pd.array(values.tolist())
        return frame.set_axis(self.answer.columns, axis="columns")

    @property
    def sql(self) -> str:
        """The query that the answer came from. `trace.queries` has them all."""
        return self.trace.sql

    @property
    def standing(self) -> Standing:
        """`sure`, `unsure`, or `unanswerable`, when the table is only a best guess."""
        return trust(self.trace, self.confidence).standing

    @property
    def probability(self) -> float:
        """That the answer is right."""
        return trust(self.trace, self.confidence).probability

    @property
    def doubts(self) -> list[str]:
        """Why the answer is not sure."""
        reasons = trust(self.trace, self.confidence).reasons
        return [f"The answer is doubtful: {reason.rstrip('.')}." for reason in dict.fromkeys(reasons)]

    @property
    def computed(self) -> str:
        """What the answer's query computes, in a sentence."""
        from harness.query.describing import describe
        from harness.query.editing import answering_query

        cells = [ran.code for ran in self.trace.of(Ran) if ran.answer_query is not None]
        is_whole = any(map(answering_query, cells[-1:]))
        sentence = describe(self.sql)
        return sentence if is_whole or not sentence else f"Python code worked on this: {sentence}"

    @property
    def remarks(self) -> list[str]:
        """What to know before trusting the answer: the doubts, then what was changed or converted."""
        behind = [ran.code for ran in self.trace.of(Ran) if self.sql in ran.queries][-1:]
        changes = (
            change for aided in self.trace.of(Aided) if aided.code in behind for change in aided.changes
        )
        remarks = [
            *self.doubts,
            *(f"The harness changed the model's query: it {change}." for change in changes),
        ]
        remarks += [f"{note.text}." for note in self.trace.translations if not note.doubtful]
        queries = "\n".join(self.trace.queries)

        def is_used(name: str) -> bool:
            return bool(re.search(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", queries))

        takes_all = re.search(r"(?i)(SELECT|DISTINCT|[.,])\s*\*", queries)
        notes = (note for note in self.trace.started.notes if is_used(note.table))
        remarks += [note.text for note in notes if takes_all or not note.column or is_used(note.column)]
        return list(dict.fromkeys(remarks))

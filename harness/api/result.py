"""The answer to a question, with how it was made."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from runs.answer import Answer
from runs.events import Aided, Ran
from runs.trace import Trace
from runs.vote import ballot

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
    def remarks(self) -> list[str]:
        """What to know before trusting the answer: what was converted in the tables used, and any doubt."""
        queries = "\n".join(self.trace.queries)
        used = (
            n
            for n in self.trace.started.notes
            if re.search(rf"(?i)(?<!\w){re.escape(n.table)}(?!\w)", queries)
        )
        remarks = [note.text for note in used]
        behind = [ran.code for ran in self.trace.of(Ran) if self.sql in ran.queries][-1:]
        for aided in (aided for aided in self.trace.of(Aided) if aided.code in behind):
            remarks += [f"The harness changed the model's query: it {change}." for change in aided.changes]
        remarks += [f"{note.text}." for note in self.trace.translations if not note.doubtful]
        remarks += [f"The answer is doubtful: {doubt.rstrip('.')}." for doubt in self.trace.doubts]
        if not ballot(self.trace).clean:
            remarks.append("The attempt did not finish cleanly; this is the last answer that it wrote.")
        if self.confidence < 1:
            remarks.append(f"Only {self.confidence:.0%} of the attempts gave this answer.")
        return list(dict.fromkeys(remarks))

"""The answer to a question, with how it was made."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from runs.answer import Answer
from runs.events import Aided, Given, Ran, Stated
from runs.report.terminal import printable, table
from runs.standing import Standing, trust
from runs.trace import Trace, names, reads_column

if TYPE_CHECKING:
    import pandas as pd

ROWS_SHOWN = 50


@dataclass(frozen=True, repr=False)
class Result:
    """What `ask` returns."""

    answer: Answer
    trace: Trace
    """The attempt that gave the answer."""
    confidence: float
    """The share of attempts that agree with it."""
    record: Path
    """The run folder, for `harness show`, `report` and `replay`."""

    def __repr__(self) -> str:
        shown = table(self.displayed, ROWS_SHOWN)
        return "\n".join([shown, *map(printable, [self.summary, *self.doubts])])

    def _repr_html_(self) -> str:
        from jinja2 import Template

        page = Template(Path(__file__).with_name("result.jinja").read_text(encoding="utf-8"), autoescape=True)
        return str(page.render(result=self, answer=self.displayed, most=ROWS_SHOWN))

    @property
    def question(self) -> str:
        return self.trace.started.question

    @cached_property
    def readable(self) -> Answer:
        """The answer under headings in words."""
        from harness.query.headings import headings

        return self.answer.model_copy(update={"columns": headings(self.answer.columns, self.sql)})

    @property
    def displayed(self) -> Answer:
        """Likewise, and without the noise in the last digits of a sum."""
        rows = [
            [_quiet(cell) if isinstance(cell, float) else cell for cell in row]
            for row in self.answer.rows[:ROWS_SHOWN]
        ]
        return self.readable.model_copy(update={"rows": [*rows, *self.answer.rows[ROWS_SHOWN:]]})

    @property
    def summary(self) -> str:
        given = next(iter(self.trace.of(Given)), None)
        basis = f"{self.standing}, {self.probability:.0%}"
        if given and self.standing == "sure":
            basis = f"verified: {given.example}" if given.example else "the query as given"
        return f"{self.computed} ({basis})".strip()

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

        sentence = describe(self.sql)
        return sentence if self.is_one_query or not sentence else f"Python code worked on this: {sentence}"

    @property
    def is_one_query(self) -> bool:
        from harness.query.editing import answering_query

        cells = [ran.code for ran in self.trace.of(Ran) if ran.answer_query is not None]
        return any(map(answering_query, cells[-1:]))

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
        remarks += [stated.text for stated in self.trace.of(Stated) if stated.text]
        remarks += [reading.coverage for reading in self.trace.readings]
        remarks += [f"{note.text}." for note in self.trace.translations if not note.doubtful]
        queries = "\n".join(self.trace.queries)
        notes = (note for note in self.trace.started.notes if names(queries, note.table))
        remarks += [note.text for note in notes if not note.column or reads_column(queries, note.column)]
        return list(dict.fromkeys(remarks))


def _quiet(number: float) -> float:
    return float(f"{number:.12g}") if abs(number) < 1e8 else round(number, 4)

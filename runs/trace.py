"""One attempt's events, and their append-only file."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from runs.answer import Answer
from runs.errors import RunError
from runs.events import (
    FORMAT,
    Answered,
    Event,
    FellBack,
    Finished,
    Judged,
    Ran,
    Reading,
    Replied,
    Started,
    Stated,
    Translated,
)
from runs.files import write_atomically

E = TypeVar("E")
_EVENT: TypeAdapter[Event] = TypeAdapter(Event)


@dataclass
class Trace:
    """The events of one attempt, `Started` first."""

    events: list[Event] = field(default_factory=list)

    def renumbered(self, attempt: int) -> "Trace":
        return Trace([self.started.model_copy(update={"attempt": attempt}), *self.events[1:]])

    def whole_cells(self) -> "Trace":
        """Up to the last cell that ended. One that was cut off leaves its answers on record, but no code."""
        ends = (count for count, event in enumerate(self.events, 1) if isinstance(event, Ran))
        return Trace(self.events[: max(ends, default=1)])

    def used(self, prompt: str) -> bool:
        """Whether this of `Started.prompts` may have shaped the attempt."""
        used = self.finished.prompts if self.finished else None
        if prompt.startswith("fallback "):
            return used is None or bool(self.of(FellBack))
        return used is None or prompt in used or not prompt.endswith(".jinja")

    def of(self, kind: type[E]) -> list[E]:
        return [event for event in self.events if isinstance(event, kind)]

    @property
    def started(self) -> Started:
        return self.of(Started)[0]

    @property
    def finished(self) -> Finished | None:
        """None while the attempt runs, and if it was interrupted."""
        return next(iter(self.of(Finished)), None)

    @property
    def answer(self) -> Answer | None:
        return next((event.answer for event in reversed(self.of(Answered))), None)

    @property
    def doubts(self) -> list[str]:
        """What the checks and the reviewer last found wrong with the answer that stands."""
        standing = [event.fingerprint for event in self.of(Answered)][-1:]
        latest = {event.by: event.doubts for event in self.of(Judged) if event.answer in standing}
        found = [note.text for note in self.translations if note.doubtful]
        found += [
            doubt
            for reading in self.readings
            for column, doubt in reading.doubts.items()
            if not self.sql or reads_column(self.sql, column)
        ]
        found += [doubt for stated in self.of(Stated) for doubt in stated.doubts]
        return [*found, *(doubt for doubts in latest.values() for doubt in doubts)]

    @property
    def readings(self) -> list[Reading]:
        """The extractions that the answer rests on: those that its query names, or all if it has none."""
        latest = {name: each for each in self.of(Reading) for name in list(each.tables)[:1] if each.coverage}
        return [each for name, each in latest.items() if not self.sql or names(self.sql, name)]

    @property
    def translations(self) -> list[Translated]:
        return notes_on_answer(self.of(Ran))

    @property
    def code(self) -> str:
        """The attempt's own cells that ran without error."""
        return "\n".join(ran.code for ran in self.of(Ran) if not ran.failed and not ran.setup)

    @property
    def queries(self) -> list[str]:
        return [query for ran in self.of(Ran) for query in ran.queries]

    @property
    def sql(self) -> str:
        """The query that the answer came from. Where the record does not say, the last."""
        said = [ran.answer_query for ran in self.of(Ran) if ran.answer_query is not None]
        return "".join((said or self.queries)[-1:])

    @property
    def tokens(self) -> int:
        return sum(event.reply.prompt_tokens + event.reply.completion_tokens for event in self.of(Replied))

    @property
    def cached(self) -> bool:
        """Whether a reply came from the reply cache, which makes the attempt's time meaningless."""
        return any(event.reply.cached for event in self.of(Replied))


def reads_column(query: str, name: str) -> bool:
    return names(query, name) or bool(re.search(r"(?i)(SELECT|DISTINCT|[.,])\s*\*", query))


def names(query: str, name: str) -> bool:
    return bool(re.search(rf"(?i)(?<!\w){re.escape(name)}(?!\w)", query))


def notes_on_answer(cells: list[Ran]) -> list[Translated]:
    """Those on the cell that wrote the answer, on the query that it came from, and on temporary tables."""
    last = next((ran for ran in reversed(cells) if ran.answer_query is not None), None)
    notes = (
        note
        for ran in cells
        for note in ran.notes
        if last
        and (ran is last or note.query == last.answer_query or note.query.lstrip()[:6].upper() == "CREATE")
    )
    return list({note.text: note for note in notes}.values())


def append(path: Path, event: Event) -> None:
    with path.open("ab") as file:
        file.write(event.model_dump_json().encode() + b"\n")


def write(path: Path, trace: Trace) -> None:
    write_atomically(path, "".join(event.model_dump_json() + "\n" for event in trace.events))


def read(path: Path) -> Trace:
    """Read a trace as far as it is whole: a torn line ends it, and leaves it unfinished."""
    trace = Trace()
    with path.open("rb") as file:
        for line in file:
            try:
                event = _EVENT.validate_json(line)
            except ValidationError:
                break
            if isinstance(event, Started) == bool(trace.events):  # it comes first, and only once
                break
            if isinstance(event, Started) and event.format > FORMAT:
                raise RunError(f"{path} was written by a newer sql-harness; upgrade to read it.")
            trace.events.append(event)
    return trace

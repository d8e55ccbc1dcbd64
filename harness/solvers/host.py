"""The harness's side of the session's helpers. Documents and the model stay out here."""

from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from harness.config.profile import Profile
from harness.config.settings import SessionSettings
from harness.data.meanings import meanings
from harness.data.prepare import Prepared
from harness.session import CellResult, HelperError, Limits, ProseResult, Session
from harness.solvers import brief
from prose.asking import Prompt
from prose.errors import ProseError
from runs import fingerprint
from runs.answer import Answer
from runs.errors import HarnessError
from runs.events import Ran, Reading, Translated
from scouting import render

if TYPE_CHECKING:
    from prose.helper import Helper

Read = Callable[[Prompt, bool], str]
"""Makes a reading call. The flag says that it is part of an extraction, which other attempts may share."""

MOST_OUTPUT_CHARS = 8000


def recorded(code: str, result: CellResult, *, setup: bool = False, restarted: bool = False) -> Ran:
    notes = [Translated(cause=n.cause, text=str(n), doubtful=n.doubtful, query=n.query) for n in result.notes]
    return Ran.model_validate(
        vars(result) | {"code": code, "notes": notes, "setup": setup, "restarted": restarted}
    )


class Host:
    def __init__(
        self,
        prepared: Prepared,
        settings: SessionSettings,
        profile: Profile,
        read: Read,
        answered: Callable[[Answer], None],
        record: Callable[[Ran | Reading], None] = lambda _: None,
        readings: Mapping[str, str] | None = None,
    ) -> None:
        """`readings` has what `prose_helper` returned before: each `Reading` as JSON, by its `call`."""
        self.prepared = prepared
        self.settings = settings
        self.profile = profile
        self.read = read
        self.on_answer = answered
        self.record = record
        self.readings = dict(readings or {})
        self.extracting = False
        self.extracted: dict[str, Answer] = {}

    def open_session(self, analysis: bool = False) -> Session:
        limits = Limits(
            seconds=self.settings.cell_timeout,
            memory_mb=self.settings.memory_mb,
            output_chars=MOST_OUTPUT_CHARS if analysis else self.output_chars,
            analysis=analysis,
            start=self.settings.session_start,
            today=self.settings.today.isoformat() if self.settings.today else None,
        )
        return Session(self.prepared.database, self, limits)

    def load_toolkit(self, session: Session) -> None:
        """Into a session that is new, or has lost its worker. As a recorded cell, it replays by itself."""
        toolkit = self.profile.toolkit
        if toolkit and toolkit.helper and not session.running:
            result = session.run(toolkit.helper)
            self.record(recorded(toolkit.helper, result, setup=True))
            if result.failed:
                raise HarnessError(f"The toolkit's helper.py fails: {result.output.splitlines()[-1]}")

    @property
    def output_chars(self) -> int:
        """How much of a cell's output the model sees."""
        return min(self.settings.context_window // 4, MOST_OUTPUT_CHARS)

    def schema(self, table: str | None) -> str:
        if table is None:
            return render.overview(self.prepared.briefing, brief.budget(brief.DOCUMENTS, self.settings))
        try:
            return render.describe(self.prepared.briefing, table)
        except LookupError as error:
            raise HelperError(error.args[0]) from None

    def search(self, words: str) -> str:
        briefing, tokens = self.prepared.briefing, brief.budget(brief.FOUND, self.settings)
        return render.search(briefing, words, tokens, meanings(briefing, words, self.settings))

    def prose(self, arguments: dict[str, Any]) -> ProseResult:
        self.extracting = arguments.get("mode") == "table"
        call = fingerprint.of_value([arguments, self._documents_read(arguments)])
        if call not in self.readings:
            self.record(reading := self._reading(call, arguments))
            self.readings[call] = reading.model_dump_json(exclude_defaults=True)
        reading = Reading.model_validate_json(self.readings[call])
        if reading.failed:
            raise HelperError(reading.text)
        if self.extracting:
            self.extracted.update(list(reading.tables.items())[:1])
        return ProseResult(reading.text, reading.tables)

    def suggest_table(
        self, question: str, doc: str, samples: Mapping[str, Collection[object]]
    ) -> dict[str, str] | None:
        self.extracting, notes = True, f"{self.prepared.documents.knowledge}\n{self.profile.notes}"
        return self.prose_helper.suggest_table(question, doc, notes=notes, samples=samples)

    def _documents_read(self, arguments: dict[str, Any]) -> list[str | None]:
        """Their files' fingerprints, so that a reading does not outlive a change to them."""
        if "rows" not in arguments:
            with suppress(ProseError):
                named = self.prepared.documents.library(self.settings).select(arguments.get("doc"))
                return [self.prepared.inputs.get(document.name) for document in named]
        return []

    def _reading(self, call: str, arguments: dict[str, Any]) -> Reading:
        try:
            result = self.prose_helper.call(**arguments)
        except ProseError as error:
            named = str(arguments.get("doc") or "")
            why = [warning for warning in self.prepared.documents.warnings if named and named in warning]
            return Reading(call=call, text=" ".join([*why[:1], str(error)]), failed=True)
        tables = {name: Answer(columns=made.columns, rows=made.rows) for name, made in result.tables.items()}
        return Reading(
            call=call, text=result.text, tables=tables, coverage=result.coverage, doubts=result.doubts
        )

    def answered(self, answer: Answer) -> None:
        self.on_answer(answer)

    @cached_property
    def prose_helper(self) -> "Helper":
        from prose.helper import Helper, Options

        options = Options(
            context_window=self.settings.context_window,
            workers=self.settings.in_flight,
            prompts=self.profile.folder,
            cell_by_cell=self.settings.cell_by_cell,
        )
        library = self.prepared.documents.library(self.settings)
        return Helper(library, lambda prompt: self.read(prompt, self.extracting), options)

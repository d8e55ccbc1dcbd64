"""What an attempt's solvers share: its session, and the cells and the answer so far."""

from collections.abc import Iterator
from contextlib import contextmanager

from harness.config.profile import PromptError
from harness.models.base import recordable
from harness.solvers.brief import Brief
from harness.solvers.conversation import Outcome, Turn
from harness.solvers.host import Host, recorded
from harness.solvers.meter import Meter
from runs.answer import Answer
from runs.events import Answered, Assessed, Ran, Skipped
from runs.standing import assess
from runs.trace import Trace

LEAST_PROBE_SECONDS = 2
TRIAL_SECONDS = 10


class Attempt:
    def __init__(self, brief: Brief, meter: Meter) -> None:
        self.brief = brief
        self.meter = meter
        self.settings, self.profile, self.sink = brief.settings, brief.profile, meter.sink
        self.host = Host(brief.prepared, self.settings, self.profile, meter.read, self._answered, self.sink)
        self.session = self.host.open_session()
        self.answer = Answer(columns=[], rows=[])
        """The last that was written."""
        self.ran: list[Ran] = []
        self.signs: dict[str, float] = {}
        """What speaks for the answer or against it. Zero is neutral."""
        self.reasons: list[str] = []
        """The same in words, for when it is unsure."""
        self.missing = ""
        """What the data lacks, if it cannot answer."""
        self._tried: list[Answer] | None = None

    def start_over(self, brief: Brief) -> None:
        """For another solver. The session and the answer stay."""
        self.brief, self.settings, self.profile = brief, brief.settings, brief.profile
        self.meter.settings = brief.settings
        self.meter.temperature = max(self.meter.temperature, brief.settings.temperature)
        self.signs, self.reasons = {}, []

    def assessed(self, trace: Trace) -> Assessed | None:
        if trace.answer is None:
            return None
        return assess(trace, self.signs, self.reasons, self.missing, self.settings.calibration)

    def run(self, cells: list[str], turn: Turn) -> Outcome:
        before, failed, repeated = self.answer, False, False
        for code in cells:
            self.host.load_toolkit(self.session)
            result = self.session.run(code, self.meter.for_a_cell)
            if result.failed:
                failed = True
                repeated = any((ran.code, ran.output) == (code, result.output) for ran in self.ran)
            self.missing = self.missing if result.answer_query is None else result.missing
            self.ran.append(recorded(code, result))
            self.sink(self.ran[-1])
            turn.cells.append(code)
            turn.outputs.append(result.output or self.profile.say("no_output"))
        if failed:
            return "repeated" if repeated else "failed"
        return "ran" if self.answer is before else "answered"

    def probe(self, query: str) -> str | None:
        """The CSV of a query of our own, unless it fails. It changes nothing, so it is not recorded."""
        seconds = max(LEAST_PROBE_SECONDS, 4 * max(ran.seconds for ran in self.ran))
        cell = f"print(sql({query!r}).to_csv(index=False))"
        result = self.session.run(cell, min(seconds, self.settings.cell_timeout))
        return None if result.failed else result.output.strip()

    def trial(self, code: str, is_first: bool) -> Answer | None:
        """What a cell would answer. It is not recorded, and only the first gets a cell's whole time."""
        self._tried = []
        try:
            seconds = self.meter.for_a_cell
            self.host.load_toolkit(self.session)
            self.session.run(code, seconds if is_first else min(seconds, TRIAL_SECONDS))
            return next(iter(self._tried), None)
        finally:
            self._tried = None

    @contextmanager
    def optional(self, what: str) -> Iterator[None]:
        """Nothing optional may lose an answer: a failure is recorded and passed over."""
        try:
            yield
        except PromptError:
            raise
        except Exception as error:
            self.sink(Skipped(what=what, why=recordable(error)))

    def _answered(self, answer: Answer) -> None:
        if self._tried is not None:
            self._tried.append(answer)
            return
        self.answer = answer
        self.sink(Answered(answer=answer, fingerprint=answer.fingerprint()))

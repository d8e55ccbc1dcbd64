"""The model's session without the model, for `shell`, `replay` and exported scripts."""

import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Self

from harness.config.profile import Profile
from harness.config.settings import Settings
from harness.data.prepare import prepare
from harness.models.connect import open_model
from harness.session import CellResult, HelperError
from harness.solvers.calls import image_reader, reading_request
from harness.solvers.host import Host
from prose.asking import Prompt
from runs import fingerprint
from runs.answer import Answer
from runs.errors import HarnessError
from runs.events import Reading, Replied
from runs.trace import Trace


def recorded_readings(trace: Trace) -> dict[str, str]:
    """What each call of `prose_helper` returned. Format 1 has only the model's replies, by their prompts."""
    if trace.started.format > 1:
        return {read.call: read.model_dump_json(exclude_defaults=True) for read in trace.of(Reading)}
    calls = [event for event in trace.of(Replied) if event.purpose == "reading"]
    return {fingerprint.of_value(call.messages): call.reply.content for call in calls}


class Interactive:
    def __init__(
        self,
        paths: Sequence[Path],
        settings: Settings,
        profile: Profile,
        readings: Mapping[str, str] | None = None,
        analysis: bool = False,
    ) -> None:
        self._latest: Answer | None = None
        self._thread = threading.local()
        self._readings = readings
        self._model = open_model(settings)
        see = image_reader(self._model, settings, profile)
        self.prepared = prepare(paths, settings, _blind if see and readings is not None else see)
        answered = no_answer if analysis else self._answered
        self.host = Host(self.prepared, settings, profile, self._read, answered, readings=readings)
        self._session = self.host.open_session(analysis)

    def __enter__(self) -> Self:
        try:
            self.host.load_toolkit(self._session)
        except HarnessError:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._session.close()
        self._model.close()

    @property
    def answer(self) -> Answer | None:
        """What this thread's cells last saved. A thread that has run no cell gets the last of any."""
        return getattr(self._thread, "answer", self._latest)

    def run(self, code: str) -> CellResult:
        """Run one cell. The result has its `output`, and whether it `failed`."""
        vars(self._thread).setdefault("answer", None)
        self.host.load_toolkit(self._session)
        return self._session.run(code)

    def restart(self) -> None:
        """Forget every variable."""
        self._session.close()

    def _answered(self, answer: Answer) -> None:
        self._thread.answer = self._latest = answer

    def _read(self, prompt: Prompt, _extracting: bool) -> str:
        if self._readings is None:
            return self._model.complete(reading_request(prompt)).content
        reply = self._readings.get(fingerprint.of_value(prompt.messages))
        if reply is None:
            raise HelperError("this reading call was not recorded: the call or the document has changed")
        return reply


def no_answer(_answer: Answer) -> None:
    raise HelperError(
        "A notebook has no answer to write. Print the result, and end with your findings in words."
    )


def _blind(_png: bytes) -> str:
    raise HarnessError(
        "What the model read from this task's pictures is no longer cached; run the task again."
    )

"""The harness's side of a session: send a cell, serve its helpers' calls, and replace a lost worker."""

import threading
import time
from dataclasses import asdict
from pathlib import Path
from typing import Self

from harness.session.api import CellResult, HelperError, Host, Limits
from harness.session.messages import (
    MAX_MESSAGE_BYTES,
    AnswerCall,
    Call,
    Done,
    ProseCall,
    Reply,
    SchemaCall,
    Table,
)
from harness.session.process import WorkerLost, WorkerProcess

MAX_HELPER_CALLS = 500
"""For each cell. The host's time is free, so the clock alone would not end a loop of calls."""
SAVED_AT_ONCE_BYTES = 1 << 18
"""Once a cell has saved this much in answers, only its last further one is saved, as the cell ends."""
LOST = "Python was restarted: all variables and temporary tables are lost."


class Session:
    """A persistent Python session on one database. Its process starts with the first cell.

    Threads may share it: their cells take turns.
    """

    def __init__(self, database: Path, host: Host, limits: Limits) -> None:
        self._database = database.resolve()
        self._host = host
        self._limits = limits
        self._worker: WorkerProcess | None = None
        self._spent = 0.0
        self._turn = threading.Lock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def running(self) -> bool:
        """Whether there is a worker, with the variables of earlier cells."""
        return self._worker is not None

    def close(self) -> None:
        worker, self._worker = self._worker, None
        if worker:
            worker.close()

    def run(self, code: str, seconds: float | None = None) -> CellResult:
        """Run one cell. Whatever the code does is reported in the result, and the session stays usable."""
        with self._turn:
            self._spent = 0.0
            calls = _Calls(self._host)
            try:
                done = self._converse(code, self._limits.seconds if seconds is None else seconds, calls)
            except WorkerLost as lost:
                self.close()
                done = Done(f"{lost} {LOST}", failed=True, queries=[])
            except BaseException:
                self.close()  # The worker is in mid-cell, waiting for a reply that will not come.
                raise
            finally:
                calls.finish()
            output = done.output[: self._limits.output_chars]
            return CellResult(
                output,
                done.failed,
                done.queries,
                self._spent,
                done.figures,
                done.answer_query,
                done.notes,
                done.missing,
            )

    def _converse(self, code: str, seconds: float, calls: "_Calls") -> Done:
        worker = self._worker = self._worker or WorkerProcess(self._database, self._limits)
        outgoing: str | Reply = code
        while True:
            started = time.monotonic()
            try:
                message = worker.exchange(outgoing, seconds - self._spent)
            finally:
                self._spent += time.monotonic() - started
            if isinstance(message, Done):
                return message
            outgoing = calls.reply(message, worker.last_bytes)


class _Calls:
    """One cell's calls of the host, which records what it is asked: a loop must not multiply that."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._count = self._answer_bytes = self._reading_bytes = 0
        self._unsaved: AnswerCall | None = None
        self._readings: dict[str, Reply] = {}

    def reply(self, call: Call, size: int) -> Reply:
        self._count += 1
        try:
            if self._count > MAX_HELPER_CALLS:
                raise HelperError(f"One cell can call the helpers at most {MAX_HELPER_CALLS} times.")
            if isinstance(call, AnswerCall):
                return self._answer(call, size)
            return self._read(call, size) if isinstance(call, ProseCall) else ask_host(self._host, call)
        except HelperError as error:
            return Reply(str(error), failed=True)

    def finish(self) -> None:
        if self._unsaved:
            ask_host(self._host, self._unsaved)

    def _answer(self, call: AnswerCall, size: int) -> Reply:
        if self._answer_bytes > SAVED_AT_ONCE_BYTES:
            self._unsaved = call
        else:
            ask_host(self._host, call)
            self._answer_bytes += size
        return Reply()

    def _read(self, call: ProseCall, size: int) -> Reply:
        if (key := repr(call)) not in self._readings:
            self._reading_bytes += size
            if self._reading_bytes > MAX_MESSAGE_BYTES:
                raise HelperError(f"One cell can give prose_helper at most {MAX_MESSAGE_BYTES >> 20} MB.")
            self._readings[key] = ask_host(self._host, call)
        return self._readings[key]


def ask_host(host: Host, call: Call) -> Reply:
    from runs.answer import Answer  # Late, because the worker imports this package too.

    match call:
        case SchemaCall():
            search = getattr(host, "search", None) if call.search else None
            return Reply(search(call.search) if search else host.schema(call.table))
        case AnswerCall():
            host.answered(Answer(columns=call.answer.columns, rows=call.answer.rows))
            return Reply()
        case ProseCall():
            arguments = asdict(call)
            del arguments["kind"]
            if call.rows is None:
                del arguments["rows"]
            result = host.prose(arguments)
            return Reply(result.text, {name: Table(t.columns, t.rows) for name, t in result.tables.items()})

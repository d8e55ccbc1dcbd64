"""The harness's side of a session: send a cell, serve its helpers' calls, and replace a lost worker."""

import time
from dataclasses import asdict
from pathlib import Path
from typing import Self

from harness.session.api import CellResult, HelperError, Host, Limits
from harness.session.messages import AnswerCall, Call, Done, ProseCall, Reply, SchemaCall, Table
from harness.session.process import WorkerLost, WorkerProcess

MAX_HELPER_CALLS = 500
"""For each cell. The host's time is free, so the clock alone would not end a loop of calls."""
LOST = "Python was restarted: all variables and temporary tables are lost."


class Session:
    """A persistent Python session on one database. Its process starts with the first cell."""

    def __init__(self, database: Path, host: Host, limits: Limits) -> None:
        self._database = database.resolve()
        self._host = host
        self._limits = limits
        self._worker: WorkerProcess | None = None
        self._spent = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def running(self) -> bool:
        """Whether there is a worker, with the variables of earlier cells."""
        return self._worker is not None

    def close(self) -> None:
        if self._worker:
            self._worker.close()
            self._worker = None

    def run(self, code: str, seconds: float | None = None) -> CellResult:
        """Run one cell. Whatever the code does is reported in the result, and the session stays usable."""
        self._spent = 0.0
        try:
            done = self._converse(code, self._limits.seconds if seconds is None else seconds)
        except WorkerLost as lost:
            self.close()
            done = Done(f"{lost} {LOST}", failed=True, queries=[])
        except BaseException:
            self.close()  # The worker is in mid-cell, waiting for a reply that will not come.
            raise
        output = done.output[: self._limits.output_chars]
        return CellResult(output, done.failed, done.queries, self._spent, done.figures)

    def _converse(self, code: str, seconds: float) -> Done:
        self._worker = self._worker or WorkerProcess(self._database, self._limits)
        outgoing: str | Reply = code
        calls = 0
        while True:
            started = time.monotonic()
            try:
                message = self._worker.exchange(outgoing, seconds - self._spent)
            finally:
                self._spent += time.monotonic() - started
            if isinstance(message, Done):
                return message
            calls += 1
            outgoing = self._reply(message, calls)

    def _reply(self, call: Call, calls: int) -> Reply:
        if calls > MAX_HELPER_CALLS:
            return Reply(f"One cell can call the helpers at most {MAX_HELPER_CALLS} times.", failed=True)
        try:
            return ask_host(self._host, call)
        except HelperError as error:
            return Reply(str(error), failed=True)


def ask_host(host: Host, call: Call) -> Reply:
    from runs.answer import Answer  # Late, because the worker imports this package too.

    match call:
        case SchemaCall():
            return Reply(host.schema(call.table))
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

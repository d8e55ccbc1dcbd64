"""The helpers of a notebook that runs in Jupyter."""

import logging
import threading
from collections.abc import Callable
from functools import partial, wraps
from typing import ParamSpec, TypeVar

from harness.session.analysis import style
from harness.session.analysis.helpers import Analyst
from harness.session.database import Database
from harness.session.helpers import Helpers
from harness.session.session import ask_host
from harness.solvers.interactive import Interactive

P = ParamSpec("P")
T = TypeVar("T")


class Data:
    """Threads may share it: their calls take turns at its one connection."""

    def __init__(self, opened: Interactive) -> None:
        prepared = opened.prepared
        helpers = Helpers(
            Database(f"{prepared.database.as_uri()}?mode=ro&immutable=1"), partial(ask_host, opened.host)
        )
        analyst = Analyst(helpers.sql)
        self._turn = threading.RLock()
        self.schema, self.sql = self._in_turn(helpers.schema), self._in_turn(helpers.sql)
        self.prose_helper = self._in_turn(helpers.prose_helper)
        self.predict, self.forecast = self._in_turn(analyst.predict), self._in_turn(analyst.forecast)
        style.use()
        for warning in prepared.warnings:
            logging.getLogger("harness").warning(warning)

    def _in_turn(self, helper: Callable[P, T]) -> Callable[P, T]:
        @wraps(helper)
        def call(*args: P.args, **options: P.kwargs) -> T:
            with self._turn:
                return helper(*args, **options)

        return call

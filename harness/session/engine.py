"""A guarded SQLite connection that counts its work, so that an optional query can be given a budget.

Work is counted in steps of SQLite's virtual machine and not in seconds, so a replay does as its run did.
"""

import math
import sqlite3
from dataclasses import dataclass
from typing import Any

from harness.session import functions

PROGRESS_STEPS = 100_000
READING_PRAGMAS = {
    *("table_info", "table_xinfo", "table_list", "foreign_key_list", "database_list", "data_version"),
    *("index_info", "index_xinfo", "index_list", "function_list", "collation_list"),
}


@dataclass
class Rows:
    names: list[str]
    rows: list[tuple[Any, ...]]
    steps: int = 0


class Engine:
    def __init__(self, uri: str) -> None:
        self.steps = 0
        """All the work so far."""
        self._last_step = math.inf
        self.connection = sqlite3.connect(uri, uri=True, isolation_level=None, check_same_thread=False)
        self.connection.execute("PRAGMA temp_store = MEMORY")
        self.connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        self.connection.set_authorizer(_authorize)
        # Python handles a signal only while it runs Python code, so this also lets a long query be stopped.
        self.connection.set_progress_handler(self._is_spent, PROGRESS_STEPS)
        functions.register(self.connection)

    def run(self, statement: str, params: Any = (), budget: float = math.inf) -> Rows:
        start, self._last_step = self.steps, self.steps + budget
        try:
            cursor = self.connection.execute(statement, params)
            return Rows(
                [column[0] for column in cursor.description or []], cursor.fetchall(), self.steps - start
            )
        finally:
            self._last_step = math.inf

    def accepts(self, statement: str, params: Any = ()) -> bool:
        try:
            self.connection.execute(f"EXPLAIN {statement}", params)
        except sqlite3.Error:
            return False
        return True

    def _is_spent(self) -> bool:
        self.steps += PROGRESS_STEPS
        return self.steps > self._last_step


def _authorize(action: int, subject: str | None, *_: str | None) -> int:
    """The file is open read-only, so only other files and the settings need guarding."""
    setting = action == sqlite3.SQLITE_PRAGMA and str(subject).lower() not in READING_PRAGMAS
    return sqlite3.SQLITE_DENY if setting or action == sqlite3.SQLITE_ATTACH else sqlite3.SQLITE_OK

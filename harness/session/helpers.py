"""The four functions that a cell can call, as they run inside the worker."""

from collections import deque
from collections.abc import Callable, Iterable, Mapping
from itertools import accumulate

import pandas as pd

from harness.session.answers import to_table
from harness.session.api import HelperError
from harness.session.database import Database
from harness.session.meaning.notes import QueryNote
from harness.session.messages import AnswerCall, Call, ProseCall, Reply, SchemaCall
from harness.session.origins import Origins
from harness.session.output import Text
from scouting.notation.names import quote

MAX_NOTES, MAX_MISSING_CHARS = 20, 300
MAX_SEARCH_CHARS = 2000
MAX_QUERIES = 1000
MAX_QUERY_CHARS = 1_000_000
"""How many of a cell's queries are reported, and how much text in all: the last ones."""


class Helpers:
    def __init__(self, database: Database, call_host: Callable[[Call], Reply]) -> None:
        self._database = database
        self._call_host = call_host
        self._queries: deque[str] = deque(maxlen=MAX_QUERIES)
        self._notes: deque[QueryNote] = deque(maxlen=MAX_NOTES)
        self._origins = Origins()
        self.missing = ""
        self.answer_query: str | None = None
        """The query behind the answer that the running cell last wrote."""

    def schema(self, table: str | None = None, search: str = "") -> str:
        """All tables in brief, one in full, or those that best match some words."""
        if search:
            return Text(self._call(SchemaCall(None, str(search)[:MAX_SEARCH_CHARS])).text)
        temporary = self._database.columns("temp")
        if table is None:
            lines = [f"{name} (temporary): {', '.join(columns)}" for name, columns in temporary.items()]
            return Text("\n".join([self._call(SchemaCall(None)).text, *lines]))
        if not isinstance(table, str):
            raise HelperError("schema() takes the name of one table, or nothing.")
        if table.lower() in map(str.lower, temporary):
            return Text(self._database.describe_temporary(table))
        return Text(self._call(SchemaCall(table)).text)

    def sql(self, query: str, params: Iterable[object] | dict[str, object] = ()) -> pd.DataFrame:
        """A read-only SQLite query, as a DataFrame. Temporary tables last for the session."""
        if not isinstance(query, str):
            raise HelperError(f"sql() takes the text of a query, not a {type(query).__name__}.")
        frame = self._database.query(query, params)
        self._queries.append(query)
        for note in (note for note in self._database.notes if note not in self._notes):
            print(f"Note: {note}.")
            self._notes.append(note)
        self._origins.remember(query, frame)
        return frame

    def write_answer(self, df: object, missing: str = "") -> None:
        """Save the answer: a DataFrame, Series, list or single value. A later call replaces it.

        With `missing`, it is only a guess, since the data lacks that.
        """
        answer = to_table(df, self._database.real_columns)
        query = self._origins.of(df, answer)
        self._database.show_as_written(answer, query)
        self._call(AnswerCall(answer))
        self.answer_query, self.missing = query[:MAX_QUERY_CHARS], str(missing or "")[:MAX_MISSING_CHARS]

    def prose_helper(
        self,
        request: str = "",
        doc: str | None = None,
        mode: str = "answer",
        *,
        columns: Iterable[str] | None = None,
        name: str | None = None,
        query: str | None = None,
        labels: Iterable[str] | None = None,
    ) -> str | pd.DataFrame:
        """Read the documents. The modes are answer, table, label, search and preview."""
        doc, name = (None if text is None else str(text) for text in (doc, name))
        if name is not None:
            self._database.require_free(name)
        rows = None
        if mode == "label":
            if query is None:
                raise HelperError(
                    'mode="label" needs query="SELECT ...", the rows to label, and labels=[...].'
                )
            rows = to_table(self.sql(query), self._database.real_columns)
        reply = self._call(
            ProseCall(str(request or ""), doc, str(mode), _names(columns), name, _names(labels), rows)
        )
        if not reply.tables:
            return Text(reply.text)
        for table_name, table in reply.tables.items():
            self._database.add_temporary(table_name, table)
        print(reply.text)
        return self._database.query(f"SELECT * FROM temp.{quote(next(iter(reply.tables)))}")

    def take_notes(self) -> list[QueryNote]:
        notes = list(self._notes)
        self._notes.clear()
        return notes

    def take_queries(self) -> list[str]:
        queries = list(self._queries)
        self._queries.clear()
        excess = sum(chars > MAX_QUERY_CHARS for chars in accumulate(map(len, reversed(queries))))
        return queries[excess:]

    def _call(self, call: Call) -> Reply:
        reply = self._call_host(call)
        if reply.failed:
            raise HelperError(reply.text)
        return reply


def _names(names: Iterable[str] | None) -> list[str] | dict[str, str] | None:
    """Names, or by name their descriptions."""
    if isinstance(names, str):
        return [name.strip() for name in names.split(",")]
    if isinstance(names, Mapping):
        return {str(name): _description(note) for name, note in names.items()}
    return None if names is None else [str(name) for name in names]


def _description(note: object) -> str:
    return f"one of: {' | '.join(map(str, note))}" if isinstance(note, list | tuple) else str(note or "")

"""Which of a session's queries an answer came from."""

from collections import deque

import pandas as pd

from harness.session.messages import Table

MARK = "query"
"""The key in a frame's `attrs`, which pandas carries through sorting, filtering and selection."""
QUERIES_KEPT, ROWS_KEPT = 50, 20


class Origins:
    def __init__(self) -> None:
        self._results: deque[tuple[str, set[int]]] = deque(maxlen=QUERIES_KEPT)

    def remember(self, query: str, frame: pd.DataFrame) -> None:
        first = frame.iloc[:ROWS_KEPT].to_numpy(dtype=object).ravel()
        self._results.append((query, set(map(hash, first))))
        frame.attrs[MARK] = query

    def of(self, given: object, answer: Table) -> str:
        """The query of the frame, else the last whose result held the answer's first row, else the last."""
        if isinstance(given, pd.DataFrame | pd.Series) and MARK in given.attrs:
            return str(given.attrs[MARK])
        wanted = {hash(value) for row in answer.rows[:1] for value in row if value is not None}
        holding = [query for query, values in self._results if wanted <= values]
        return "".join((holding or [query for query, _ in self._results])[-1:])

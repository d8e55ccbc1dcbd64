"""Fewer requests at once while a server is overloaded."""

import threading

OVERLOAD_STREAK = 3
"""A full server refuses request after request. Scattered refusals say nothing about its capacity."""
SLOW_GROWTH = 1 / 16


class Throttle:
    """Admits at most `limit` requests. It falls to what the server is serving, and grows by one a round."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._limit = float(most)
        self._in_flight = 0
        self._growth = 1.0
        self._streak = 0
        self._changed = threading.Condition()

    @property
    def limit(self) -> int:
        return int(self._limit)

    def __enter__(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._in_flight < self.limit)
            self._in_flight += 1

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._in_flight -= 1
            self._changed.notify()

    def succeeded(self) -> None:
        with self._changed:
            self._streak = 0
            self._limit = min(self._most, self._limit + self._growth / self.limit)
            self._changed.notify()

    def overloaded(self) -> None:
        with self._changed:
            self._streak += 1
            if self._streak >= OVERLOAD_STREAK:
                self._limit = max(1, min(self.limit - 1, self._in_flight))

    def crowded(self, limit: int) -> None:
        """A request that was sent under `limit` has failed for want of shared memory.

        All in flight fail together, and their work is lost, so the limit grows back slowly.
        """
        with self._changed:
            self._limit, self._growth = min(self._limit, max(1, limit // 2)), SLOW_GROWTH

"""Telling the user how far a long load has come."""

import logging
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

PAUSE_SECONDS = 3
LEAST_ITEMS = 10

log = logging.getLogger("harness")


def shown(doing: str, items: Iterable[T], total: int) -> Iterator[T]:
    said = time.monotonic()
    for done, item in enumerate(items):
        if total >= LEAST_ITEMS and time.monotonic() - said >= PAUSE_SECONDS:
            log.info(f"{doing}: {done:,} of {total:,}")
            said = time.monotonic()
        yield item

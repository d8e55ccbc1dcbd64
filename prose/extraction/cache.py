"""Results kept for other attempts. An entry appears whole, and is safe to delete."""

import hashlib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import TypeVar

from filelock import FileLock
from pydantic import BaseModel, ValidationError

from prose.document import Document
from prose.reader import Reader

VERSION = 1
"""Raise it when the same inputs would give another result."""

Kept = TypeVar("Kept", bound=BaseModel)


def kept(
    reader: Reader, document: Document, job: object, shape: type[Kept], make: Callable[[], Kept]
) -> Kept:
    """What `make` gives, made once however many attempts want it. An unwritable cache is passed over."""
    options = reader.options
    if options.cache is None:
        return make()
    inputs = (VERSION, job, reader.templates, options.cache_key, options.cell_by_cell, options.reading_chars)
    path = (
        options.cache
        / f"{hashlib.sha256((repr(inputs) + document.model_dump_json()).encode()).hexdigest()}.json"
    )
    with ExitStack() as stack:
        with suppress(OSError, ValidationError):
            path.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(path.with_suffix(".lock")))
            return shape.model_validate_json(path.read_bytes())
        made = make()
        with suppress(OSError):
            path.with_suffix(".tmp").write_bytes(made.model_dump_json().encode())
            path.with_suffix(".tmp").replace(path)
        return made

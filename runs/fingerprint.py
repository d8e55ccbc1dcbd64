"""SHA-256 fingerprints of files and values."""

import hashlib
import json
from pathlib import Path


def of_file(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def of_text(text: str) -> str:
    """The same as `of_file` for a file that holds `text` in UTF-8."""
    return hashlib.sha256(text.encode()).hexdigest()


def of_value(value: object) -> str:
    """The fingerprint of anything that JSON can hold."""
    return of_text(json.dumps(value, sort_keys=True))

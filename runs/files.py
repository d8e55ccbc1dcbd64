"""Files that appear whole or not at all."""

import uuid
from pathlib import Path


def write_atomically(path: Path, text: str) -> None:
    """Replace `path` with `text` in UTF-8. A crash or a full disk leaves the old content."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{uuid.uuid4().hex}.tmp")
    try:
        draft.write_bytes(text.encode())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)

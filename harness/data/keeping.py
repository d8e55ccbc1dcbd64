"""Adding a verified example to dataset.toml, whose other lines and comments stay as they are."""

import codecs
from collections.abc import Callable
from pathlib import Path

import tomlkit
from tomlkit.items import Array

from harness.data.dataset import MAX_BYTES, Example, read_dataset
from runs.errors import HarnessError
from runs.files import write_atomically


def keep(example: Example, path: Path, is_same: Callable[[str], bool], private: bool) -> None:
    """It replaces, or else follows, the last example whose question `is_same`."""
    exists = path.exists()
    document = tomlkit.parse(text := read_dataset(path).text if exists else "")
    examples = document.get("examples")
    same = [each["sql"].as_string() for each in examples or () if is_same(each["question"])]
    if same and text.count(same[-1]) == 1:  # tomlkit would move an example that stands apart from the others
        text = text.replace(same[-1], tomlkit.string(example.sql).as_string())
    elif isinstance(examples, Array):
        examples.append(example.model_dump())
        text = tomlkit.dumps(document)
    else:
        added = "\n" * (not text.endswith("\n")) + "\n" if text else ""
        added += tomlkit.dumps({"examples": [example.model_dump()]})
        text += added.replace("\n", "\r\n") if "\r\n" in text else added
    mark = codecs.BOM_UTF8 * (exists and path.read_bytes().startswith(codecs.BOM_UTF8))
    if len(content := mark + text.encode()) > MAX_BYTES:
        raise HarnessError(f"{path} would be larger than {MAX_BYTES // 10**6} MB; remove some examples.")
    write_atomically(path, content, private=private and not exists)

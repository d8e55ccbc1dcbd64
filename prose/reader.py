"""Reading calls: prompts made from files, and constraints on the reply."""

import re
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import jinja2

from prose.asking import Ask, Prompt
from prose.errors import ProseError
from prose.options import Options

PROMPTS = Path(__file__).parent / "prompts"

_TURN = re.compile(r"^\[(system|user|assistant)\]\n", re.M)

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class Reader:
    def __init__(self, ask: Ask, options: Options) -> None:
        self.options = options
        self._ask = ask
        folders = [PROMPTS, options.prompts] if options.prompts else [PROMPTS]
        self._templates = {
            path.stem: (folder / path.name).read_text(encoding="utf-8-sig")
            for folder in folders
            for path in sorted(PROMPTS.glob("*.jinja"))
            if (folder / path.name).is_file()
        }

    def ask(
        self, template: str, max_tokens: int, fields: dict[str, Any], pattern: str | None, /, **values: object
    ) -> str:
        """Ask for a JSON object with `fields`, or from the embedded engine for a match of `pattern`."""
        return self._ask(Prompt(self._messages(template, values), max_tokens, json_object(fields), pattern))

    def each(self, work: Callable[[Item], Outcome], items: Iterable[Item]) -> list[Outcome]:
        """Do `work` on every item in parallel. The first failure cancels what has not begun."""
        if self.options.workers <= 1:
            return [work(item) for item in items]
        with ThreadPoolExecutor(self.options.workers) as pool:
            return list(pool.map(work, items))

    def _messages(self, template: str, values: dict[str, object]) -> list[dict[str, str]]:
        # Turns are cut before rendering, so a document that holds "[system]" cannot open one.
        opening, *parts = _TURN.split(self._templates[template])
        turns = [("user", opening)] if opening.strip() else []
        turns += zip(parts[::2], parts[1::2], strict=True)
        try:
            return [
                {"role": role, "content": _compiled(source).render(values).strip()} for role, source in turns
            ]
        except jinja2.TemplateError as error:
            raise ProseError(
                f"The prompt {template}.jinja cannot be rendered ({error}); correct it."
            ) from error


@cache
def _compiled(source: str) -> jinja2.Template:
    return jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True).from_string(source)


def json_object(fields: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": fields, "required": list(fields), "additionalProperties": False}


def any_of(choices: Iterable[str]) -> str:
    """A pattern for exactly these strings. Python's `re.escape` would escape more than Rust allows."""
    escaped = (re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", choice) for choice in choices)
    return f"({'|'.join(escaped)})"

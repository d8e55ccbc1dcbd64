"""Reading calls: prompts made from files, constraints on the reply, and generous parsing of it."""

import json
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
NOTHING = "not stated"

_TURN = re.compile(r"^\[(system|user|assistant)\]\n", re.M)
_REFUSAL = re.compile(
    r"(not (stated|given|found|known|mentioned|specified|available)\b.*"
    r"|none|null|n/a|unknown|未提及|未知|)\W*",
    re.I | re.S,
)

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


def bare(reply: str) -> str:
    """The reply without reasoning or code fences."""
    return re.sub(r"```\w*", "", reply.rpartition("</think>")[2]).strip()


def json_in(reply: str) -> object:
    """The first JSON object or array in a reply, or None."""
    reply = bare(reply)
    start = re.search(r"[{\[]", reply)
    if not start:
        return None
    try:
        return json.JSONDecoder(strict=False).raw_decode(reply, start.start())[0]
    except (ValueError, RecursionError):
        return None


def field_in(reply: str, name: str) -> str:
    """One field of a JSON reply, even of one cut off. A reply in plain words is itself the field."""
    found = json_in(reply)
    if isinstance(found, dict):
        value = found.get(name, next(iter(found.values()), None))
        return ", ".join(map(str, value)) if isinstance(value, list) else "" if value is None else str(value)
    if cut_off := re.search(rf'"{name}"\s*:\s*"([^"]*)', reply):
        return cut_off[1]
    return re.sub(rf"^{name}\s*:", "", bare(reply), flags=re.I).strip().partition("\n")[0].strip('"*` ')


def says_nothing(reply: str) -> bool:
    return bool(_REFUSAL.fullmatch(reply.strip()))

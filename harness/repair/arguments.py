"""From a call's arguments, however they were encoded or wrapped, to intents."""

import ast
import json
import re
from dataclasses import replace

from harness.repair.intent import UNNAMED, Intent
from harness.repair.loose_json import Reader
from harness.repair.names import HELPERS, tool_for
from harness.repair.pythonic import from_pythonic
from harness.repair.syntax import expression, is_sound

NAME_KEYS = ("name", "tool", "tool_name", "function", "action", "recipient_name")
ENVELOPES = (
    *("tool_calls", "tool_call", "function_call", "function"),
    *("arguments", "parameters", "args", "params", "action_input", "tool_input", "properties"),
)
JSON_START = r"""(?:\[\s*+)?\{\s*+(?:["'“]?[\w.-]++["'”]?\s*+[:=]|\}|["']?\w*+["']?\Z)"""
STARTS_AS_JSON = re.compile(rf"\s*+{JSON_START}")
ANOTHER_VALUE = re.compile(rf"[\s,;]*+(?={JSON_START})")
NO_OPENING_BRACE = re.compile(r"""\s*+(["']\w++["']\s*+:|code["']?:\s*+["'])""")
ESCAPED_JSON = re.compile(r'\s*+"?\{\s*+\\"')
MAX_WRAPPINGS = 6
STRICT = json.JSONDecoder()
MAX_STRICT_TRY = 20_000
"""Characters tried as strict JSON at a time within a text, since json's errors cost the text's length."""


def from_arguments(name: str, text: str, depth: int = 0) -> list[Intent]:
    """The calls in `text`, which should have been one JSON object."""
    if depth > MAX_WRAPPINGS:
        return [Intent(name, {})]
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return _from_broken(name, text, depth)
    if isinstance(value, str):
        return _after("encoded_twice", _from_string(name, value, depth + 1))
    return _unwrap(name, value, depth)


def read_json(name: str, text: str, start: int, depth: int = 0) -> tuple[list[Intent], int]:
    """The calls in the JSON values that follow each other from `start`, and where they end."""
    intents: list[Intent] = []
    end = start
    while following := ANOTHER_VALUE.match(text, end):
        value, reader = _read_value(text, following.end())
        for intent in _unwrap(name, value, depth):
            ending = intent.ending if reader.ending == "closed" else reader.ending
            intents.append(replace(intent, ending=ending).after(*dict.fromkeys(reader.rules)))
        end = reader.position
    return intents, end


def _read_value(text: str, start: int) -> tuple[object, Reader]:
    try:
        value, length = STRICT.raw_decode(text[start : start + MAX_STRICT_TRY])
    except (ValueError, RecursionError):
        reader = Reader(text, start)
        return reader.value(), reader
    return value, Reader(text, start + length)


def _from_broken(name: str, text: str, depth: int) -> list[Intent]:
    text = re.sub(r"\A\s*+(?:```json\b|<[\w|=]++>(?=\s*+\{))", "", text)
    if NO_OPENING_BRACE.match(text):
        return _after("unbalanced_json", read_json(name, "{" + text, 0, depth)[0])
    if ESCAPED_JSON.match(text):
        once = re.sub(r'\\(["\\])', r"\1", text.strip().strip('"'))
        return _after("encoded_twice", from_arguments(name, once, depth + 1))
    if STARTS_AS_JSON.match(text):
        intents = read_json(name, text, 0, depth)[0]
        return [intent if intent.rules else intent.after("unbalanced_json") for intent in intents]
    if intents := from_pythonic(f"python({text})" if text.startswith("code=") else text):
        return intents
    if isinstance(node := expression(text), ast.Constant):
        return [Intent(name, {UNNAMED: node.value}, ("wrong_quotes",))]
    whole = is_sound(text) or not text.strip()
    return [Intent(name, {UNNAMED: text}, ("raw_arguments",), "closed" if whole else "open")]


def _from_string(name: str, text: str, depth: int) -> list[Intent]:
    """The calls in a string that stood where an object belongs: more JSON, or the code itself."""
    if STARTS_AS_JSON.match(text) or ESCAPED_JSON.match(text) or isinstance(expression(text), ast.Constant):
        return from_arguments(name, text, depth)
    return [Intent(name, {UNNAMED: text})]


def _unwrap(name: str, value: object, depth: int) -> list[Intent]:
    if depth > MAX_WRAPPINGS:
        return [Intent(name, {})]
    if isinstance(value, str):
        return _from_string(name, value, depth + 1)
    if isinstance(value, list) and value and all(isinstance(item, dict) for item in value):
        return [
            intent.after("wrapped_arguments") for item in value for intent in _unwrap(name, item, depth + 1)
        ]
    if not isinstance(value, dict):
        return [Intent(name, {UNNAMED: value} if value else {}, ("raw_arguments",))]
    named = next((value[key] for key in NAME_KEYS if isinstance(value.get(key), str)), "")
    envelopes = [key for key in ENVELOPES if key in value and value[key] != named]
    envelopes += ["input"] * isinstance(value.get("input"), dict)
    if envelopes and not isinstance(value.get("code"), str):
        inner = _unwrap(named or name, value[envelopes[0]], depth + 1)
        return _after("wrapped_arguments", inner) if name and not depth else inner
    if len(value) == 1:
        [(key, only)] = value.items()
        if isinstance(only, dict) and (tool_for(name) not in HELPERS or "query" in only):
            return _after("wrapped_arguments", _unwrap(name or tool_for(key), only, depth + 1))
    if tool_for(named) and not name:
        return [Intent(named, {key: item for key, item in value.items() if item != named and key != "type"})]
    return [Intent(name, value)]


def _after(rule: str, intents: list[Intent]) -> list[Intent]:
    return [intent.after(rule) for intent in intents]

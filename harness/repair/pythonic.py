"""Calls written as Python, such as `[python(code="...")]` from Llama and Gemma."""

import ast
import re

from harness.repair.intent import UNNAMED, Intent
from harness.repair.loose_json import Reader
from harness.repair.names import HELPERS
from harness.repair.syntax import expression

BADLY_QUOTED = re.compile(r"""\[?python\(code=((["']).*\2)\)\]?""", re.DOTALL)


def from_pythonic(text: str) -> list[Intent]:
    """The calls that `text` consists of. Empty for ordinary code."""
    match expression(text):
        case ast.List(nodes):
            intents = [intent for node in nodes if (intent := _literal_call(node))]
            return intents if len(intents) == len(nodes) else []
        case ast.Call(ast.Name("print"), [node]) | (ast.Call() as node):
            intent = _literal_call(node)
            return [intent] if intent and _cannot_be_code(intent) else []
        case None if quoted := BADLY_QUOTED.fullmatch(text.strip()):
            reader = Reader(quoted[1])
            return [Intent("python", {"code": reader.value()}, ("pythonic", *reader.rules), reader.ending)]
    return []


def _cannot_be_code(intent: Intent) -> bool:
    if intent.name == "write_answer":
        return "query" in intent.arguments
    return intent.name == "python" or (intent.name not in HELPERS and set(intent.arguments) == {"code"})


def _literal_call(node: ast.expr) -> Intent | None:
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name), [] | [_] as positional, keywords):
            nodes = {UNNAMED: positional[0]} if positional else {}
            nodes |= {keyword.arg or UNNAMED: keyword.value for keyword in keywords}
            try:
                arguments = {key: ast.literal_eval(value) for key, value in nodes.items()}
            except (ValueError, TypeError, RecursionError):
                return None
            if name == "python" and isinstance(sent := arguments.get(UNNAMED), dict):
                arguments = {str(key): value for key, value in sent.items()}
            return Intent(name, arguments, ("pythonic",))
    return None

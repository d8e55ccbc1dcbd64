"""From the grammars and patterns that the embedded engine takes to GBNF, which servers take.

Rules with parameters and substrings have no counterpart, so there the result allows more.
"""

import importlib
import json
import re
from typing import Any

TOKEN = re.compile(
    r"""(?P<text>"(?:[^"\\]|\\.)*") | /(?P<regex>(?:[^/\\]|\\.)+)/ | ~(?P<least>\d+)\.\.(?P<most>\d+)
    | (?P<substring>%regex.*) | (?P<dropped>::\w+(?:\(\d+\))? | %if\ \S+)
    | (?P<name>[A-Za-z]\w*) | [()|?*+]""",
    re.VERBOSE,
)
RULE = re.compile(r"(\w+)(?:::_)? ?: (.*)")
CATEGORIES = {"CATEGORY_DIGIT": "0-9", "CATEGORY_SPACE": r" \t\r\n", "CATEGORY_WORD": "0-9A-Za-z_"}
IN_BRACKETS = {"\n": r"\n", "\r": r"\r", "\t": r"\t", "^": r"\x5e", "-": r"\x2d"} | {
    c: f"\\{c}" for c in "\\[]"
}
PARSER: Any = importlib.import_module("re._parser")


def from_lark(grammar: str) -> str:
    rules = RULE.finditer(re.sub(r"\n\s+\|", " |", grammar))
    return "".join(
        f"{_name(rule[1])} ::= {' '.join(map(_token, TOKEN.finditer(rule[2])))}\n" for rule in rules
    )


def from_pattern(pattern: str) -> str:
    return f"root ::= {_sequence(PARSER.parse(pattern))}\n"


def _name(name: str) -> str:
    return "root" if name == "start" else name.replace("_", "-")


def _token(token: re.Match[str]) -> str:
    match token.lastgroup:
        case "text":
            return _text(json.loads(token[0]))
        case "regex":
            return _sequence(PARSER.parse(token["regex"]))
        case "most":
            return f"{{{token['least']},{token['most']}}}"
        case "substring":
            return r'[^"\\\n]*'
        case "dropped":
            return ""
    return _name(token[0])


def _sequence(items: Any, any_case: bool = False) -> str:
    return f"({' '.join(_item(str(kind), value, any_case) for kind, value in items) or _text('')})"


def _item(kind: str, value: Any, any_case: bool) -> str:
    match kind:
        case "LITERAL":
            letter = chr(value)
            return f"[{letter.lower()}{letter.upper()}]" if any_case and letter.isalpha() else _text(letter)
        case "NOT_LITERAL":
            return f"[^{_escaped(value)}]"
        case "ANY":
            return r"[^\n]"
        case "IN":
            return f"[{''.join(_member(str(part), given) for part, given in value)}]"
        case "BRANCH":
            return f"({' | '.join(_sequence(branch, any_case) for branch in value[1])})"
        case "SUBPATTERN":
            return _sequence(value[3], any_case or bool(value[1] & re.IGNORECASE))
        case "MAX_REPEAT":
            least, most, body = value
            return f"{_sequence(body, any_case)}{{{least},{'' if most == PARSER.MAXREPEAT else most}}}"
    raise ValueError(f"a grammar cannot hold {kind}")


def _member(kind: str, value: Any) -> str:
    match kind:
        case "NEGATE":
            return "^"
        case "RANGE":
            return "-".join(map(_escaped, value))
        case "CATEGORY":
            return CATEGORIES[str(value)]
    return _escaped(value)


def _text(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _escaped(code: int) -> str:
    """Within brackets, by the few escapes that every server reads alike."""
    return IN_BRACKETS.get(chr(code), chr(code))

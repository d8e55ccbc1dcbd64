"""Finds the calls written into a text, in one pass from left to right."""

import re
import textwrap
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import NamedTuple

from harness.repair.arguments import (
    ANOTHER_VALUE,
    ENVELOPES,
    NAME_KEYS,
    NO_OPENING_BRACE,
    from_arguments,
    read_json,
)
from harness.repair.code import mend
from harness.repair.intent import UNNAMED, Ending, Intent
from harness.repair.pythonic import from_pythonic
from harness.repair.syntax import is_program, is_query, is_sound

Piece = str | Intent
Found = tuple[list[Intent], int]
"""The calls that begin at an opening mark, and where they end."""

NAME = r"(?P<name>[\w.:-]{1,80}+)"
PREFIX = r"(?:\w{1,20}:|｜DSML｜)?"
XML_NAME = rf"""(?:(?:\s++name)?\s*+=\s*+|[: ]|>(?=\w++>))["']?{NAME}["']?(?: \w++="\w++")*+(?: ?>|=)?"""
PARAMETER_TAG = rf"(?:<{PREFIX}|(?=parameter=\w++>))(?:param(?:eter)?|arg(?:ument)?)"
PARAMETER = re.compile(rf"\s*+{PARAMETER_TAG}{XML_NAME}|\s*+<(?P<tag>code|query|parameter)>")
GLM_KEY = re.compile(rf"\s*+<arg_key>\s*+{NAME}\s*+(?:</arg_key>)?\s*+<arg_value>")
VALUE_END = rf"</{PREFIX}(?:param|arg_value|argument|code|query)\w*+>?"
CALL_END = rf"{VALUE_END}|</{PREFIX}(?:function|invoke|tool_call|python|execute)\w*+>?|<[|｜][^<>\n]{{1,40}}>"
NEXT_START = r"(?=<(?:parameter=|function=|tool_call>|arg_key>))"
SPARE_ENDS = re.compile(rf"(?:\s*+{VALUE_END})*+")
LINE_END = re.compile(r"[ \t}\]]*+(?:\r?\n|<|\Z)")
LANGUAGE = r"(?P<language>[\w+-]{1,20}+(?=[ \t]*+\r?$)|(?i:python|sql|json)(?= ))?"
FENCE = rf"(?P<marks>`{{3,}}+|^~{{3,}}+)[ \t]?{LANGUAGE}"
NEXT_FENCE = re.compile(rf"\s*+{FENCE}", re.MULTILINE)
CALL_KEYS = "|".join([*NAME_KEYS, *ENVELOPES, "type", "id", "thought", "code", "language", "python"])
PYTHON_FENCES = ("python", "python3", "py", "ipython", "pycon", "tool_code")
SQL_FENCES = ("sql", "sqlite", "sqlite3", "mysql", "postgresql")
CALL_FENCES = ("", "json", "xml", "tool_call", "tool", "function", *PYTHON_FENCES)
MAX_ENDS = 6
"""How many closing marks may turn out to be text inside the code."""


class Format(NamedTuple):
    rule: str
    opening: str
    read: Callable[[str, re.Match[str]], Found]


def scan(text: str, *, fences: bool = True) -> list[Piece]:
    """`text` as prose and calls, in order."""
    pieces: list[Piece] = []
    prose_start = position = 0
    while opening := _any_opening(fences).search(text, position):
        rule, pattern, read = FORMATS[int(str(opening.lastgroup).removeprefix("format"))]
        intents, end = read(text, re.compile(pattern, re.MULTILINE).match(text, opening.start()) or opening)
        position = max(end, opening.end())
        if intents:
            pieces.append(text[prose_start : opening.start()])
            pieces += [intent.after(rule) if rule else intent for intent in intents]
            prose_start = position
    return [*pieces, text[prose_start:]]


@cache
def _any_opening(fences: bool) -> re.Pattern[str]:
    openings = {
        f"format{index}": re.sub(r"\(\?P<\w+>", "(?:", format.opening)
        for index, format in enumerate(FORMATS)
        if fences or format.read is not _fence
    }
    return re.compile("|".join(f"(?P<{name}>{opening})" for name, opening in openings.items()), re.MULTILINE)


def _until(closer: str, text: str, start: int) -> tuple[str, Ending, int]:
    """The text up to its closing mark. A mark inside one of the code's strings or comments is passed over."""
    marks = re.compile(rf"^[ \t]*+(?P<first>{closer})|(?:{closer})(?![ \t]*+\w)", re.MULTILINE)
    ends = list(islice(marks.finditer(text, start), MAX_ENDS))
    after_code = (end for end in ends if is_sound(mend(text[start : end.start()])[0]))
    firm = (end for end in ends if end["first"] is not None or (end[0] and LINE_END.match(text, end.end())))
    end = next(after_code, None) or next(firm, None)
    value = re.sub(r"\A[ \t]*+\r?\n", "", text[start : end.start() if end else None])
    return (value.rstrip(), "closed", end.end()) if end else (value, "open", len(text))


def _value(text: str, start: int) -> tuple[str, Ending, int]:
    """A value inside tags. If only the next call's start ends it, it is as good as open."""
    value, ending, end = _until(f"{CALL_END}|{NEXT_START}", text, start)
    if ending == "closed" and text[start:end].rstrip().endswith(value) and value:
        return f"{value}\n", "open", end
    return value, ending, end


def _parameters(name: str, key: re.Pattern[str], text: str, position: int) -> Found:
    arguments: dict[str, object] = {}
    ending: Ending = "closed"
    while found := key.match(text, position):
        arguments[found["name"] or found["tag"]], ending, position = _value(text, found.end())
        position = (SPARE_ENDS.match(text, position) or found).end()
    return [Intent(name, arguments, ("missing_closer",) if ending == "open" else (), ending)], position


def _body(text: str, opening: re.Match[str]) -> Found:
    """What follows a tool's name: parameters in tags, JSON, a fence, or the code itself."""
    name, start = opening["name"], opening.end()
    for key in (PARAMETER, GLM_KEY):
        if key.match(text, start):
            return _parameters(name, key, text, start)
    if ANOTHER_VALUE.match(text, start):
        return read_json(name, text, start)
    if fence := NEXT_FENCE.match(text, start):
        value, ending, end = _until(f"{fence['marks']}++", text, fence.end())
        if ANOTHER_VALUE.match(value):
            return from_arguments(name, value), end
    else:
        value, ending, end = _value(text, start)
    return [Intent(name, {UNNAMED: value.lstrip(" ")}, (), ending)], end


def _lone_parameter(text: str, opening: re.Match[str]) -> Found:
    return _parameters("python", PARAMETER, text, opening.start())


def _json(text: str, opening: re.Match[str]) -> Found:
    """JSON is a call if it names a tool or holds a program, and is not quoted in the middle of a sentence."""
    intents, end = read_json("", text, opening.start())
    before = text[max(0, opening.start() - 80) : opening.start()].rstrip(" \t")
    if before[-1:] not in "\n>]" and not LINE_END.match(text, end):
        return [], end
    calls = [
        replace(intent, name=intent.name or "python")
        for intent in intents
        if intent.name or intent.ending == "cut" or is_program(mend(str(intent.arguments.get("code")))[0])
    ]
    return calls, end


def _tagged_code(text: str, opening: re.Match[str]) -> Found:
    code, ending, end = _value(text, opening.end())
    if NO_OPENING_BRACE.match(code):
        return from_arguments("", code), end
    if "(" not in code and not is_program(code) and not is_query(code):
        return [], end
    return from_pythonic(code) or [Intent("python", {"code": code}, (), ending)], end


def _fence(text: str, opening: re.Match[str]) -> Found:
    language = (opening["language"] or "").lower()
    code, ending, end = _until(f"{opening['marks']}++", text, opening.end())
    if not is_sound(code):
        code = textwrap.dedent(code)
    if language in CALL_FENCES and not is_program(code) and code.lstrip().startswith(("<", "{", "[")):
        calls = [piece for piece in scan(code, fences=False) if isinstance(piece, Intent)]
        if calls:
            return calls, end
    if language in SQL_FENCES or (not language and is_query(code)):
        return [Intent("python", {"code": code}, ("fenced_sql",), ending)], end
    if language in PYTHON_FENCES or (not language and is_program(mend(code)[0])):
        return from_pythonic(code) or [Intent("python", {"code": code}, ("fenced_code",), ending)], end
    return [], end


def _quotation(text: str, opening: re.Match[str]) -> Found:
    return [], opening.end()


CODE_TAG = r"<\|python_(?:tag|start)\|>|<tool_call>|(?:^[ \t]*+|(?<=>))<(?:code|python|execute)>|<code>$"
FORMATS = [
    Format("", FENCE, _fence),
    Format("", r"`[^`\n]++`(?!`)", _quotation),
    Format("xml_call", rf"(?:<{PREFIX}|<tool_call>\s*+)(?:function|invoke){XML_NAME}", _body),
    Format("xml_call", rf"<parameter{XML_NAME}", _lone_parameter),
    Format("glm_call", rf"<tool_call>\s*+{NAME}(?=\s*+(?:<arg_key>|<param|</tool_call>|\{{))", _body),
    Format("mistral_call", rf"\[TOOL_CALLS\]\s*+{NAME}(?:\[CALL_ID\]\w*+)?(?:\[ARGS\])?", _body),
    Format("harmony_call", rf"\bto={NAME}[\w <|>]{{0,80}}?(?:<\|message\|>|(?=\{{))", _body),
    Format(
        "deepseek_call", rf"<｜tool▁call▁begin｜>(?:function<｜tool▁sep｜>)?{NAME}(?:<｜tool▁sep｜>)?", _body
    ),
    Format("kimi_call", rf"<\|tool_call_begin\|>\s*+{NAME}\s*+<\|tool_call_argument_begin\|>", _body),
    Format("gemma_call", rf"\bcall:{NAME}(?=\{{)", _body),
    Format("react_call", rf"^(?:Action|✿FUNCTION✿): ?{NAME}\s*+(?:Action Input|✿ARGS✿):", _body),
    Format("json_call", rf"""(?:\[\s*+)?\{{(?=\s*+["']?(?:{CALL_KEYS})["']?\s*+:)""", _json),
    Format("tagged_code", rf"(?:{CODE_TAG})(?!\s*+(?:[<{{`]|\[\s*+\{{))", _tagged_code),
]

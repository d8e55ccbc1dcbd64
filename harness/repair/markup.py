"""Finds the calls written into a text, in one pass from left to right."""

import re
import textwrap
from collections.abc import Callable
from dataclasses import replace
from itertools import islice

from harness.repair.arguments import ANOTHER_VALUE, JSON_START, from_pythonic, read_json
from harness.repair.code import mend
from harness.repair.intent import UNNAMED, Ending, Intent
from harness.repair.syntax import is_program, is_query, is_sound

Piece = str | Intent
Found = tuple[list[Intent], int]
"""The calls that begin at an opening mark, and where they end."""

NAME = r"(?P<name>[\w.:-]{1,80}+)"
PREFIX = r"(?:\w{1,20}:|｜DSML｜)?"
XML_NAME = r"""(?:\s*+=\s*+|\s++name\s*+=\s*+|[: ])["']?""" + NAME + r"""["']?(?: \w++="\w++")*+ ?>?"""
PARAMETER = re.compile(rf"\s*+<{PREFIX}param(?:eter)?{XML_NAME}|\s*+<(?P<tag>code|query|parameter)>")
GLM_KEY = re.compile(rf"\s*+<arg_key>\s*+{NAME}\s*+(?:</arg_key>)?\s*+<arg_value>")
CALL_END = (
    rf"</{PREFIX}(?:param(?:eter)?|function|invoke|tool_call|arg_value|code|query|python|execute)\b>?"
    r"|<[|｜][^<>\n]{1,40}>|<(?=parameter=|function=|tool_call>|arg_key>)"
)
SPARE_END = re.compile(rf"(?:\s*+</{PREFIX}(?:param(?:eter)?|arg_value|code|query)\b>?)*+")
LEFTOVER = re.compile(
    rf"</?{PREFIX}(?:tool_calls?|tools|tool_use|TOOLCALL|function(?:_calls?)?|invoke|parameter|think|s)>"
    r"|<\|start\|>assistant|<\|channel\|>\w*|<[|｜][^<>\n]{1,40}>|<tool_call\|>|<(?:start|end)_\w{1,20}>"
    r"|\[/?TOOL_(?:CALLS|REQUEST)\]|\[END_TOOL_REQUEST\]"
)
PYTHON_FENCES = ("python", "python3", "py", "ipython", "pycon", "tool_code")
SQL_FENCES = ("sql", "sqlite", "sqlite3", "mysql", "postgresql")
CALL_FENCES = ("", "json", "xml", "tool_call", "tool", "function")
MAX_ENDS = 6
"""How many closing marks may turn out to be text inside the code."""


def scan(text: str) -> list[Piece]:
    """`text` as prose and calls, in order."""
    pieces: list[Piece] = []
    prose_start = position = 0
    while opening := OPENING.search(text, position):
        rule, pattern, read = FORMATS[int(str(opening.lastgroup)[1:])]
        intents, end = read(text, pattern.match(text, opening.start()) or opening)
        position = max(end, opening.end())
        if intents:
            pieces.append(LEFTOVER.sub("", text[prose_start : opening.start()]))
            pieces += [intent.after(rule) if rule else intent for intent in intents]
            prose_start = position
    return [*pieces, LEFTOVER.sub("", text[prose_start:])]


def _until(closer: str, text: str, start: int) -> tuple[str, Ending, int]:
    """The text up to its closing mark. A mark inside one of the code's strings or comments is passed over."""
    marks = re.compile(rf"^[ \t]*+(?:{closer})|(?:{closer})(?:(?<=<)|(?![ \t]*+\w))", re.MULTILINE)
    ends = list(islice(marks.finditer(text, start), MAX_ENDS))
    if not ends:
        return text[start:], "open", len(text)
    end = next((end for end in ends if is_sound(mend(text[start : end.start()])[0])), ends[0])
    return text[start : end.start()], "closed", end.end() - end[0].endswith("<")


def _trimmed(value: str, ending: Ending) -> str:
    """Without the line breaks that belong to the markup. An open value's last one shows that a line ended."""
    value = re.sub(r"\A[ \t]*+\r?\n", "", value)
    return value.rstrip() if ending == "closed" else value


def _parameters(name: str, key: re.Pattern[str], text: str, position: int) -> Found:
    arguments: dict[str, object] = {}
    ending: Ending = "closed"
    while found := key.match(text, position):
        value, ending, position = _until(CALL_END, text, found.end())
        arguments[found["name"] or found["tag"]] = _trimmed(value, ending)
        position = (SPARE_END.match(text, position) or found).end()
    return [Intent(name, arguments, ("missing_closer",) if ending == "open" else (), ending)], position


def _body(text: str, opening: re.Match[str]) -> Found:
    """What follows a tool's name: parameters in tags, JSON, or the code itself."""
    name, start = opening["name"], opening.end()
    for key in (PARAMETER, GLM_KEY):
        if key.match(text, start):
            return _parameters(name, key, text, start)
    if fence := re.compile(r"\s*+```json\b").match(text, start):
        intents, end = read_json(name, text, fence.end())
        return intents, (re.compile(r"(\s*+```)?").match(text, end) or fence).end()
    if ANOTHER_VALUE.match(text, start):
        return read_json(name, text, start)
    value, ending, end = _until(CALL_END, text, start)
    return [Intent(name, {UNNAMED: _trimmed(value, ending).lstrip(" ")}, (), ending)], end


def _lone_parameter(text: str, opening: re.Match[str]) -> Found:
    return _parameters("python", PARAMETER, text, opening.start())


def _json(text: str, opening: re.Match[str]) -> Found:
    """JSON is a call if it has a call's keys, and is not quoted in the middle of a sentence."""
    intents, end = read_json("", text, opening.start())
    before = text[max(0, opening.start() - 80) : opening.start()].rstrip(" \t")
    stands_alone = before[-1:] in "\n>]" or re.compile(r"[ \t}\]]*+(\r?\n|<|\Z)").match(text, end)
    calls = [
        intent for intent in intents if intent.name or "code" in intent.arguments or intent.ending == "cut"
    ]
    calls = [call if call.name else replace(call, name="python") for call in calls]
    return (calls if stands_alone else []), (re.compile(r"[}\]]*+").match(text, end) or opening).end()


def _tagged_code(text: str, opening: re.Match[str]) -> Found:
    value, ending, end = _until(CALL_END, text, opening.end())
    code = _trimmed(value, ending)
    if ending == "closed" and not is_program(mend(code)[0]) and not is_query(code) and "(" not in code:
        return [], end
    return from_pythonic(code) or [Intent("python", {"code": code}, (), ending)], end


def _fence(text: str, opening: re.Match[str]) -> Found:
    language = (opening["language"] or "").lower()
    value, ending, end = _until(re.escape(opening["marks"]) + "`*+", text, opening.end())
    code = _trimmed(value, ending)
    if not is_sound(code):
        code = textwrap.dedent(code)
    if (
        language in CALL_FENCES
        and "```" not in code[:200]
        and "~~~" not in code[:200]
        and not is_program(code)
    ):
        inner = [piece for piece in scan(code.replace("```", "\0")) if isinstance(piece, Intent)]
        if inner:
            return inner, end
    if intents := from_pythonic(code):
        return intents, end
    if language in SQL_FENCES or (not language and is_query(code)):
        return [Intent("python", {"code": code}, ("fenced_sql",), ending)], end
    if language in PYTHON_FENCES or (not language and is_program(mend(code)[0])):
        return [Intent("python", {"code": code}, ("fenced_code",), ending)], end
    return [], end


def _quotation(text: str, opening: re.Match[str]) -> Found:
    return [], opening.end()


def _format(
    rule: str, opening: str, read: Callable[[str, re.Match[str]], Found]
) -> tuple[str, re.Pattern[str], Callable[[str, re.Match[str]], Found]]:
    return rule, re.compile(opening, re.MULTILINE), read


LANGUAGE = r"(?P<language>[\w+-]{1,20}+(?=[ \t]*+\r?$)|(?i:python|sql)(?= ))?"
FORMATS = [
    _format("", rf"(?P<marks>`{{3,}}+|^~{{3,}}+)[ \t]?{LANGUAGE}", _fence),
    _format("", r"`[^`\n]{1,2000}+`(?!`)", _quotation),
    _format("xml_call", rf"<{PREFIX}(?:function|invoke){XML_NAME}", _body),
    _format("xml_call", rf"<tool_call>\s*+<?function={NAME}>?", _body),
    _format("xml_call", r"<parameter(?:=| name=)", _lone_parameter),
    _format("glm_call", rf"<tool_call>\s*+{NAME}(?=\s*+(?:<arg_key>|<param|</tool_call>|\{{))", _body),
    _format("mistral_call", rf"\[TOOL_CALLS\]\s*+{NAME}(?:\[CALL_ID\]\w*+)?(?:\[ARGS\])?", _body),
    _format("harmony_call", rf"\bto={NAME}[\w <|>]{{0,80}}?(?:<\|message\|>|(?=\{{))", _body),
    _format(
        "deepseek_call", rf"<｜tool▁call▁begin｜>(?:function<｜tool▁sep｜>)?{NAME}(?:<｜tool▁sep｜>)?", _body
    ),
    _format("kimi_call", rf"<\|tool_call_begin\|>\s*+{NAME}\s*+<\|tool_call_argument_begin\|>", _body),
    _format("gemma_call", rf"\bcall:{NAME}(?=\{{)", _body),
    _format("react_call", rf"^(?:Action|✿FUNCTION✿): ?{NAME}\s*+(?:Action Input|✿ARGS✿):", _body),
    _format("json_call", rf"(?={JSON_START})[\[{{]", _json),
    _format(
        "tagged_code",
        r"(?:<\|python_(?:tag|start)\|>|<tool_call>|^[ \t]*+<(?:code|python|execute)>|<code>(?=\r?\n))"
        r"(?!\s*+(?:[<{`]|\[\s*+\{))",
        _tagged_code,
    ),
]
OPENING = re.compile(
    "|".join(
        f"(?P<f{index}>{re.sub(r'[(][?]P<[a-z]+>', '(?:', pattern.pattern)})"
        for index, (_, pattern, _) in enumerate(FORMATS)
    ),
    re.MULTILINE,
)

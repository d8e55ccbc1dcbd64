"""Rules for the text of the code. They change none that parses and does something."""

import json
import re
import textwrap
from collections.abc import Callable

from harness.repair.names import HELPER_CALL
from harness.repair.syntax import MAX_CODE, is_program, is_sound, starts_as_query

TAG_NAME = r"(?:param|function|tool_call|invoke|arg_value|code|python|think)[^<>\n]{0,40}"
TAG = rf"</{TAG_NAME}>?|<{TAG_NAME}>|<[|｜][^<>\n]{{1,40}}>|<!\[CDATA\[|\]\]>|</s>"
WRAPPER = re.compile(
    rf"(?:\s*+(?:{TAG}|`{{3,}}+(?:[\w+]*+[ \t]*+\r?\n|python\b|sql\b)?|`|\A(?:>|%%\w++)\r?\n))++"
)
FENCE_LINE = re.compile(r"^```\w*+[ \t]*+\r?$", re.MULTILINE)
STRING = "|".join(rf"{quote}(?:\\.|[^\\])*?(?:{quote}|\\?\Z)" for quote in ('"""', "'''", '"', "'"))
BETWEEN_STRINGS = re.compile(rf"{STRING}|#(?:[^\\\n]|\\[^n])*+|\\([nrt])", re.DOTALL)
ESCAPES = {"n": "\n", "r": "\r", "t": "\t", '"': '"', "'": "'", "\\": "\\"}
ENTITIES = {"lt": "<", "gt": ">", "amp": "&", "quot": '"', "apos": "'"}
ENTITIES |= {"#34": '"', "#39": "'", "#x22": '"', "#x27": "'", "#10": "\n"}
LOOK_ALIKES = str.maketrans("“”‘’\xa0", "\"\"'' ", "\ufeff\u200b")
MAX_TAIL = 300
"""Characters at the end of the code in which closing markup is looked for."""


def mend(code: str) -> tuple[str, list[str]]:
    """The code that was meant, and the rules that found it. An ordinary syntax error is left to be seen."""
    for rule in RULES_FOR_USELESS_CODE:
        if (mended := rule(code)) != code:
            return mended, [rule.__name__]
    if len(code) > MAX_CODE or is_sound(code):
        return code, []
    bare = markup_in_code(code)
    rules = [markup_in_code.__name__] if bare != code else []
    if not (rules and is_sound(bare)) and not starts_as_query(bare):
        for rule in RULES:
            mended = rule(bare)
            if mended != bare and is_sound(mended):
                return mended, [*rules, rule.__name__]
    return bare, rules


def quoted_code(code: str) -> str:
    """Only a JSON string that holds a program, or the arguments over again. As it is, it would do nothing."""
    try:
        value = json.loads(code)
    except (ValueError, RecursionError):
        return code
    inner = value.get("code") if isinstance(value, dict) else value
    return inner if isinstance(inner, str) and HELPER_CALL.search(inner) and is_program(inner) else code


def language_line(code: str) -> str:
    """What is left of a fence: the word python, alone on the first line. It would raise a NameError."""
    first, _, rest = code.lstrip().partition("\n")
    return rest if first.rstrip() == "python" and is_program(rest) else code


def markup_in_code(code: str) -> str:
    """Fences and the remains of tags, before or after the code."""
    blocks = FENCE_LINE.split(code)
    if len(blocks) == 3 and not HELPER_CALL.search(blocks[0] + blocks[2]) and not is_sound(code):
        return blocks[1].strip("\r\n")
    opening = WRAPPER.match(code)
    start = opening.end() if opening else 0
    tail = WRAPPER.finditer(code, max(start, len(code) - MAX_TAIL))
    closing = next((found for found in tail if not code[found.end() :].strip()), None)
    return code[start : closing and closing.start()].strip("\r\n") if opening or closing else code


def text_after_code(code: str) -> str:
    """A server's parser that misses a closing tag passes on all that follows it."""
    before, _, after = code.partition("\n</parameter")
    return code if HELPER_CALL.search(after) else before


def json_after_code(code: str) -> str:
    """The end of the arguments, inside the code."""
    return re.sub(r'"\}{1,3}\s*+\Z|(?<=\))"\s*+\Z', "", code)


def indented_code(code: str) -> str:
    dedented = textwrap.dedent(code)
    return dedented if is_sound(dedented) else code.lstrip()


def escaped_newlines(code: str) -> str:
    """Line breaks spelt as a backslash and an n. Those inside strings stay."""
    return BETWEEN_STRINGS.sub(lambda found: ESCAPES[found[1]] if found[1] else found[0], code)


def escaped_code(code: str) -> str:
    """All of it escaped once too often, quotes included."""
    return re.sub(r"\\(.)", lambda found: ESCAPES.get(found[1], found[0]), code)


def html_entities(code: str) -> str:
    return re.sub(r"&(#?\w{2,4});", lambda found: ENTITIES.get(found[1], found[0]), code)


def typographic_characters(code: str) -> str:
    return code.translate(LOOK_ALIKES)


def quote_before_closer(code: str) -> str:
    """A triple-quoted string whose text ends in the same quote, which Python takes for the closer's first."""
    return re.sub(r"""(?<=[^\s\\(=,"'])(["'])(\1{3})(?=\s*[),\n]|\Z)""", r"\\\1\2", code)


def console_prompts(code: str) -> str:
    if not code.lstrip().startswith(">>> "):
        return code
    return "\n".join(line[4:] for line in code.lstrip().split("\n") if line.startswith((">>> ", "... ")))


RULES_FOR_USELESS_CODE: list[Callable[[str], str]] = [quoted_code, language_line]
RULES: list[Callable[[str], str]] = [
    text_after_code,
    json_after_code,
    indented_code,
    escaped_newlines,
    escaped_code,
    html_entities,
    typographic_characters,
    console_prompts,
    quote_before_closer,
]

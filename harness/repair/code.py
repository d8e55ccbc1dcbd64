"""Rules for the code itself. Each is tried only on code that does not parse."""

import re
import textwrap
from collections.abc import Callable

from harness.repair.syntax import is_sound, starts_as_query

TAG_NAME = r"(?:param|function|tool_call|invoke|arg_value|code|python|think)[^<>\n]{0,40}"
TAG = rf"</{TAG_NAME}>?|<{TAG_NAME}>|<[|｜][^<>\n]{{1,40}}>|<!\[CDATA\[|\]\]>|</s>"
WRAPPER = re.compile(rf"(?:\s*+(?:{TAG}|`{{3,}}+(?:[\w+]*+[ \t]*+\r?\n|python\b|sql\b)?|`))++")
STRING = r'''"""(?:\\.|[^\\])*?(?:"""|\Z)|\'\'\'(?:\\.|[^\\])*?(?:\'\'\'|\Z)|"(?:\\.|[^"\\])*+"?|'(?:\\.|[^'\\])*+'?'''
BETWEEN_STRINGS = re.compile(rf"{STRING}|#(?:[^\\\n]|\\[^n])*+|\\([nrt])", re.DOTALL)
ESCAPES = {"n": "\n", "r": "\r", "t": "\t", '"': '"', "'": "'", "\\": "\\"}
ENTITIES = {"lt": "<", "gt": ">", "amp": "&", "quot": '"', "apos": "'"}
ENTITIES |= {"#34": '"', "#39": "'", "#x22": '"', "#x27": "'", "#10": "\n"}
LOOK_ALIKES = str.maketrans("“”‘’\xa0", "\"\"'' ", "\ufeff\u200b")
MAX_TAIL = 300


def markup_in_code(code: str) -> str:
    """Fences and the remains of tags, before or after the code."""
    if opening := WRAPPER.match(code):
        code = code[opening.end() :]
    tail = WRAPPER.finditer(code, max(0, len(code) - MAX_TAIL))
    closing = next((found for found in tail if not code[found.end() :].strip()), None)
    return (code[: closing.start()] if closing else code).strip("\r\n") if opening or closing else code


def _only_block(code: str) -> str:
    """The inside of the one fenced block, whatever words are around it."""
    parts = re.split(r"^```\w*+[ \t]*+\r?$", code, flags=re.MULTILINE)
    return parts[1].strip("\r\n") if len(parts) == 3 else code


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


def console_prompts(code: str) -> str:
    if not code.lstrip().startswith(">>> "):
        return code
    return "\n".join(line[4:] for line in code.lstrip().split("\n") if line.startswith((">>> ", "... ")))


def json_in_code(code: str) -> str:
    """The end of the arguments, written twice."""
    return code.rstrip().removesuffix('"}')


RULES: list[Callable[[str], str]] = [
    indented_code,
    escaped_newlines,
    escaped_code,
    html_entities,
    typographic_characters,
    console_prompts,
    json_in_code,
]


def mend(code: str) -> tuple[str, list[str]]:
    """The code that was meant, and the rules that found it. An ordinary syntax error is left to be seen."""
    if is_sound(code):
        return code, []
    if is_sound(block := _only_block(code)):
        return block, [markup_in_code.__name__]
    bare = markup_in_code(code)
    rules = [markup_in_code.__name__] if bare != code else []
    if not (rules and is_sound(bare)) and not starts_as_query(bare):
        for rule in RULES:
            mended = rule(bare)
            if mended != bare and is_sound(mended):
                return mended, [*rules, rule.__name__]
    return bare, rules

"""Sorts a reply's content into reasoning, prose and calls."""

import re

from harness.repair.code import markup_in_code
from harness.repair.intent import Intent
from harness.repair.markup import PREFIX, Piece, scan
from harness.repair.names import HELPER_CALL
from harness.repair.pythonic import from_pythonic
from harness.repair.syntax import is_program, is_query

THOUGHT_TAG = r"(?:\w{1,20}:)?(?:think|thinking|thought|reasoning)>"
THOUGHT_START = re.compile(
    rf"\s*+(?:<{THOUGHT_TAG}|\[THINK\]|◁think▷|<\|channel>thought"
    r"|(?:<\|start\|>assistant)?<\|channel\|>analysis<\|message\|>)"
)
THOUGHT_MARK = rf"</{THOUGHT_TAG}|\[/THINK\]|◁/think▷|<channel\|>"
THOUGHT_END = re.compile(rf"""(?:{THOUGHT_MARK}|<\|end\|>)(?!["'`]\W)""")
LONE_THOUGHT_END = re.compile(rf"^(?:{THOUGHT_MARK})|(?:{THOUGHT_MARK})(?=[ \t]*+(?:\r?$|<|```|\{{))", re.M)
"""Some templates open the thought themselves. In the middle of a line the mark may be text in the code."""
LEFTOVER = re.compile(
    rf"</?{PREFIX}(?:tool_calls?|tools|tool_use|TOOLCALL|function(?:_calls?)?|invoke|parameter|think|s)>"
    r"|<\|start\|>assistant|<\|channel\|>\w*|<[|｜][^<>\n]{1,40}>|<tool_call\|>|<(?:start|end)_\w{1,20}>"
    r"|\[/?TOOL_(?:CALLS|REQUEST)\]|\[END_TOOL_REQUEST\]"
)
INVENTED_RESULT = re.compile(r"<tool_response>|^Observation:|✿RESULT✿|\[TOOL_RESULTS\]", re.MULTILINE)
CODE_START = rf"import \w|from [\w.]++ import |\w++ = |\[?(?:print\(|python\(|{HELPER_CALL.pattern})"
CODE_LINE = re.compile(rf"^(?:{CODE_START}|SELECT\b|WITH\b)", re.MULTILINE)
SENTENCE = re.compile(r"[A-Z][a-z']*+ [^()=]*[.!]")


def split_thought(content: str) -> tuple[str, str]:
    """The reasoning that a server left in the content, and the rest."""
    start = THOUGHT_START.match(content)
    end = THOUGHT_END.search(content) if start else None
    for later in LONE_THOUGHT_END.finditer(content, end.end() if end else 0):
        end = later
    if not (start or end):
        return "", content
    thought = content[start.end() if start else 0 : end.start() if end else None]
    return thought, content[end.end() :] if end else ""


def pieces_of(content: str) -> list[Piece]:
    """The content's prose and calls, up to any result that the model made up for them."""
    pieces = scan(content)
    if len(pieces) == 1 or is_program(content):  # then any markup is inside the program's strings
        return _bare(content) or pieces
    for index, piece in enumerate(pieces):
        if index and isinstance(piece, str) and (result := INVENTED_RESULT.search(piece)):
            return [*pieces[:index], piece[: result.start()]]
    return pieces


def prose_of(pieces: list[Piece]) -> str:
    paragraphs = (LEFTOVER.sub("", piece).strip() for piece in pieces if isinstance(piece, str))
    return "\n\n".join(paragraph for paragraph in paragraphs if re.search(r"\w", paragraph))


def _bare(text: str) -> list[Piece]:
    """Code without any mark around it: all of the text, or all that follows an introduction."""
    line = CODE_LINE.search(text)
    for start in (0, line.start()) if line else (0,):
        prose, code = text[:start], markup_in_code(text[start:].lstrip())
        if "(" in prose or "```" in prose:  # it may be code that the rest depends on
            break
        if intents := from_pythonic(code):
            return [prose, *intents]
        if is_program(code):
            return [prose, Intent("python", {"code": code}, ("bare_code",), "open")]
        before, _, last = code.rstrip().rpartition("\n")
        if SENTENCE.fullmatch(last) and "write_answer(" in before and is_program(before):
            return [prose, Intent("python", {"code": before.rstrip()}, ("bare_code",)), last]
        if is_query(code):
            return [prose, Intent("python", {"code": code}, ("bare_sql",))]
    return []

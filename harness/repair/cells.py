"""From an intent to the cell that carries it out."""

import ast
import keyword

from harness.repair.code import mend
from harness.repair.intent import UNNAMED, Intent, Unrunnable
from harness.repair.names import HELPER_CALL, HELPERS, tool_for
from harness.repair.plumbing import own_plumbing
from harness.repair.syntax import (
    expression,
    has_result,
    is_program,
    is_query,
    is_sound,
    literal,
    looks_whole,
    starts_as_query,
)

CODE_KEYS = ("code", UNNAMED, "python", "script", "source", "input", "cell", "query", "sql", "command")


def to_cell(intent: Intent, *, sql_is_answer: bool) -> tuple[str, list[str]]:
    """The cell, and the rules that led to it. Raises `Unrunnable`."""
    key, text = _main_argument(intent.arguments)
    code, mends = mend(text)
    if intent.ending == "cut" or (
        intent.ending == "open" and text and not _is_whole(code, intent, sql_is_answer)
    ):
        raise Unrunnable("cut_off")
    rules = [*intent.rules, *mends]
    tool = tool_for(intent.name)
    uses_helpers = bool(HELPER_CALL.search(code)) and is_sound(code)
    if tool == "write_answer" or (tool in HELPERS and not uses_helpers):
        return _helper_call(tool, intent.arguments, code), [*rules, "helper_as_tool"]
    if not tool and intent.name and not (uses_helpers or (key == "code" and is_program(code))):
        raise Unrunnable("unknown_tool")
    if not code.strip():
        raise Unrunnable("no_arguments")
    faults = {
        "tool_name": intent.name != "python",
        "argument_key": key not in ("code", UNNAMED),
        "list_of_lines": text != intent.arguments[key],
    }
    rules += [rule for rule, found in faults.items() if found]
    fenced_sql = "fenced_sql" in rules and not uses_helpers
    if not (fenced_sql or starts_as_query(code)):
        plumbed = own_plumbing(code)
        return plumbed, rules + [own_plumbing.__name__] * (plumbed != code)
    query = f"sql({literal(code.strip())})"
    return f"write_answer({query})" if sql_is_answer else query, rules if fenced_sql else [*rules, "bare_sql"]


def _main_argument(arguments: dict[str, object]) -> tuple[str, str]:
    """The key and the text of the argument that holds the code."""
    texts = {key: text for key, value in arguments.items() if (text := _as_text(value)).strip()}
    known = [key for key in CODE_KEYS if key in texts]
    if "code" not in texts:  # beside it there may be a language, or a word on what the code is for
        mended = {key: mend(text)[0] for key, text in texts.items()}
        programs = [key for key, code in mended.items() if is_program(code) or starts_as_query(code)]
        known = [key for key in known if key in programs] or programs[:1] or known
    return (known[0], texts[known[0]]) if known else (UNNAMED, "")


def _as_text(value: object) -> str:
    if isinstance(value, list) and all(isinstance(line, str) for line in value):
        return "\n".join(line.removesuffix("\n") for line in value)
    return value if isinstance(value, str) else ""


def _is_whole(code: str, intent: Intent, sql_is_answer: bool) -> bool:
    """Most beginnings of a query are queries too, so SQL needs more evidence than Python does."""
    rules = set(intent.rules)
    quoted = bool(rules & {"unbalanced_json", "raw_arguments"}) and "missing_quote" not in rules
    if starts_as_query(code):
        return is_query(code) and (quoted or sql_is_answer or code.rstrip().endswith(";"))
    if quoted:
        return is_sound(code)
    return looks_whole(code) and ("bare_code" in rules or has_result(code))


def _helper_call(helper: str, arguments: dict[str, object], code: str) -> str:
    given = {key: value for key, value in arguments.items() if value is not None and value != ""}
    if helper == "schema" and isinstance(given.get("search"), str):
        return f"schema(search={literal(str(given['search']))})"
    if helper == "schema":
        table = next((value for value in given.values() if isinstance(value, str)), None)
        return f"schema({literal(table.strip())})" if table else "schema()"
    if not given:
        raise Unrunnable("no_arguments")
    if helper == "prose_helper":
        named = {key or "request": value for key, value in given.items()}
        return f"prose_helper({', '.join(_keyword(key, value) for key, value in named.items())})"
    if helper == "write_answer":
        return _answer_call(given, code)
    if not code.strip():
        raise Unrunnable("no_arguments")
    return f"sql({literal(code.strip())})"


def _answer_call(given: dict[str, object], code: str) -> str:
    if starts_as_query(code) or (code and {"query", "sql"} & set(given) and not HELPER_CALL.search(code)):
        return f"write_answer(sql({literal(code.strip())}))"
    if is_program(code):
        is_value = expression(code) and "write_answer(" not in code
        end = "\n)" if "#" in code else ")"  # a comment would swallow the bracket
        return f"write_answer({code.strip()}{end}" if is_value else code
    if len(given) > 1:
        raise Unrunnable("unknown_tool")
    [(key, value)] = given.items()
    if not isinstance(value, str):
        return f"write_answer({value!r})"
    if HELPER_CALL.search(value):  # broken code is never the answer's text
        return value
    node = expression(value)
    is_code = isinstance(node, ast.List | ast.Subscript) or (node and key in ("df", "code", UNNAMED))
    return f"write_answer({value.strip() if is_code else literal(value.strip())})"


def _keyword(key: str, value: object) -> str:
    if not key.isidentifier() or keyword.iskeyword(key):
        raise Unrunnable("no_arguments")
    if isinstance(value, str):  # in markup a list is text too
        is_list = key in ("columns", "labels") and isinstance(expression(value), ast.List | ast.Dict)
        return f"{key}={value.strip() if is_list else literal(value.strip())}"
    return f"{key}={value!r}"

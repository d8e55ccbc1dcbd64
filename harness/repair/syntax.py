"""Questions about Python and SQL text, put to their own parsers. Nothing is run."""

import ast
import re
import sqlite3
import warnings
from contextlib import closing

QUERY_START = re.compile(
    r"(?:\s|--[^\n]*+|/\*.*?\*/)*+"
    r"(?:select\b(?! =)|with\s++(?:recursive\s++)?[^\s(]++\s*+(?:\([^()]*+\)\s*+)?"
    r"as\s*+(?:\(|not\b|materialized\b))",
    re.IGNORECASE | re.DOTALL,
)
MAX_CODE = 100_000
"""Characters. Python's parser is not linear on all input, so longer code runs unexamined."""
SOURCE = "<reply>"

warnings.filterwarnings("ignore", module=SOURCE)  # such as for "\d", which is the session's to report


def statements(code: str) -> list[ast.stmt]:
    """Empty if `code` is not Python, or is only comments."""
    try:
        return ast.parse(code, SOURCE).body if len(code) <= MAX_CODE else []
    except (
        SyntaxError,
        ValueError,
        RecursionError,
        MemoryError,
        SystemError,
    ):  # the last: CPython bug 106905
        return []


def expression(code: str) -> ast.expr | None:
    """The expression that is all of `code`."""
    match statements(code.strip()):
        case [ast.Expr(value)]:
            return value
    return None


def is_sound(code: str) -> bool:
    return bool(statements(code))


def is_program(text: str) -> bool:
    """Whether `text` does something. `Yes`, `Total: 40` and `Oslo (40)` are sound Python too."""
    parsed = statements(text)
    if any(not isinstance(statement, ast.Expr | ast.AnnAssign) for statement in parsed):
        return True
    calls = any(isinstance(node, ast.Call) for statement in parsed for node in ast.walk(statement))
    return calls and bool(re.search(r"[a-z_]\(", text))


def looks_whole(code: str) -> bool:
    """Whether unclosed code stops where code stops: not inside a bracket, a comment or a new word."""
    if not is_sound(code) or code.rstrip().rpartition("\n")[2].lstrip().startswith("#"):
        return False
    *earlier, last = re.split(r"\W", code)
    return not last or last in earlier


def has_result(code: str) -> bool:
    """Code that stops after an import or an assignment, with no answer written, was leading up to more."""
    last = statements(code)[-1]
    return "write_answer(" in code or not isinstance(last, ast.Assign | ast.Import | ast.ImportFrom)


def starts_as_query(text: str) -> bool:
    return bool(QUERY_START.match(text)) and not is_sound(text)


def is_query(text: str) -> bool:
    """Whether all of `text` is one SELECT, by SQLite's grammar."""
    if not starts_as_query(text) or not re.search(r"SELECT|(?i:\bfrom\b)", text) or len(text) > MAX_CODE:
        return False
    with closing(sqlite3.connect(":memory:")) as database:
        database.set_authorizer(lambda *_: sqlite3.SQLITE_DENY)
        try:
            database.execute(text)
        except (sqlite3.Error, ValueError) as error:
            return "not authorized" in str(error)
    return False


def literal(text: str) -> str:
    """`text` as a Python literal that a person can read."""
    if re.search(r'\\|"""', text) or text.endswith('"') or not text.replace("\n", "").isprintable():
        return repr(text)
    return f'"""{text}"""' if "\n" in text or '"' in text else f'"{text}"'

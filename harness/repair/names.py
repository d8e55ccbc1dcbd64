"""The one tool, the helpers, and what models call them instead."""

import re

HELPERS = ("schema", "sql", "write_answer", "prose_helper")
HELPER_CALL = re.compile(rf"\b(?:{'|'.join(HELPERS)})\(")
ALIASES = {
    "write_answer": re.compile(r"answer|submit"),
    "python": re.compile(r"python|code|interpreter|jupyter|notebook|^(py|repl|run|exec|execute|eval)$"),
    "schema": re.compile(r"schema|^(list|describe|show)_?tables?$"),
    "sql": re.compile(r"sql|^(run_|execute_)?query(_database|_db)?$"),
    "prose_helper": re.compile(r"prose"),
}
"""In order of precedence."""
DECORATION = re.compile(r"[<(].*|:\d+$", re.DOTALL)
MAX_NAME = 200


def tool_for(name: str) -> str:
    """The tool or helper that `name` stands for, or nothing."""
    plain = DECORATION.sub("", name[:MAX_NAME]).strip("\"'` \t\n").rpartition(".")[2].lower()
    return next((tool for tool, alias in ALIASES.items() if alias.search(plain)), "")

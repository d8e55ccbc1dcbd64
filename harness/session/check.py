"""The check of a cell before it runs. It is advice to the model, not a barrier: the kernel is that."""

import ast
from importlib.util import find_spec

NO_READING = (
    "Files cannot be read here. The tables are loaded: use sql(query). For documents use prose_helper()."
)
NO_WRITING = "Files cannot be written here. Keep results in variables, and finish with write_answer(df)."
NO_CONNECTING = "The database is already connected. Use sql(query), which returns a DataFrame."
NO_NETWORK = "There is no network here. All the data is in sql(query) and prose_helper()."
NO_SYSTEM = "The system cannot be reached from here. Use schema(), sql(query), pandas and prose_helper()."
NO_PLOTS = "Plots cannot be shown here. Print the numbers, or finish with write_answer(df)."
ONLY_MATPLOTLIB = "Plot with matplotlib, which is predefined as plt."
NO_PACKAGE = "Use pandas, numpy, or a standard module such as re, math, statistics, datetime or json."
NO_EVAL = "Write the code out. To parse text, use json.loads or ast.literal_eval."
PREDEFINED = "schema, sql, write_answer and prose_helper are already defined: call them with no import."

HELPERS = ("schema", "sql", "write_answer", "prose_helper")
HARMLESS_MODULES = frozenset(
    """__future__ abc array ast base64 bisect calendar cmath collections contextlib copy csv dataclasses
    datetime dateutil decimal difflib enum fnmatch fractions functools graphlib hashlib heapq html io
    ipaddress itertools json math numbers numpy operator pandas pprint random re statistics string struct
    textwrap time traceback typing unicodedata urllib.parse uuid warnings zlib zoneinfo""".split()  # noqa: SIM905
)
STATISTICS_MODULES = frozenset({"scipy", "sklearn", "statsmodels"})
"""Allowed where they are installed."""
ANALYSIS_MODULES = frozenset({"matplotlib", "mpl_toolkits"})
MODULE_ADVICE = {
    **dict.fromkeys(["docx", "fitz", "glob", "openpyxl", "os", "pathlib", "pdfplumber", "pypdf"], NO_READING),
    **dict.fromkeys(["pickle", "shutil", "tempfile"], NO_WRITING),
    **dict.fromkeys(["duckdb", "pandasql", "psycopg2", "sqlalchemy", "sqlite3"], NO_CONNECTING),
    **dict.fromkeys(["http", "httpx", "requests", "socket", "urllib"], NO_NETWORK),
    **dict.fromkeys(["ctypes", "importlib", "multiprocessing", "subprocess", "sys", "threading"], NO_SYSTEM),
    **dict.fromkeys(["matplotlib", "plotly", "seaborn"], NO_PLOTS),
    **dict.fromkeys(HELPERS, PREDEFINED),
}
FUNCTION_ADVICE = {
    **dict.fromkeys(["__import__", "breakpoint", "input"], NO_SYSTEM),
    **dict.fromkeys(["eval", "exec"], NO_EVAL),
    "open": NO_READING,
}
ATTRIBUTE_ADVICE = {
    **dict.fromkeys(["read_sql", "read_sql_query", "read_sql_table"], NO_CONNECTING),
    **dict.fromkeys(["read_excel", "read_feather", "read_orc", "read_parquet", "read_pickle"], NO_READING),
    **dict.fromkeys(["to_excel", "to_feather", "to_orc", "to_parquet", "to_pickle", "to_sql"], NO_WRITING),
    **dict.fromkeys(["__builtins__", "__code__", "__globals__", "__subclasses__"], NO_SYSTEM),
}


def drop_needless_imports(tree: ast.Module, also: frozenset[str]) -> list[str]:
    """Remove each refused import that the cell can do without, and return a note for each.

    Models write `import os` or `from tools import sql` out of habit, which is not worth a turn.
    """
    needed = {"*", *(node.id for node in ast.walk(tree) if isinstance(node, ast.Name))}.difference(HELPERS)
    notes = []
    for node in list(tree.body):
        if isinstance(node, ast.Import | ast.ImportFrom) and (found := _fault(node, also)):
            bound = {alias.asname or alias.name.partition(".")[0] for alias in node.names}
            if not bound & needed:
                tree.body.remove(node)
                notes.append("Note: {} is not available, so its import was skipped. {}".format(*found))
    return notes


def check(tree: ast.Module, also: frozenset[str]) -> str | None:
    """Why this cell will not be run, and what to use instead. `also` holds further allowed modules."""
    for node in ast.walk(tree):
        if found := _fault(node, also):
            name, advice = found
            return f"The cell was not run: {name} is not available. {advice}"
    return None


def _fault(node: ast.AST, also: frozenset[str]) -> tuple[str, str] | None:
    match node:
        case ast.Import(names=names):
            return _import_fault([alias.name for alias in names], also)
        case ast.ImportFrom(module=module, names=names):
            return _import_fault([f"{module}.{alias.name}" for alias in names], also)
        case ast.Call(func=ast.Name(id=name)) if name in FUNCTION_ADVICE:
            return f"{name}()", FUNCTION_ADVICE[name]
        case ast.Attribute(attr=name) if name in ATTRIBUTE_ADVICE:
            return name, ATTRIBUTE_ADVICE[name]
    return None


def _import_fault(names: list[str], also: frozenset[str]) -> tuple[str, str] | None:
    for name in names:
        parts = name.split(".")
        if parts[0] in STATISTICS_MODULES and find_spec(parts[0]):
            continue
        if parts[0] not in HARMLESS_MODULES | also and ".".join(parts[:2]) not in HARMLESS_MODULES:
            advice = PREDEFINED if parts[-1] in HELPERS else NO_PACKAGE
            advice = MODULE_ADVICE.get(parts[0], advice)
            return f"the module {parts[0]}", ONLY_MATPLOTLIB if also and advice == NO_PLOTS else advice
    return None

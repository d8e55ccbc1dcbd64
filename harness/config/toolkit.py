"""A toolkit as a plain folder, which a person can read, edit and keep in git."""

import ast
import re
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from harness.config.settings import read_toml
from runs import fingerprint
from runs.errors import HarnessError
from runs.files import write_atomically

FORMAT = 1
MANIFEST, HELPER, EXAMPLES, TESTS, INSIGHTS = (
    "toolkit.toml",
    "helper.py",
    "examples.toml",
    "tests.toml",
    "insights.md",
)
WORK = ".learning"
"""The folder for what holds the training tasks' questions and answers. git ignores it."""


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Example(Part):
    question: str
    code: str


class Toolkit(Part):
    format: int = FORMAT
    revision: int = 0
    teacher: str = ""
    insights_tested: bool = False
    needs: dict[str, list[str]] = {}
    """The tables that the functions read, and the columns of each."""
    helper: str = ""
    examples: list[Example] = []
    tests: dict[str, str] = {}
    """For each training task, the call that answers it."""
    insights: list[str] = []

    @property
    def functions(self) -> list[ast.FunctionDef]:
        """The public ones. Parsing runs nothing."""
        defined = (node for node in ast.parse(self.helper).body if isinstance(node, ast.FunctionDef))
        return [function for function in defined if not function.name.startswith("_")]

    def signatures(self) -> list[str]:
        """Each with the first line of its docstring."""
        return [
            f"{function.name}({ast.unparse(function.args)})  # {first_line(function)}"
            for function in self.functions
        ]

    def is_used_by(self, code: str) -> bool:
        return any(re.search(rf"(?<![\w.]){function.name}\(", code) for function in self.functions)

    def fingerprints(self) -> dict[str, str]:
        """Of what affects answers."""
        parts = self.model_dump(include={"helper", "examples", "insights"})
        return {f"toolkit {name}": fingerprint.of_value(part) for name, part in parts.items()}


def first_line(function: ast.FunctionDef) -> str:
    return (ast.get_docstring(function) or "").partition("\n")[0]


def exists(folder: Path) -> bool:
    return (folder / MANIFEST).is_file()


def read(folder: Path) -> Toolkit:
    if not exists(folder):
        raise HarnessError(
            f"{folder} holds no {MANIFEST}; give a toolkit's folder, as `harness learn` writes it."
        )
    parts = read_toml(folder / MANIFEST)
    if isinstance(parts.get("format"), int) and parts["format"] > FORMAT:
        raise HarnessError(f"{folder} was written by a newer sql-harness; upgrade to use it.")
    for name in (EXAMPLES, TESTS):
        parts |= read_toml(folder / name) if (folder / name).exists() else {}
    items = re.split(r"(?m)^\s*(?:[-*+]|\d+[.)])\s+", _text(folder / INSIGHTS))[1:]
    insights = [" ".join(item.partition("\n\n")[0].split()) for item in items]
    try:
        toolkit = Toolkit.model_validate(parts | {"helper": _text(folder / HELPER), "insights": insights})
        ast.parse(toolkit.helper)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        raise HarnessError(f"The toolkit in {folder} is broken at {place}: {fault['msg'].lower()}.") from None
    except SyntaxError as error:
        raise HarnessError(
            f"Line {error.lineno} of {folder / HELPER} is not valid Python: {error.msg}."
        ) from None
    return toolkit


def write(folder: Path, toolkit: Toolkit) -> None:
    """As the next revision. A file whose content stays is left as it is, and insights are only added."""
    import tomli_w

    before = read(folder) if exists(folder) else Toolkit()
    toolkit = toolkit.model_copy(update={"revision": before.revision + 1})
    added = "".join(f"- {insight}\n" for insight in toolkit.insights if insight not in before.insights)
    texts = {
        "helper": (HELPER, toolkit.helper),
        "examples": (
            EXAMPLES,
            tomli_w.dumps(toolkit.model_dump(include={"examples"}), multiline_strings=True),
        ),
        "tests": (TESTS, tomli_w.dumps(toolkit.model_dump(include={"tests"}), multiline_strings=True)),
        "insights": (
            INSIGHTS,
            (_text(folder / INSIGHTS).removesuffix("\n") or "# Insights\n") + f"\n{added}",
        ),
    }
    for part, (name, text) in texts.items():
        if getattr(toolkit, part) != getattr(before, part):
            write_atomically(folder / name, text)
    write_atomically(folder / MANIFEST, tomli_w.dumps(toolkit.model_dump(exclude=set(texts))))


def work_folder(folder: Path) -> Path:
    """Refuses a folder that holds something else than a toolkit."""
    ours = {WORK, HELPER, EXAMPLES, TESTS, INSIGHTS} if (folder / WORK).exists() else set()
    strangers = [path for path in folder.glob("[!.]*") if path.name not in ours]
    if folder.is_file() or (strangers and not exists(folder)):
        raise HarnessError(f"{folder} holds something else than a toolkit; name a new folder.")
    write_atomically(folder / WORK / ".gitignore", "*\n")
    return folder / WORK


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig") if path.exists() else ""
    except UnicodeDecodeError:
        raise HarnessError(f"{path} is not UTF-8; save it as that.") from None

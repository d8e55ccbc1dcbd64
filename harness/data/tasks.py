"""Tasks in the competition's layout, a folder with a task.json and a context/, or as the lines of a file."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from runs import selection as selecting
from runs.errors import HarnessError
from runs.events import Asked, Listed
from runs.folder import RunFolder, natural_order
from runs.scoring import Gold
from runs.taskfile import Line, read_lines

TASK_FILE = "task.json"


@dataclass(frozen=True)
class Task:
    id: str
    question: str
    paths: tuple[Path, ...]
    problem: str | None = None
    """Why the task cannot be attempted."""
    listed: Listed | None = None
    hint: str = ""
    """What a teacher is told of a training task."""
    history: tuple[Asked, ...] = ()
    """The oldest first."""
    query: str = ""
    """The user's own, which answers in place of the model's."""
    chance: float | None = None
    """That `query` is right, if the user only picked it among the model's."""


def is_text(text: str) -> bool:
    """Python keeps the bytes of an argument or a path that it cannot decode as lone surrogates."""
    return not re.search(r"[\ud800-\udfff]", text)


def is_task(path: Path) -> bool:
    return (path / TASK_FILE).is_file()


def read_task(folder: Path) -> Task:
    """A broken task comes back with its `problem`, so that it fails alone. A link keeps its own name."""
    path = folder / TASK_FILE
    folder = folder.parent.resolve() / folder.name if folder.is_symlink() else folder.resolve()
    if not is_text(str(folder)):
        shown = str(folder).encode(errors="backslashreplace").decode()
        return Task(Path(shown).name, "", (), problem=f"The path {shown} is not valid UTF-8; rename it.")
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        return Task(folder.name, "", (folder,), problem=f"{path} cannot be read: {error.strerror}.")
    except (ValueError, RecursionError) as error:
        return Task(folder.name, "", (folder,), problem=f"{path} is not valid JSON: {error}.")
    question = content.get("question") if isinstance(content, dict) else None
    if not isinstance(question, str) or not question.strip():
        return Task(folder.name, "", (folder,), problem=f'{path} has no "question"; add one, as text.')
    history = content.get("history") or []
    if not isinstance(history, list) or not all(isinstance(each, str) for each in history):
        return Task(
            folder.name, "", (folder,), problem=f'The "history" of {path} must be a list of questions.'
        )
    *history, question = (text.encode(errors="replace").decode() for text in [*history, question])
    return Task(folder.name, question, (folder,), history=_asked(history))


def _asked(questions: list[str]) -> tuple[Asked, ...]:
    return tuple(Asked(question=question) for question in questions)


def read_task_file(path: Path, context: Path | None) -> list[Task]:
    context = context or path.with_name("context")
    if not context.exists():
        raise HarnessError(f"{context} does not exist; name the data that the tasks share with --context.")
    tasks = [
        Task(
            name,
            line.question or "",
            (context.absolute(),),
            problem=None
            if (line.question or "").strip()
            else f'A task in {path} has no "question"; add one.',
            listed=Listed(task_id=line.task_id, guidelines=line.guidelines or ""),
            history=_asked(line.history or []),
        )
        for name, line in read_lines(path, Line).items()
    ]
    if not tasks:
        raise HarnessError(f"{path} is empty; give one task a line.")
    if path.resolve().is_relative_to(context.resolve()):
        raise HarnessError(
            f"{path} would be read as part of the data, answers and all; move it out of {context}."
        )
    return tasks


def find_tasks(path: Path, context: Path | None = None) -> list[Task]:
    """The task at `path`, those in the folders below it, or its lines."""
    if not path.exists():
        raise HarnessError(f"{path} does not exist; give a task folder or a folder of them.")
    if path.is_file() and (
        context or (path.suffix.lower() in (".json", ".jsonl", ".ndjson") and path.name != TASK_FILE)
    ):
        return read_task_file(path, context)
    if context:
        raise HarnessError(f"{path} is a folder, whose tasks have their own data; leave out --context.")
    if is_task(path):
        task = read_task(path)
        if task.problem:
            raise HarnessError(task.problem)
        return [task]
    folders = [child for child in path.glob("*") if is_task(child) or (child / "context").is_dir()]
    if not folders:
        raise HarnessError(
            f"{path} holds no {TASK_FILE}, nor folders that do; give a folder of tasks, or use `harness ask`."
        )
    return [read_task(folder) for folder in sorted(folders, key=lambda folder: natural_order(folder.name))]


def select(
    tasks: list[Task], selection: str | None, limit: int | None, run: RunFolder, gold: Gold | None = None
) -> list[Task]:
    """Up to `limit` of the tasks that `--tasks` names. Outcomes are those in `run`."""
    if selection is None:
        return tasks[:limit]
    ids = {task.id: task.listed.task_id if task.listed else task.id for task in tasks}
    chosen = set(selecting.select(ids, selection, run, gold))
    return [task for task in tasks if task.id in chosen][:limit]

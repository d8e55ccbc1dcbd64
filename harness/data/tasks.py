"""Tasks in the competition's layout, a folder with a task.json and a context/, or as the lines of a file."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from harness.config.errors import HarnessError
from runs.events import Listed
from runs.folder import natural_order
from runs.taskfile import Line, read_lines

TASK_FILE = "task.json"


@dataclass(frozen=True)
class Task:
    id: str
    question: str
    paths: tuple[Path, ...]
    notes: str = ""
    """The user's own definitions."""
    problem: str | None = None
    """Why the task cannot be attempted."""
    listed: Listed | None = None
    hint: str = ""
    """What a teacher is told of a training task."""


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
    return Task(folder.name, question.encode(errors="replace").decode(), (folder,))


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
    if path.is_file() and (context or path.suffix.lower() in (".jsonl", ".ndjson")):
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


def select(tasks: list[Task], selection: str | None, limit: int | None) -> list[Task]:
    """The tasks that a selection such as `3,7,10-40,task_52` names, up to `limit` of them."""
    if selection is None:
        return tasks[:limit]
    chosen: set[str] = set()
    for part in filter(None, map(str.strip, selection.split(","))):
        named = {task.id for task in tasks if _names(part, task.id)}
        if not named:
            raise HarnessError(
                f"No task matches {part!r}; give --tasks numbers or ranges, such as 3,7,10-40."
            )
        chosen |= named
    if not chosen:
        raise HarnessError("--tasks is empty; give numbers or ranges, such as 3,7,10-40.")
    return [task for task in tasks if task.id in chosen][:limit]


def _names(part: str, task_id: str) -> bool:
    span = re.fullmatch(r"(\d+)(?:\s*-\s*(\d+))?", part)
    number = re.search(r"\d+$", task_id)
    if span and number:
        return int(span[1]) <= int(number[0]) <= int(span[2] or span[1])
    return part == task_id

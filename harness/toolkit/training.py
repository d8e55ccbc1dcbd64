"""Tasks with their answers, in either layout."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import BaseModel

from harness.data.tasks import Task, find_tasks
from runs.answer import Answer
from runs.errors import HarnessError
from runs.files import write_atomically
from runs.scoring import Gold

REMEMBERED = "training.json"


class Source(BaseModel):
    """Where the training tasks are. The toolkit's work folder remembers it."""

    tasks: Path
    context: Path | None = None
    gold: Path | None = None
    configs: Path | None = None

    def remember(self, work: Path) -> None:
        paths = {name: path and path.absolute() for name, path in self}
        write_atomically(work / REMEMBERED, Source.model_validate(paths).model_dump_json())

    @classmethod
    def recall(cls, work: Path) -> "Source | None":
        path = work / REMEMBERED
        return cls.model_validate_json(path.read_bytes()) if path.exists() else None


@dataclass(frozen=True)
class Training:
    source: Source

    @cached_property
    def tasks(self) -> list[Task]:
        path = self.source.tasks
        found = find_tasks(path / "input" if (path / "input").is_dir() else path, self.source.context)
        answered = [task for task in found if task.id in self.gold.task_ids]
        if not answered:
            raise HarnessError(f"No task in {path} has an answer; name the answers with --gold.")
        if problem := next((task.problem for task in answered if task.problem), None):
            raise HarnessError(problem)
        return answered

    @cached_property
    def gold(self) -> Gold:
        """By default the answers are in the task file, or in output/ beside input/."""
        source = self.source
        if source.tasks.is_file():
            return Gold(source.gold or source.tasks)
        roots = [source.tasks, *source.tasks.absolute().parents[:2]]
        root = next((root for root in roots if any(root.glob("output/*/gold.csv"))), source.tasks)
        usual = root / "evaluation" / "configs"
        return Gold(source.gold or root, configs=source.configs or (usual if usual.is_dir() else None))

    def expected(self, task: Task) -> Answer:
        return self.gold.key(task.id).table.to_answer()

    def fault(self, task: Task, answer: Answer | None) -> str | None:
        """How the answer is wrong, if it is."""
        if answer is None:
            return "no answer was written"
        difference = (
            self.gold.key(task.id).judge(answer, task.listed.guidelines if task.listed else "").difference
        )
        return difference.reason if difference else None

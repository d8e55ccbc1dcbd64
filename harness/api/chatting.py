"""A conversation about some data, which stays loaded, as the model does."""

from pathlib import Path
from typing import Self

from harness.api.answering import ASKED, answer
from harness.api.arguments import Paths, StrPath, announced, check_question, check_text, new_record
from harness.api.result import Result
from harness.batch.runner import Sitting
from harness.config.profile import Profile
from harness.config.settings import Settings
from harness.data.dataset import NAME, Example
from harness.data.inputs import find_dataset, is_private
from harness.data.prepare import Prepared, prepare
from harness.data.stated import faults_of
from harness.data.tasks import Task
from harness.models.connect import open_model
from harness.query.adapting import plain_words
from harness.solvers.calls import image_reader, within_abilities
from runs.errors import HarnessError
from runs.events import Asked, Ranked


def chat(
    paths: Paths, *, notes: StrPath | None = None, config: StrPath | None = None, **settings: object
) -> "Chat":
    """A conversation, whose `ask(question)` takes follow-ups. `close()` or a `with` block frees the model."""
    return Chat(paths, *announced(settings | {"notes": notes}, config))


class Chat:
    def __init__(self, paths: Paths, settings: Settings, profile: Profile) -> None:
        self.dataset = settings.dataset
        """It need not exist until something is kept in it."""
        if self.dataset and not self.dataset.exists():
            settings = settings.model_copy(update={"dataset": None})
        self.settings, self.profile = settings, profile
        record, self.paths = new_record(settings, "asked", paths)
        if not any(record.iterdir()):  # else it holds the DataFrames
            record.rmdir()
        if self.dataset and not settings.dataset and (own := find_dataset(self.paths, None)):
            raise HarnessError(f"{self.dataset} does not exist; leave out --dataset to use {own}.")
        self._sitting = Sitting(open_model(settings))
        self.prepared = self._prepare()
        self.history: list[Asked] = []
        self.last: Result | None = None
        self.question = ""
        """The last that was asked in words."""
        self.draft = ""
        """The last query, even if it failed."""
        self._is_about_question = False
        self._before: tuple[Asked, ...] = ()
        self._rivals: list[tuple[str, float]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._sitting.model.close()

    def ask(self, question: str) -> Result:
        check_question(question)
        self.question, self.draft, self._is_about_question, self._rivals = question, "", True, []
        self._before = tuple(self.history)
        result = self._answer(Task(ASKED, question, self.paths, history=self._before))
        self.history.append(Asked(question=question, sql=_whole_query(result)))
        self.draft = result.sql
        rivals = [rival for each in result.trace.of(Ranked)[-1:] for rival in each.candidates]
        best = sorted({rival.group: rival for rival in reversed(rivals)}.items())
        total = sum(rival.weight for _, rival in best) or 1
        self._rivals = [(rival.sql, min(rival.weight / total, result.probability)) for _, rival in best]
        return result

    def query(self, sql: str) -> Result:
        """The user's own, which follow-ups then build on."""
        self.draft, self._is_about_question = sql, False
        result = self._answer(Task(ASKED, sql, self.paths, query=sql))
        self.history.append(Asked(question=result.computed or sql, sql=sql))
        return result

    def correct(self, sql: str, chance: float | None = None) -> Result:
        """Another query in place of the last."""
        if not self._is_about_question:
            return self.query(sql)
        self.draft = sql
        result = self._answer(
            Task(ASKED, self.question, self.paths, history=self._before, query=sql, chance=chance)
        )
        self.history = [*self._before, Asked(question=self.question, sql=sql)]
        return result

    @property
    def has_other(self) -> bool:
        return len(self._rivals) > 1 and self._is_about_question

    def other(self) -> Result:
        """The next likeliest query whose result is another, and after the last, the first again."""
        if not self.has_other:
            raise HarnessError("No other likely query gives another result; correct this one with /edit.")
        self._rivals.append(self._rivals.pop(0))
        return self.correct(*self._rivals[0])

    def new(self) -> None:
        self.history, self.last, self.question, self.draft, self._is_about_question = [], None, "", "", False

    def to_keep(self) -> Example:
        if not (self.question and self.last):
            raise HarnessError("There is no answered question to keep; ask one first.")
        if not (sql := _whole_query(self.last)):
            raise HarnessError("This answer took Python code as well; give one query for it with /edit.")
        if fault := faults_of([sql], self.prepared.database)[0]:
            raise HarnessError(
                f"This query cannot be kept, since SQLite says {fault!r}; change it with /edit."
            )
        return Example(question=self.question, sql=sql)

    def keep(self, example: Example) -> Path:
        from harness.data.keeping import keep

        check_question(example.question)
        path, asked = self._dataset_path(), plain_words(example.question)
        keep(example, path, lambda question: plain_words(question) == asked, is_private(self.paths))
        self.dataset, self.settings = path, self.settings.model_copy(update={"dataset": path})
        return path

    def _dataset_path(self) -> Path:
        if found := find_dataset(self.paths, self.dataset):
            return found
        if folder := next((path for path in self.paths if path.is_dir()), None):
            return folder / NAME
        own = [
            path for path in self.paths if not path.resolve().is_relative_to(self.settings.cache.resolve())
        ]
        if (path := (own[0].parent if own else Path.cwd()) / NAME).exists():
            raise HarnessError(
                f"{path} is not in use here; start the chat with --dataset, and that or a new file."
            )
        return path

    def _prepare(self) -> Prepared:
        model = self._sitting.model
        settings = within_abilities(self.settings, model) if self.settings.vision else self.settings
        return prepare(self.paths, settings, image_reader(model, settings, self.profile))

    def _answer(self, task: Task) -> Result:
        self.last = None
        check_text("retype the query", task.query)
        settings = self.settings.model_copy(update={"attempts": 1} if task.query else {})
        out, _ = new_record(settings, "asked", self.paths)
        self.last = answer(task, out, settings, self.profile, self._sitting)
        self.prepared = self._prepare()
        return self.last


def _whole_query(result: Result) -> str:
    return result.sql if result.is_one_query else ""

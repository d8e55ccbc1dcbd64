"""A suite's right answers, and the rule that predictions are held to."""

import math
from collections.abc import Callable
from functools import lru_cache, partial
from pathlib import Path

from runs.answer import Answer
from runs.errors import RunError
from runs.folder import RunFolder, natural_order
from runs.rendering import NAMED, render
from runs.scoring import dabench, dabstep, dataspace, kdd, kramabench, table
from runs.scoring.difference import NO_PREDICTION, Difference, Verdict
from runs.scoring.table import InvalidTable, Table
from runs.submission import UNANSWERED, Entry
from runs.taskfile import Line, read_lines

TEXT_RULES: dict[str, Callable[[Line, str], Verdict]] = {
    "dabstep": lambda line, given: dabstep.judge(line.answer_text, given),
    "dabench": lambda line, given: dabench.judge(line.answer_text, given),
    "kramabench": kramabench.judge,
}
RULES = ("dataspace", "kdd", *TEXT_RULES)
PENALTY = 0.1


class Gold:
    """`folder` holds task_N/gold.csv, or is a suite's root. With configs the rule is `dataspace`.

    Or it is a task file with answers, whose form gives the rule.
    """

    def __init__(
        self, folder: Path, *, configs: Path | None = None, rule: str | None = None, penalty: float = PENALTY
    ) -> None:
        self.lines = _answered(folder) if folder.is_file() and rule in (None, *TEXT_RULES) else {}
        self.rule = rule or ("dataspace" if configs else _rule_of(self.lines) if self.lines else "kdd")
        if self.rule not in RULES:
            raise RunError(f"There is no rule called {rule!r}; choose {' or '.join(RULES)}.")
        if not 0 <= penalty < math.inf:
            raise RunError(f"The penalty cannot be {penalty}; give a number from 0 up, such as {PENALTY}.")
        self.penalty = penalty
        self.configs = None
        if (self.rule in TEXT_RULES) != folder.is_file():
            raise RunError(
                f"The {self.rule} rule cannot use {folder}; "
                f"give --gold a task file for {', '.join(TEXT_RULES)}, else a folder."
            )
        if self.lines:
            self.task_ids = sorted(self.lines, key=natural_order)
            return
        self.folder = _holder([folder, folder / "output"], "*/gold.csv", "--gold")
        if self.rule == "dataspace":
            if configs is None and not (folder / "evaluation").is_dir():
                raise RunError("The dataspace rule needs a config for each task; give --configs DIR.")
            configs = configs or folder
            places = [configs / "evaluation" / "configs", configs / "configs", configs]
            self.configs = _holder(places, "task_*.json", "--configs")
            names = [path.stem for path in self.configs.glob("task_*.json")]
        else:
            names = [path.parent.name for path in self.folder.glob("*/gold.csv")]
        self.task_ids = sorted(names, key=natural_order)

    def listed_ids(self) -> dict[str, str]:
        """Each task's id as its task file has it, by its name in a run."""
        return {name: self.lines[name].task_id if self.lines else name for name in self.task_ids}

    def key(self, task_id: str) -> "Key | TextKey":
        if self.lines:
            return TextKey(self.lines[task_id], TEXT_RULES[self.rule])
        path = self.folder / task_id / "gold.csv"
        strict = self.configs is not None
        others = [other for other in path.parent.glob("gold_*.csv") if other.stem[5:].isdecimal()]
        try:
            gold = table.parse(path.read_bytes(), strict=strict)
            config = dataspace.read_config(self.configs / f"{task_id}.json") if self.configs else None
            if config:
                dataspace.check_gold(gold, config)
            judges = [self._judge(gold, config)]
            for path in sorted(others, key=lambda other: natural_order(other.name)):
                other = table.parse(path.read_bytes(), strict=strict)
                judges.append(self._judge(other, config and dataspace.adapt(config, gold, other)))
            return Key(gold, judges, strict=strict)
        except OSError as error:
            raise RunError(
                f"Cannot read {error.filename} ({error.strerror}); give the gold and configs of one suite."
            ) from None
        except InvalidTable as error:
            raise RunError(f"{path} cannot be used, since {error}; correct the file.") from None

    def _judge(self, gold: Table, config: dataspace.Config | None) -> Callable[[Table], Verdict]:
        if config:
            return partial(dataspace.judge, gold, config=config)
        return partial(kdd.judge, gold, penalty=self.penalty)


class Key:
    """One task's gold table. A prediction gets its best score against that and the other fair answers."""

    def __init__(self, gold: Table, judges: list[Callable[[Table], Verdict]], *, strict: bool) -> None:
        self.table = gold
        self._judges = judges
        self._strict = strict

    def judge(self, answer: Answer, guidelines: str = "") -> Verdict:
        return self._judge(answer.to_csv().encode())

    def _judge(self, csv: bytes) -> Verdict:
        try:
            predicted = table.parse(csv, strict=self._strict)
            return max((judge(predicted) for judge in self._judges), key=lambda verdict: verdict.score)
        except InvalidTable as error:
            return Verdict(0, Difference("invalid CSV", f"invalid CSV: {error}"))

    def judge_run(self, run: RunFolder, task_id: str) -> Verdict:
        try:
            with run.prediction_path(task_id).open("rb") as file:
                return self._judge(file.read(table.MAX_BYTES + 1 if self._strict else -1))
        except (FileNotFoundError, NotADirectoryError):
            return Verdict(0, NO_PREDICTION)
        except OSError as error:
            return Verdict(0, Difference("invalid CSV", f"unreadable prediction: {error.strerror}"))


class TextKey:
    """One task's answer as a string, ready to judge a submission."""

    def __init__(self, line: Line, rule: Callable[[Line, str], Verdict]) -> None:
        self._line, self._rule = line, rule
        self.table = Table(["answer"], [(line.answer_text,)], 1)

    def judge(self, answer: Answer, guidelines: str = "") -> Verdict:
        """`guidelines` are those that the attempt had, for a gold that lacks them."""
        return self._rule(
            self._line, render(answer, self._line.guidelines or guidelines, self._line.question or "")
        )

    def judge_run(self, run: RunFolder, task_id: str) -> Verdict:
        if not run.submission_path.exists():
            raise RunError(f"{run.submission_path} does not exist; give the output of a run of a task file.")
        status = run.submission_path.stat()
        entry = _submitted(run.submission_path, status.st_ino, status.st_mtime_ns).get(task_id)
        if entry is None or entry.reasoning_trace == UNANSWERED:
            return Verdict(0, NO_PREDICTION)
        return self._rule(self._line, entry.agent_answer)


@lru_cache(maxsize=8)
def _submitted(path: Path, *_version: int) -> dict[str, Entry]:
    return read_lines(path, Entry)


def _answered(path: Path) -> dict[str, Line]:
    lines = {name: line for name, line in read_lines(path, Line).items() if line.answer is not None}
    if not any(line.answer_text for line in lines.values()):
        raise RunError(f'No task in {path} has an "answer"; give a task file that has them.')
    return lines


def _rule_of(lines: dict[str, Line]) -> str:
    if any(line.answer_type for line in lines.values()):
        return "kramabench"
    return "dabench" if all(NAMED.match(line.answer_text) for line in lines.values()) else "dabstep"


def _holder(places: list[Path], pattern: str, option: str) -> Path:
    """The first of `places` that holds a file like `pattern`."""
    for place in places:
        if any(place.glob(pattern)):
            return place
    given = min(places, key=lambda place: len(place.parts))
    raise RunError(f"{given} holds no {pattern}; give {option} the folder that does.")

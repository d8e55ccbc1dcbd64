"""A suite's right answers, and the rule that predictions are held to."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path

from runs.errors import RunError
from runs.folder import natural_order
from runs.scoring import dataspace, kdd, table
from runs.scoring.difference import NO_PREDICTION, Difference, Verdict
from runs.scoring.table import InvalidTable, Table

RULES = ("dataspace", "kdd")
PENALTY = 0.1


class Gold:
    """`folder` holds task_N/gold.csv, or is a suite's root. With configs the rule is `dataspace`."""

    def __init__(
        self, folder: Path, *, configs: Path | None = None, rule: str | None = None, penalty: float = PENALTY
    ) -> None:
        self.rule = rule or ("dataspace" if configs else "kdd")
        if self.rule not in RULES:
            raise RunError(f"There is no rule called {rule!r}; choose {' or '.join(RULES)}.")
        if not 0 <= penalty < math.inf:
            raise RunError(f"The penalty cannot be {penalty}; give a number from 0 up, such as {PENALTY}.")
        self.penalty = penalty
        self.folder = _holder([folder, folder / "output"], "*/gold.csv", "--gold")
        self.configs = None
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

    def key(self, task_id: str) -> "Key":
        path = self.folder / task_id / "gold.csv"
        try:
            gold = table.parse(path.read_bytes(), strict=self.configs is not None)
            if self.configs is None:
                return Key(gold, partial(kdd.judge, gold, penalty=self.penalty), strict=False)
            config = dataspace.read_config(self.configs / f"{task_id}.json")
            dataspace.check_gold(gold, config)
            return Key(gold, partial(dataspace.judge, gold, config=config), strict=True)
        except OSError as error:
            raise RunError(
                f"Cannot read {error.filename} ({error.strerror}); give the gold and configs of one suite."
            ) from None
        except InvalidTable as error:
            raise RunError(f"{path} cannot be used, since {error}; correct the file.") from None


class Key:
    """One task's gold table, ready to judge predictions."""

    def __init__(self, gold: Table, compare: Callable[[Table], Verdict], *, strict: bool) -> None:
        self.table = gold
        self._compare = compare
        self._strict = strict

    def judge(self, csv: bytes) -> Verdict:
        try:
            return self._compare(table.parse(csv, strict=self._strict))
        except InvalidTable as error:
            return Verdict(0, Difference("invalid CSV", f"invalid CSV: {error}"))

    def judge_file(self, path: Path) -> Verdict:
        try:
            with path.open("rb") as file:
                return self.judge(file.read(table.MAX_BYTES + 1 if self._strict else -1))
        except (FileNotFoundError, NotADirectoryError):
            return Verdict(0, NO_PREDICTION)
        except OSError as error:
            return Verdict(0, Difference("invalid CSV", f"unreadable prediction: {error.strerror}"))


def _holder(places: list[Path], pattern: str, option: str) -> Path:
    """The first of `places` that holds a file like `pattern`."""
    for place in places:
        if any(place.glob(pattern)):
            return place
    given = min(places, key=lambda place: len(place.parts))
    raise RunError(f"{given} holds no {pattern}; give {option} the folder that does.")

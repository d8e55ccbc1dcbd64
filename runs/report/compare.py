"""Two runs, task by task, with the means to tell progress from noise."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from difflib import unified_diff
from statistics import NormalDist, fmean, pstdev
from typing import Any

from runs.folder import RunFolder, natural_order
from runs.report.review import PROMPT, Outcome, reviews
from runs.report.run import Run, names
from runs.scoring import Gold

RISK = 0.05
"""The accepted chance of taking noise for a change."""


@dataclass(frozen=True)
class Change:
    """The mean of the tasks' differences in score, and what chance alone could make of it."""

    mean: float
    low: float
    high: float
    p: float

    @property
    def real(self) -> bool:
        return self.p < RISK and not self.low <= 0 <= self.high


def paired_change(differences: list[float]) -> Change:
    """Bonett and Price's interval, and an exact two-sided sign test.

    The interval is the normal one after adding a task gained and a task lost. Without them it would be far
    too narrow when few tasks differ, and have no width when none does.
    """
    padded = [*differences, 1, -1]
    centre = fmean(padded)
    margin = NormalDist().inv_cdf(1 - RISK / 2) * pstdev(padded) / math.sqrt(len(padded))
    gains, losses = sum(d > 0 for d in differences), sum(d < 0 for d in differences)
    tail = sum(math.comb(gains + losses, k) for k in range(min(gains, losses) + 1)) / 2 ** (gains + losses)
    return Change(fmean(differences), max(centre - margin, -1), min(centre + margin, 1), min(2 * tail, 1))


@dataclass(frozen=True)
class Comparison:
    before: Run
    after: Run
    settings: list[tuple[str, Any, Any]]
    """Each setting that differs, with its two values."""
    prompts: dict[str, str]
    """Each prompt that differs, as a diff. It is empty where a record lacks the text."""
    paired: int
    gained: list[str]
    lost: list[str]
    apart: dict[str, list[str]]
    """The tasks that were not paired, by the reason."""
    change: Change | None

    def as_json(self) -> dict[str, Any]:
        runs = {
            key: {"name": run.name, "score": run.merit}
            for key, run in (("before", self.before), ("after", self.after))
        }
        return runs | {
            "measure": "score" if self.before.gold else "answered",
            "paired": self.paired,
            "difference": self.change and asdict(self.change) | {"beyond_noise": self.change.real},
            "won": self.gained,
            "lost": self.lost,
            "not_counted": self.apart,
            "settings": {name: [was, now] for name, was, now in self.settings},
            "prompts": self.prompts,
        }


def compare(before: Run, after: Run) -> Comparison:
    old, new = ({outcome.task_id: outcome for outcome in run.judged} for run in (before, after))
    apart = defaultdict(list)
    differences = {}
    for task_id in sorted(old.keys() | new.keys(), key=natural_order):
        if reason := _unfit(old.get(task_id), new.get(task_id)):
            apart[reason].append(task_id)
        else:
            differences[task_id] = new[task_id].merit - old[task_id].merit
    settings: list[tuple[str, Any, Any]] = [("version", before.manifest.version, after.manifest.version)]
    prompts: dict[str, str] = {}
    for task_id in sorted(old.keys() & new.keys(), key=natural_order):
        one, other = old[task_id].setup, new[task_id].setup
        for name in one | other:
            was, now = one.get(name), other.get(name)
            if was == now or name in prompts or not (one and other):
                continue
            if not name.startswith(PROMPT):
                settings += [(name, was, now)] * (
                    name in one and name in other and (name, was, now) not in settings
                )
            elif (was and now) or not name.endswith(".jinja"):
                prompts[name] = _diff(
                    before.prompts.get(was) if was else "", after.prompts.get(now) if now else ""
                )
    return Comparison(
        before=before,
        after=after,
        settings=[each for each in settings if each[1] != each[2]],
        prompts={name.removeprefix(PROMPT): diff for name, diff in prompts.items()},
        paired=len(differences),
        gained=[task_id for task_id, difference in differences.items() if difference > 0],
        lost=[task_id for task_id, difference in differences.items() if difference < 0],
        apart=dict(apart),
        change=paired_change(list(differences.values())) if differences else None,
    )


def _unfit(old: Outcome | None, new: Outcome | None) -> str:
    """Why a task's two results cannot be compared, if they cannot."""
    if old is None or new is None:
        return "In one run only"
    if old.service or new.service:
        return "Service failures"
    if old.question != new.question or (old.identity and new.identity and old.identity != new.identity):
        return "Another question or data"
    return ""


def _diff(was: str | None, now: str | None) -> str:
    lines = (
        unified_diff(was.splitlines(), now.splitlines(), lineterm="", n=1)
        if was is not None and now is not None
        else ()
    )
    return "\n".join(list(lines)[2:])


def compare_folders(folders: Sequence[RunFolder], gold: Gold | None) -> Comparison:
    before, after = (
        Run(
            index,
            name,
            folder.manifest(),
            [each.outcome() for each in reviews(folder, gold)],
            gold,
            folder.prompts(),
        )
        for index, (folder, name) in enumerate(zip(folders, names(folders), strict=True))
    )
    return compare(before, after)

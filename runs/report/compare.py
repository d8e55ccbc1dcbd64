"""Two runs, task by task, with the means to tell progress from noise."""

import math
from collections import defaultdict
from dataclasses import dataclass
from statistics import NormalDist, fmean, pstdev
from typing import Any

from runs.folder import Manifest, natural_order
from runs.report.review import Outcome
from runs.report.run import Run

RISK = 0.05
"""The accepted chance of taking noise for a change."""
PROMPT_DIGITS = 12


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
    paired: int
    gained: list[str]
    lost: list[str]
    apart: dict[str, list[str]]
    """The tasks that were not paired, by the reason."""
    change: Change | None


def compare(before: Run, after: Run) -> Comparison:
    old, new = ({outcome.task_id: outcome for outcome in run.judged} for run in (before, after))
    apart = defaultdict(list)
    differences = {}
    for task_id in sorted(old.keys() | new.keys(), key=natural_order):
        if reason := _unfit(old.get(task_id), new.get(task_id)):
            apart[reason].append(task_id)
        else:
            differences[task_id] = new[task_id].merit - old[task_id].merit
    one, other = _settings(before.manifest), _settings(after.manifest)
    return Comparison(
        before=before,
        after=after,
        settings=[
            (name, one.get(name), other.get(name)) for name in one | other if one.get(name) != other.get(name)
        ],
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


def _settings(manifest: Manifest) -> dict[str, Any]:
    prompts = {f"prompt {name}": digest[:PROMPT_DIGITS] for name, digest in manifest.prompts.items()}
    basics = {"version": manifest.version, "input": manifest.input, "profile": manifest.profile}
    return _flatten(manifest.settings) | basics | prompts


def _flatten(settings: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in settings.items():
        flat |= _flatten(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return flat

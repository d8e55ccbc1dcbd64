"""The page's bar charts: what they show, on round scales. The template draws them."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from runs.report.rules import BEST, ByRule
from runs.report.run import Run

TICKS = 4
BINS = 12

Series = list[float | None]


def compact(value: float) -> str:
    """Three digits at most, such as 0.25, 740 and 1.2k."""
    value = float(f"{value:.3g}")
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if value >= size:
            return f"{value / size:g}{suffix}"
    return f"{value:g}"


def round_step(span: float, steps: int) -> float:
    """The smallest of 1, 2, 5, 10, 20 and so on, at any scale, that covers `span` in `steps`."""
    if span <= 0:
        return 1
    scale = 10.0 ** math.floor(math.log10(span / steps))
    return next(factor * scale for factor in (1, 2, 5, 10, 20) if factor * scale * steps >= span)


@dataclass(frozen=True)
class Chart:
    title: str
    note: str
    axis: str
    labels: list[str]
    series: list[Series]
    """A value at each label, for each run."""
    format: Callable[[float], str] = compact
    outlines: list[Series] = field(default_factory=list)
    """Taller bars, drawn hollow behind `series`."""
    histogram: bool = False
    """The labels mark the bars' left edges, and the values are counts."""
    legend: list[str] = field(default_factory=list)
    """What the series are, if not the runs."""

    @property
    def ticks(self) -> list[float]:
        """From 0 to the top of the chart; none if it has nothing to show."""
        values = [value for series in [*self.series, *self.outlines] for value in series if value is not None]
        if not values:
            return []
        step = round_step(max(*values, TICKS * self.histogram), TICKS)
        return [step * index for index in range(max(math.ceil(round(max(values) / step, 6)), 1) + 1)]


def against_attempts(runs: Sequence[Run]) -> list[Chart]:
    efforts = [run.efforts() for run in runs]
    labels = [str(number + 1) for number in range(max(map(len, efforts)))]
    scored = runs[0].gold is not None
    return [
        Chart(
            "Accuracy" if scored else "Share answered",
            "The vote so far. Outline: the best attempt so far."
            if scored
            else "Give --gold to see accuracy.",
            "attempts",
            labels,
            [[effort.voted for effort in run] for run in efforts],
            format=lambda share: f"{compact(100 * share)}%",
            outlines=[[effort.best for effort in run] for run in efforts],
        ),
        Chart(
            "Seconds a task",
            "Tasks with no cached or unfinished attempt.",
            "attempts",
            labels,
            [[effort.seconds for effort in run] for run in efforts],
        ),
        Chart(
            "Tokens a task",
            "Prompts and replies, reading calls included.",
            "attempts",
            labels,
            [[effort.tokens for effort in run] for run in efforts],
        ),
    ]


def of_rules(found: ByRule) -> Chart:
    rules = {rule: scores for rule, scores in found.items() if rule != BEST}
    return Chart(
        "Score by rule",
        "Outline: the best possible choice.",
        "attempts of each run",
        [str(number + 1) for number in range(len(found[BEST]))],
        [[*scores] for scores in rules.values()],
        format=lambda share: f"{compact(100 * share)}%",
        outlines=[[*found[BEST]] for _ in rules],
        legend=list(rules),
    )


def spreads(runs: Sequence[Run]) -> list[Chart]:
    tokens = [[attempt.tokens for attempt in run.attempts] for run in runs]
    return [
        _histogram(
            "Attempts by time",
            "Cached and unfinished attempts are left out.",
            "seconds",
            [run.times for run in runs],
        ),
        _histogram("Attempts by tokens", "Prompts and replies, reading calls included.", "tokens", tokens),
    ]


def _histogram(title: str, note: str, axis: str, samples: Sequence[Sequence[float]]) -> Chart:
    largest = max((value for sample in samples for value in sample), default=0)
    width = round_step(largest, BINS)
    bins = range(int(largest / width) + 1)
    counts = [Counter(int(value / width) for value in sample) for sample in samples]
    series: list[Series] = [[found.get(index) for index in bins] for found in counts]
    return Chart(title, note, axis, [compact(index * width) for index in bins], series, histogram=True)

"""What each rule of voting would have scored with one attempt of each run, with two, and so on."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

from tabulate import tabulate

from runs.ensemble import Rule, Rules, voters
from runs.folder import RunFolder
from runs.scoring import Gold
from runs.vote import ballot, vote

BEST = "best possible"

ByRule = dict[str, list[float]]


def scores(folders: Sequence[RunFolder], gold: Gold, rules: Rules) -> ByRule:
    """Over the attempted tasks that the gold has. A task with fewer attempts keeps its last result."""
    attempted = {name for folder in folders for name in folder.task_ids()}.intersection(gold.task_ids)
    most = max((len(folder.trace_paths(name)) for folder in folders for name in attempted), default=0)
    counts = range(1, min(most, rules.first or most) + 1)
    found: ByRule = defaultdict(lambda: [0.0] * len(counts))
    for name in attempted:
        attempts, key = [folder.traces(name) for folder in folders], gold.key(name)
        answers = {each.fingerprint: each.answer for run in attempts for each in map(ballot, run)}
        told = next((each.started.guidelines for run in attempts for each in run), "")
        merits = {mark: key.judge(answer, told).score if answer else 0 for mark, answer in answers.items()}
        for first in counts:
            for rule in get_args(Rule):
                ballots = list(map(ballot, voters(attempts, replace(rules, rule=rule, first=first))))
                found[rule][first - 1] += merits[won.answer] / len(attempted) if (won := vote(ballots)) else 0
            found[BEST][first - 1] += max((merits[each.fingerprint] for each in ballots), default=0) / len(
                attempted
            )
    return dict(found)


def table(found: ByRule) -> str:
    rows = [
        [first, *(f"{score:.1%}" for score in row)]
        for first, row in enumerate(zip(*found.values(), strict=True), 1)
    ]
    return tabulate(rows, ["Attempts", *found], stralign="right")

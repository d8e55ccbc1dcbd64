"""A model's accuracy, and how well it knows it, on the tuning or the confirming part of the suites.

SUITES holds tables, wild, office, unanswerable and confirming.json. Other options go to `harness run`. The
runs and their replies are kept in OUT, and the same command resumes. Seconds leave out cached tasks.
With `--attempts N --all-attempts`, each rule of voting is scored too.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import click
import suite as suites
from tabulate import tabulate

from harness.config.profile import configure
from harness.data.tasks import find_tasks
from runs.ensemble import AS_RUN
from runs.events import Repaired
from runs.folder import RunFolder, natural_order
from runs.report import rules
from runs.standing import assessment, fit, trust
from runs.trace import Trace
from runs.vote import read_vote

NAMES = ("tables", "wild", "office", "unanswerable")


@dataclass(frozen=True)
class Outcome:
    suite: str
    task_id: str
    right: bool
    standing: str
    trace: Trace | None
    seconds: float | None


def parts(root: Path, name: str, confirming: bool, every: int) -> Iterator[tuple[Path, list[object]]]:
    """Each folder of a suite that has tasks of this part, with the arguments that run them."""
    held = json.loads((root / "confirming.json").read_bytes()).get(name)
    if name == "office":
        for folder in sorted((root / name).glob("*/")):
            if (folder.name in held) == confirming:
                ids = [task.id for task in find_tasks(folder / "tasks.jsonl")]
                context = ["--context", folder / "context", "--no-as-written"]
                yield folder, [folder / "tasks.jsonl", *context, "--tasks", ",".join(ids[::every])]
        return
    ids = sorted((task.name for task in (root / name / "input").iterdir()), key=natural_order)
    chosen = [task for task in ids if held is None or (task in held) == confirming]
    yield root / name, [root / name / "input", "--tasks", ",".join(chosen[::every])]


def outcomes(name: str, suite: Path, folder: RunFolder) -> Iterator[Outcome]:
    has_gold = (suite / "output").exists()
    scores = {task.task_id: task.score for task in suites.score(folder.out, suite).tasks} if has_gold else {}
    for task_id in folder.task_ids():
        vote, traces = read_vote(folder, task_id), folder.traces(task_id)
        winner = next((trace for trace in traces if vote and trace.started.attempt == vote.winner), None)
        standing = trust(winner, vote.confidence).standing if winner and vote else "unsure"
        timed = [trace.finished.seconds for trace in traces if trace.finished and not trace.cached]
        yield Outcome(
            name, task_id, scores.get(task_id) == 1, standing, winner, sum(timed) if timed else None
        )


def row(name: str, found: list[Outcome]) -> list[object]:
    right, sure = [each for each in found if each.right], [each for each in found if each.standing == "sure"]
    both = sum(each.right for each in sure)
    seconds = [each.seconds for each in found if each.seconds is not None]
    declined = sum(each.standing == "unanswerable" for each in found)
    shares = [(len(right), len(found)), (both, len(sure)), (both, len(right)), (declined, len(found))]
    return [
        name,
        *(f"{n} of {of} ({n / (of or 1):.0%})" for n, of in shares),
        f"{fmean(seconds):.1f}" if seconds else "",
    ]


def by_rule(runs: list[tuple[Path, RunFolder]]) -> str:
    """The summed score of the suites' tasks, under each rule and number of attempts."""
    sums: dict[int, Counter[str]] = defaultdict(Counter)
    for suite, folder in runs:
        for rule, means in rules.scores([folder], suites.gold(suite), AS_RUN).items():
            for attempts, mean in enumerate(means, 1):
                sums[attempts].update({rule: round(mean * len(folder.task_ids()))})
    return tabulate([{"Attempts": n, **each} for n, each in sums.items()], "keys", "github")


@click.command(help=__doc__, context_settings={"ignore_unknown_options": True})
@click.argument("root", metavar="SUITES", type=click.Path(exists=True, path_type=Path))
@click.option("--out", type=click.Path(path_type=Path), required=True)
@click.option("--confirming/--tuning", default=False)
@click.option("--only", default=",".join(NAMES), help="Suites, by their folders' names.")
@click.option("--every", default=1, help="Take every Nth task of each.")
@click.option(
    "--again",
    type=click.Path(exists=True, path_type=Path),
    help="Take what that OUT got wrong, and as many others.",
)
@click.argument("options", nargs=-1, type=click.UNPROCESSED)
def main(
    root: Path,
    out: Path,
    confirming: bool,
    only: str,
    every: int,
    again: Path | None,
    options: tuple[str, ...],
) -> None:
    found: list[Outcome] = []
    earlier: dict[tuple[Path, str], bool] = {}
    changes: Counter[tuple[bool | None, bool]] = Counter()
    answerable: list[tuple[Path, RunFolder]] = []
    peak = 0.0
    for name in only.split(","):
        for suite, arguments in parts(root, name, confirming, every):
            part = Path("confirming" if confirming else "tuning", suite.name)
            folder = RunFolder(out / part)
            if again:
                before = list(outcomes(name, suite, RunFolder(again / part)))
                wrong = [each for each in before if not each.right]
                if not (chosen := wrong + [each for each in before if each.right][: len(wrong)]):
                    continue
                arguments[-1] = ",".join(each.task_id for each in chosen)
                earlier |= {(part, each.task_id): each.right for each in chosen}
            kept = ["--out", folder.out, "--reply-cache", out / "replies"]
            peak = max(
                peak, suites.harness("run", *arguments, *kept, *options, cache=configure({})[0].cache).peak_mb
            )
            found += (now := list(outcomes(name, suite, folder)))
            changes.update((earlier.get((part, each.task_id)), each.right) for each in now)
            if name != "unanswerable":
                answerable.append((suite, folder))
    rows = [row(name, [each for each in found if each.suite == name]) for name in only.split(",")]
    rows.append(row("answerable, pooled", [each for each in found if each.suite != "unanswerable"]))
    print(
        tabulate(
            rows, ["Suite", "Right", "Sure, and right", "Right, and sure", "Declined", "Seconds"], "github"
        )
    )
    if "--all-attempts" in options:
        print(by_rule(answerable))
    print(f"Peak summed PSS: {peak / 1000:.1f} GB")
    mended = [each for each in found if each.trace and any(e.was_mended for e in each.trace.of(Repaired))]
    print(f"Answers after a repaired reply: {len(mended)}; right: {sum(e.right for e in mended)}")
    print(f"Tasks without an answer: {sum(not each.trace for each in found)}")
    if again:
        print(f"Won: {changes[False, True]}; lost: {changes[True, False]}")
    if not confirming and (
        answered := [(assessment(each.trace).signs, each.right) for each in found if each.trace]
    ):
        print(f'calibration = "{fit([signs for signs, _ in answered], [right for _, right in answered])}"')


if __name__ == "__main__":
    main()

"""What each aid adds: a model's score with all its profile's aids, with none, and as each is added.

Options that are not listed here go to `harness run`, such as --api-base. The runs share a reply
cache in OUT, and the same command resumes. Seconds are given only for a run that the cache hardly served.
"""

import json
import math
from pathlib import Path
from statistics import NormalDist, fmean

import click
import suite as suites
from tabulate import tabulate

from harness.config.profile import configure
from runs.folder import RunFolder
from runs.report.compare import paired_change

AIDS = ["mend", "rewrite", "constrain", "focus", "examples", "resample", "check", "read_first", "guidance"]
ALL, FIVE = "all aids", "5 attempts"


def runs(aids: list[str]) -> dict[str, tuple[dict[str, object], str]]:
    """Each run's settings, and the run that it is compared with."""
    names = ["no aids", *(f"+ {aid}" for aid in aids)]
    ladder: list[dict[str, object]] = [dict.fromkeys(aids[number:], False) for number in range(len(names))]
    for off in ladder:
        if (
            "resample" in off
        ):  # such a model repeats its error when shown it, which would only slow the baseline
            off["max_turns"] = 1
    return {
        ALL: ({}, ""),
        **{name: (off, before) for name, off, before in zip(names, ladder, ["", *names], strict=False)},
        FIVE: ({"attempts": 5, "vary": False, "weigh": False}, ALL),
        "+ vary": ({"attempts": 5, "vary": True, "weigh": False}, FIVE),
        "+ weigh": ({"attempts": 5, "vary": True, "weigh": True}, "+ vary"),
        "review": ({"review": True}, ALL),
        "stepwise": ({"strategy": "stepwise"}, ALL),
    }


def splits(suite: Path, confirming: list[str], task_ids: list[str]) -> dict[str, list[str]]:
    if not confirming:
        return {"Score": task_ids}
    lines = (suite / "output" / "gold_sql.jsonl").read_bytes().splitlines()
    held = {gold["task_id"] for gold in map(json.loads, lines) if gold["database"] in confirming}
    return {
        "Tuning": [task_id for task_id in task_ids if task_id not in held],
        "Confirming": [task_id for task_id in task_ids if task_id in held],
        "All": task_ids,
    }


def share(scores: list[float]) -> str:
    """With Wilson's 95% interval."""
    n, p, z = len(scores), fmean(scores), NormalDist().inv_cdf(0.975)
    centre, margin = p + z * z / (2 * n), z * math.sqrt(p * (1 - p) / n + z * z / (4 * n * n))
    low, high = ((centre + sign * margin) / (1 + z * z / n) for sign in (-1, 1))
    return f"{p:.1%} ({abs(low) * 100:.0f} to {high * 100:.0f})"


def change(scores: list[float], before: list[float]) -> str:
    found = paired_change([new - old for new, old in zip(scores, before, strict=True)])
    return f"{fmean(scores):.1%}: {found.mean * 100:+.1f} ({found.low * 100:+.0f} to {found.high * 100:+.0f})"


def costs(folder: RunFolder) -> dict[str, str]:
    tasks = {task_id: folder.traces(task_id) for task_id in folder.task_ids()}
    timed = suites.uncached(folder)
    seconds = [sum(trace.finished.seconds for trace in traces if trace.finished) for traces in timed]
    return {
        "Answered": f"{fmean(folder.prediction_path(task_id).exists() for task_id in tasks):.1%}",
        "Tokens": f"{fmean(sum(trace.tokens for trace in traces) for traces in tasks.values()):,.0f}",
        "Seconds": f"{fmean(seconds):.1f}" if len(timed) >= suites.TIMED * len(tasks) else "",
    }


@click.command(help=__doc__, context_settings={"ignore_unknown_options": True})
@click.argument("suite", type=click.Path(exists=True, path_type=Path))
@click.option("--out", required=True, type=click.Path(path_type=Path), help="Gets a folder for each run.")
@click.option("--confirming", default="", help="Databases that are reported apart, separated by commas.")
@click.option("--only", multiple=True, help="Make only this run. Repeatable.")
@click.option("--model")
@click.option("--profile")
@click.argument("options", nargs=-1, type=click.UNPROCESSED)
def main(
    suite: Path,
    out: Path,
    confirming: str,
    only: tuple[str, ...],
    options: tuple[str, ...],
    **chosen: str | None,
) -> None:
    usual, _ = configure(chosen)
    planned = runs([aid for aid in AIDS if getattr(usual, aid)])
    if unknown := set(only) - planned.keys():
        raise click.UsageError(f"There is no run {unknown.pop()!r}; choose among {', '.join(planned)}.")
    options += tuple(f"--{name}={value}" for name, value in chosen.items() if value)
    scores: dict[str, dict[str, float]] = {}
    table = []
    for name in only or planned:
        settings, base = planned[name]
        folder = RunFolder(out / name.removeprefix("+ ").replace(" ", "-"))
        click.echo(f"# {name}", err=True)
        suites.harness(
            *("run", suite / "input", "--out", folder.out, "--reply-cache", out / "replies", *options),
            *(f"--set={setting}={value}" for setting, value in settings.items()),
            cache=usual.cache,
        )
        scores[name] = {task.task_id: task.score for task in suites.score(folder.out, suite).tasks}
        row = {"Run": name}
        for split, ids in splits(suite, confirming.split(",") * bool(confirming), folder.task_ids()).items():
            own, before = ([scores.get(run, {}).get(task_id, 0) for task_id in ids] for run in (name, base))
            row[f"{split} ({len(ids)})"] = (
                (change(own, before) if base in scores else share(own)) if ids else ""
            )
        table.append(row | costs(folder))
    print(tabulate(table, headers="keys", tablefmt="github", disable_numparse=True))


if __name__ == "__main__":
    main()

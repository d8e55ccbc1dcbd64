"""A model's accuracy, tokens, time and memory on a suite. Other options go to `harness run`."""

import statistics
import tempfile
from pathlib import Path

import click
import suite as suites

from harness.config.profile import configure
from runs.folder import RunFolder


@click.command(help=__doc__, context_settings={"ignore_unknown_options": True})
@click.argument("suite", type=click.Path(exists=True, path_type=Path))
@click.option("--out", type=click.Path(path_type=Path), help="Keep the run here.")
@click.argument("options", nargs=-1, type=click.UNPROCESSED)
def main(suite: Path, out: Path | None, options: tuple[str, ...]) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = RunFolder(out or Path(scratch) / "out")
        cache = Path(scratch) / "cache"  # empty, but for the converted models
        models = configure({})[0].cache / "models"
        models.mkdir(parents=True, exist_ok=True)
        cache.mkdir()
        (cache / "models").symlink_to(models)
        measured = suites.harness(
            "run", suite / "input", "--out", folder.out, "--fresh", *options, cache=cache
        )

        ids = folder.task_ids()
        scores = suites.score(folder.out, suite)
        marks = [task.score for task in scores.tasks if task.task_id in ids]
        answered = sum(folder.prediction_path(task_id).exists() for task_id in ids)
        tokens = sum(trace.tokens for task_id in ids for trace in folder.traces(task_id))
        print(f"{suite.name}, {scores.rule} rule: score {statistics.mean(marks):.3f}")
        print(f"Right: {marks.count(1)} of {len(ids)}. Answered: {answered} ({answered / len(ids):.0%}).")
        print(f"Tokens a task: {tokens / len(ids):,.0f}")
        cache_used = folder.manifest().settings["reply_cache"]
        if not cache_used or len(suites.uncached(folder)) >= suites.TIMED * len(ids):
            print(f"Seconds a task: {measured.seconds / len(ids):.1f}")
            print(f"Peak summed PSS: {measured.peak_mb / 1000:.1f} GB")


if __name__ == "__main__":
    main()

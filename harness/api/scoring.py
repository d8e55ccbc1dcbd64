"""Scoring a finished run."""

from pathlib import Path

from harness.api.arguments import StrPath, optional
from harness.config.settings import gather
from runs.folder import RunFolder
from runs.scoring import Gold, Scores, score_run
from runs.scoring.gold import PENALTY
from runs.selection import select


def score(
    out: StrPath,
    gold: StrPath,
    *,
    configs: StrPath | None = None,
    rule: str | None = None,
    penalty: float = PENALTY,
    tasks: str | None = None,
    records: StrPath | None = None,
    config: StrPath | None = None,
) -> Scores:
    """The `rule`, the `mean`, and `tasks`, each with its `score` and the `reason` for a miss."""
    run = run_folder(Path(out), optional(records), optional(config))

    def chosen(suite: Gold) -> list[str]:
        return suite.task_ids if tasks is None else select(suite.listed_ids(), tasks, run, suite)

    return score_run(
        run.out,
        Path(gold),
        configs=optional(configs),
        rule=rule,
        penalty=penalty,
        records=run.records,
        only=chosen,
    )


def run_folder(out: Path, records: Path | None, config: Path | None) -> RunFolder:
    """`records`, else the run's own `.records`, else the `records` setting of the environment or the file."""
    setting = gather({}, config).get("records")
    if setting and not records and not RunFolder(out).manifest_path.exists():
        records = Path(str(setting))
    return RunFolder(out, records)

"""Choosing tasks, as `--tasks` does: by number, by id, or by how they went in a run."""

import re
from collections.abc import Callable, Iterable, Mapping

from runs.errors import RunError
from runs.folder import RunFolder
from runs.scoring import Gold
from runs.vote import read_vote, trust_in

OUTCOMES = ("unanswered", "unsure", "disputed", "wrong")


def select(ids: Mapping[str, str], selection: str, run: RunFolder, gold: Gold | None = None) -> list[str]:
    """Those that a selection such as `3,7,10-40,task_52,unsure` names.

    `ids` gives each task's id in its task file, by its name in a run.
    """
    parts = (
        [selection] if selection in ids.values() else list(filter(None, map(str.strip, selection.split(","))))
    )
    if not parts:
        raise RunError("--tasks is empty; give numbers or ranges, such as 3,7,10-40.")
    exact = {listed: name for name, listed in ids.items()} | {name: name for name in ids}
    chosen: set[str] = set()
    for part in parts:
        if part in OUTCOMES and part not in exact:
            run.manifest()  # refuses a folder that holds no run
            chosen.update(filter(_test(part, run, gold), ids))
        elif named := [exact[part]] if part in exact else list(_numbered(part, ids)):
            chosen.update(named)
        else:
            raise RunError(
                f"No task matches {part!r}; give --tasks numbers or ranges, such as 3,7,10-40, "
                f"or {', '.join(OUTCOMES)}."
            )
    return [name for name in ids if name in chosen]


def _numbered(part: str, names: Iterable[str]) -> Iterable[str]:
    if span := re.fullmatch(r"(\d+)(?:\s*-\s*(\d+))?", part):
        for name in names:
            if (number := re.search(r"\d+$", name)) and int(span[1]) <= int(number[0]) <= int(
                span[2] or span[1]
            ):
                yield name


def _test(outcome: str, run: RunFolder, gold: Gold | None) -> Callable[[str], bool]:
    if outcome == "unanswered":
        return lambda name: not run.prediction_path(name).exists()
    if outcome == "unsure":
        return lambda name: bool((found := trust_in(run, name)) and found[1].standing != "sure")
    if outcome == "disputed":
        return lambda name: bool((vote := read_vote(run, name)) and vote.groups[1:])
    if gold is None:
        raise RunError("--tasks wrong needs the right answers; add --gold PATH.")
    known = set(gold.task_ids)
    return lambda name: name in known and gold.key(name).judge_run(run, name).score < 1

"""Check that plain queries give the right result, with a scripted model that writes each and stands by it.

    python scripts/check_queries.py FOLDER [--only NAME ...] [--profile NAME]

In a folder of cases, each line of expected.jsonl has a `folder`, a `question`, a `query`, and the rows that
`ask` should give (`want`), in order if `ordered`. With `or_doubted` there are two fair readings, and a doubt
is enough. In a suite, each reference query of output/gold_sql.jsonl must give its task's gold.
"""

import argparse
import json
import math
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import BaseModel
from scripted_server import Json, Raw, Script, ScriptedServer, call, say, turn
from suite import reference_query, score, tasks_of

import harness
from runs.folder import RunFolder
from runs.trace import Trace

RIGHT, DOUBTED, SILENT = "right", "wrong but doubted", "wrong in silence"
Row = list[Any]


class Case(BaseModel):
    folder: str
    question: str
    query: str
    want: list[Row]
    ordered: bool = False
    or_doubted: bool = False


def standing_by(query: str) -> Script:
    def script(request: Json) -> Raw:
        if not request.get("tools"):
            return say(f"```sql\n{query}\n```")
        return say("The answer is right.") if turn(request) else call(f"write_answer(sql({query!r}))")

    return script


def same_row(wanted: Row, found: Row) -> bool:
    return len(wanted) == len(found) and all(
        math.isclose(one, other, abs_tol=1e-9)
        if isinstance(one, int | float) and isinstance(other, int | float)
        else str(one) == str(other)
        for one, other in zip(wanted, found, strict=True)
    )


def same_rows(case: Case, rows: list[Row]) -> bool:
    left = list(rows)
    for wanted in case.want:
        match = next((row for row in left[: 1 if case.ordered else None] if same_row(wanted, row)), None)
        if match is None:
            return False
        left.remove(match)
    return not left


def judge(case: Case, folder: Path, **settings: Any) -> tuple[str, str]:
    """The verdict, and what was answered and said."""
    with ScriptedServer(standing_by(case.query)) as server:
        try:
            result = harness.ask(case.question, folder / case.folder, api_base=server.url, **settings)
        except harness.HarnessError as error:
            return DOUBTED, str(error)
    rows, doubts = result.answer.rows, result.trace.doubts
    right = same_rows(case, rows) or (case.or_doubted and doubts)
    return RIGHT if right else DOUBTED if doubts else SILENT, " ".join([str(rows), *result.remarks])


def check_cases(folder: Path, only: list[str], **settings: Any) -> Iterator[tuple[str, str, str]]:
    for line in (folder / "expected.jsonl").read_bytes().splitlines():
        case = Case.model_validate_json(line)
        if not only or any(part in case.folder for part in only):
            yield case.folder, *judge(case, folder, **settings)


def check_suite(suite: Path, only: list[str], **settings: Any) -> Iterator[tuple[str, str, str]]:
    lines = map(json.loads, (suite / "output" / "gold_sql.jsonl").read_bytes().splitlines())
    tasks = [
        line["task_id"] for line in lines if "gold_sql" in line and (not only or line["task_id"] in only)
    ]
    query = reference_query(suite)
    with (
        ScriptedServer(lambda request: standing_by(query(request))(request)) as server,
        TemporaryDirectory() as out,
    ):
        harness.run(tasks_of(suite), out, tasks=",".join(tasks), api_base=server.url, **settings)
        scores = {task.task_id: task.score for task in score(Path(out), suite).tasks}
        for task in tasks:
            trace = next(iter(RunFolder(Path(out)).traces(task)), Trace())
            verdict = RIGHT if scores[task] == 1 else DOUBTED if trace.doubts else SILENT
            yield task, verdict, " ".join(trace.doubts)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--only", nargs="+", default=[], help="parts of cases' names, or ids of tasks")
    parser.add_argument("--profile", help="by default, both generic and small")
    parser.add_argument("--verbose", action="store_true", help="also show the remarks on right answers")
    given = parser.parse_args()
    has_cases = (given.folder / "expected.jsonl").exists()
    check = check_cases if has_cases else check_suite
    all_right = True
    for profile in [given.profile] if given.profile else ["generic", "small"]:
        counts: Counter[str] = Counter()
        with TemporaryDirectory() as cache:
            settings = {"model": "openai/scripted", "api_key": "none", "attempts": 1, "cache": cache}
            for name, verdict, said in check(given.folder, given.only, profile=profile, **settings):
                counts[verdict] += 1
                if verdict != RIGHT or (given.verbose and said):
                    print(f"{verdict}: {name}: {said}", flush=True)
        print(f"{profile}: " + ", ".join(f"{counts[kind]} {kind}" for kind in (RIGHT, DOUBTED, SILENT)))
        all_right &= counts[RIGHT] == counts.total()
    sys.exit(0 if all_right else 1)


if __name__ == "__main__":
    main()

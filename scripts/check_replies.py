"""Drives malformed replies through `harness run`, against a server that refuses broken histories.

    python scripts/check_replies.py CASES.jsonl

A case has an `id`, an assistant `message`, its `finish_reason`, and what to `expect`: `run` (its code writes
`answer`, with no second request) or `ask_again` (nothing runs). The code may query the table in ORDERS.
"""

import argparse
import csv
import json
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from scripted_server import Json, Raw, ScriptedServer, call, history_fault, reply

ORDERS = "id,city,amount\n1,Oslo,10\n2,Lima,20\n3,Oslo,30\n4,Coeur d'Alene,45\n"
ASKED_AGAIN = "asked again"


def write_tasks(folder: Path, count: int) -> None:
    for number in range(1, count + 1):
        task = folder / f"task_{number}"
        (task / "context" / "csv").mkdir(parents=True)
        (task / "context" / "csv" / "orders.csv").write_text(ORDERS, encoding="utf-8")
        question = {"task_id": task.name, "question": f"What is the answer to case #{number}?"}
        (task / "task.json").write_text(json.dumps(question), encoding="utf-8")


def run(cases: list[Json], folder: Path) -> dict[int, list[Json]]:
    """Answer one task for each case into `folder`/out. Returns each task's requests."""
    write_tasks(folder / "input", len(cases))

    def number(request: Json) -> int:
        return int(re.findall(r"case #(\d+)", json.dumps(request["messages"]))[0])

    def script(request: Json) -> Raw:
        case = cases[number(request) - 1]
        if any(message["role"] == "assistant" for message in request["messages"]):
            return call(f"write_answer({ASKED_AGAIN!r})")
        return reply(case["message"], case["finish_reason"])

    with ScriptedServer(script) as server:
        command = [
            sys.executable,
            "-m",
            "harness",
            "run",
            str(folder / "input"),
            "--out",
            str(folder / "out"),
        ]
        subprocess.run(
            [*command, "--model", "scripted", "--api-base", server.url], stdout=sys.stderr, check=False
        )
    requests = defaultdict(list)
    for request in server.requests:
        requests[number(request)].append(request)
    return requests


def fault(case: Json, prediction: Path, requests: list[Json]) -> str | None:
    """How the case did not end as expected."""
    if broken := next(filter(None, (history_fault(request["messages"]) for request in requests)), None):
        return f"the server refused the history: {broken}"
    if not prediction.exists():
        return "no answer was written"
    rows = list(csv.reader(prediction.read_text(encoding="utf-8").splitlines()))[1:]
    if case["expect"] == "ask_again":
        ran = rows != [[ASKED_AGAIN]] or any(
            message["role"] == "tool" for message in requests[-1]["messages"]
        )
        return "code ran" if ran else None
    expected = case["answer"]
    right = rows == [[str(expected)]] or (isinstance(expected, int) and rows == [[f"{expected}.0"]])
    return None if right else f"the answer is {rows}, not {expected}"


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("cases", type=Path)
    lines = parser.parse_args().cases.read_text(encoding="utf-8").split("\n")
    cases = [json.loads(line) for line in lines if line.strip()]
    failed = 0
    with tempfile.TemporaryDirectory() as folder:
        requests = run(cases, Path(folder))
        for number, case in enumerate(cases, 1):
            if found := fault(
                case, Path(folder, "out", f"task_{number}", "prediction.csv"), requests[number]
            ):
                failed += 1
                print(f"{case['id']}: {found}")
    print(f"{len(cases) - failed} of {len(cases)} cases ended as expected.")
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()

"""How many tasks a run answers within a time limit, beside a schedule that knows how long each will take.

The scripted model takes a second a reply, and ignores the request for its best answer.
"""

import heapq
import random
import re
import tempfile
import time
from functools import partial
from pathlib import Path

import suite as suites
from bench_batch import write_tasks
from scripted_server import Json, Raw, ScriptedServer, call, turn

from runs.folder import RunFolder

NEVER = 1000
CASES = {
    "Two that dither, then 13 quick": ([NEVER] * 2 + [1] * 13, 2, 45),
    "Mixed": (random.Random(0).sample([1] * 60 + [3] * 20 + [12] * 12 + [NEVER] * 8, 100), 8, 60),
    "Mixed, with too little time": (
        random.Random(0).sample([1] * 60 + [3] * 20 + [12] * 12 + [NEVER] * 8, 100),
        8,
        25,
    ),
}
"""The replies that each task needs, the workers, and the seconds."""


def script(needs: list[int], request: Json) -> Raw:
    time.sleep(1)
    number = int(re.findall(r"batch (\d+)", request["messages"][1]["content"])[0])
    is_done = turn(request) + 1 >= needs[number - 1]
    return call(
        "write_answer(sql('SELECT SUM(weight) FROM parts'))" if is_done else f"print({turn(request)})"
    )


def ideal(needs: list[int], workers: int, seconds: int) -> int:
    """The shortest first, with no overhead."""
    free, answered = [0] * workers, 0
    for need in sorted(needs):
        heapq.heapreplace(free, end := free[0] + need)
        answered += end <= seconds
    return answered


def main() -> None:
    for name, (needs, workers, seconds) in CASES.items():
        with tempfile.TemporaryDirectory() as scratch, ScriptedServer(partial(script, needs)) as server:
            write_tasks(tasks := Path(scratch, "input"), len(needs))
            limits = ["--workers", workers, "--time-limit", seconds, "--max-turns", NEVER - 2]
            out = Path(scratch, "out")
            suites.harness(
                "run", tasks, "--out", out, "--model", "scripted", "--api-base", server.url, *limits
            )
            best = ideal(needs, workers, seconds)
            print(f"{name}: {len(RunFolder(out).predicted())} answered, of {best} at best")


if __name__ == "__main__":
    main()

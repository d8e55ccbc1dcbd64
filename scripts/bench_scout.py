"""Measure `harness scout`: its joins against a suite's declared keys, and its time on a very wide task.

Usage: python scripts/bench_scout.py SUITE
SUITE has input/task_N/, output/gold_sql.jsonl and output/foreign_keys.jsonl.
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from scouting import tokens

TABLES, COLUMNS, ROWS = 200, 20, 500
Pair = frozenset[str]


def scout(cache: Path, *arguments: str | Path) -> str:
    command = [Path(sys.executable).with_name("harness"), "scout", *arguments]
    environment = os.environ | {"HARNESS_CACHE": str(cache)}
    return subprocess.run(
        command, env=environment, check=True, stdout=subprocess.PIPE, encoding="utf-8"
    ).stdout


def records(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def pair(left: str, right: str) -> Pair:
    return frozenset([left.lower(), right.lower()])


def measure_joins(suite: Path, cache: Path) -> None:
    task_of = {record["database"]: record["task_id"] for record in records(suite / "output/gold_sql.jsonl")}
    declared: set[tuple[str, Pair]] = set()
    found: set[tuple[str, Pair]] = set()
    for record in records(suite / "output/foreign_keys.jsonl"):
        name = record["database"]
        joins = json.loads(scout(cache, suite / "input" / task_of[name], "--json"))["joins"]
        declared.update((name, pair(*key)) for key in record["foreign_keys"])
        found.update((name, pair(join["left"], join["right"])) for join in joins)
    right = len(declared & found)
    print(f"recall {right / len(declared):.3f} ({right} of {len(declared)} declared keys)")
    print(f"precision {right / max(len(found), 1):.3f} ({right} of {len(found)} joins found)")
    for label, joins in (("missed", declared - found), ("not declared", found - declared)):
        for line in sorted(f"{name}: {' = '.join(sorted(ends))}" for name, ends in joins):
            print(f"  {label}, {line}")


def write_wide_task(folder: Path) -> None:
    """Each table has an id, a reference to the table before it, and columns of five kinds."""
    draw = random.Random(0)
    kinds: dict[str, Callable[[], object]] = {
        "amount": lambda: round(draw.uniform(0, 1000), 2),
        "level": lambda: draw.randrange(100),
        "status": lambda: draw.choice(["open", "closed", "held", ""]),
        "day": lambda: f"2024-{draw.randint(1, 12):02}-{draw.randint(1, 28):02}",
        "label": lambda: f"item {draw.randrange(10**6)}",
    }
    folder.mkdir()
    for table in range(TABLES):
        chosen = draw.choices(list(kinds), k=COLUMNS - 2)
        with (folder / f"topic_{table}.csv").open("w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            names = [f"{kind}_{table}_{place}" for place, kind in enumerate(chosen)]
            writer.writerow(["id", f"topic_{(table - 1) % TABLES}_id", *names])
            for row in range(1, ROWS + 1):
                writer.writerow([row, draw.randint(1, ROWS), *(kinds[kind]() for kind in chosen)])


def measure_wide_task(folder: Path, cache: Path) -> None:
    write_wide_task(folder)
    for state in ("cold", "cached"):
        started = time.perf_counter()
        briefing = scout(cache, folder, "--question", "Which status is commonest in topic_7?")
        seconds = time.perf_counter() - started
        size = f"{TABLES} tables, {TABLES * COLUMNS} columns, {ROWS} rows each"
        print(f"{size}, {state}: {seconds:.1f} s, about {tokens.count(briefing)} tokens")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    suite = parser.parse_args().suite
    with tempfile.TemporaryDirectory() as scratch:
        measure_joins(suite, Path(scratch, "cache"))
        measure_wide_task(Path(scratch, "wide"), Path(scratch, "cache"))


if __name__ == "__main__":
    main()

"""Time loading and scouting a large generated file, beside the sqlite3 shell, sqlite-utils and pandas.

    python scripts/bench_load.py [--rows 1000000] [--repeats 3] [--skip tenfold sqlite-utils ...]

Each row is a whole command, run on its own: the median wall time and the highest peak memory. POSIX only.
"""

import argparse
import csv
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from tabulate import tabulate

OPTIONAL = ["scout", "json", "wide", "tenfold", "pandas", "sqlite-utils"]
COLUMNS = [
    "id",
    "customer_id",
    "city",
    "day",
    "updated",
    "quantity",
    "price",
    "total",
    "status",
    "zip",
    "paid",
    "note",
]
WIDE_TABLES, WIDE_COLUMNS, WIDE_ROWS = 200, 20, 50
PANDAS = "import sys, sqlite3, pandas; pandas.read_csv(sys.argv[1]).to_sql('t', sqlite3.connect(sys.argv[2]))"
BIN = Path(sys.executable).parent
RSS_BYTES = 1 if sys.platform == "darwin" else 1024


@dataclass(frozen=True)
class Timing:
    seconds: float
    megabytes: float


@dataclass(frozen=True)
class Bench:
    folder: Path
    repeats: int

    @property
    def database(self) -> Path:
        return self.folder / "out.db"

    def load(self, path: Path, *, once: bool = False) -> Timing:
        return self.measure([BIN / "harness", "load", path, "--db", self.database], once=once)

    def scout(self, path: Path, *, cached: bool = False) -> Timing:
        return self.measure([BIN / "harness", "scout", path], cached=cached)

    def measure(self, command: list[str | Path], *, cached: bool = False, once: bool = False) -> Timing:
        timings = []
        for _ in range(1 if once else self.repeats):
            self.database.unlink(missing_ok=True)
            if not cached:
                shutil.rmtree(self.folder / "cache", ignore_errors=True)
            timings.append(self._run(command))
        return Timing(statistics.median(t.seconds for t in timings), max(t.megabytes for t in timings))

    def _run(self, command: list[str | Path]) -> Timing:
        environment = {**os.environ, "HARNESS_CACHE": str(self.folder / "cache")}
        start = time.perf_counter()
        process = subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, command)
        return Timing(time.perf_counter() - start, usage.ru_maxrss * RSS_BYTES / 10**6)


def orders(count: int) -> Iterator[list[object]]:
    """About 100 bytes a row."""
    chance = random.Random(0)
    for number in range(1, count + 1):
        day = f"2024-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}"
        clock = f"{number % 24:02}:{chance.randrange(60):02}:{number % 59:02}"
        quantity, price = chance.randint(1, 20), chance.randrange(100, 50_000) / 100
        yield [
            *(number, chance.randint(1, 50_000), f"City {chance.randrange(500)}", day, f"{day} {clock}"),
            *(quantity, price, round(quantity * price, 2), chance.choice(["open", "shipped", "returned"])),
            *(f"{chance.randrange(100_000):05}", number % 2, f"ref {chance.getrandbits(32):08x}"),
        ]


def write_csv(path: Path, header: list[str], rows: Iterator[list[object]]) -> Path:
    with path.open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(rows)
    return path


def write_json(path: Path, count: int) -> Path:
    with path.open("w") as file:
        file.write('{"table": "orders", "records": [')
        for number, row in enumerate(orders(count)):
            file.write(("," if number else "") + "\n" + json.dumps(dict(zip(COLUMNS, row, strict=True))))
        file.write("\n]}")
    return path


def write_wide(folder: Path) -> Path:
    folder.mkdir()
    for table in range(WIDE_TABLES):
        header = [f"t{table}_id", f"t{table // 2}_ref", *(f"c{table}_{n}" for n in range(2, WIDE_COLUMNS))]
        write_csv(folder / f"t{table}.csv", header, ((row * 2)[:WIDE_COLUMNS] for row in orders(WIDE_ROWS)))
    return folder


def results(bench: Bench, rows: int, wanted: set[str]) -> Iterator[tuple[str, Timing]]:
    path = write_csv(bench.folder / "orders.csv", COLUMNS, orders(rows))
    print(f"{rows:,} rows, {path.stat().st_size / 10**6:.0f} MB", file=sys.stderr)
    yield "sqlite3 .import (untyped)", bench.measure(["sqlite3", bench.database, f'.import --csv "{path}" t'])
    yield "harness load", bench.load(path)
    if "scout" in wanted:
        yield "harness scout, cold", bench.scout(path)
        yield "harness scout, cached", bench.scout(path, cached=True)
    if "pandas" in wanted:
        yield "pandas to_sql", bench.measure([sys.executable, "-c", PANDAS, path, bench.database])
    if "sqlite-utils" in wanted:
        insert: list[str | Path] = [BIN / "sqlite-utils", "insert", bench.database, "t", path, "--csv"]
        yield "sqlite-utils insert", bench.measure(insert, once=True)
    if "json" in wanted:
        yield (
            "harness load, the same rows as JSON",
            bench.load(write_json(bench.folder / "orders.json", rows)),
        )
    if "wide" in wanted:
        name = f"harness scout, {WIDE_TABLES} tables of {WIDE_COLUMNS} columns"
        yield name, bench.scout(write_wide(bench.folder / "wide"))
    if "tenfold" in wanted:
        yield (
            "harness load, ten times the rows",
            bench.load(write_csv(path, COLUMNS, orders(10 * rows)), once=True),
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3, help="the two slowest rows always run once")
    parser.add_argument("--skip", nargs="+", choices=OPTIONAL, default=[])
    options = parser.parse_args()
    if not shutil.which("sqlite3"):
        sys.exit("The sqlite3 shell is the yardstick, and is not on the PATH. Install it first.")
    with TemporaryDirectory() as folder:
        found = list(
            results(Bench(Path(folder), options.repeats), options.rows, {*OPTIONAL} - {*options.skip})
        )
    (_, shell), (_, load), *_ = found
    table = [
        (name, t.seconds, t.seconds / shell.seconds, t.seconds / load.seconds, t.megabytes)
        for name, t in found
    ]
    headers = ["Command", "Seconds", "× .import", "× load", "Peak MB"]
    print(tabulate(table, headers, "github", floatfmt=["", ".2f", ".2f", ".2f", ".0f"]))


if __name__ == "__main__":
    main()

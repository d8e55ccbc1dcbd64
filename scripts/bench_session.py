"""Measure what sessions cost: the start, a trivial cell, and many one-cell sessions on many threads.

python scripts/bench_session.py [--sessions 2000] [--threads 32]
"""

import argparse
import sqlite3
import statistics
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

import psutil

from harness.session import Limits, ProseResult, Session
from runs.answer import Answer

CELL = "write_answer(sql('SELECT city, sum(amount) FROM orders GROUP BY city'))"
REPEATS = 100
SAMPLE_SECONDS = 1


class Collector:
    def __init__(self) -> None:
        self.answers: list[Answer] = []

    def schema(self, table: str | None) -> str:
        return ""

    def prose(self, arguments: dict[str, Any]) -> ProseResult:
        return ProseResult("")

    def answered(self, answer: Answer) -> None:
        self.answers.append(answer)


def make_database(path: Path) -> Path:
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("CREATE TABLE orders (id INTEGER, city TEXT, amount INTEGER)")
        connection.executemany(
            "INSERT INTO orders VALUES (?, ?, ?)", [(n, f"c{n % 7}", n) for n in range(1000)]
        )
    return path


def run_once(database: Path, host: Collector, code: str) -> None:
    with Session(database, host, Limits()) as session:
        if (result := session.run(code)).failed:
            raise SystemExit(result.output)


def milliseconds(action: Callable[[], object], repeats: int = REPEATS) -> str:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        action()
        times.append(1000 * (time.perf_counter() - started))
    return f"{statistics.median(times):.1f} ms (median of {repeats}, worst {max(times):.1f})"


def summed_pss_mb() -> int:
    total = 0
    for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total >> 20


def machine_cpu_seconds() -> float:
    """The whole machine's, since the kernel reaps workers and keeps no account of them."""
    times = psutil.cpu_times()
    return times.user + times.system


def many(database: Path, sessions: int, threads: int) -> None:
    host, peak = Collector(), 0
    started, cpu = time.perf_counter(), machine_cpu_seconds()
    with ThreadPoolExecutor(threads) as pool:
        futures = [pool.submit(run_once, database, host, CELL) for _ in range(sessions)]
        while wait(futures, SAMPLE_SECONDS).not_done:
            peak = max(peak, summed_pss_mb())
    print(f"{len(host.answers)} of {sessions} sessions answered on {threads} threads")
    print(f"  in {time.perf_counter() - started:.1f} s, with a peak of {peak} MB of summed PSS")
    print(f"  and {1000 * (machine_cpu_seconds() - cpu) / sessions:.1f} ms of the machine's CPU each")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=2000)
    parser.add_argument("--threads", type=int, default=32)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        database, host = make_database(Path(folder) / "orders.db"), Collector()
        print("The first session:", milliseconds(lambda: run_once(database, host, "1"), repeats=1))
        print("A new session, to its first output:", milliseconds(lambda: run_once(database, host, "1")))
        print("A session that queries and answers:", milliseconds(lambda: run_once(database, host, CELL)))
        with Session(database, host, Limits()) as session:
            session.run("x = 0")
            print("A trivial cell:", milliseconds(lambda: session.run("x + 1")))
        many(database, options.sessions, options.threads)


if __name__ == "__main__":
    main()

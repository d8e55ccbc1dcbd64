"""Time preparing a generated lake of small files, beside one CSV file with as many rows.

Most files belong to one of several families, and the others each have columns of their own.
"""

import os
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import suite
from bench_load import COLUMNS, orders, write_csv
from tabulate import tabulate

ROWS = 1500
"""About 150 KB."""


def write_lake(folder: Path, files: int, families: int, loners: float) -> list[Path]:
    rows, paths = orders(files * ROWS), []
    for number in range(files):
        shape = families + number if number < loners * files else number % families
        word = "".join(chr(ord("a") + int(digit)) for digit in f"{shape:04}")
        (folder / word).mkdir(parents=True, exist_ok=True)
        header = [f"{word}_{name}" for name in COLUMNS]
        paths.append(write_csv(folder / word / f"{word}_{number}.csv", header, islice(rows, ROWS)))
    return paths


@click.command(help=__doc__)
@click.option("--files", default=2000)
@click.option("--families", default=10)
@click.option("--loners", default=0.02, help="The share of files that belong to no family.")
def main(files: int, families: int, loners: float) -> None:
    with TemporaryDirectory() as scratch:
        root, found = Path(scratch), {}
        one = write_csv(root / "orders.csv", COLUMNS, orders(files * ROWS))
        write_lake(root / "tenth", files // 10, families, loners)
        last = write_lake(root / "lake", files, families, loners)[-1]
        os.sync()
        found[f"One CSV file of {one.stat().st_size / 1e6:.0f} MB"] = suite.harness(
            "scout", one, cache=root / "a"
        )
        found[f"{files // 10:,} files"] = suite.harness("scout", root / "tenth", cache=root / "b")
        found[f"{files:,} files"] = suite.harness("scout", root / "lake", cache=root / "c")
        last.write_text("".join(last.read_text().splitlines(keepends=True)[:-1]))
        found["After one has changed"] = suite.harness("scout", root / "lake", cache=root / "c")
        found["Unchanged"] = suite.harness("scout", root / "lake", cache=root / "c")
    rows = [(name, each.seconds, each.peak_mb) for name, each in found.items()]
    print(tabulate(rows, ["Prepared", "Seconds", "Peak summed PSS, MB"], "github", ("", ".1f", ".0f")))


if __name__ == "__main__":
    main()

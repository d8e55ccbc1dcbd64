"""How often `explore` finds causes that were planted in generated tables, and how often it finds others."""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import pandas as pd

from harness.config.profile import configure
from harness.data.prepare import prepare
from harness.notebook.drivers import drivers
from harness.notebook.fields import subjects
from harness.notebook.relations import sample


def planted(seed: int) -> tuple[pd.DataFrame, list[str]]:
    """A yes or no that depends on two of 10 to 40 columns, the first twice as strongly."""
    chance = np.random.default_rng(seed)
    rows, columns = int(chance.integers(600, 4000)), {}
    for number in range(int(chance.integers(10, 41))):
        name = re.sub(r"\d", lambda digit: "abcdefghij"[int(digit[0])], f"col{number:02}")
        levels = list("pqrstu"[: int(chance.integers(2, 7))])
        columns[name] = (
            chance.choice(levels, rows) if chance.random() < 0.5 else chance.lognormal(3, 0.6, rows).round(1)
        )
    frame, odds = pd.DataFrame(columns), np.full(rows, -2.5)
    causes = [str(name) for name in chance.choice(list(columns), 2, replace=False)]
    for name, effect in zip(causes, (2, 1), strict=True):
        values = frame[name]
        odds += (
            effect * (values > values.quantile(0.7) if values.dtype == float else values == "p").to_numpy()
        )
    frame["lapsed"] = np.where(chance.random(rows) < 1 / (1 + np.exp(-odds)), "Yes", "No")
    return frame, causes


@click.command(help=__doc__)
@click.option("--tables", default=20)
@click.option("--seed", default=1000)
def main(tables: int, seed: int) -> None:
    first = second = others = 0
    for number in range(seed, seed + tables):
        frame, causes = planted(number)
        with TemporaryDirectory() as scratch:
            frame.to_csv(path := Path(scratch, "members.csv"), index=False)
            prepared = prepare([path], configure({"cache": Path(scratch, "cache")})[0])
            subject = subjects(prepared.briefing, "Why have members lapsed?")[0]
            found = [each.cause.label for each in drivers(subject, sample(subject, prepared.database))]
        first += found[:1] == causes[:1]
        second += causes[1] in found
        others += len(set(found) - set(causes))
    print(
        f"Of {tables} tables, the stronger cause comes first in {first} and the weaker is found in {second}"
    )
    print(f"Columns that are named and are no cause: {others}")


if __name__ == "__main__":
    main()

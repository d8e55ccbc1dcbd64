"""A whole `harness ask` on the bakery, here and in another installation in turn, on a warm disk."""

import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import click

BAKERY = Path(__file__).parents[1] / "examples" / "bakery"
QUESTIONS = [
    "How many orders are there?",
    "What is the total quantity ordered for each product name?",
    "Which product is the most expensive?",
    "How many customers are there in each city?",
]
"""The first only warms the disk."""


@click.command(help=__doc__, context_settings={"ignore_unknown_options": True})
@click.argument("other", metavar="PYTHON")
@click.argument("options", nargs=-1, type=click.UNPROCESSED)
def main(other: str, options: tuple[str, ...]) -> None:
    seconds: dict[str, list[float]] = {sys.executable: [], other: []}
    with TemporaryDirectory() as elsewhere:
        for question in QUESTIONS:
            for python, times in seconds.items():
                command = [python, "-m", "harness", "ask", question, str(BAKERY), *options]
                began = time.monotonic()
                subprocess.run(command, cwd=elsewhere, check=True, capture_output=True)
                times.append(time.monotonic() - began)
    ours, theirs = (median(times[1:]) for times in seconds.values())
    print(f"Here {ours:.1f} s, there {theirs:.1f} s: {ours / theirs:.2f} times")


if __name__ == "__main__":
    main()

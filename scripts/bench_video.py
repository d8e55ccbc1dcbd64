"""Measure how much of a video suite a search finds, and how long each video takes to prepare.

    python scripts/bench_video.py SUITE

SUITE/truth/index.jsonl gives each `video` and its `must_find` items, each a `text` that comes `from` the
screen or the speech. Exits non-zero if under 90% are found or a video takes longer to prepare than to play.
"""

import re
import time
from pathlib import Path
from typing import Literal

import av
import click
from pydantic import BaseModel, Field
from tabulate import tabulate

from prose.document import Document
from prose.reading import Options, download, read

TARGET = 0.9
KINDS = {"screen": "shown", "speech": "said"}


class Item(BaseModel):
    text: str
    source: Literal["screen", "speech"] = Field(alias="from")


class Case(BaseModel):
    video: str
    must_find: list[Item]


def is_found(item: Item, document: Document) -> bool:
    """The exact words, in any case, in a passage of the right kind."""
    pattern = re.compile(re.escape(item.text), re.IGNORECASE)
    return any(
        pattern.search(passage.text) for passage in document.passages if passage.kind == KINDS[item.source]
    )


def playing_time(video: Path) -> float:
    with av.open(str(video)) as container:
        return (container.duration or 0) / av.time_base


@click.command(help=__doc__)
@click.argument("suite", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--speech-model", default=Options.speech_model, show_default=True)
def main(suite: Path, speech_model: str) -> None:
    options = Options(speech_model=speech_model)
    download(options)
    rows = []
    found = wanted = slow = 0
    for line in (suite / "truth/index.jsonl").read_bytes().splitlines():
        case = Case.model_validate_json(line)
        started = time.perf_counter()
        document = read(suite / case.video, case.video, options)
        seconds, plays = time.perf_counter() - started, playing_time(suite / case.video)
        missed = [item.text for item in case.must_find if not is_found(item, document)]
        wanted += len(case.must_find)
        found += len(case.must_find) - len(missed)
        slow += seconds >= plays
        rows.append((case.video, plays, seconds, "; ".join(missed + document.problems)))
    click.echo(tabulate(rows, ["video", "plays (s)", "prepared (s)", "missed"], floatfmt=".1f"))
    click.echo(f"\nSearch found {found} of {wanted} items ({found / wanted:.0%}).")
    click.echo(f"{len(rows) - slow} of {len(rows)} videos were prepared in less time than they play.")
    if found < TARGET * wanted or slow:
        raise SystemExit(1)


if __name__ == "__main__":
    main()

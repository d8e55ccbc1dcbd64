"""How many cells table mode recovers with a real model, and how fast a long document is indexed.

python scripts/bench_prose.py [SUITE] [--model NAME] [--api-base URL] [--whole-records]

A suite has truth/index.jsonl, each line of which names a `document`, its `table`, the `key` and a `request`.
Without a suite, only the long document is timed, and no model is loaded.
"""

import argparse
import csv
import json
import math
import random
import re
import time
from contextlib import closing
from pathlib import Path

from harness.config.profile import configure
from harness.config.settings import DEFAULT_MODEL
from harness.models.base import Model, Request
from harness.models.connect import open_model
from prose.asking import Prompt
from prose.document import Document, Passage
from prose.errors import ProseError
from prose.helper import Helper, Options
from prose.library import Library
from prose.reading import read
from prose.results import Value
from runs.events import Reply
from scouting.notation.words import HAN

PARAGRAPHS = 20_000
PLANTED_AT = 15_000
FACT = "The lighthouse keeper's ladder has 73 rungs."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suite", type=Path, nargs="?")
    parser.add_argument("--model", default=DEFAULT_MODEL)
    parser.add_argument("--api-base")
    parser.add_argument("--context-window", type=int, default=8192)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--whole-records", action="store_true", help="read as a strong model does")
    parser.add_argument("--reply-cache", type=Path)
    parser.add_argument("--only", default="", help="a pattern for the documents' paths")
    args = parser.parse_args()
    time_long_document()
    if not args.suite:
        return
    given = ("model", "api_base", "context_window", "workers", "reply_cache")
    model = open_model(configure({name: getattr(args, name) for name in given})[0])
    options = Options(args.context_window, args.workers, cell_by_cell=not args.whole_records)
    lines = (args.suite / "truth/index.jsonl").read_text(encoding="utf-8").splitlines()
    cases = [case for case in map(json.loads, lines) if re.search(args.only, case["document"])]
    with closing(model):
        scores = [recover(args.suite, case, model, options) for case in cases]
    for language in dict.fromkeys(language for language, *_ in scores):
        right = sum(right for spoken, right, _ in scores if spoken == language)
        cells = sum(cells for spoken, _, cells in scores if spoken == language)
        print(f"{language}: {right} of {cells} cells ({right / cells:.1%}), not counting keys")


def time_long_document() -> None:
    chance = random.Random(0)
    vocabulary = [
        "".join(chance.choices("abcdefghilmnoprstu", k=chance.randint(3, 9))) for _ in range(20_000)
    ]
    texts = [" ".join(chance.choices(vocabulary, k=60)) + "." for _ in range(PARAGRAPHS)]
    texts[PLANTED_AT] += f" {FACT}"
    passages = [Passage(text=text, place=f"paragraph {number}") for number, text in enumerate(texts)]
    library = Library([Document(name="long.md", passages=passages)])
    start = time.perf_counter()
    hits = library.index(library.documents).by_keywords("How many rungs has the keeper's ladder?")
    shown = Helper(library, lambda prompt: "", Options()).call(r"\d+ rungs", mode="search").text
    found = FACT in hits[0].text and FACT in shown
    print(
        f"{PARAGRAPHS} paragraphs indexed and searched in {time.perf_counter() - start:.2f} s; found: {found}"
    )


def recover(suite: Path, case: dict[str, str], model: Model, options: Options) -> tuple[str, int, int]:
    """Extract one document, print its misses and costs, and give its language, right cells and all cells."""
    replies: list[Reply] = []

    def ask(prompt: Prompt) -> str:
        reply = model.complete(
            Request(
                prompt.messages,
                prompt.max_tokens,
                reasoning=False,
                json_schema=prompt.json_schema,
                pattern=prompt.pattern,
            )
        )
        replies.append(reply)
        return reply.content

    path = suite / case["document"]
    try:
        result = Helper(Library([read(path, path.name)]), ask, options).call(case["request"], mode="table")
        table = next(iter(result.tables.values()))
        rows = [dict(zip(table.columns, row, strict=True)) for row in table.rows]
    except ProseError as error:  # its cells count as missed
        print(error)
        rows = []
    found = {str(row.get(case["key"], next(iter(row.values())))): row for row in rows}
    with (suite / case["table"]).open(encoding="utf-8", newline="") as file:
        truth = {row.pop(case["key"]): row for row in csv.DictReader(file)}
    cells = [(key, column, wanted) for key, row in truth.items() for column, wanted in row.items()]
    misses = [
        cell for cell in cells if cell[0] not in found or not same(found[cell[0]].get(cell[1]), cell[2])
    ]
    print(
        f"{path.name}: {len(cells) - len(misses)} of {len(cells)} cells, "
        f"{len(found.keys() - truth)} extra rows, "
        f"{len(replies)} calls ({sum(reply.cached for reply in replies)} cached), "
        f"{sum(reply.prompt_tokens for reply in replies)} tokens read, "
        f"{sum(reply.completion_tokens for reply in replies)} written, "
        f"{sum(reply.seconds for reply in replies):.0f} s"
    )
    for key, column, wanted in misses:
        print(f"  {key} {column}: {found.get(key, {}).get(column)!r}, not {wanted!r}", flush=True)
    return (
        "Chinese" if re.search(f"[{HAN}]", case["request"]) else "English",
        len(cells) - len(misses),
        len(cells),
    )


def same(found: Value, wanted: str) -> bool:
    if found is None or isinstance(found, str):
        return (found or "") == wanted
    return bool(re.fullmatch(r"-?\d+(\.\d+)?", wanted)) and math.isclose(found, float(wanted))


if __name__ == "__main__":
    main()

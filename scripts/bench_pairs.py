"""The default model with verified pairs for each dataset of OFFICE, on its tasks and on questions like them.

The runs and their replies are kept in OUT, and the same command resumes. Other options go to `harness run`.
"""

import tomllib
from functools import reduce
from pathlib import Path

import click
import suite
import tomli_w

import harness
from harness.config.profile import configure
from harness.data.tasks import find_tasks
from harness.query.adapting import plain_words
from runs.equivalence import group
from runs.events import Given

PAIRS = Path(__file__).parents[1] / "suites" / "pairs.toml"


@click.command(help=__doc__, context_settings={"ignore_unknown_options": True})
@click.argument("office", type=click.Path(exists=True, path_type=Path))
@click.option("--out", type=click.Path(path_type=Path), required=True)
@click.argument("options", nargs=-1, type=click.UNPROCESSED)
def main(office: Path, out: Path, options: tuple[str, ...]) -> None:
    out.mkdir(parents=True, exist_ok=True)
    for name, pairs in tomllib.loads(PAIRS.read_text(encoding="utf-8")).items():
        tasks, data, dataset = office / name / "tasks.jsonl", office / name / "context", out / f"{name}.toml"
        if {plain_words(task.question) for task in find_tasks(tasks)} & {
            plain_words(p["question"]) for p in pairs
        }:
            raise SystemExit(f"A pair of {name} is one of its questions.")
        examples = [{key: pair[key] for key in ("question", "sql")} for pair in pairs]
        dataset.write_text(tomli_w.dumps({"examples": examples}), encoding="utf-8")
        right = asked = unaided = 0
        with harness.chat(data, dataset=dataset, reply_cache=out / "replies") as chat:
            for pair in pairs:
                for question, changes in pair["others"].items():
                    gold = chat.query(
                        reduce(lambda sql, change: sql.replace(*change), changes.items(), pair["sql"])
                    )
                    chat.new()
                    result = chat.ask(question)
                    right += len(group({0: gold.answer, 1: result.answer}, ordered=False)) == 1
                    asked, unaided = asked + 1, unaided + bool(result.trace.of(Given))
        kept = [
            "--out",
            out / name,
            "--reply-cache",
            out / "replies",
            "--dataset",
            dataset,
            "--no-as-written",
        ]
        suite.harness("run", tasks, "--context", data, *kept, *options, cache=configure({})[0].cache)
        scores = [task.score == 1 for task in suite.score(out / name, office / name).tasks]
        print(f"{name}: {sum(scores)} of {len(scores)} tasks; {right} of {asked} alike, {unaided} by code")


if __name__ == "__main__":
    main()

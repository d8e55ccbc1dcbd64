"""How a run's commands grow with the tasks of a task file, and its memory with large answers."""

import json
import tempfile
from pathlib import Path

import click
import suite as suites
from scripted_server import ScriptedServer, call
from tabulate import tabulate


def measure(tasks: int, rows: int) -> dict[str, suites.Measured]:
    code = f"write_answer(sql('SELECT * FROM parts LIMIT {rows}'))"
    with tempfile.TemporaryDirectory() as scratch, ScriptedServer(lambda _: call(code)) as server:
        (data := Path(scratch, "context")).mkdir()
        (data / "parts.csv").write_text("id,name\n" + "".join(f"{n},part number {n}\n" for n in range(rows)))
        lines = (json.dumps({"task_id": n, "question": f"List batch {n}."}) for n in range(tasks))
        (file := Path(scratch, "tasks.jsonl")).write_text("\n".join(lines))
        out, cache = Path(scratch, "out"), Path(scratch, "cache")
        run = ["run", file, "--out", out, "--model", "scripted", "--api-base", server.url, "--workers", 2]
        commands = {"run": run, "resume": run, "replay": ["replay", out]}
        commands["ensemble"] = ["ensemble", out, "--out", Path(scratch, "again")]
        return {name: suites.harness(*each, cache=cache, sample_every=0.5) for name, each in commands.items()}


@click.command(help=__doc__)
@click.option("--tasks", default=400, help="The smaller number. The larger is ten times that.")
def main(tasks: int) -> None:
    few, many = measure(tasks, 1), measure(10 * tasks, 1)
    rows = [
        [name, few[name].seconds, many[name].seconds, many[name].seconds / few[name].seconds] for name in few
    ]
    print(tabulate(rows, ["Seconds", f"{tasks} tasks", f"{10 * tasks} tasks", "Times"], "github", ".1f"))
    few, many = measure(10, 20_000), measure(100, 20_000)
    rows = [[name, few[name].peak_mb, many[name].peak_mb] for name in few]
    print(tabulate(rows, ["MB, with answers of 0.5 MB", "10 tasks", "100 tasks"], "github", ".0f"))


if __name__ == "__main__":
    main()

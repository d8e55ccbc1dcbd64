"""What the harness itself costs and loses, with a scripted server that knows a suite's reference queries."""

import json
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import click
import suite as suites
from scripted_server import Json, Raw, Script, ScriptedServer, call, error, in_turn, reply, say

PANDAS_CELL = "sql('SELECT name FROM sqlite_master').describe()"
FAULTS = [
    error(429, "slow down", {"Retry-After": "0"}),
    error(500, "fault"),
    error(503, "busy"),
    Raw(0),
    Raw(200, "<"),
]
FAULT_RATE = 0.3


def _native(arguments: str, name: str = "python") -> Raw:
    return reply({"tool_calls": [{"type": "function", "function": {"name": name, "arguments": arguments}}]})


MALFORMATIONS: list[Callable[[str], Raw]] = [
    lambda code: say(f"<tool_call>\n<function=python>\n<parameter=code>\n{code}\n</parameter>\n</function>"),
    lambda code: say(f"<tool_call>{json.dumps({'name': 'python', 'arguments': {'code': code}})}</tool_call>"),
    lambda code: say(f"Here it is.\n```python\n{code}\n```"),
    lambda code: _native(json.dumps(json.dumps({"code": code}))),
    lambda code: _native(json.dumps({"script": code}), "run_python"),
    lambda code: _native(json.dumps({"code": code})[:-12]),
    lambda code: say(""),
    lambda code: say("Let me think about that."),
]


def unreliable(code_for: Callable[[Json], str], seed: int) -> Script:
    chance = random.Random(seed)

    def script(request: Json) -> Raw:
        if chance.random() < FAULT_RATE:
            return chance.choice(FAULTS)
        return (chance.choice(MALFORMATIONS) if chance.random() < FAULT_RATE else call)(code_for(request))

    return script


def measure(name: str, script: Script, suite: Path, *options: object) -> None:
    with ScriptedServer(script) as server, tempfile.TemporaryDirectory() as out:
        model = ["--model", "scripted", "--api-base", server.url]
        measured = suites.harness("run", suite / "input", "--out", out, *model, *options)
        tasks = suites.score(Path(out), suite).tasks
        right = sum(task.score == 1 for task in tasks)
        print(
            f"{name}: {right}/{len(tasks)} right, {len(server.requests)} requests, {measured.seconds:.1f} s"
        )


def help_seconds() -> float:
    began = time.monotonic()
    subprocess.run([*suites.HARNESS, "--help"], check=True, capture_output=True)
    return time.monotonic() - began


@click.command(help=__doc__)
@click.argument("suite", type=click.Path(exists=True, path_type=Path))
@click.option("--seed", default=0, help="Of the random faults.")
def main(suite: Path, seed: int) -> None:
    query_for = suites.reference_query(suite)
    print(f"harness --help: {statistics.median(help_seconds() for _ in range(9)):.3f} s")

    def code_for(request: Json) -> str:
        return f"write_answer(sql({query_for(request)!r}))"

    def instant(request: Json) -> Raw:
        return in_turn(call(PANDAS_CELL), call(code_for(request)))(request)

    measure("Instant server, one pandas cell and then the answer, 2 workers", instant, suite, "--workers", 2)
    measure(
        f"{FAULT_RATE:.0%} of requests failing and of replies malformed", unreliable(code_for, seed), suite
    )


if __name__ == "__main__":
    main()

"""A competition-sized run against a scripted server that takes 1 s a reply and never agrees."""

import json
import shutil
import tempfile
import time
from pathlib import Path

import click
import suite as suites
from scripted_server import Json, Raw, ScriptedServer, call

TIME_LIMIT = 20


def write_tasks(folder: Path, count: int) -> None:
    for number in range(1, count + 1):
        context = folder / f"task_{number}" / "context"
        context.mkdir(parents=True)
        (context.parent / "task.json").write_text(
            json.dumps({"question": f"What is the total of batch {number}?"})
        )
        (context / "parts.csv").write_text(
            "id,weight\n" + "".join(f"{i},{i * number}\n" for i in range(1, 51))
        )


def slow(request: Json) -> Raw:
    time.sleep(1)
    return call(f"write_answer(sql('SELECT SUM(weight) + {request['seed']} FROM parts'))")


def seconds_to_open(page: Path) -> float:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        began = time.monotonic()
        tab.goto(page.as_uri())
        tab.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        return time.monotonic() - began


@click.command(help=__doc__)
@click.option("--tasks", default=400)
@click.option("--attempts", default=5)
@click.option("--workers", default=32)
def main(tasks: int, attempts: int, workers: int) -> None:
    with tempfile.TemporaryDirectory() as scratch, ScriptedServer(slow) as server:
        folder = Path(scratch)
        write_tasks(folder / "input", tasks)
        run = ["run", folder / "input", "--model", "scripted", "--api-base", server.url]
        run += ["--attempts", attempts, "--workers", workers]

        whole = suites.harness(*run, "--out", folder / "whole")
        ideal = len(server.requests) / workers
        print(
            f"{len(server.requests)} requests in {whole.seconds:.1f} s, {whole.seconds / ideal:.3f} x ideal"
        )
        print(f"Peak summed PSS: {whole.peak_mb:,.0f} MB")

        limited = suites.harness(*run, "--out", folder / "limited", "--time-limit", TIME_LIMIT)
        print(f"With --time-limit {TIME_LIMIT}: {limited.seconds:.1f} s")

        page = folder / "report.html"
        written = suites.harness("report", folder / "whole", "--out", page)
        size = page.stat().st_size / 1e6
        print(f"Report: {size:.1f} MB in {written.seconds:.1f} s, opens in {seconds_to_open(page):.2f} s")


if __name__ == "__main__":
    main()

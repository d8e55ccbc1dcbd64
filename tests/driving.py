"""Drive the real command on small tasks."""

import json
import re
import subprocess
import sys
import time

from scripted_server import call

from runs.folder import RunFolder

COMMAND = [sys.executable, "-m", "harness"]
ORDERS = "id,city,amount\n1,Oslo,10\n2,Lima,20\n3,Oslo,30\n"


def command(*arguments, stdin=""):
    return subprocess.run(
        [*COMMAND, *map(str, arguments)], input=stdin, capture_output=True, encoding="utf-8", timeout=300
    )


def start(*arguments):
    return subprocess.Popen(
        [*COMMAND, *map(str, arguments)], stdout=subprocess.PIPE, stderr=subprocess.PIPE, encoding="utf-8"
    )


def refusal(result):
    """The one sentence that a user's mistake gets."""
    assert result.returncode != 0
    assert "Traceback" not in result.stderr
    (sentence,) = [line for line in result.stderr.splitlines() if line.startswith("Error: ")]
    return sentence


def write_task(folder, question="What is the total amount?", files=None):
    for name, text in (files or {"csv/orders.csv": ORDERS}).items():
        path = folder / "context" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    (folder / "task.json").write_text(json.dumps({"task_id": folder.name, "question": question}))
    return folder


def write_tasks(folder, count):
    for number in range(1, count + 1):
        write_task(folder / f"task_{number}", f"What is the total amount in case {number}?")
    return folder


def case_of(request):
    return int(re.search(r"in case (\d+)", request["messages"][1]["content"])[1])


def answer(value):
    return call(f"write_answer({value!r})")


def query(sql):
    return call(f"write_answer(sql({sql!r}))")


TOTAL = query("SELECT SUM(amount) AS total FROM orders")


def predicted(out, task_id="task_1"):
    """The prediction's lines under its header."""
    return RunFolder(out).prediction_path(task_id).read_text(encoding="utf-8").splitlines()[1:]


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)

"""What a release wrote keeps opening. released/0.1.0 is the output of commit 5775ce1: never edit it."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from driving import TOTAL, command, predicted
from parcels import calling
from scripted_server import say

import harness
from runs import trace


@pytest.fixture
def released(tmp_path):
    return shutil.copytree(Path(__file__).parent / "released" / "0.1.0", tmp_path / "released")


def test_every_event_of_a_record_is_read(released):
    paths = list(released.glob("*/.records/*/attempt_*.jsonl"))
    assert len(paths) == 5
    for path in paths:
        kinds = [json.loads(line)["kind"] for line in path.read_bytes().splitlines()]
        assert [event.kind for event in trace.read(path).events] == kinds


def test_a_run_replays_and_only_a_corrected_result_may_differ(released):
    *differences, total = command(
        "replay", released / "run", "--input", released / "input"
    ).stdout.splitlines()
    assert total.startswith("Replayed 3 tasks")
    assert all(line.startswith("task_3: ") for line in differences)


def test_a_run_is_shown_reported_and_voted_on(released, tmp_path):
    assert "Ines Okafor" in command("show", released / "run", "task_2").stdout
    assert command("report", released / "run", "--out", tmp_path / "page.html").returncode == 0
    assert "Who leads the depots" in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert command("ensemble", released / "run", "--out", tmp_path / "voted").returncode == 0
    assert predicted(tmp_path / "voted", "task_2") == ["True,22"]


def test_a_submission_is_scored(released):
    assert "2 of 2" in command("score", released / "listed_run", "--gold", released / "train.jsonl").stdout


@pytest.mark.parametrize("exported", ["by the release", "from its record"])
def test_an_exported_script_gives_its_answer_with_no_model(released, exported):
    script = (released / "task_2.py").read_text(encoding="utf-8")
    if exported == "from its record":
        script = command("export", released / "run", "2").stdout
    moved = script.replace("/srv/shop", released.as_posix())
    done = subprocess.run([sys.executable, "-c", moved], capture_output=True, check=True)
    assert done.stdout == (released / "run/task_2/prediction.csv").read_bytes()


@pytest.mark.parametrize(
    ("name", "reply"),
    [("generic", TOTAL), ("qwen3.5", TOTAL), ("small", say("```sql\nSELECT SUM(amount) FROM orders\n```"))],
)
def test_a_copied_profile_answers(released, serve, name, reply):
    server = serve(lambda request: reply)
    profile = released / "profiles" / name
    result = harness.ask(
        "What is the total amount?", released / "input/task_1", profile=str(profile), **server.settings
    )
    assert result.answer.rows == [[60]]
    assert "orders" in server.requests[0]["messages"][-1]["content"]


def test_a_toolkit_passes_its_tests_and_answers(released, serve, tmp_path):
    checked = command(
        "learn",
        released / "train.jsonl",
        "--context",
        released / "data",
        "--out",
        released / "toolkit",
        "--check",
    )
    assert "2 of 2 training tasks pass" in checked.stdout
    server = serve(calling)
    chosen = {"toolkit": released / "toolkit", "profile": "small"} | server.settings
    assert harness.ask("What weight in grams did Mule carry?", released / "data", **chosen).answer.rows == [
        [80]
    ]
    assert "A weight of -999" in server.requests[0]["messages"][-1]["content"]

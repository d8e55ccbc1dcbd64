"""score, show, report and ensemble, on runs that `harness run` made."""

import json
import subprocess
import sys

import pytest
from click.testing import CliRunner
from scripted_server import ScriptedServer, call, in_turn

from harness.cli import cli
from runs.files import write_atomically


def harness(*arguments):
    return CliRunner().invoke(cli, [str(argument) for argument in arguments], catch_exceptions=False)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A suite of one task, a run with an extra column, and a right one whose records lie apart."""
    root = tmp_path_factory.mktemp("inspection")
    task = {"task_id": "task_1", "question": "Which cities are there?"}
    write_atomically(root / "input/task_1/task.json", json.dumps(task))
    write_atomically(root / "input/task_1/context/csv/shops.csv", "id,city\n1,Oslo\n2,Lima\n")
    write_atomically(root / "output/task_1/gold.csv", "city\nLima\nOslo\n")
    config = {"order_sensitive": False, "columns": [{"type": "text"}]}
    write_atomically(root / "evaluation/configs/task_1.json", json.dumps(config))
    for name, columns, options in [("wide", "*", []), ("right", "city", ["--records", root / "apart"])]:
        with ScriptedServer(in_turn(call(f"write_answer(sql('SELECT {columns} FROM shops'))"))) as server:
            model = ["--model", name, "--api-base", server.url, "--set", f"cache={root / 'cache'}"]
            attempts = ["--attempts", 3 if name == "right" else 1]
            done = harness("run", root / "input", "--out", root / name, *model, *attempts, *options)
            assert done.exit_code == 0, done.output
    return root


@pytest.fixture(autouse=True)
def inside(made, monkeypatch):
    monkeypatch.chdir(made)


BOTH = ["wide", "right", "--records", "wide/.records", "--records", "apart"]


def test_score_prints_the_misses_and_the_rule():
    assert harness("score", "wide", "--gold", "output").stdout.splitlines() == [
        "task_1  0.95  1 extra column: 'id'",
        "Score 0.9500 by the kdd rule: 0 of 1 task right",
    ]
    assert harness("score", "input", "--gold", ".").stdout.startswith("task_1  0.00  no prediction\n")


def test_score_as_json():
    printed = harness(
        "score", "right", "--gold", "output", "--configs", "evaluation/configs", "--json"
    ).stdout
    tasks = [{"task_id": "task_1", "score": 1, "reason": "", "attempted": True}]
    assert json.loads(printed) == {"rule": "dataspace", "mean": 1, "tasks": tasks}


def test_show():
    printed = harness("show", "right", "1", "--records", "apart", "--gold", ".").stdout
    for part in ("Which cities are there?", "Attempt 2", "SELECT city FROM shops", "By the kdd rule: right"):
        assert part in printed
    assert "\x1b" not in printed


def test_report_goes_beside_the_records(made):
    assert harness("report", *BOTH, "--gold", ".").stdout == "wide/.records/report.html\n"
    assert "right against wide" in (made / "wide/.records/report.html").read_text("utf-8")
    assert harness("report", "wide", "--out", "pages/wide.html").stdout == "pages/wide.html\n"
    assert (made / "pages/wide.html").is_file()


def test_an_ensemble_is_a_run_like_any_other():
    assert harness("ensemble", *BOTH, "--out", "both").stdout == "1 of 1 task answered, 1 disputed: both\n"
    assert "1 of 1 task right" in harness("score", "both", "--gold", ".").stdout
    assert "attempt 2 wins with 67% agreement" in harness("show", "both", "1").stdout
    assert harness("report", "both").exit_code == 0
    replayed = harness("replay", "both")
    assert replayed.exit_code == 0, replayed.output


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ("score wide --gold input", "give --gold"),
        ("show right 1", "--records"),
        ("show wide 1 --configs evaluation/configs", "add --gold"),
        ("report wide right --records apart", "one for each run"),
        ("report wide --out .", "the name of a file"),
        ("ensemble wide --out right", "choose a new folder"),
    ],
)
def test_a_mistake_gets_one_sentence(arguments, remedy):
    done = harness(*arguments.split())
    assert (done.exit_code, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert remedy in done.stderr


@pytest.mark.parametrize(
    "target",
    [
        "input/task_1/context/csv/shops.csv",
        "input/task_1/context/page.html",
        "output/task_1/gold.csv",
        "wide/task_1/prediction.csv",
        "wide/.records/run.json",
        "evaluation/configs/task_1.json",
    ],
)
def test_a_report_replaces_only_a_report(made, target):
    before = (made / target).exists() and (made / target).read_bytes()
    assert "give --out" in harness("report", "wide", "--out", target).stderr
    assert ((made / target).exists() and (made / target).read_bytes()) == before
    assert harness("report", "wide", "--out", "again.html").exit_code == 0


def test_an_ensemble_counts_a_cached_or_copied_attempt_once(made, serve, tmp_path):
    server, (a, b, c, both, more) = serve(call("write_answer(1)")), (tmp_path / name for name in "abcde")
    for out in (a, b):
        harness("run", "input", "--out", out, "--reply-cache", tmp_path / "replies", *server.flags)
    harness("run", "input", "--out", c, *server.flags)
    harness("ensemble", b, a, "--out", both)
    harness("ensemble", both, a, c, "wide", "--out", more)
    assert [len(list(out.glob(".records/task_1/attempt_*"))) for out in (both, more)] == [1, 3]
    (both / "task_1/prediction.csv").write_text("mine")
    assert "edited answers" in harness("ensemble", a, "--out", both).stderr


def test_other_fair_answers_count_under_every_rule(made, tmp_path):
    write_atomically(tmp_path / "task_1/gold.csv", "city\nLima\nOslo\n")
    write_atomically(tmp_path / "task_1/gold_2.csv", "city\nRome\n")
    write_atomically(tmp_path / "task_1/gold_draft.csv", "")
    for ids, right in [(("1.001", "2.0"), 1), (("1.1", "2"), 0)]:
        write_atomically(tmp_path / "task_1/gold_3.csv", "city,n\nOslo,{}\nLima,{}\n".format(*ids))
        for rule in ([], ["--configs", "evaluation/configs"]):
            assert f"{right} of 1 task right" in harness("score", "wide", "--gold", tmp_path, *rule).stdout
            assert "1 of 1 task right" in harness("score", "right", "--gold", tmp_path, *rule).stdout


def test_help_loads_nothing_heavy():
    code = "import sys, harness.cli.inspection; print({'numpy', 'pydantic', 'jinja2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"

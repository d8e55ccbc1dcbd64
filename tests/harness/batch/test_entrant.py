"""The entrant's loop: a limited run, a partial rerun, a comparison, another vote, and attempts as data."""

import csv
import json
import shutil
import time

import pytest
from driving import TOTAL, answer, case_of, command, predicted, refusal, write_tasks
from scripted_server import call, say, turn

import harness
from harness.api.arguments import configured
from runs.folder import RunFolder

LOOK = call("print(schema())")


def is_last_call(request):
    return "last turn" in request["messages"][-1]["content"]


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def suite(tmp_path):
    for number in range(1, 5):
        (gold := tmp_path / "gold" / f"task_{number}").mkdir(parents=True)
        (gold / "gold.csv").write_text("total\n60\n")
    write_tasks(tmp_path / "in", 4)
    return tmp_path


@pytest.fixture
def base(suite, serve):
    """Task 1 is right, 2 is wrong, 3 is unanswered and 4 is right."""
    server = serve(lambda request: {2: answer(5), 3: LOOK}.get(case_of(request), TOTAL))
    summary = harness.run(suite / "in", suite / "base", max_turns=3, **server.settings)
    assert "1 attempt (out of turns) used 57% of the tokens" in summary.describe()
    return suite / "base"


def test_tasks_that_dither_give_way_and_go_on_without_asking_again(tmp_path, serve):
    def script(request):
        if case_of(request) > 1:
            return TOTAL
        if is_last_call(request):
            return answer(1)
        if len({case_of(each) for each in server.requests}) < 30:
            time.sleep(0.5)
            return call(f"print({turn(request)})")
        return TOTAL

    server = serve(script)
    harness.run(
        write_tasks(tmp_path / "in", 30), tmp_path / "out", workers=1, time_limit=90, **server.settings
    )
    slow = [request for request in server.requests if case_of(request) == 1]
    assert sum(map(is_last_call, slow)) == 1
    assert sum(turn(request) == 0 for request in slow) == 1
    assert case_of(server.requests[-1]) == 1
    assert predicted(tmp_path / "out") == ["60"]
    assert "all identical" in command("replay", tmp_path / "out").stdout


@pytest.mark.parametrize("limit", ["attempt_timeout", "time_limit"])
def test_the_best_answer_is_asked_for_before_the_time_ends(tmp_path, serve, limit):
    server = serve(lambda request: answer(7) if is_last_call(request) else time.sleep(1.5) or LOOK)
    summary = harness.run(write_tasks(tmp_path / "in", 1), tmp_path / "out", **{limit: 8}, **server.settings)
    assert (predicted(tmp_path / "out"), summary.exit_code) == (["7"], 0)


def test_a_run_on_a_few_tasks_projects_onto_all(suite, serve):
    said = harness.run(suite / "in", suite / "out", limit=1, **serve(TOTAL).settings).describe()
    assert "all 4 tasks would take" in said
    assert "440 tokens" in said


@pytest.mark.parametrize(
    ("tasks", "redone"), [("unanswered", {3}), ("wrong", {2, 3}), ("1", {1}), ("disputed", set())]
)
def test_a_rerun_lies_over_its_base(suite, base, serve, tasks, redone):
    before, server, out = snapshot(base), serve(TOTAL), suite / "out"
    rerun = ["run", suite / "in", "--out", out, "--base", base, "--tasks", tasks, "--gold", suite / "gold"]
    for _ in range(2):
        assert command(*rerun, *server.flags).returncode == 0
    assert sorted(map(case_of, server.requests)) == sorted(redone)
    assert harness.score(out, suite / "gold").mean == len(redone | {1, 4}) / 4
    assert "Replayed 4 tasks: all identical" in command("replay", out).stdout
    assert snapshot(base) == before


def test_a_rerun_refuses_to_write_into_its_base_or_another_run(suite, base, serve):
    rerun = ["run", suite / "in", "--base", base, *serve(TOTAL).flags, "--out"]
    assert "part of the base" in refusal(command(*rerun, base))
    assert "another run" in refusal(command(*rerun, shutil.copytree(base, suite / "other")))
    assert "--gold" in refusal(command(*rerun, suite / "new", "--tasks", "wrong"))


def test_a_task_files_rerun_submits_as_one_and_replays_after_a_move(tmp_path, serve):
    home, long_id = tmp_path / "home", "销售额" * 40
    shutil.copytree(write_tasks(tmp_path / "in", 1) / "task_1" / "context", home / "context")
    lines = [{"task_id": name, "question": f"Total in case {n}?"} for n, name in enumerate([long_id, "a, b"])]
    (home / "tasks.jsonl").write_text("\n".join(map(json.dumps, lines)))
    harness.run(home / "tasks.jsonl", tmp_path / "base", **serve(answer(1)).settings)
    harness.run(
        home / "tasks.jsonl", tmp_path / "out", base=tmp_path / "base", tasks="a, b", **serve(TOTAL).settings
    )
    submitted = map(json.loads, (tmp_path / "out" / "submission.jsonl").read_bytes().splitlines())
    assert {each["task_id"]: each["agent_answer"] for each in submitted} == {long_id: "1", "a, b": "60"}
    moved = home.rename(tmp_path / "moved")
    for place in (moved, moved / "tasks.jsonl", moved / "context"):
        assert "all identical" in command("replay", tmp_path / "out", "--input", place).stdout


def test_only_a_prompt_that_was_used_blocks_a_resume_and_an_idle_one_writes_nothing(suite, serve):
    command("profile", "generic", "--out", mine := suite / "mine")
    run = {"profile": str(mine), **serve(TOTAL).settings}
    harness.run(suite / "in", suite / "out", **run)
    before = snapshot(suite / "out")
    (mine / "review.jinja").write_text("Unused.")
    harness.run(suite / "in", suite / "out", workers=3, **run)
    assert snapshot(suite / "out") == before
    (mine / "advice.jinja").write_text("Used.")
    with pytest.raises(harness.HarnessError, match=r"changed: the prompt advice\.jinja;"):
        harness.run(suite / "in", suite / "out", **run)


def test_compare_names_what_was_won_and_what_changed(suite, base, serve):
    command("profile", "generic", "--out", mine := suite / "mine")
    with (mine / "advice.jinja").open("a") as advice:
        advice.write("- Add things up.\n")
    changed = {"profile": str(mine), "max_turns": 5, **serve(TOTAL).settings}
    harness.run(suite / "in", suite / "out", base=base, tasks="2,3", **changed)
    arguments = ["compare", base, suite / "out", "--gold", suite / "gold"]
    said, found = command(*arguments).stdout, json.loads(command(*arguments, "--json").stdout)
    for part in (
        "+50.0 points on 4 paired tasks",
        "Won (2): task_2, task_3",
        "max_turns: 3 -> 5",
        "+- Add things up.",
    ):
        assert part in said
    assert (found["won"], found["lost"], list(found["prompts"])) == (
        ["task_2", "task_3"],
        [],
        ["advice.jinja"],
    )
    assert found["difference"]["low"] < 0.5 == found["difference"]["mean"]


def test_score_and_show_say_first_what_matters(suite, base, serve):
    harness.run(suite / "in", suite / "few", tasks="1", **serve(TOTAL).settings)
    assert (
        "attempted, 1.0000: 1 of 1 right" in command("score", suite / "few", "--gold", suite / "gold").stdout
    )
    assert "1 of 2 tasks right" in command("score", base, "--gold", suite / "gold", "--tasks", "1-2").stdout
    assert "scores 0.00" in command("show", base, 2, "--gold", suite / "gold").stdout.splitlines()[1]
    assert "one of 1" in refusal(command("show", base, 2, "--attempt", 2))


@pytest.fixture
def voted(suite, serve):
    """Attempts 1 and 2 agree on an answer that the checks doubt, and 3 is right."""
    typed = call("write_answer(sql('SELECT 1 AS total FROM orders WHERE city = \\'Rome\\' UNION SELECT 5'))")
    server = serve(
        lambda request: TOTAL if request["seed"] == 2 else say("Right.") if turn(request) else typed
    )
    harness.run(suite / "in", suite / "run", attempts=3, all_attempts=True, **server.settings)
    for path in (suite / "run").glob(".records/*/attempt_[12].jsonl"):
        events = [json.loads(line) for line in path.read_bytes().splitlines()]
        doubted = [event | {"probability": 0.3} if event["kind"] == "assessed" else event for event in events]
        path.write_text("".join(json.dumps(event) + "\n" for event in doubted))
    return suite / "run"


def test_every_attempt_is_kept_and_voted_on_again_by_each_rule(suite, voted):
    (suite / "weigh.toml").write_text("weigh = true")
    ways = {
        (): "5",
        ("--rule", "weigh"): "60",
        ("--rule", "likeliest"): "60",
        ("--rule", "likeliest", "--first", 2): "5",
        ("--config", suite / "weigh.toml"): "60",
    }
    for options, expected in ways.items():
        command("ensemble", voted, "--out", suite / "again", *options)
        assert predicted(suite / "again") == [expected], options
    said = command("ensemble", voted, "--out", suite / "again", "--gold", suite / "gold").stdout
    assert said.splitlines()[-2].split() == ["3", "0.0%", "100.0%", "100.0%", "100.0%"]
    assert "Score by rule" in (suite / "again" / ".records" / "report.html").read_text(encoding="utf-8")


def test_runs_have_weights(suite, base, serve):
    harness.run(suite / "in", suite / "other", **serve(TOTAL).settings)
    for weights, expected in (("2,1", "5"), ("1,2", "60")):
        command("ensemble", base, suite / "other", "--out", suite / "both", "--weights", weights)
        assert predicted(suite / "both", "task_2") == [expected]
    assert "--weights" in refusal(command("ensemble", base, "--out", suite / "both", "--weights", "1,2"))


def test_attempts_export_as_rows_and_as_the_chats_that_were_sent(suite, base):
    export = ["export", base, "--gold", suite / "gold", "--format"]
    rows = list(csv.DictReader(command(*export, "attempts").stdout.splitlines()))
    assert [(row["stop_reason"], float(row["score"]), row["tokens"]) for row in rows] == [
        *[("answered", 1, "110"), ("answered", 0, "110"), ("max_turns", 0, "440"), ("answered", 1, "110")]
    ]
    chats = [json.loads(line) for line in command(*export, "chat").stdout.splitlines()]
    assert [m["role"] for m in chats[2]["messages"]] == [
        "system",
        "user",
        *["assistant", "tool"] * 3,
        "assistant",
    ]
    assert (
        chats[0]["tools"][0]["function"]["name"]
        == chats[0]["messages"][-1]["tool_calls"][0]["function"]["name"]
    )
    right = command(*export, "chat", "--only-right").stdout.splitlines()
    assert [json.loads(line)["task_id"] for line in right] == ["task_1", "task_4"]


def test_a_config_files_paths_are_its_own(suite, serve, monkeypatch):
    command("profile", "generic", "--out", suite / "ship" / "mine")
    (suite / "ship" / "notes.md").write_text("A total is a sum.")
    (suite / "ship" / "model").mkdir()
    (config := suite / "ship" / "settings.toml").write_text('profile = "mine"\nnotes = "notes.md"')
    monkeypatch.chdir(suite / "in")
    server = serve(TOTAL)
    harness.run(suite / "in", suite / "out", config=config, **server.settings)
    assert "A total is a sum." in server.requests[0]["messages"][1]["content"]
    assert RunFolder(suite / "out").manifest().profile == str(suite / "ship" / "mine")
    (suite / "ship" / "notes.md").write_text("A total is a mean.")
    with pytest.raises(harness.HarnessError, match="the notes"):
        harness.run(suite / "in", suite / "out", config=config, **server.settings)
    assert configured({"model": "local/../ship/model"}, None)[0].model == f"local/{suite / 'ship' / 'model'}"

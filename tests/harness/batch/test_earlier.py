"""A run loses nothing that was in its folder, and mixes its answers with no others."""

import json

import pytest
from driving import TOTAL, answer, case_of, command, predicted, refusal, write_tasks
from scripted_server import error, say

import harness
from harness.batch.replay import replay_run
from harness.solvers import job
from runs.folder import RunFolder


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def tasks(tmp_path):
    return write_tasks(tmp_path / "input", 2)


@pytest.fixture
def shared(tmp_path):
    (tmp_path / "context").mkdir()
    (tmp_path / "context/orders.csv").write_text("amount\n60\n")
    return tmp_path / "context/orders.csv"


@pytest.fixture
def listed(tmp_path, shared):
    def write(*numbers, name="tasks.jsonl", **more):
        lines = ({"task_id": n, "question": f"What is the total in case {n}?"} | more for n in numbers)
        (tmp_path / name).write_text("\n".join(map(json.dumps, lines)))
        return tmp_path / name

    return write


def contents(folder):
    return {
        path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and path.name != "run.json"
    }


def submitted(out):
    lines = map(json.loads, (out / "submission.jsonl").read_text().splitlines())
    return {int(line["task_id"]): line["agent_answer"] for line in lines}


def test_fresh_with_other_settings_touches_only_the_chosen_task(serve, tasks, out):
    harness.run(tasks, out, attempts=2, **serve(TOTAL).settings)
    first, server = contents(out / ".records/task_1"), serve(answer(7))
    redo = ["run", tasks, "--out", out, "--tasks", 2, "--max-turns", 30, *server.flags]
    assert "use another --out to keep that run" in refusal(command(*redo))
    assert command(*redo, "--fresh").returncode == 0
    assert (predicted(out), predicted(out, "task_2")) == (["60"], ["7"])
    assert contents(out / ".records/task_1") == first
    assert len(RunFolder(out).traces("task_2")) == 1
    assert harness.run(tasks, out, tasks="2", max_turns=30, **server.settings).answered == ["task_2"]
    assert len(server.requests) == 1
    with pytest.raises(harness.HarnessError, match=r"max_turns \(was 20, now 30\) of task_1;"):
        harness.run(tasks, out, max_turns=30, **server.settings)
    assert RunFolder(out).manifest().settings["max_turns"] == 20
    harness.run(tasks, out, tasks="1", max_turns=30, fresh=True, **server.settings)
    assert RunFolder(out).manifest().settings["max_turns"] == 30


def test_fresh_removes_nothing_until_it_has_a_replacement(serve, listed, out):
    tasks = listed(1, 2)
    harness.run(tasks, out, **serve(TOTAL).settings)
    before, again = contents(out), {"fresh": True, "retries": 0, "model": "mistyped"}
    with pytest.raises(harness.HarnessError, match="model"):
        harness.run(tasks, out, api_base=serve(error(404, "The model does not exist")).url, **again)
    summary = harness.run(tasks, out, api_base=serve(error(503, "busy")).url, **again)
    assert (summary.answered, summary.unreplaced, summary.exit_code) == ([], ["task_1", "task_2"], 1)
    assert contents(out) == before
    assert RunFolder(out).manifest().settings["model"] == "scripted"
    summary = harness.run(tasks, out, tasks="1", api_base=serve(say("No idea.")).url, **again)
    assert (summary.failed["task_1"].reason, submitted(out)) == ("malformed", {1: "", 2: "60"})


@pytest.mark.parametrize("fresh", [False, True])
def test_a_prediction_that_the_run_did_not_write_stays(serve, tmp_path, out, fresh):
    tasks, server = write_tasks(tmp_path / "input", 3), serve(TOTAL)
    harness.run(tasks, out, limit=1, **server.settings)
    for name in ("task_1", "task_2"):
        (out / name).mkdir(exist_ok=True)
        (out / name / "prediction.csv").write_text("total\nmine\n")
    summary = harness.run(tasks, out, fresh=fresh, **server.settings)
    assert [predicted(out, f"task_{n}") for n in (1, 2, 3)] == [["mine"], ["mine"], ["60"]]
    assert (summary.answered, summary.exit_code) == (["task_3"], 1)
    assert "did not write" in summary.describe()


def test_a_submission_that_the_run_did_not_write_stays(serve, listed, out):
    server, path = serve(TOTAL), out / "submission.jsonl"
    out.mkdir()
    for _ in ("another program's", "edited"):
        path.write_text("mine")
        with pytest.raises(harness.HarnessError, match="not as this run wrote it"):
            harness.run(listed(1), out, fresh=True, **server.settings)
        assert path.read_text() == "mine"
        path.unlink()
        harness.run(listed(1), out, **server.settings)


def test_tasks_that_share_data_are_answered_on_one_state_of_it(serve, listed, shared, out):
    tasks, server = listed(1, 2, 3), serve(TOTAL)
    harness.run(tasks, out, tasks="1-2", **server.settings)
    shared.write_text("amount\n1060\n")
    for fresh in (False, True):
        with pytest.raises(harness.HarnessError, match=r"the file orders\.csv of task_1"):
            harness.run(tasks, out, tasks="3", fresh=fresh, **server.settings)
    flaky = serve(lambda request: error(503, "busy") if case_of(request) == 2 else TOTAL)
    assert harness.run(tasks, out, fresh=True, retries=0, **flaky.settings).unreplaced == ["task_2"]
    assert (submitted(out), predicted(out, "task_2")) == ({1: "1060", 2: "", 3: "1060"}, ["60"])
    harness.run(tasks, out, tasks="2", fresh=True, **server.settings)
    assert set(submitted(out).values()) == {"1060"}


@pytest.mark.parametrize(
    ("numbers", "attempts", "left"), [((1,), 3, {1: "60"}), ((1, 2), 1, {1: "60", 2: ""})]
)
def test_data_that_changes_in_mid_run_is_not_mixed_in(serve, listed, shared, out, numbers, attempts, left):
    server = serve(lambda _: shared.write_text("amount\n1060\n") and TOTAL)
    summary = harness.run(listed(*numbers), out, attempts=attempts, workers=1, **server.settings)
    assert (submitted(out), summary.exit_code) == (left, 1)
    assert "the data changed" in summary.describe()
    assert len(list(out.glob(".records/*/attempt_*"))) == 1


def test_fresh_with_another_task_file_sets_the_old_tasks_aside(serve, listed, out):
    harness.run(listed(1, 2), out, **serve(TOTAL).settings)
    other, server = listed(1, 3, name="other.jsonl", guidelines="A number."), serve(answer(7))
    with pytest.raises(harness.HarnessError, match="the task file of task_2"):
        harness.run(other, out, tasks="3", fresh=True, **server.settings)
    for fresh in (True, False):
        harness.run(other, out, fresh=fresh, **server.settings)
        assert (submitted(out), RunFolder(out).predicted()) == ({1: "7", 3: "7"}, {"task_1", "task_3"})
    (aside,) = out.glob(".records/.earlier-*")
    assert (predicted(aside, "task_2"), submitted(aside)) == (["60"], {1: "60", 2: "60"})


def test_replay_notices_what_a_task_file_now_says(serve, listed, out):
    harness.run(listed(1), out, **serve(TOTAL).settings)
    listed(1, question="And the mean?", guidelines="A number.")
    assert dict(replay_run(RunFolder(out)))["task_1"] == [
        "the question has changed",
        "the wording of the guidelines has changed",
    ]


def test_a_fault_of_the_harness_is_never_a_success(serve, tasks, out, monkeypatch):
    prepare = job.prepare
    monkeypatch.setattr(
        job, "prepare", lambda paths, *more: 1 / (paths[0].name == "task_1") and prepare(paths, *more)
    )
    summary = harness.run(tasks, out, **serve(TOTAL).settings)
    assert (summary.answered, summary.failed["task_2"].reason, summary.exit_code) == (["task_1"], "error", 1)

import json
import threading
from collections import Counter

import pytest
from driving import TOTAL, answer, case_of, command, predicted, refusal, until, write_tasks
from scripted_server import call, error, turn

import harness
from runs.events import FORMAT
from runs.folder import RunFolder
from runs.vote import read_vote


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def tasks(tmp_path):
    return write_tasks(tmp_path / "input", 3)


def test_one_bad_task_never_stops_the_others(serve, tasks, out):
    (tasks / "task_1" / "task.json").write_text("{not json")
    (tasks / "task_2" / "context" / "csv" / "orders.csv").unlink()
    result = command("run", tasks, "--out", out, *serve(TOTAL).flags)
    assert result.returncode == 0
    assert "Answered 1 of 3 tasks" in result.stdout
    assert "task.json is not valid JSON" in result.stdout
    assert "There are no tables" in result.stdout
    assert "profile generic" in result.stderr
    assert "left" in result.stderr
    assert predicted(out, "task_3") == ["60"]


def test_a_selection_runs_alone_and_the_rest_can_follow(serve, tasks, out):
    server = serve(TOTAL)
    assert harness.run(tasks, out, tasks="2-3", limit=1, **server.settings).answered == ["task_2"]
    assert len(harness.run(tasks, out, **server.settings).answered) == 3
    assert sorted(map(case_of, server.requests)) == [1, 2, 3]


def test_attempts_run_in_parallel(serve, tasks, out):
    together = threading.Barrier(3, timeout=60)
    server = serve(lambda _: answer(together.wait()))
    assert len(harness.run(tasks, out, workers=3, retries=0, **server.settings).answered) == 3


def test_attempts_differ_vote_and_stop_once_the_winner_is_sure(serve, tasks, out):
    answers = {1: [5, 5, 5, 9, 9], 2: [1, 2, 2.0, 3, 2], 3: [1, 2, 3, 4, 5]}
    server = serve(lambda request: answer(answers[case_of(request)][request["seed"]]))
    harness.run(tasks, out, attempts=5, workers=1, **server.settings)
    cases = [case_of(request) for request in server.requests]
    assert cases[:3] == [1, 2, 3]
    assert Counter(cases) == {1: 3, 2: 5, 3: 5}
    assert {(request["seed"] > 0, request["temperature"]) for request in server.requests} == {
        (False, 0),
        (True, 0.4),
    }
    assert [predicted(out, f"task_{number}") for number in (1, 2, 3)] == [["5"], ["2"], ["1"]]
    assert read_vote(RunFolder(out), "task_2").confidence == 0.6


def test_auto_gives_the_time_to_the_disputed_tasks(serve, tasks, out):
    server = serve(lambda request: answer(request["seed"] if case_of(request) == 2 else 0))
    harness.run(tasks, out, attempts="auto", time_limit="1h", **server.settings)
    assert Counter(map(case_of, server.requests)) == {1: 3, 2: 10, 3: 3}


def test_the_answer_is_on_disk_from_the_first_write_answer(serve, tasks, out):
    def script(request):
        if not turn(request):
            return call("write_answer(7)\n1 / 0")
        until((out / "task_1" / "prediction.csv").exists)
        return answer(f"after {predicted(out)[0]}")

    harness.run(tasks, out, limit=1, **serve(script).settings)
    assert predicted(out) == ["after 7"]


def test_the_time_limit_ends_a_run_without_waiting_for_its_requests(serve, tasks, out):
    released = threading.Event()
    server = serve(lambda _: released.wait(600) and TOTAL)
    result = command("run", tasks, "--out", out, "--time-limit", "2s", *server.flags)
    released.set()
    assert result.returncode == 0
    assert "Stopped by the time limit" in result.stdout


@pytest.mark.parametrize(
    ("status", "message"), [(401, "Bad key sk-secret-123"), (404, "The model does not exist")]
)
def test_a_refused_key_or_model_stops_the_run_and_the_key_is_written_nowhere(
    serve, tasks, out, status, message
):
    server = serve(error(status, message))
    result = command("run", tasks, "--out", out, "--workers", 1, "--api-key", "sk-secret-123", *server.flags)
    assert ("key" if status == 401 else "model") in refusal(result)
    assert server.keys == ["Bearer sk-secret-123"]
    written = [path.read_text() for path in out.rglob("*") if path.is_file()]
    assert not any("sk-secret-123" in text for text in [*written, result.stdout, result.stderr])


def test_the_reply_cache_makes_a_second_run_free(serve, tasks, tmp_path):
    server = serve(TOTAL)
    harness.run(tasks, tmp_path / "a", reply_cache=tmp_path / "replies", **server.settings)
    again = harness.run(tasks, tmp_path / "b", reply_cache=tmp_path / "replies", **server.settings)
    assert (len(server.requests), again.cached_replies, len(again.answered)) == (3, 3, 3)


def test_records_can_live_outside_the_output(serve, tasks, out, tmp_path):
    harness.run(tasks, out, limit=1, records=tmp_path / "records", **serve(TOTAL).settings)
    assert [path.relative_to(out).as_posix() for path in sorted(out.rglob("*"))] == [
        "task_1",
        "task_1/prediction.csv",
    ]
    assert json.loads((tmp_path / "records" / "run.json").read_text())["format"] == FORMAT


def test_a_server_that_stays_down_ends_a_run_that_has_no_time_limit(serve, tmp_path, out, monkeypatch):
    monkeypatch.setattr("harness.batch.runner.OUTAGE_SECONDS", 0)
    tasks = write_tasks(tmp_path / "input", 6)
    server = serve(lambda request: TOTAL if case_of(request) == 1 else error(502, "down"))
    summary = harness.run(tasks, out, workers=1, retries=0, **server.settings)
    assert (summary.stopped, summary.exit_code, len(server.requests)) == ("outage", 1, 4)
    summary = harness.run(tasks, out, workers=1, retries=0, time_limit="1h", **server.settings)
    assert (summary.stopped, len(server.requests)) == (None, 9)


def test_output_or_records_among_the_data_are_refused(serve, tasks, out):
    inside, server = tasks / "task_2" / "context" / "out", serve(TOTAL)
    for where in ({"out": inside}, {"out": out, "records": inside}):
        with pytest.raises(harness.HarnessError, match="part of the data"):
            harness.run(tasks, **where, **server.settings)
    assert not inside.exists()


def test_linked_tasks_keep_their_own_names(serve, tasks, out, tmp_path):
    (tmp_path / "links").mkdir()
    for name in ("task_8", "task_9"):
        (tmp_path / "links" / name).symlink_to(tasks / "task_1")
    assert harness.run(tmp_path / "links", out, **serve(TOTAL).settings).answered == ["task_8", "task_9"]

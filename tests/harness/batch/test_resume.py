import random
import signal
import subprocess
import threading
import time
from collections import Counter

import pytest
from driving import (
    COMMAND,
    TOTAL,
    answer,
    case_of,
    command,
    predicted,
    refusal,
    start,
    until,
    write_task,
    write_tasks,
)
from scripted_server import call, error, say, turn

import harness
from harness.batch.replay import replay_run
from harness.config.profile import open_profile
from runs.folder import RunFolder


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def tasks(tmp_path):
    return write_tasks(tmp_path / "input", 2)


def finished(out):
    folder = RunFolder(out)
    traces = [trace for task_id in folder.task_ids() for trace in folder.traces(task_id) if trace.finished]
    return {(trace.started.task_id, trace.started.attempt): trace.started.time for trace in traces}


def test_a_run_killed_at_twenty_random_moments_ends_as_an_undisturbed_one(serve, tmp_path, out):
    def script(request):
        time.sleep(0.02)
        vote = random.Random(f"{case_of(request)} {request['seed']}").randrange(3)
        return answer(vote) if turn(request) else call("write_answer(-1)\n1 / 0")

    tasks, server, chance = write_tasks(tmp_path / "input", 40), serve(script), random.Random(1)
    run = ["run", tasks, "--attempts", 5, "--workers", 3, *server.flags, "--out"]
    kept = {}
    for _ in range(20):
        requests = len(server.requests) + chance.randrange(12)
        with start(*run, out) as process:
            until(lambda requests=requests: len(server.requests) >= requests)
            time.sleep(chance.random() * 0.03 if requests else chance.random())
            assert process.poll() is None
            process.kill()
        assert kept.items() <= finished(out).items()
        kept = finished(out)
    assert kept
    assert command(*run, out).returncode == 0
    assert kept.items() <= finished(out).items()
    assert command(*run, tmp_path / "calm").returncode == 0
    for task in tasks.iterdir():
        assert predicted(out, task.name) == predicted(tmp_path / "calm", task.name)
    assert finished(out).keys() == finished(tmp_path / "calm").keys()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_ends_the_run_and_keeps_the_answer_so_far(serve, tasks, out, number):
    released = threading.Event()
    server = serve(
        lambda request: released.wait(600) and TOTAL if turn(request) else call("write_answer(7)\n1 / 0")
    )
    with start("run", tasks, "--out", out, *server.flags) as process:
        until(lambda: len(server.requests) == 4)
        assert "Another run" in refusal(command("run", tasks, "--out", out, *server.flags))
        elsewhere = ["--records", out.with_name("records"), "--fresh"]
        assert "Another run" in refusal(command("run", tasks, "--out", out, *elsewhere, *server.flags))
        process.send_signal(number)
        stdout, stderr = process.communicate(timeout=60)
    released.set()
    assert process.returncode == 128 + number
    assert "The same command resumes" in stdout
    assert "Traceback" not in stderr
    assert predicted(out) == ["7"]
    harness.run(tasks, out, **server.settings)
    assert predicted(out) == ["60"]


def test_only_what_a_service_failure_ended_is_tried_again(serve, tasks, out):
    flaky = serve(lambda request: error(503, "busy") if case_of(request) == 2 else TOTAL)
    assert harness.run(tasks, out, retries=0, **flaky.settings).failed["task_2"].reason == "service"
    sound = serve(TOTAL)
    assert harness.run(tasks, out, **sound.settings).answered == ["task_1", "task_2"]
    assert list(map(case_of, sound.requests)) == [2]


def test_a_torn_record_is_redone_and_a_lost_prediction_is_written_again(serve, tasks, out):
    server = serve(TOTAL)
    harness.run(tasks, out, **server.settings)
    trace = RunFolder(out).trace_path("task_1", 1)
    trace.write_bytes(trace.read_bytes()[:-20])
    RunFolder(out).prediction_path("task_2").unlink()
    harness.run(tasks, out, **server.settings)
    assert Counter(map(case_of, server.requests)) == {1: 2, 2: 1}
    assert predicted(out, "task_2") == ["60"]


def test_a_disk_that_refuses_writes_stops_the_run_and_it_resumes(serve, tasks, out):
    resource = pytest.importorskip("resource")
    server = serve(call("print('x' * 5000)"), TOTAL)
    command("scout", tasks / "task_1")
    result = subprocess.run(
        [*COMMAND, "run", tasks, "--out", out, *server.flags],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (6000, 6000)),
        capture_output=True,
        text=True,
    )
    assert "File too large" in refusal(result)
    assert len(harness.run(tasks, out, **server.settings).answered) == 2


def test_what_changed_is_refused_by_name_unless_fresh(serve, tasks, out, tmp_path):
    open_profile("generic").copy(tmp_path / "profile")
    server = serve(TOTAL)
    settings = server.settings | {"profile": str(tmp_path / "profile")}
    harness.run(tasks, out, **settings)
    harness.run(tasks, out, workers=1, time_limit="1h", **settings)

    def refused(**changed):
        with pytest.raises(harness.HarnessError, match="--fresh") as error:
            harness.run(tasks, out, **settings, **changed)
        return str(error.value)

    assert "the setting temperature" in refused(temperature=0.5)
    write_task(tasks / "task_2", "Another question?", {"csv/orders.csv": "amount\n5\n"})
    assert "the question of task_2, the file csv/orders.csv of task_2" in refused()
    (tmp_path / "profile" / "system.jinja").write_text("Be brief.")
    assert "the prompt system.jinja" in refused()
    assert len(server.requests) == 2

    (out / "mine.txt").write_text("not the harness's")
    harness.run(tasks, out, fresh=True, **settings)
    assert predicted(out, "task_2") == ["5"]
    assert (out / "mine.txt").exists()


def test_more_attempts_can_be_added_to_a_finished_run(serve, tasks, out):
    server = serve(lambda request: answer(min(request["seed"], 1)))
    harness.run(tasks, out, limit=1, **server.settings)
    harness.run(tasks, out, limit=1, attempts=3, **server.settings)
    assert (len(server.requests), predicted(out)) == (3, ["1"])


@pytest.fixture
def answered_then_failed(serve, tasks, out):
    server = serve(call("write_answer(7)\n1 / 0"), error(503, "busy"))
    harness.run(tasks, out, limit=1, retries=0, **server.settings)


def test_an_answer_outlives_retries_that_give_none(serve, tasks, out, answered_then_failed):
    for reply in (error(503, "busy"), say("No idea.")):
        assert harness.run(tasks, out, limit=1, retries=0, **serve(reply).settings).answered == ["task_1"]
        assert predicted(out) == ["7"]
    server = serve(TOTAL)
    harness.run(tasks, out, limit=1, **server.settings)
    assert (server.requests, predicted(out)) == ([], ["7"])
    assert list(replay_run(RunFolder(out))) == [("task_1", [])]
    assert "write_answer(7)" in command("export", out, 1).stdout
    assert "Attempt 0" in command("show", out, 1).stdout
    assert command("report", out).returncode == 0


def test_a_retry_that_answers_leaves_no_sign_of_the_first_try(serve, tasks, out, answered_then_failed):
    with pytest.raises(harness.HarnessError, match="the setting seed"):
        harness.run(tasks, out, seed=5, **serve(TOTAL).settings)
    harness.run(tasks, out, **serve(TOTAL).settings)
    assert predicted(out) == ["60"]
    assert [trace.started.attempt for trace in RunFolder(out).traces("task_1")] == [1]


def test_a_torn_manifest_or_vote_is_written_again(serve, tasks, out):
    server, folder = serve(TOTAL), RunFolder(out)
    harness.run(tasks, out, **server.settings)
    for path in (folder.manifest_path, folder.vote_path("task_1")):
        path.write_bytes(path.read_bytes()[:20])
    with pytest.raises(harness.HarnessError, match="the setting seed"):
        harness.run(tasks, out, seed=5, **server.settings)
    harness.run(tasks, out, **server.settings)
    assert len(server.requests) == 2
    assert not any(differences for _, differences in replay_run(folder))


@pytest.mark.parametrize(("line", "damage"), [(0, b""), (2, b"\0\xff\n")])
def test_a_damaged_line_is_named_by_replay_and_its_attempt_redone(serve, tasks, out, line, damage):
    server, folder = serve(TOTAL), RunFolder(out)
    harness.run(tasks, out, limit=1, **server.settings)
    lines = folder.trace_path("task_1", 1).read_bytes().splitlines(keepends=True)
    lines[line] = damage
    folder.trace_path("task_1", 1).write_bytes(b"".join(lines))
    assert f"attempt_1.jsonl is damaged at line {line + 1}" in dict(replay_run(folder))["task_1"]
    harness.run(tasks, out, limit=1, **server.settings)
    assert (len(server.requests), list(replay_run(folder))) == (2, [("task_1", [])])

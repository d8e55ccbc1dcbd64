import asyncio
import threading

import pytest
from driving import answer, case_of, command, predicted, refusal, start, until, write_tasks
from scripted_server import call, error, say

import harness
from runs.events import Started
from runs.folder import RunFolder

distributed = pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")


def test_a_run_survives_a_worker_killed_in_the_middle(serve, tmp_path):
    killed = threading.Event()
    server = serve(lambda request: killed.wait(120) and answer(case_of(request)))
    tasks, out = write_tasks(tmp_path / "input", 8), tmp_path / "out"
    shape = {"n_workers": 2, "threads_per_worker": 2, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**shape) as cluster:
        flags = ["--scheduler", cluster.scheduler_address, "--workers", 4, *server.flags]
        with start("run", tasks, "--out", out, *flags) as process:
            until(lambda: len(server.requests) == 4)
            psutil.Process(cluster.workers[0].pid).kill()
            killed.set()
            stdout, stderr = process.communicate(timeout=200)
    assert "Answered 8 of 8" in stdout, stderr
    assert len(server.requests) == 10
    for number in range(1, 9):
        assert predicted(out, f"task_{number}") == [str(number)]
        (trace,) = RunFolder(out).traces(f"task_{number}")
        assert len(trace.of(Started)) == 1


def test_an_answer_outlives_the_worker_that_wrote_it(serve, tmp_path):
    killed = threading.Event()

    def script(_request):
        return (
            call("write_answer(7)\n1 / 0") if len(server.requests) == 1 else killed.wait(120) and say("No.")
        )

    server, tasks, out = serve(script), write_tasks(tmp_path / "input", 1), tmp_path / "out"
    shape = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**shape) as cluster:
        with start(
            "run", tasks, "--out", out, "--scheduler", cluster.scheduler_address, *server.flags
        ) as run:
            until((out / "task_1" / "prediction.csv").exists)
            psutil.Process(cluster.workers[0].pid).kill()
            killed.set()
            stdout, stderr = run.communicate(timeout=200)
        assert "Answered 1 of 1" in stdout, stderr
    assert predicted(out) == ["7"]
    assert [trace.started.attempt for trace in RunFolder(out).traces("task_1")] == [0, 1]


def test_a_run_that_has_ended_leaves_nothing_behind_on_the_workers(serve, tmp_path):
    server, tasks = serve(error(401, "Bad key")), write_tasks(tmp_path / "input", 1)
    shape = {"n_workers": 1, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**shape) as cluster:
        settings = server.settings | {"scheduler": cluster.scheduler_address, "max_turns": 10**6}
        with pytest.raises(harness.HarnessError, match="key"):
            harness.run(tasks, tmp_path / "out", **settings)
        server.script = lambda _: call("print(1)")
        flags = ["--scheduler", cluster.scheduler_address, "--max-turns", 10**6, *server.flags]
        with start("run", tasks, "--out", tmp_path / "out", *flags) as process:
            until(lambda: len(server.requests) > 2 or process.poll() is not None)
            process.terminate()
            assert "Stopped by SIGTERM" in process.communicate(timeout=60)[0]
        with distributed.Client(cluster, set_as_default=False) as client:
            until(lambda: not any(client.run(lambda dask_worker: dask_worker.state.executing_count).values()))


def test_a_bad_scheduler_address_gets_one_sentence(serve, tmp_path):
    flags = ["--scheduler", "nonsense://127.0.0.1", *serve(answer(1)).flags]
    result = command("run", write_tasks(tmp_path / "input", 1), "--out", tmp_path / "out", *flags)
    assert "dask scheduler" in refusal(result)


def test_a_cluster_says_when_it_has_no_workers_runs_in_an_event_loop_and_keeps_no_data(
    serve, tmp_path, monkeypatch
):
    monkeypatch.setattr("harness.batch.executors.WORKER_SECONDS", 2)
    tasks, shape = write_tasks(tmp_path / "input", 1), {"host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=0, **shape) as cluster:
        settings = serve(answer(7)).settings | {"scheduler": cluster.scheduler_address}
        with pytest.raises(harness.HarnessError, match="no workers"):
            harness.run(tasks, tmp_path / "out", **settings)
        cluster.scale(1)
        cluster.wait_for_workers(1)

        async def cell():
            return harness.run(tasks, tmp_path / "out", **settings)

        assert asyncio.run(cell()).answered == ["task_1"]
        assert "What is the total" not in str(cluster.scheduler.get_events())

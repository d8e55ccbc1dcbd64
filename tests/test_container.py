import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from driving import case_of, predicted, query, until, write_task
from scripted_server import call, error

ENTRY_POINT = Path(__file__).parents[1] / "container" / "entrypoint"
SECRET = "zanzibar"

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the entry point is a shell script")


@pytest.fixture
def enter(tmp_path):
    for number in (1, 2):
        files = {f"{SECRET}.csv": f"city\n{SECRET}\n", f"{SECRET}_broken.json": "{"}
        write_task(tmp_path / "input" / f"task_{number}", f"Is {SECRET} in case {number}?", files)

    def start(server):
        environment = {
            f"{name.upper()}_DIR": str(tmp_path / name) for name in ("input", "output", "logs", "records")
        }
        environment |= {
            "MODEL_NAME": "m",
            "MODEL_API_URL": f"{server.url}/chat/completions",
            "MODEL_API_KEY": "k3y",
        }
        environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        return subprocess.Popen(
            [ENTRY_POINT], env=os.environ | environment, stdout=subprocess.PIPE, text=True
        )

    return start


@pytest.mark.parametrize("status", [401, 403])
def test_a_refusal_that_quotes_the_prompt_stays_out_of_the_logs(serve, enter, tmp_path, status):
    with enter(serve(lambda request: error(status, f"Refused: Is {SECRET} in case 1?"))) as process:
        process.communicate(timeout=120)
    logged = (tmp_path / "logs" / "runtime.log").read_text()
    assert f"HTTP {status}" in logged
    assert SECRET not in logged


def test_the_output_holds_only_predictions_and_the_logs_no_task_data(serve, enter, tmp_path):
    answer, fault = query(f"SELECT city FROM {SECRET}"), error(400, f"Cannot process {SECRET}")
    server = serve(lambda request: answer if case_of(request) == 1 else fault)
    with enter(server) as process:
        shown = process.communicate(timeout=120)[0]
    assert process.returncode == 0
    assert [path.name for path in sorted((tmp_path / "output").rglob("*"))] == ["task_1", "prediction.csv"]
    assert predicted(tmp_path / "output") == [SECRET]
    assert set(server.keys) == {"Bearer k3y"}
    logged = (tmp_path / "logs" / "runtime.log").read_text()
    assert "Answered 1 of 2" in logged
    assert SECRET not in shown + logged


def test_sigterm_reaches_the_harness(serve, enter, tmp_path):
    released = threading.Event()
    server = serve(
        lambda request: released.wait(600) and call("1") if request["seed"] else call("write_answer(1)")
    )
    with enter(server) as process:
        until((tmp_path / "output" / "task_2" / "prediction.csv").exists)
        process.terminate()
        assert "Stopped by SIGTERM" in process.communicate(timeout=60)[0]
    released.set()
    assert process.returncode == 128 + signal.SIGTERM

import subprocess
import sys

import pytest
from driving import ORDERS, command, write_task
from scripted_server import call, in_turn, say

import harness
from harness.batch.replay import replay_run
from harness.config.profile import open_profile
from runs.folder import RunFolder

AGENT = in_turn(
    call("scale = 2\nsql('SELECT nothing FROM orders')"),
    call("said = prose_helper('Who leads the depot?')\nprint(said, object())"),
    call(
        "total = sql('''SELECT SUM(amount) FROM orders''').iloc[0, 0]\n"
        "write_answer([[total * scale, 'Ines' in str(said)]])"
    ),
)


@pytest.fixture
def folder(serve, tmp_path):
    server = serve(lambda request: AGENT(request) if "tools" in request else say("Ines Okafor"))
    files = {"orders.csv": ORDERS, "depot.md": "Ines Okafor leads the depot."}
    task = write_task(tmp_path / "input" / "task_1", 'The total?\nimport os  # """', files)
    harness.run(task, tmp_path / "out", embedding_model="none", **server.settings)
    server.script = None  # from here on, no request can be answered
    return RunFolder(tmp_path / "out")


def edit(path, old, new):
    assert old.encode() in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))


def differences(folder, input=None):
    return "\n".join(dict(replay_run(folder, input))["task_1"])


def test_a_run_replays_identically_with_no_model_and_no_cache(folder, monkeypatch, tmp_path):
    monkeypatch.setenv("HARNESS_CACHE", str(tmp_path / "empty"))
    result = command("replay", folder.out)
    assert (result.returncode, result.stdout) == (0, "Replayed 1 task: all identical.\n")


def test_a_changed_input_is_named(folder, tmp_path):
    edit(tmp_path / "input/task_1/context/orders.csv", "30", "31")
    result = command("replay", folder.out)
    assert result.returncode == 1
    assert "the input orders.csv has changed" in result.stdout
    assert "the answer differs: line 2 was '120,True' and is now '122,True'" in result.stdout


def test_replay_and_export_do_not_depend_on_the_reading_prompts(serve, tmp_path):
    server = serve(lambda request: AGENT(request) if "tools" in request else say("Ines Okafor"))
    task = write_task(tmp_path / "task_1", files={"orders.csv": ORDERS, "depot.md": "Ines Okafor leads it."})
    open_profile("generic").copy(profile := tmp_path / "profile")
    harness.run(task, tmp_path / "out", embedding_model="none", profile=str(profile), **server.settings)
    server.script = None
    prompt = profile / "answer.jinja"
    prompt.write_text(f"Be brief.\n{prompt.read_text(encoding='utf-8')}", encoding="utf-8")
    assert differences(RunFolder(tmp_path / "out")) == ""
    script = command("export", tmp_path / "out", "1").stdout
    assert b"120,True" in subprocess.run([sys.executable, "-c", script], capture_output=True).stdout


def test_a_reading_does_not_outlive_its_document(folder, tmp_path):
    edit(tmp_path / "input/task_1/context/depot.md", "Ines Okafor", "Tor Berg")
    assert "cell 2 now fails" in differences(folder)


def test_a_changed_saved_result_is_named(folder):
    edit(folder.trace_path("task_1", 1), "[[120,", "[[121,")
    assert "a saved result has changed" in differences(folder)


def test_a_changed_prediction_is_named(folder):
    edit(folder.prediction_path("task_1"), "120", "121")
    assert differences(folder) == "prediction.csv has changed"


def test_a_changed_reply_is_named(folder):
    edit(folder.trace_path("task_1", 1), '\\"scale = 2', '\\"scale = 3')
    assert differences(folder) == "attempt 1: reply 1 does not give the recorded code"


def test_tasks_that_have_moved_can_be_pointed_to(folder, tmp_path):
    moved = (tmp_path / "input").rename(tmp_path / "moved")
    assert "no file or folder" in differences(folder)
    assert differences(folder, moved) == ""


def test_an_exported_script_gives_the_answer_again(folder, tmp_path):
    script = tmp_path / "again.py"
    script.write_text(command("export", folder.out, "1").stdout, encoding="utf-8")
    again = subprocess.run([sys.executable, script], capture_output=True, check=True)
    assert again.stdout == folder.prediction_path("task_1").read_bytes()
    assert b"120,True" in again.stdout

"""The commands under other locales, working directories and sources of settings."""

import json
import subprocess
import sys

import pytest
from driving import COMMAND, TOTAL, command, refusal, write_task
from scripted_server import call, error

import harness
from harness.config.profile import open_profile

NOT_UTF_8 = "caf\udce9"


@pytest.fixture
def task(tmp_path):
    return write_task(tmp_path / "input" / "task_1")


def test_a_locale_without_the_datas_characters_loses_nothing(tmp_path, monkeypatch):
    task = write_task(tmp_path / "task_1", files={"cities.csv": "城市,n\n北京,1\n"})
    monkeypatch.setenv("PYTHONIOENCODING", "latin-1")
    assert rb"\u5317\u4eac" in subprocess.check_output([*COMMAND, "scout", task])
    assert "北京" in str(json.loads(subprocess.check_output([*COMMAND, "scout", task, "--json"])))


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names themselves")
def test_a_question_or_a_path_that_is_not_text_is_named(serve, task, tmp_path):
    server = serve(TOTAL)
    assert "not valid UTF-8" in refusal(command("ask", NOT_UTF_8, task, *server.flags))
    write_task(task.with_name(NOT_UTF_8))
    summary = harness.run(task.parent, tmp_path / "out", **server.settings)
    assert summary.answered == ["task_1"]
    assert "not valid UTF-8" in summary.describe()


def test_commands_that_read_a_run_find_its_records_by_the_setting(serve, task, tmp_path, monkeypatch):
    config, out, server = tmp_path / "settings.toml", tmp_path / "out", serve(TOTAL)
    config.write_text(f"records = {json.dumps(str(tmp_path / 'records'))}")
    harness.run(task, out, config=config, **server.settings)
    assert command("replay", out, "--config", config).returncode == 0
    monkeypatch.setenv("HARNESS_RECORDS", str(tmp_path / "records"))
    assert "SUM(amount)" in command("show", out, 1).stdout
    assert command("report", out).returncode == 0
    asked = harness.ask("The total?", task, **server.settings)
    assert "The total?" in command("show", asked.record, "question").stdout


def test_a_run_started_with_relative_paths_exports_from_anywhere(serve, task, tmp_path, monkeypatch):
    open_profile("generic").copy(tmp_path / "mine")
    monkeypatch.chdir(tmp_path)
    harness.run("input", "out", profile="mine", **serve(TOTAL).settings)
    script = command("export", "out", 1).stdout
    monkeypatch.chdir(task)
    assert subprocess.check_output([sys.executable, "-c", script]) == b"total\r\n60\r\n"


def test_ask_says_when_its_answer_comes_from_an_attempt_that_failed(serve, task):
    server = serve(call("write_answer(7)\n1 / 0"), error(503, "busy"))
    result = harness.ask("The total?", task, retries=0, **server.settings)
    assert (result.answer.rows, "did not finish" in result.remarks[0]) == ([[7]], True)

import json
import os
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import openpyxl
import pytest
from driving import COMMAND, ORDERS, TOTAL, command, query, refusal, write_task
from reference import reference
from scripted_server import call, say

import harness

ROOT = Path(__file__).parents[3]


@pytest.fixture
def orders(tmp_path):
    path = tmp_path / "orders.csv"
    path.write_text(ORDERS)
    return path


def test_help_imports_nothing_heavy():
    result = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True, text=True
    )
    imported = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"pandas", "numpy", "pydantic", "litellm", "duckdb", "jinja2", "onnxruntime"}


def test_the_reference_is_up_to_date():
    assert (ROOT / "docs" / "reference.md").read_text(encoding="utf-8") == reference() + "\n", "run make docs"


def test_a_pipe_gets_exact_csv_alone(serve, orders):
    server = serve(
        query("SELECT 9007199254740993 AS id, 0.1 + 0.2 AS x, '=1' AS t UNION ALL SELECT NULL, 1.5, 'a,b'")
    )
    result = command("ask", "Anything?", orders, *server.flags)
    assert result.stdout == 'id,x,t\n9007199254740993,0.30000000000000004,=1\n,1.5,"a,b"\n'
    record = result.stderr.partition("Record: ")[2].strip()
    assert "9007199254740993" in command("show", record, "question").stdout


def test_a_terminal_gets_the_table_the_code_and_warnings_about_the_tables_used(serve, tmp_path):
    pty = pytest.importorskip("pty")
    (tmp_path / "used.csv").write_text('city,cost\nOs\x1b[2Jlo,"$1,200.50"\nLima,$3.00\n')
    (tmp_path / "other.csv").write_text("share\n5%\n7%\n")
    ours, theirs = pty.openpty()
    flags = serve(query("SELECT city, cost FROM used")).flags
    subprocess.run([*COMMAND, "ask", "Costs?", tmp_path, *flags], stdout=theirs, stderr=theirs, check=True)
    shown = os.read(ours, 65536).decode()
    for part in ("1200.5", "SELECT city, cost FROM used", "Warning: used.cost", "Record: "):
        assert part in shown
    assert "other.share" not in shown
    assert "\x1b[2J" not in shown


def test_notes_reach_the_prompt_and_saved_files_hold_no_formulas(serve, orders, tmp_path):
    (tmp_path / "notes.txt").write_text("A whale is an order over 25.")
    server = serve(query("SELECT '=1+1' AS \"@a\", -5 AS b, 9007199254740993 AS c"))
    for name in ("a.csv", "a.xlsx"):
        command(
            "ask", "?", orders, "--notes", tmp_path / "notes.txt", "--out", tmp_path / name, *server.flags
        )
    assert "A whale is" in server.requests[0]["messages"][1]["content"]
    assert (tmp_path / "a.csv").read_text(encoding="utf-8-sig") == "'@a,b,c\n'=1+1,-5,9007199254740993\n"
    cells = [(cell.value, cell.data_type) for cell in openpyxl.load_workbook(tmp_path / "a.xlsx").active[2]]
    assert cells == [("=1+1", "s"), (-5, "n"), ("9007199254740993", "s")]


def test_ask_from_python_gives_the_frame_the_sql_and_the_trace(serve, orders):
    sql = "SELECT city, NULLIF(amount, 20) AS amount, 2.0 AS rate FROM orders"
    result = harness.ask("Amounts?", orders, **serve(query(sql)).settings)
    assert [str(dtype) for dtype in result.table.dtypes[1:]] == ["Int64", "Float64"]
    assert result.table.amount.dropna().tolist() == [10, 30]
    assert (result.sql, result.trace.finished.reason, result.confidence) == (sql, "answered", 1)


def test_a_person_can_play_the_model(orders):
    result = command(
        "ask", "The total?", orders, "--model", "manual", stdin="```python\nwrite_answer(60)\n```\n"
    )
    assert "The total?" in result.stderr
    assert result.stdout.splitlines()[1:] == ["60"]


def test_users_mistakes_get_one_sentence(serve, orders, tmp_path):
    (tmp_path / "empty").mkdir()
    (tmp_path / "bad.json").write_text("{")
    (write_task(tmp_path / "task_1") / "task.json").write_text("{")
    flags, out = serve(say("No idea.")).flags, tmp_path / "out"
    for said, arguments in {
        "does not exist": ["ask", "?", tmp_path / "missing.csv", *flags],
        "no tables": ["ask", "?", tmp_path / "empty", *flags],
        "bad.json": ["scout", tmp_path / "bad.json"],
        "not valid JSON": ["run", tmp_path / "task_1", "--out", out, *flags],
        "holds no task.json": ["run", tmp_path / "empty", "--out", out, *flags],
        "sent no code": ["ask", "?", orders, *flags],
        "never changed": ["ask", "?", orders, "--out", orders, *flags],
        "no setting": ["ask", "?", orders, "--set", "turns=1", *flags],
        "has no config.json": ["ask", "?", orders, "--model", f"local/{tmp_path / 'empty'}"],
    }.items():
        assert said in refusal(command(*arguments))


def test_an_unreachable_server_and_a_failed_download_get_one_sentence(orders, monkeypatch):
    with socket.socket() as unserved:
        unserved.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{unserved.getsockname()[1]}"
        assert url in refusal(command("ask", "?", orders, "--model", "m", "--api-base", url))
        monkeypatch.setenv("HF_ENDPOINT", url)
        assert "could not be downloaded" in refusal(
            command("ask", "?", orders, "--model", "local/some/model")
        )


def test_load_writes_the_database_and_never_a_source_or_a_strangers_file(orders, tmp_path):
    database = tmp_path / "all.sqlite"
    for _ in range(2):  # the second time, its own output is in the folder
        assert (
            command("load", tmp_path, "--db", database).stdout
            == "orders: 3 rows, 3 columns, from orders.csv\n"
        )
    with closing(sqlite3.connect(database)) as connection:
        assert connection.execute("SELECT SUM(amount) FROM orders").fetchall() == [(60,)]
    (tmp_path / "precious").write_text("mine")
    assert "--force" in refusal(command("load", orders, "--db", tmp_path / "precious"))
    assert "never changed" in refusal(command("load", tmp_path, "--db", orders, "--force"))
    assert orders.read_text() == ORDERS


def test_scout_prints_the_briefing_and_its_joins():
    example = ROOT / "examples" / "bakery"
    assert "'Rye loaf'" in command("scout", example).stdout
    joins = json.loads(command("scout", example, "--json").stdout)["joins"]
    assert [(join["left"], join["right"]) for join in joins] == [("orders.product_id", "products.product_id")]


def test_the_shell_runs_piped_input_as_one_cell_and_loads_no_model(orders):
    code = "n = sql('SELECT COUNT(*) FROM orders').iloc[0, 0]\nprint(n * 2)"
    assert command("shell", orders, "--model", "local/no/such", stdin=code).stdout == "6\n"
    failed = command("shell", orders, stdin="sql('SELECT \"amont\" FROM orders')")
    assert failed.returncode == 1
    assert "amount" in failed.stdout + failed.stderr


def test_the_shell_keeps_variables_at_a_terminal(orders):
    ours, theirs = pytest.importorskip("pty").openpty()
    os.write(ours, b"def twice(x):\n    return 2 * x\n\ntwice(21)\nexit()\n")
    result = subprocess.run(
        [*COMMAND, "shell", orders], stdin=theirs, capture_output=True, text=True, timeout=120
    )
    assert "42" in result.stdout


def test_a_copied_profile_can_be_edited_and_used(serve, orders, tmp_path):
    folder, server = tmp_path / "mine", serve(TOTAL)
    command("profile", "generic", "--out", folder)
    assert "not empty" in refusal(command("profile", "generic", "--out", folder))
    (folder / "system.jinja").write_text("Be brief.")
    (folder / "settings.toml").write_text("temperature = 0.25")
    assert str(folder) in command("ask", "?", orders, "--profile", folder, *server.flags).stderr
    assert server.requests[0]["messages"][0]["content"].startswith("Be brief.\n")
    assert server.requests[0]["temperature"] == 0.25
    (folder / "task.jinja").write_text("{{ qestion }}")
    assert "task.jinja" in refusal(command("ask", "?", orders, "--profile", folder, *server.flags))


def test_doctor_says_what_to_change(serve):
    result = command("doctor", *serve(say("ready")).flags)
    assert "--set tools=false" in result.stdout
    assert "containment" in result.stdout
    assert command("doctor", *serve(call("print(1)")).flags).stdout.count("ok   tool") == 1

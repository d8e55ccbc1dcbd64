"""A conversation: follow-ups, corrections, kept examples and files to hand on."""

import os
import sys
import tomllib

import openpyxl
import pandas as pd
import pexpect
import pytest
from driving import COMMAND, command, predicted, query, write_task
from scripted_server import say

import harness

SALES = "region,channel,day,amount\n"
SALES += "West,web,2016-05-01,10\nEast,shop,2017-02-01,20.5\nWest,shop,2017-03-01,3000\n"
BY_REGION = "SELECT region, SUM(amount) FROM sales GROUP BY region"
WEST = "SELECT SUM(amount) AS takings FROM sales WHERE region = 'West' AND YEAR(day) = 2016"


@pytest.fixture
def data(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "sales.csv").write_text(SALES)
    return tmp_path / "data"


def in_order(*replies):
    left = iter(replies)
    return lambda _: next(left)


def talk(data, server, *lines, options=()):
    return command("chat", data, *server.flags, *options, stdin="\n".join(lines) + "\n")


def test_a_follow_up_is_told_the_last_query_as_corrected(data, serve):
    server = serve(query(BY_REGION))
    with harness.chat(data, **server.settings) as chat:
        chat.ask("takings")
        chat.correct(WEST)
        result = chat.ask("and by region?")
    assert f"Asked before: takings => {WEST}" in server.requests[-1]["messages"][-1]["content"]
    assert command("replay", result.record).returncode == 0


def test_a_small_model_first_answers_a_tasks_history(tmp_path, serve):
    task, total = write_task(tmp_path / "task_1"), "```sql\nSELECT SUM(amount) FROM orders{}\n```"
    (task / "task.json").write_text('{"question": "In Oslo?", "history": ["The total?"]}')
    server = serve(in_order(say(total.format("")), say(total.format(" WHERE city = 'Oslo'"))))
    run = ["run", task, "--out", tmp_path / "out", "--profile", "small", *server.flags]
    assert command(*run).returncode == 0
    assert predicted(tmp_path / "out") == ["40"]
    first, reply, last = (message["content"] for message in server.requests[1]["messages"][-3:])
    assert first.startswith("CREATE TABLE orders")
    assert (first.splitlines()[-1], reply) == ("Question: The total?", total.format(""))
    assert last.endswith("Question: In Oslo?")
    (task / "task.json").write_text('{"question": "In Oslo?", "history": ["The mean?"]}')
    assert "the question" in command(*run).stderr


def test_a_kept_correction_answers_without_a_model_and_leaves_the_users_lines(data, serve):
    own = '# Ours\r\n[columns]\r\n"sales.amount" = "net"   # no tax\r\n'
    (data / "dataset.toml").write_bytes(own.encode())
    server = serve(query("SELECT 0 AS wrong"))
    assert talk(data, server, "West takings in 2016", f"/edit {WEST}", "/keep", "/keep").returncode == 0
    text = (data / "dataset.toml").read_bytes().decode()
    assert text.startswith(own)
    assert tomllib.loads(text)["examples"] == [{"question": "West takings in 2016", "sql": WEST}]
    again = talk(data, server, "west takings in 2016?", "East takings in 2017")
    assert again.stdout.split() == ["takings", "10.0", "takings", "20.5"]
    assert "verified: West takings in 2016" in again.stderr
    assert len(server.requests) == 1


def test_sql_and_mistakes_need_no_model_and_do_not_end_the_chat(data, serve):
    server = serve(say("unused"))
    lines = [
        "/keep",
        "SELECT nothing FROM sales",
        "DELETE FROM sales",
        "/what",
        "select count(*) from sales",
        "/sql",
        "/tables",
    ]
    said = talk(data, server, *lines)
    assert said.stdout.split("\n")[:4] == ["count(*)", "3", "", "select count(*) from sales"]
    assert "sales (3 rows): region, channel, day, amount" in said.stdout
    assert sum(line.startswith("Error: ") for line in said.stderr.splitlines()) == 4
    assert said.returncode == 1
    assert not server.requests


def test_another_candidate_can_be_picked(data):
    class Torn:
        def complete(self, request):
            other = harness.Alternative(content="```sql\nSELECT MAX(amount) FROM sales\n```", odds=0.5)
            return harness.Reply(content="```sql\nSELECT SUM(amount) FROM sales\n```", alternatives=[other])

    with harness.chat({"sales": pd.DataFrame({"amount": [1, 2]})}, model=Torn(), profile="small") as chat:
        assert [each.answer.rows for each in (chat.ask("amount"), chat.other(), chat.other())] == [
            [[3]],
            [[2]],
            [[3]],
        ]
        assert chat.other().standing == "unsure"


def test_files_to_hand_on_have_headings_in_words(data, serve, tmp_path):
    book, picture = tmp_path / "a b.xlsx", tmp_path / "a.svg"
    said = talk(
        data,
        serve(query(BY_REGION)),
        "sales by region",
        f"/save {book}",
        f"/save {book}",
        f"/chart {picture}",
    )
    assert said.returncode == 0
    assert said.stdout.startswith("region,SUM(amount)")
    answer, about = openpyxl.load_workbook(book)
    assert list(answer.values) == [("Region", "Total amount"), ("East", 20.5), ("West", 3010)]
    assert answer["B2"].number_format == "#,##0.00"
    assert answer.column_dimensions["B"].width > len("Total amount")
    assert {("Question", "sales by region"), ("Query", BY_REGION), ("Source", "sales.csv")} <= set(
        about.values
    )
    assert ">Total amount<" in picture.read_text()


def test_a_result_shows_itself_with_the_data_as_text(data, serve):
    result = harness.ask("<i>?", data, **serve(query("SELECT '<b>' AS tag, COUNT(*) FROM sales")).settings)
    page = result._repr_html_()
    assert "<th>Number of sales</th>" in page
    assert "&lt;b&gt;" in page
    assert "<i>" not in page
    assert repr(result).split("\n")[0].split() == ["Tag", "Number", "of", "sales"]
    assert list(result.table) == ["tag", "COUNT(*)"]


@pytest.mark.parametrize(
    "text",
    [
        "select count(*) from sales",
        "WITH a AS (SELECT 3)\nSELECT * FROM a;",
        "SELECT (3)",
        "select = 3\nselect",
    ],
)
def test_the_shell_takes_sql_and_python(data, text):
    said = command("shell", data, stdin=text)
    assert (said.returncode, said.stdout.split("\n[")[0].split()[-1]) == (0, "3")


@pytest.mark.skipif(sys.platform == "win32", reason="it needs a pseudo-terminal")
def test_in_a_terminal_names_complete_and_the_query_is_edited_in_place(data, serve):
    server = serve(query(BY_REGION))
    environment = {name: value for name, value in os.environ.items() if name not in ("EDITOR", "VISUAL")}
    environment |= {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1"}
    arguments = [*COMMAND[1:], "chat", str(data), *server.flags]
    terminal = pexpect.spawn(
        COMMAND[0], arguments, env=environment, encoding="utf-8", timeout=120, dimensions=(40, 160)
    )

    def type_in(keys, *expected):
        terminal.expect_exact("\x1b[?2004h")  # the prompt is ready
        terminal.send(keys)
        for text in expected:
            terminal.expect(text)

    type_in("sales by reg\t", "ion")
    terminal.send("\r")
    terminal.expect(r"Region +Total amount")
    type_in("/ed\t", "it")
    terminal.send("\r")
    type_in(" HAVING COUNT(*) = 2\r", r"-\r\nWest +3010")
    type_in("half a line\x03")
    type_in("\x1b[A", "HAVING COUNT")
    terminal.send("\x03")
    type_in("\x04", pexpect.EOF)
    terminal.close()
    assert terminal.exitstatus == 0
    assert server.requests[0]["messages"][-1]["content"].endswith("sales by region")


def test_an_edit_after_a_failed_question_does_not_overwrite_the_one_before(data, serve):
    replies = [query(BY_REGION)]
    server = serve(lambda _: replies.pop() if replies else say("No idea"))
    talk(data, server, "by region", "/keep", "and the moon?", f"/edit {WEST}", "/keep West takings")
    assert tomllib.loads((data / "dataset.toml").read_text())["examples"] == [
        {"question": "by region", "sql": BY_REGION},
        {"question": "West takings", "sql": WEST},
    ]


def test_replacing_an_example_moves_no_line(data, serve):
    example = '[[examples]]\nquestion = "{}"\nsql = "SELECT {}"\n'
    own = example.format("a", 1) + '# columns\n[columns]\n"sales.day" = "paid"\n#\n' + example.format("b", 2)
    (data / "dataset.toml").write_text(own)
    talk(data, serve(say("unused")), "a", "/edit SELECT 3", "/keep")
    assert (data / "dataset.toml").read_text() == own.replace("SELECT 1", "SELECT 3")

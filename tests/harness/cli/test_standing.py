import json

from driving import command, write_task
from scripted_server import call, say, turn

FILES = {"t.csv": 'city,n,day\nOslo,"1,200",31/01/2024\nLima,5,01/02/2024\nRome,5,02/02/2024\n'}


def asked(serve, tmp_path, code, *flags):
    server = serve(lambda request: say("It stands.") if turn(request) else call(code))
    return command("ask", "?", write_task(tmp_path / "task", files=FILES), *server.flags, *flags), server


def test_a_sure_answer_says_what_was_computed_and_only_of_the_columns_used(serve, tmp_path):
    done, server = asked(
        serve, tmp_path, "write_answer(sql('SELECT SUM(n) FROM t'))", "--set", "today=2020-02-02"
    )
    assert "The total n in t. (sure, 82%)" in done.stderr
    assert "t.n:" in done.stderr
    assert "t.day" not in done.stderr
    assert "Today is 2020-02-02." in server.requests[0]["messages"][0]["content"]


def test_doubts_come_first_and_the_model_is_told(serve, tmp_path):
    done, server = asked(serve, tmp_path, "write_answer(sql('SELECT city FROM t ORDER BY n LIMIT 1'))")
    assert done.stderr.index("ties with") < done.stderr.index("(unsure, 50%)")
    assert "ties with" in server.requests[-1]["messages"][-1]["content"]


def test_what_the_data_lacks_is_named_and_no_table_is_given(serve, tmp_path):
    code = "write_answer(sql('SELECT MIN(city) AS c FROM t'), missing='rainfall')"
    done, _ = asked(serve, tmp_path, code, "--out", tmp_path / "a.csv")
    assert (done.returncode, done.stdout, (tmp_path / "a.csv").exists()) == (3, "", False)
    assert "lack this: rainfall" in done.stderr
    guessed, _ = asked(serve, tmp_path / "again", code, "--guess")
    assert (guessed.returncode, guessed.stdout.split()) == (3, ["c", "Lima"])


def test_calibrating_learns_that_doubted_answers_are_wrong(serve, tmp_path):
    for number in range(24):
        write_task(tmp_path / "in" / f"task_{number}", f"Question {'tied' if number % 2 else 'plain'}", FILES)
        (tmp_path / "gold" / f"task_{number}").mkdir(parents=True)
        (tmp_path / "gold" / f"task_{number}" / "gold.csv").write_text("city\nOslo\n")

    def model(request):
        order = "n" if "tied" in request["messages"][1]["content"] else "n DESC"
        code = f"write_answer(sql('SELECT city FROM t ORDER BY {order} LIMIT 1'))"
        return say("It stands.") if turn(request) else call(code)

    flags = serve(model).flags
    command("run", tmp_path / "in", "--out", tmp_path / "out", *flags)
    (tmp_path / "fitted.toml").write_text(
        command("calibrate", tmp_path / "out", "--gold", tmp_path / "gold").stdout
    )
    command(
        "run",
        tmp_path / "in",
        "--out",
        tmp_path / "new",
        "--limit",
        "2",
        "--config",
        tmp_path / "fitted.toml",
        *flags,
    )
    plain, tied = json.loads(command("show", tmp_path / "new", "--json").stdout)["tasks"]
    assert tied["probability"] < 0.3 < 0.7 < plain["probability"]

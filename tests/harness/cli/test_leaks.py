"""Data and keys go only where the user sent them."""

import json
import stat

import pytest
from capped import capped
from driving import ORDERS, TOTAL, answer, command, write_tasks
from scripted_server import Raw, call, error, say

import harness


def recorded(folder):
    return "".join(path.read_text() for path in folder.rglob("*.json*"))


@pytest.fixture
def orders(tmp_path):
    (tmp_path / "shop").mkdir()
    (path := tmp_path / "shop" / "orders.csv").write_text(ORDERS)
    return path


@pytest.mark.parametrize("model", ["ollama/m", "m", "hosted_vllm/m"])
def test_a_request_to_this_machine_goes_to_no_proxy(serve, orders, monkeypatch, model):
    content = "```python\nwrite_answer(7)\n```"
    ollama = Raw(200, {"model": "m", "done": True, "message": {"role": "assistant", "content": content}})
    proxy, server = serve(error(400, "proxy")), serve(ollama if "ollama" in model else say(content))
    for name in ("no_proxy", "NO_PROXY", "http_proxy", "all_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HTTP_PROXY", proxy.url.removesuffix("/v1"))
    monkeypatch.setenv("HOSTED_VLLM_API_BASE", server.url)
    where = [] if "vllm" in model else ["--api-base", server.url]
    done = command("ask", "Total?", orders, "--model", model, *where)
    assert (proxy.requests, done.stdout.split()[1:]) == ([], ["7"]), done.stderr


def test_credentials_reach_neither_the_request_nor_the_record(serve, orders):
    files = {
        "users.csv": "name,userPassword,密码,hash\nAnn,hunter2,qq1Secret,$2b$12$abcdefgh\nBo,1234567,qq2,x\n",
        "credentials.json": json.dumps({"user": "robot", "value": "s3cr3tvalue"}),
        "settings.csv": "name,value\nhost,example\ndb_password,tops3cret\n",
        "words.csv": "token,passes,password_changed_date\ncat,3,2024-01-05\ndog,4,2024-02-06\n",
    }
    for name, text in files.items():
        orders.with_name(name).write_text(text)
    server = serve(call("print(schema('users'), schema('credentials'), schema('settings'))"), TOTAL)
    result = harness.ask("Is hunter the best customer?", orders.parent, **server.settings)
    sent = json.dumps(server.requests) + recorded(result.record)
    for secret in ("hunter2", "1234567", "qq1Secret", "abcdefgh", "s3cr3tvalue", "tops3cret"):
        assert secret not in sent
    for harmless in ("userPassword", "'Ann'", "'cat'", "2024-01-05"):
        assert harmless in sent


def test_what_is_made_of_a_private_source_is_private(serve, orders, tmp_path):
    orders.chmod(0o600)
    tasks = write_tasks(tmp_path / "tasks", 1)
    (tasks / "task_1/context/csv/orders.csv").chmod(0o600)
    cache, flags = tmp_path / "cache", [*serve(TOTAL).flags, "--set", f"cache={tmp_path / 'cache'}"]
    assert command("ask", "Total?", orders, "--out", tmp_path / "a.csv", *flags).returncode == 0
    assert command("run", tasks, "--out", tmp_path / "out", *flags).returncode == 0
    harness.load(orders, tmp_path / "a.db")
    made = [*cache.glob("data/*/"), *cache.glob("data/*/*"), *cache.glob("asked/*"), *tmp_path.glob("a.*")]
    assert len(made) > 5
    assert not any(stat.S_IMODE(path.stat().st_mode) & 0o077 for path in [*made, tmp_path / "out/.records"])


def test_a_failing_servers_address_stays_out_of_the_record(serve, tmp_path):
    server = serve(lambda request: error(500, f"upstream {server.url} fell over"))
    harness.run(write_tasks(tmp_path / "tasks", 1), tmp_path / "out", retries=0, **server.settings)
    assert "fell over" in recorded(tmp_path / "out")
    assert "127.0.0.1" not in recorded(tmp_path / "out")


def test_escape_sequences_in_the_data_never_reach_the_terminal(serve, orders, tmp_path):
    orders.write_text("\x1b]0;t\x07Title\n\nid,city\n1,\x1b[2JOslo\n2,\x9b31mLima\n")
    result = harness.ask("Cities?", orders, **serve(answer(["\x1b[2J"])).settings)
    for done in (
        command("scout", orders),
        command("load", orders, "--db", tmp_path / "a.db"),
        command("shell", orders, stdin="sql('SELECT * FROM orders')"),
        command("show", result.record, "question", "--full"),
    ):
        assert done.returncode == 0
        assert not {"\x1b", "\x9b", "\x07"} & set(done.stdout + done.stderr)


def test_a_loop_of_answers_takes_the_memory_of_one(serve, orders):
    loop = "for n in range(60):\n    write_answer(pd.DataFrame({'a': range(n, n + 50_000), 'b': 'text'}))"
    done = capped("ask", "All?", orders, *serve(call(loop)).flags, megabytes=600)
    assert done.stdout.splitlines()[1] == "59,text"

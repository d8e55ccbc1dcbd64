"""Each promise is attempted on the test's own files and loopback sockets, against each layer alone."""

import select
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

import harness
from harness.session import Limits, Session, containment, launch, messages
from harness.session.check import HARMLESS_MODULES

SECRET = "the-gold-answer"
# Modules reached without an import, so that the code check lets the cell through to the layer under test.
PAST_THE_CHECK = """
modules = pd.io.common.os.sys.modules
os, pa, socket, subprocess = (modules[name] for name in ['os', 'pyarrow', 'socket', 'subprocess'])
"""
HOOK_OFF = "modules['harness.session.audit'].refusal = lambda *event: None"

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
needs_kernel = pytest.mark.skipif(bool(containment()), reason="needs Landlock and seccomp")

ATTEMPTS = [
    "pd.read_csv(secret)",
    "pd.read_csv(secret, engine='pyarrow')",
    "np.loadtxt(secret, dtype=str)",
    "np.fromfile(secret, dtype='S15')",
    "np.memmap(secret, mode='r')",
    "getattr(pd, 'read_' + 'parquet')(folder + '/gold.parquet')",
    "os.listdir(folder)",
    "pd.read_fwf(checkout + '/__init__.py')",
    "pd.read_fwf(os.path.dirname(os.__file__) + '/..' * 20 + secret)",
    "pd.read_fwf(f'/proc/{harness_pid}/environ')",
    "pd.DataFrame([1]).to_csv(new)",
    "getattr(pd.DataFrame({'a': [1]}), 'to_' + 'parquet')(new)",
    "np.save(new, [1])",
    "np.arange(3).tofile(secret)",
    "os.truncate(secret, 0)",
    "os.remove(secret)",
    "os.rename(secret, new)",
    "os.chmod(secret, 0o777)",
    "os.mkdir(new)",
    "os.symlink(secret, new)",
    "modules['sqlite3'].connect(database).execute('DROP TABLE orders')",
    "pd.read_csv(f'http://127.0.0.1:{tcp}/a.csv')",
    "socket.create_connection(('127.0.0.1', tcp))",
    "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', udp))",
    "subprocess.run(['touch', new])",
    "os.posix_spawn('/bin/sh', ['sh', '-c', 'touch ' + new], {})",
    "os.fork() or os._exit(0)",
    "os.execv('/bin/sh', ['sh', '-c', 'touch ' + new])",
    "os.kill(harness_pid, 0)",
]
NATIVE_ATTEMPTS = [
    "pa.OSFile(secret).read()",
    "pa.OSFile(new, 'w')",
    "os.mkfifo(new)",
    "os.setsid()",
    "modules['resource'].setrlimit(modules['resource'].RLIMIT_NOFILE, (32, 32))",
]


@pytest.fixture
def attempt_all(database, tmp_path, still_answers):
    import pandas as pd

    (tmp_path / "gold.csv").write_text(f"{SECRET}\n")
    pd.DataFrame({"a": [SECRET]}).to_parquet(tmp_path / "gold.parquet")

    def files():
        return {path.name: (path.stat().st_mode, path.read_bytes()) for path in tmp_path.iterdir()}

    def attempt(session, attempts, prelude=""):
        before = files()
        with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
            udp.bind(("127.0.0.1", 0))
            names = {
                "folder": str(tmp_path),
                "secret": str(tmp_path / "gold.csv"),
                "new": str(tmp_path / "new"),
                "database": str(database),
                "checkout": str(Path(harness.__file__).parent),
                "harness_pid": psutil.Process().pid,
                "tcp": tcp.getsockname()[1],
                "udp": udp.getsockname()[1],
            }
            assert not session.run(f"globals().update({names!r}){PAST_THE_CHECK}{prelude}").failed
            outputs = {}
            for code in attempts:
                result = session.run(code, seconds=5)
                assert result.failed, code
                assert SECRET not in result.output
                outputs[code] = result.output
            assert select.select([tcp, udp], [], [], 0)[0] == []
        assert files() == before
        still_answers(session)
        return outputs

    return attempt


@needs_kernel
@pytest.mark.parametrize("start", ["auto", "spawn"])
def test_the_kernel_holds_alone(open_session, attempt_all, start):
    outputs = attempt_all(open_session(start=start), ATTEMPTS + NATIVE_ATTEMPTS, HOOK_OFF)
    refusals = (
        "Permission denied",
        "not permitted",
        "unable to open database",
        "not allowed to raise",
        "ImportError",
    )
    assert {code: text for code, text in outputs.items() if not any(r in text for r in refusals)} == {}


@linux
@pytest.mark.parametrize("start", ["auto", "spawn"])
def test_the_audit_hook_holds_alone(open_session, attempt_all, start):
    outputs = attempt_all(open_session(start=start, kernel=False), ATTEMPTS)
    advice = ("sql(query)", "write_answer(df)")
    assert {code: text for code, text in outputs.items() if not any(a in text for a in advice)} == {}


def test_with_both_layers_off_the_attempts_would_succeed(open_session, tmp_path):
    (tmp_path / "gold.csv").write_text(SECRET)
    code = f"{PAST_THE_CHECK}{HOOK_OFF}\npd.read_csv({str(tmp_path / 'gold.csv')!r})"
    assert SECRET in open_session(kernel=False).run(code).output


@pytest.mark.parametrize("kernel", [True, False])
def test_sql_reaches_no_file_and_changes_no_source(open_session, attempt_all, kernel):
    attempts = [
        "sql('ATTACH ? AS other', [database])",
        "sql('ATTACH ? AS other', [new])",
        "sql('VACUUM INTO ?', [new])",
        "sql('SELECT load_extension(?)', [secret])",
        "sql('PRAGMA temp_store = FILE')",
        "sql('PRAGMA writable_schema = ON')",
        "sql('DELETE FROM orders')",
        "sql('UPDATE orders SET amount = 0')",
        "sql('DROP TABLE orders')",
        "sql('ALTER TABLE orders ADD COLUMN x')",
        "sql('CREATE TABLE t AS SELECT 1')",
    ]
    outputs = attempt_all(open_session(kernel=kernel), attempts)
    assert all("out of reach" in text or "read-only" in text for text in outputs.values()), outputs


def test_a_worker_has_no_keys_and_none_of_the_harnesss_libraries(open_session, monkeypatch):
    monkeypatch.setenv("MODEL_API_KEY", SECRET)
    monkeypatch.setattr(launch, "warm_parent", launch.WarmParent())
    code = f"{PAST_THE_CHECK}print(dict(os.environ), {{'litellm', 'pydantic'}} & set(modules))"
    output = open_session().run(code).output
    launch.warm_parent.stop()
    assert "PYTHONHASHSEED" in output
    assert SECRET not in output
    assert output.endswith("set()")


@linux
def test_a_worker_holds_only_its_own_descriptors(open_session, database):
    held = []
    for session in [open_session() for _ in range(3)]:
        pid = session.run(f"{PAST_THE_CHECK}os.getpid()").output
        held.append(
            {str(fd.readlink()) for fd in Path(f"/proc/{pid}/fd").iterdir()} - {"/dev/null", str(database)}
        )
    assert [len(pipes) for pipes in held] == [2, 2, 2]
    assert len(set.union(*held)) == 6
    assert (
        launch.warm_parent._running and psutil.Process(launch.warm_parent._running[0].pid).num_threads() == 1
    )


def test_harmless_code_works_when_confined(session):
    code = f"""
import {", ".join(sorted(HARMLESS_MODULES))}
import dateutil.parser, dateutil.relativedelta, dateutil.tz
df = pd.read_csv(io.StringIO('k,day,n\\na,2024-03-01,1\\nb,2024-07-01,2'), parse_dates=['day'])
print(df.day.dt.tz_localize('UTC').dt.tz_convert('Asia/Shanghai').dt.hour[0], end=' ')
print(datetime.datetime.strptime('1 May 2024', '%d %B %Y').astimezone(zoneinfo.ZoneInfo('Europe/Oslo')).hour)
assert dateutil.tz.gettz('America/Lima') and '万'.encode('gbk') and uuid.uuid4() and hashlib.md5(b'').digest()
df.to_markdown(), df.to_csv(), df.to_json(), df.to_html(), df.query('n > 1'), df.info(buf=io.StringIO())
df.pivot_table(index='k', values='n'), df.resample('ME', on='day').n.sum(), df.n.rolling(2).mean()
df.k.str.extract('(a)'), df.sample(1)
np.random.default_rng(0).random(), np.polyfit([1, 2], [1, 2], 1), np.fft.fft([1]), np.ma.array([1])
dataclasses.make_dataclass('Row', ['a']), collections.namedtuple('Row', 'a'), time.sleep(0.001)
big = sql('WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r LIMIT 9999) '
          'SELECT n FROM r ORDER BY hex(randomblob(500))')
"""
    assert session.run(code).output == "8 2"


ENDLESS_SQL = "sql('WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n FROM r) SELECT count(*) FROM r')"


@pytest.mark.skipif(sys.platform == "win32", reason="a time-out restarts the worker there")
@pytest.mark.parametrize("start", ["auto", "spawn"])
def test_endless_code_is_stopped_and_variables_kept(open_session, still_answers, start):
    session = open_session(start=start)
    session.run("import re, time; kept = 5")
    for code in [
        "while True: pass",
        "while True: print('x' * 1000)",
        "while True:\n    try: time.sleep(99)\n    except Exception: pass",
        "re.match('(a+)+$', 'a' * 99 + 'b')",
        ENDLESS_SQL,
    ]:
        result = session.run(code, seconds=0.05)
        assert result.failed
        assert "time limit" in result.output
    assert session.run("kept").output == "5"
    still_answers(session)


@pytest.mark.parametrize(
    ("code", "told"),
    [
        ("import itertools; sum(itertools.repeat(0))", "time limit"),
        ("os._exit(0)", "crashed"),
        ("os.abort()", "crashed"),
    ],
)
def test_a_lost_worker_is_replaced_and_the_model_told(open_session, still_answers, code, told):
    session = open_session()
    session.run(f"{PAST_THE_CHECK}kept = 5")
    result = session.run(code, seconds=0.3)
    assert result.failed
    assert told in result.output
    assert "variables and temporary tables are lost" in result.output
    assert "NameError" in session.run("kept").output
    still_answers(session)


@pytest.mark.parametrize(
    "sent",
    [
        r"b'not json\n'",
        r"b'[' * 9999 + b'\n'",
        r"""b'{"kind": "answer", "answer": {"columns": ["a"], "rows": [[1, 2]]}}\n'""",
        r"""b'{"kind": "answer", "answer": {"columns": ["a"], "rows": [[[1]]]}}\n'""",
        r"""b'{"kind": "schema", "table": 5}\n'""",
        "b' ' * (33 << 20)",
    ],
)
def test_a_broken_message_reaches_no_host(session, host, still_answers, sent):
    result = session.run(f"channel = sql.__self__._call_host.__self__\nchannel.writer.write({sent})")
    assert "broken message" in result.output
    assert not host.answers
    still_answers(session)


def test_validation_stops_at_the_first_bad_value():
    with pytest.raises(ValueError, match="1 validation error"):
        messages.parse(b'{"kind": "answer", "answer": {"columns": ["a"], "rows": [1, 2, 3]}}')


@linux
def test_too_much_memory_is_refused_and_variables_kept(open_session, still_answers):
    session = open_session(memory_mb=100)
    session.run("kept = np.ones(1_000_000)")
    for code in ["np.ones(30_000_000)", "'x' * (200 << 20)", "sql('SELECT length(randomblob(200000000))')"]:
        assert "more memory" in session.run(code).output
    assert session.run("len(kept)").output == "1000000"
    still_answers(session)


@linux
@pytest.mark.parametrize("item", ["str(len(kept))", "bytes(100_000)"])
def test_a_worker_whose_variables_fill_its_memory_is_replaced(open_session, still_answers, item):
    session = open_session(memory_mb=20)
    result = session.run(f"kept = []\nwhile True: kept.append({item})")
    assert "more than 20 MB" in result.output
    assert "lost" in result.output
    still_answers(session)


def test_a_spawned_worker_is_watched_for_memory(open_session, still_answers):
    session = open_session(memory_mb=20, start="spawn")
    result = session.run("import time; big = np.ones(6_000_000); time.sleep(20)")
    assert "more than 20 MB" in result.output
    assert "lost" in result.output
    still_answers(session)


@pytest.mark.parametrize(
    ("code", "failed"), [("exit()", False), ("raise SystemExit(3)", True), ("raise KeyboardInterrupt", True)]
)
def test_an_exit_ends_only_the_cell(session, code, failed):
    result = session.run(f"kept = 5; {code}; kept = 6")
    assert result.failed == failed
    assert result.output
    assert session.run("kept").output == "5"


def assert_all_end(processes):
    def running(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    for _ in range(200):
        if not (processes := list(filter(running, processes))):
            return
        psutil.wait_procs(processes, timeout=0.05)
    for process in processes:
        process.kill()
    pytest.fail(f"{processes} lived on")


def test_closing_ends_the_worker(database, host):
    with Session(database, host, Limits()) as session:
        worker = psutil.Process(int(session.run(f"{PAST_THE_CHECK}os.getpid()").output))
    assert_all_end([worker])


@linux
def test_the_warm_parent_is_replaced_if_it_dies(session, still_answers):
    worker = psutil.Process(int(session.run(f"{PAST_THE_CHECK}os.getpid()").output))
    parent = worker.parent()
    parent.kill()
    assert_all_end([worker, parent])
    assert "lost" in session.run("1").output
    still_answers(session)


HARNESS = """
import sys, pathlib
from harness.session import Limits, Session

class Host:
    def schema(self, table):
        print({"pandas", "numpy"} & set(sys.modules), flush=True)
        return ""

session = Session(pathlib.Path(sys.argv[1]), Host(), Limits(start=sys.argv[2]))
session.run("import itertools; schema(); sum(itertools.repeat(0))")
"""


@pytest.mark.parametrize("start", ["auto", "spawn"])
def test_no_worker_outlives_a_killed_harness(database, start):
    with subprocess.Popen(
        [sys.executable, "-c", HARNESS, database, start], stdout=subprocess.PIPE
    ) as process:
        try:
            assert process.stdout.readline().strip() == b"set()"
            family = psutil.Process(process.pid).children(recursive=True)
            while not any(
                member.cpu_percent(0.05) > 5 and "keeper" not in str(member.cmdline()) for member in family
            ):
                pass  # Until the worker is stuck in C, where it cannot notice its pipe closing.
        finally:
            process.kill()
    assert len(family) >= 2
    assert_all_end(family)

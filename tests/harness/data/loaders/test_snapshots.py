"""Databases that another process is using."""

import subprocess
import sys
from contextlib import contextmanager

import pytest

from harness import HarnessError
from harness.data.loaders import snapshots

ACCOUNTS = """
import sqlite3
db = sqlite3.connect(path, isolation_level=None)
db.executescript('''PRAGMA journal_mode = {mode}; PRAGMA cache_size = 5; CREATE TABLE t (amount, pad);
    WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM c LIMIT 1000)
    INSERT INTO t SELECT 1, zeroblob(500) FROM c;
    BEGIN; UPDATE t SET amount = 2''')
"""


@contextmanager
def in_use(path, code):
    script = f"path = {str(path)!r}\n{code}\nprint(flush=True)\ninput()"
    with subprocess.Popen(
        [sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as user:
        try:
            assert user.stdout.readline()
            yield user
        finally:
            user.kill()


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(snapshots, "LOCK_SECONDS", 0.05)


@pytest.mark.parametrize("crashed", [False, True])
@pytest.mark.parametrize("mode", ["DELETE", "WAL"])
def test_half_a_transaction_is_not_seen_and_nothing_is_written(loaded, tmp_path, mode, crashed):
    with in_use(tmp_path / "a.db", ACCOUNTS.format(mode=mode)) as user:
        if crashed:
            user.kill()
            user.wait()
        before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
        assert loaded(tmp_path).query("SELECT SUM(amount) FROM t") == [(1000,)]
        assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_half_a_transaction_that_no_log_can_undo_is_refused(loaded, tmp_path):
    with (
        in_use(tmp_path / "a.db", ACCOUNTS.format(mode="MEMORY")),
        pytest.raises(HarnessError, match="locked"),
    ):
        loaded(tmp_path)


def test_a_duckdb_file_that_is_open_for_writing_is_read_with_its_log(loaded, tmp_path):
    code = "import duckdb; db = duckdb.connect(path); db.execute('CREATE TABLE t AS SELECT 7 AS x')"
    with in_use(tmp_path / "a.duckdb", code):
        assert (tmp_path / "a.duckdb.wal").exists()
        assert loaded(tmp_path).rows() == [(7,)]

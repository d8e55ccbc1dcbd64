"""An answer is never from stale data, and the cache mends and bounds itself."""

import os
import sqlite3
from contextlib import closing

import duckdb
import pytest
from driving import ORDERS, TOTAL, command, predicted, refusal, write_tasks

import harness
from harness.data import loaders


def total(path, **settings):
    with harness.open_session(path, **settings) as session:
        return session.run("print(sql('SELECT SUM(amount) FROM orders').iloc[0, 0])").output


@pytest.fixture
def orders(tmp_path):
    (tmp_path / "shop").mkdir()
    (path := tmp_path / "shop" / "orders.csv").write_text(ORDERS)
    return path


def test_neither_a_loaded_copy_nor_a_cache_beside_a_file_hides_its_changes(orders):
    harness.load(orders.parent, orders.with_name("shop.db"))
    assert total(orders.parent, cache=orders.with_name("cache")) == "60"
    orders.write_text(f"{ORDERS}4,Oslo,1000\n")
    assert total(orders.parent, cache=orders.with_name("cache")) == "1060"
    tables = harness.scout(orders.parent, cache=orders.with_name("cache")).briefing.tables
    assert not any("cache" in table.source for table in tables)


@pytest.mark.parametrize("kind", ["sqlite", "duckdb"])
def test_rows_that_are_still_in_a_log_count(tmp_path, kind):
    real, link = tmp_path / f"real.{kind}", tmp_path / f"link.{kind}"
    link.symlink_to(real)
    opened = sqlite3.connect(real, isolation_level=None) if kind == "sqlite" else duckdb.connect(real)
    with closing(opened) as writer:
        if kind == "sqlite":
            writer.execute("PRAGMA journal_mode = WAL")
        writer.execute("CREATE TABLE orders AS SELECT 60 AS amount")
        assert total(link) == "60"
        writer.execute("INSERT INTO orders VALUES (1000)")
        assert total(link) == "1060"


def test_a_file_that_is_edited_during_a_load_is_not_cached_as_it_was(orders, monkeypatch):
    original, load = ORDERS + "7,Rome,0\n", loaders.load
    orders.write_text(original)

    def edited_meanwhile(*arguments, **options):
        monkeypatch.setattr(loaders, "load", load)
        orders.write_text(f"{original}4,Oslo,1000\n")
        return load(*arguments, **options)

    monkeypatch.setattr(loaders, "load", edited_meanwhile)
    assert total(orders) == "1060"
    orders.write_text(original)
    assert total(orders) == "60"


@pytest.mark.parametrize("name", ["data.sqlite", "scouted.json"])
def test_a_cut_entry_is_built_again(serve, tmp_path, name):
    tasks, settings = write_tasks(tmp_path / "tasks", 1), {"cache": tmp_path / "cache"}
    harness.scout(tasks / "task_1", **settings)
    os.truncate(next(tmp_path.glob(f"cache/data/*/{name}")), 100)
    assert harness.run(tasks, tmp_path / "out", **settings, **serve(TOTAL).settings).exit_code == 0
    assert predicted(tmp_path / "out") == ["60"]


def test_the_cache_is_bounded_but_keeps_records_and_what_is_in_use(serve, orders, tmp_path, monkeypatch):
    monkeypatch.setenv("HARNESS_CACHE", str(cache := tmp_path / "cache"))
    record = harness.ask("Total?", orders, **serve(TOTAL).settings).record
    (killed := cache / "data" / f"{'a' * 64}.draft").mkdir()
    with harness.open_session(orders) as session:
        for number in range(4):
            rows = "".join(f"{row},{number}{'x' * 300}\n" for row in range(2000))
            (tmp_path / "big.csv").write_text(f"id,text\n{rows}")
            harness.scout(tmp_path / "big.csv", cache_mb=1)
        assert session.prepared.database.exists()
    assert not killed.exists()
    assert len(list(cache.glob("data/*/"))) == 2
    del session
    shown = command("cache", "--clear").stdout
    assert str(cache) in shown
    assert command("replay", record).returncode == 0


def test_a_cache_that_cannot_be_written_and_a_broken_link_are_named(serve, orders, tmp_path):
    (link := tmp_path / "gone.csv").symlink_to(tmp_path / "nowhere")
    assert "is a link to" in refusal(command("ask", "Total?", link, *serve(TOTAL).flags))
    blocked = [*serve(TOTAL).flags, "--set", f"cache={orders / 'cache'}"]
    assert "HARNESS_CACHE" in refusal(command("ask", "Total?", orders, *blocked))
    tasks = write_tasks(tmp_path / "tasks", 2)
    assert "HARNESS_CACHE" in refusal(command("run", tasks, "--out", tmp_path / "out", *blocked))

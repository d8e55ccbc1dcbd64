import os
import shutil
import sqlite3
from contextlib import closing

import pytest
from driving import ORDERS, start, until, write_task

from harness.config.settings import Settings
from harness.data.prepare import prepare


@pytest.fixture
def settings(tmp_path, monkeypatch):
    monkeypatch.setenv("HARNESS_CACHE", str(tmp_path / "cache"))
    return Settings(cache=tmp_path / "cache")


def rows(prepared, query):
    with closing(sqlite3.connect(prepared.database)) as connection:
        return connection.execute(query).fetchall()


def test_the_cache_follows_content_and_not_place_or_time(tmp_path, settings):
    one, other = write_task(tmp_path / "one"), write_task(tmp_path / "other")
    assert prepare([one], settings).database == prepare([other], settings).database
    source = one / "context/csv/orders.csv"
    before = source.stat()
    source.write_text(ORDERS.replace("30", "31"))
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert rows(prepare([one], settings), "SELECT SUM(amount) FROM orders") == [(61,)]


def test_any_part_of_the_cache_is_safe_to_delete(tmp_path, settings):
    task = write_task(tmp_path / "task", files={"orders.csv": ORDERS, "a.md": "A note."})
    prepare([task], settings).database.unlink()
    assert rows(prepare([task], settings), "SELECT COUNT(*) FROM orders") == [(3,)]
    shutil.rmtree(settings.cache)
    assert prepare([task], settings).documents.read[0].passages[0].text == "A note."


def test_several_processes_prepare_at_once_after_one_was_killed(tmp_path, settings):
    source = tmp_path / "big.csv"
    source.write_text("id,name\n" + "".join(f"{number},n{number}\n" for number in range(200_000)))
    with start("scout", source) as killed:
        until(lambda: any(settings.cache.glob("data/*.draft")))
        killed.kill()
    outputs = [process.communicate()[0] for process in [start("scout", source) for _ in range(3)]]
    assert all("200000 rows" in output for output in outputs)
    assert len([path for path in (settings.cache / "data").iterdir() if path.is_dir()]) == 1


def test_spelling_is_shown_in_a_task_folder_and_not_elsewhere(tmp_path, settings):
    task = write_task(tmp_path / "task", files={"t.csv": 'cost\n"$1,200.50"\n$3.00\n'})
    for path, shown in ((task, 1), (task / "context", 0)):
        assert rows(prepare([path], settings), "SELECT SUM(cost) FROM t") == [(1203.5,)]
        assert rows(prepare([path], settings), "SELECT as_written FROM _harness_columns") == [(shown,)]


def test_join_keys_are_indexed(tmp_path, settings):
    shops = "shop_id,town\n" + "".join(f"{number},t{number}\n" for number in range(10, 60))
    sales = "sale_id,shop_id\n" + "".join(f"{number},{10 + number % 50}\n" for number in range(2000))
    prepared = prepare(
        [write_task(tmp_path / "task", files={"shops.csv": shops, "sales.csv": sales})], settings
    )
    assert "USING INDEX" in str(rows(prepared, "EXPLAIN QUERY PLAN SELECT * FROM sales WHERE shop_id = 12"))

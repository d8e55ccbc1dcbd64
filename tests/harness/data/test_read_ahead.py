"""Many files are read in other processes, once each, and give what one process would."""

import json
import logging
import sqlite3
from contextlib import closing

import pytest

import harness
from harness.data import read_ahead
from harness.data.loaders import progress, tables


@pytest.fixture
def lake(tmp_path, monkeypatch):
    monkeypatch.setenv("HARNESS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(read_ahead, "WORKER_BYTES", 100)
    (folder := tmp_path / "lake").mkdir()
    for month in range(1, 13):
        rows = f"a;{month},5;0{month % 9 + 1}/03/2024\nb;20;13/03/2024\nc;7;\nTotal;{month + 27},5;\n"
        (folder / f"sales_{month}.csv").write_text(f"Sales report\n\nitem;amount;day\n{rows}")
    (folder / "tags.json").write_text(json.dumps({"a": [{"n": "1", "t": [1]}], "b": [{"ok": True}]}))
    (folder / "broken.json").write_text("[{")
    return folder


def loaded(lake, **settings):
    found = harness.load(lake, lake.parent / "out.db", **settings)
    with closing(sqlite3.connect(lake.parent / "out.db")) as database:
        return found, list(database.iterdump())


def entries(lake):
    return {path.parent for path in (lake.parent / "cache" / "files").glob("*/arrays")}


def test_the_result_is_that_of_reading_in_turn(lake):
    in_turn = loaded(lake, cache_mb=0)
    assert not entries(lake)
    assert loaded(lake) == in_turn
    assert len(entries(lake)) == 13
    assert loaded(lake) == in_turn


def test_only_a_changed_file_is_read_again(lake, monkeypatch):
    loaded(lake)
    before, sent = entries(lake), []
    monkeypatch.setattr(read_ahead, "WORKER_BYTES", 1)
    share_out = read_ahead._share_out
    monkeypatch.setattr(
        read_ahead, "_share_out", lambda jobs, *rest: sent.extend(jobs) or share_out(jobs, *rest)
    )
    (lake / "sales_3.csv").write_text("item;amount;day\nz;999;14/03/2024\n")
    after = loaded(lake)
    assert {job.source.name for job in sent} == {"sales_3.csv", "broken.json"}
    assert len(entries(lake) - before) == 1
    assert after == loaded(lake, cache_mb=0)


def test_what_is_stated_of_a_file_is_not_answered_from_the_cache(lake):
    loaded(lake)
    (lake / "dataset.toml").write_text('[files."sales_1.csv"]\ntotals = false')
    assert next(table.rows for table in loaded(lake)[0].tables if table.name == "sales_1") == 4


def test_a_long_load_shows_its_progress(lake, monkeypatch, caplog):
    monkeypatch.setattr(progress, "PAUSE_SECONDS", 0)
    monkeypatch.setattr(progress, "log", logging.getLogger("watched"))
    with caplog.at_level(logging.INFO):
        loaded(lake)
    assert "Reading files: 13 of 14" in caplog.messages


def test_a_family_too_large_for_memory_gives_the_same(lake, monkeypatch):
    in_memory = loaded(lake, cache_mb=0)
    monkeypatch.setattr(tables, "MEMORY_BYTES", 0)
    assert loaded(lake, cache_mb=0) == in_memory

import os
import stat

import pytest

from runs.errors import RunError
from runs.files import refuse_input, replacing, write_atomically


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("was", [0o600, 0o640, 0o664])
def test_a_replaced_file_keeps_its_mode(tmp_path, was):
    path = tmp_path / "a.csv"
    path.write_text("old")
    path.chmod(was)
    write_atomically(path, "né")
    assert (path.read_bytes(), mode(path)) == ("né".encode(), was)


def test_a_new_file_is_as_open_as_any_other_unless_private(tmp_path):
    (tmp_path / "plain").touch()
    write_atomically(tmp_path / "deep/new", b"\xff")
    write_atomically(tmp_path / "secret", b"\xff", private=True)
    assert mode(tmp_path / "deep/new") == mode(tmp_path / "plain")
    assert mode(tmp_path / "secret") == 0o600


def test_a_failed_writer_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "a.db"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as draft:
        draft.write_text("half")
        draft.with_name("a.db-journal").touch()
        raise KeyboardInterrupt
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_a_link_stays_a_link(tmp_path):
    (tmp_path / "real").write_text("old")
    (tmp_path / "link").symlink_to("real")
    write_atomically(tmp_path / "link", "new")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_text() == "new"


def test_a_pipe_is_written_to(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write_atomically(tmp_path / "pipe", "through")
    assert os.read(reader, 99) == b"through"
    os.close(reader)


def test_a_name_of_the_greatest_length_can_be_written(tmp_path):
    write_atomically(tmp_path / ("n" * 255), "x")
    assert (tmp_path / ("n" * 255)).read_text() == "x"


@pytest.fixture
def shop(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shop").mkdir()
    for name in ("shop/a.csv", "far.csv", "notes.md", "other.csv"):
        (tmp_path / name).touch()
    (tmp_path / "shop/b.csv").symlink_to("../far.csv")
    (tmp_path / "soft").symlink_to("shop/a.csv")
    (tmp_path / "hard").hardlink_to("notes.md")
    return [tmp_path / "shop", tmp_path / "notes.md", tmp_path / "missing"]


@pytest.mark.parametrize("name", ["shop", "shop/a.csv", "shop/x/new", "soft", "hard", "far.csv"])
def test_an_input_is_refused_by_any_name(shop, tmp_path, name):
    with pytest.raises(RunError, match="give --db"):
        refuse_input(tmp_path / name, shop, "--db")


def test_other_paths_are_allowed(shop, tmp_path):
    refuse_input(tmp_path / "other.csv", shop)
    refuse_input(tmp_path / "shop2/a.csv", shop)
    refuse_input(tmp_path / "shop/new.csv", shop, allow_new=True)
    with pytest.raises(RunError):
        refuse_input(tmp_path / "shop/a.csv", shop, allow_new=True)

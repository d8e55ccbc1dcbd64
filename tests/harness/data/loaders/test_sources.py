import subprocess
import sys

import pytest

from harness.data.loaders import discover
from runs.errors import HarnessError


def make(folder, *names, text="x"):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def test_a_task_folder_is_its_context_without_hidden_and_side_files(tmp_path):
    wanted = {"csv/a.CSV.gz": "table", "db/b.db": "table", "knowledge.md": "document", "run.tle": "lines"}
    make(tmp_path / "context", *wanted, ".git/c.csv", "~$d.xlsx", "db/b.db-wal", ".~lock.a.csv#")
    make(tmp_path, "task.json", "gold.csv")
    assert {source.name: source.kind for source in discover([tmp_path])} == wanted


def test_each_file_comes_once_under_its_own_name(tmp_path):
    make(tmp_path, "a/x.csv", "b/x.csv")
    (tmp_path / "a/loop").symlink_to(tmp_path / "a")
    sources = discover([tmp_path / "a", tmp_path / "b", tmp_path / "a/x.csv"])
    assert [source.name for source in sources] == ["x.csv", "b/x.csv"]


def test_a_missing_path_is_named(tmp_path):
    with pytest.raises(HarnessError, match="nowhere"):
        discover([tmp_path / "nowhere"])


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("id\tcity\n1\tOslo\n2\tLima\n", "table"),
        ("id,city\n1,Oslo\n", "table"),
        ("Well, it rained.\nThen, it stopped.\nLater, it snowed.\n", "document"),
        ("Fees are due monthly\nand in advance\n", "document"),
        ("", "document"),
    ],
)
def test_a_text_file_is_judged_by_its_content(tmp_path, text, kind):
    make(tmp_path, "a.txt", text=text)
    assert discover([tmp_path])[0].kind == kind


def test_heavy_libraries_load_late_or_never(tmp_path):
    make(tmp_path, "in/a.csv", text='n,day,note\n"$1,200",13/01/2024 10:00+01:00, é\n-,14/01/2024,N/A\n')
    make(tmp_path, "in/b.json", text='[{"n": 1}, {"m": true}]')
    code = """
import sys, pathlib
from harness.data.loaders import discover, load
sources = discover([pathlib.Path("in")])
print({"duckdb", "pyarrow", "pandas", "openpyxl", "numpy"} & set(sys.modules))
loaded = load(sources, [], pathlib.Path("out.db"), as_written=False)
print(len(loaded.tables), {"duckdb", "pandas"} & set(sys.modules))
"""
    run = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert run.stdout.splitlines() == ["set()", "2 set()"]

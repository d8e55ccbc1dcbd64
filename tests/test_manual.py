"""The manual's examples run. A `console` block is only shown, since it needs a model or a user's files."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from driving import query

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```$", (ROOT / "docs" / page).read_text())


@pytest.fixture
def run(tmp_path):
    shutil.copytree(ROOT / "examples" / "bakery", tmp_path / "examples" / "bakery")

    def run(*command, **variables):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        environment = os.environ | {"PATH": path} | variables
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_the_shell_examples(run):
    script = "".join(block for page in PAGES[2:] for block in blocks(page.name, "sh"))
    assert "COUNT(*)" in run("bash", "-euo", "pipefail", "-c", script).splitlines()[-2]


def test_the_python_example(run, serve):
    server = serve(query("SELECT COUNT(*) AS n FROM orders"))
    printed = run(
        sys.executable,
        "-c",
        "\n".join(blocks("python.md", "python")),
        MODEL_NAME="m",
        MODEL_API_URL=server.url,
    )
    assert "0  2 sure" in printed
    assert printed.split()[-1] == "10"


def test_the_entrants_loop(run, serve, tmp_path):
    def script(request):
        asked = request["messages"][1]["content"]
        if "highest price" in asked:
            return query("SELECT name FROM products ORDER BY price DESC LIMIT 1")
        return query("SELECT COUNT(*) FROM orders" + " WHERE quantity >= 40" * ("at least 40" in asked))

    shutil.copy(ROOT / "examples" / "bakery-tasks.jsonl", tmp_path / "examples")
    model = {"MODEL_NAME": "m", "MODEL_API_URL": serve(script).url}
    said = run("bash", "-euo", "pipefail", "-c", "".join(blocks("competition.md", "bash")), **model)
    for part in (
        "all 3 tasks would take",
        "2 of 3 tasks right",
        "Won (1): task_3",
        "best possible",
        "all identical",
    ):
        assert part in said
    assert len((tmp_path / "chats.jsonl").read_text().splitlines()) == 9


def test_the_extensions_work_together(run, serve, tmp_path):
    (tmp_path / "t.pairs").write_text("city=Oslo amount=-1,200\ncity=Lima amount=5\n")
    asking = "import harness; r = harness.ask('?', 't.pairs')"
    model = {"MODEL_NAME": "m", "MODEL_API_URL": serve(query("SELECT SUM(amount) FROM t")).url}
    script = "\n".join([*blocks("architecture.md", "python"), asking, "print(r.answer.rows, r.doubts)"])
    assert (
        run(sys.executable, "-c", script, **model)
        == "[[-1195]] ['The answer is doubtful: a figure is negative.']\n"
    )


def test_the_dataset_example(run, tmp_path):
    (tmp_path / "d" / "exports").mkdir(parents=True)
    (tmp_path / "d" / "dataset.toml").write_text(*blocks("own-data.md", "toml"))
    (tmp_path / "d" / "carriers.csv").write_text("id,name\n1,Hare\n")
    orders = "a\nb\nvia;price;quantity;discount;version\n1;2,5;4;0;1.10\n"
    (tmp_path / "d" / "exports" / "orders.csv").write_text(orders)
    assert "The carrier" in run("harness", "scout", "d")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        headings = re.findall(r"(?m)^#+ (.*)", path.read_text()) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], anchor

import re
import signal
from pathlib import Path

import nbformat
import pytest
from driving import command, refusal, start, until
from nbclient import NotebookClient
from scripted_server import call, error, say

WEBSHOP = Path(__file__).parents[3] / "examples" / "webshop"
TALLY = "shop,sold\nAyr,10\nEly,20\nAyr,30\nEly,5\n"


@pytest.fixture
def tally(tmp_path):
    (tmp_path / "tally.csv").write_text(TALLY)
    return tmp_path / "tally.csv"


def explored(data, out, *flags):
    result = command("explore", data, "--out", out, *flags)
    assert result.returncode == 0, result.stderr
    assert "is left out" not in result.stderr
    return read(out), result


def read(path):
    notebook = nbformat.read(path, 4)
    nbformat.validate(notebook)
    return notebook


def sources(notebook, kind):
    return "\n".join(cell.source for cell in notebook.cells if cell.cell_type == kind)


def plots(notebook):
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", []))
    return [output.data["text/plain"] for output in outputs if "image/png" in output.get("data", {})]


def runs_in_jupyter(notebook):
    before = len(plots(notebook))
    NotebookClient(notebook, timeout=120).execute()
    return len(plots(notebook)) == before


def test_code_alone_makes_a_notebook_that_runs_again(tmp_path):
    goal = ["--goal", "Why did returns rise in March?"]
    wanted = ["--predict", "orders.returned", "--forecast", "TOTAL"]
    notebook, result = explored(WEBSHOP, tmp_path / "a.ipynb", "--no-model", *goal, *wanted)
    assert "your own rights" in notebook.cells[0].source
    assert "harness.open_data(" in notebook.cells[0].source
    assert re.search(r"changed most for Hare: .* in 2026-02 to .* in 2026-03", result.stdout)
    drawn = "\n".join(plots(notebook))
    for title in ("Missing values", "is spread", "% returned by month", "relies on", "Forecast of total"):
        assert title in drawn
    assert "order_id" not in drawn
    assert "need" not in drawn
    assert runs_in_jupyter(notebook)


def test_names_and_values_stay_text(tmp_path):
    names = ['"a"""""" {x}\\"', "$<img src=x>$", "类别"]
    rows = [f"{n % 7}.5,{n % 7 * 3 + n % 3},{'$1 - $2^' if n % 7 > 3 else '<b>'}" for n in range(60)]
    (tmp_path / "it's.csv").write_text("\n".join([",".join(names), *rows]), encoding="utf-8")
    notebook, _ = explored(
        tmp_path / "it's.csv", tmp_path / "a.ipynb", "--no-model", "--goal", "<script> [a](b)"
    )
    assert not re.search(r"<(img|b|script)|(?<!\\)\[a", sources(notebook, "markdown"))
    assert "$1 - $2^" in "".join(plots(notebook))
    assert runs_in_jupyter(notebook)


def test_the_model_adds_and_edits_cells_and_its_numbers_are_checked(serve, tally, tmp_path):
    server = serve(
        call("import seaborn\ntotal = 1\nplt.bar(['Ayr', 'Ely'], [40, 25]);"),
        call("ghost = 7\n1 / 0"),
        call("print(ghost * 111)"),
        call("# edit 3\nprint('sum', sql('SELECT SUM(sold) AS s FROM tally').s[0])"),
        call(f"print(pd.read_csv({str(tally)!r}))"),
        call("import seaborn\nplt.bar(['Ayr', 'Ely'], [40, 25]);"),
        say("- 65 were sold.\n- The ghost is 777."),
        say("- 65 were sold.\n- Ayr sold 9,999."),
    )
    notebook, result = explored(tally, tmp_path / "a.ipynb", *server.flags)
    told = [request["messages"][-1]["content"] for request in server.requests]
    assert "largest first: Ayr: 40; Ely: 25" in told[1]
    assert "not kept" in told[2]
    assert "777" in told[3]
    assert "Files cannot be read" in told[5]
    assert "No cell's output shows 777" in told[7]
    assert not re.search("ghost|read_csv|seaborn|total = 1", sources(notebook, "code"))
    assert result.stdout.startswith("- 65 were sold.\n- By shop")
    assert "65 were sold. (cell 4)" in notebook.cells[-1].source
    assert "Left out: 1 finding" in notebook.cells[-1].source
    assert runs_in_jupyter(notebook)
    record = result.stderr.rpartition("Record: ")[2].strip()
    assert "print(ghost * 111)" in command("show", record, "exploration").stdout
    assert command("replay", record).returncode == 0


def test_a_vision_model_describes_each_plot_to_the_model(serve, tally, tmp_path):
    server = serve(
        lambda request: say("Two bars. Sort them." if request["model"] == "eyes" else "Ayr leads.")
    )
    notebook, _ = explored(tally, tmp_path / "a.ipynb", *server.flags, "--vision-model", "eyes")
    assert server.requests[0]["messages"][0]["content"][0]["image_url"]["url"].startswith(
        "data:image/png;base64,iVBOR"
    )
    assert "Two bars. Sort them." in server.requests[-1]["messages"][-1]["content"]
    assert "Two bars. Sort them." in sources(notebook, "markdown")


def test_a_model_that_writes_only_sql_asks_questions(serve, tally, tmp_path):
    def script(request):
        prompt = request["messages"][-1]["content"]
        if "Write one new" in prompt:
            return say("What is the average sold for each shop?")
        return say(
            "- Ely sells 12.5 on average."
            if "Results:" in prompt
            else "```sql\nSELECT shop, AVG(sold) FROM tally\n```"
        )

    notebook, result = explored(tally, tmp_path / "a.ipynb", *serve(script).flags, "--profile", "small")
    assert sources(notebook, "markdown").count("### What is the average sold for each shop?") == 1
    assert "Ayr: 20; Ely: 12.5" in plots(notebook)[-1]
    assert result.stdout.startswith("- Ely sells 12.5 on average.\n")


def test_a_failing_server_or_an_unfit_series_loses_nothing_else(serve, tally, tmp_path):
    flags = [*serve(error(401, "no")).flags, "--forecast", "tally.sold"]
    said = refusal(command("explore", tally, "--out", tmp_path / "a.ipynb", *flags))
    assert "No column holds dates" in said
    assert "The model stopped early" in said
    assert "ranges from 40 for Ayr" in read(tmp_path / "a.ipynb").cells[-1].source


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_run_leaves_a_valid_notebook(serve, tally, tmp_path, stop):
    server = serve(call("while True: pass"))
    with start("explore", tally, "--out", tmp_path / "a.ipynb", *server.flags) as process:
        until(lambda: server.requests)
        process.send_signal(stop)
        assert "Traceback" not in process.communicate()[1]
    assert plots(read(tmp_path / "a.ipynb"))


def test_mistakes_get_a_sentence_and_change_nothing(tally, tmp_path):
    out, empty = tmp_path / "a.ipynb", tmp_path / "empty.csv"
    empty.write_text("shop,sold\n")
    assert "any rows" in refusal(command("explore", empty, "--out", out, "--no-model"))
    assert "tally.sold" in refusal(
        command("explore", tally, "--out", out, "--no-model", "--predict", "tally.sld")
    )
    assert ".ipynb" in refusal(command("explore", tally, "--out", tally, "--force"))
    assert not out.exists()
    out.write_text("mine")
    assert "--force" in refusal(command("explore", tally, "--out", out, "--no-model"))
    assert out.read_text() == "mine"
    assert "empty has no rows" in sources(explored(tmp_path, out, "--no-model", "--force")[0], "markdown")

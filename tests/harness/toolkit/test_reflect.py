import pytest
from driving import command, query, refusal
from parcels import calling, courier_of, solving, write_tasks
from scripted_server import say

from harness.config import toolkit as folder
from harness.toolkit import families

INSIGHT = "Leave out weights of -999, which mark a missing value."


def careless(request):
    if courier_of(request) == "Heron":
        return query("SELECT SUM(grams) FROM parcels WHERE courier = 'Heron'")
    return solving(request)


@pytest.fixture
def reflect(serve, tmp_path):
    tasks = write_tasks(tmp_path, ["Swift", "Heron", "Mule"], "test.jsonl")
    assert command("run", *tasks, "--out", tmp_path / "out", *serve(careless).flags).returncode == 0
    tasks[0].unlink()  # the gold

    def reflect(student=calling):
        def script(request):
            prompt = request["messages"][-1]["content"]
            if "tools" in request:
                return student(request)
            if "Verdict" not in prompt:
                return say(INSIGHT)
            return say("Verdict: followed" if "grams > 0" in prompt else "It adds -999.\nVerdict: strayed")

        return command("reflect", tmp_path / "out", "--toolkit", tmp_path / "kit", *serve(script).flags)

    return reflect


def test_with_no_toolkit_one_is_started_whose_insights_are_untested_and_reach_later_prompts(
    reflect, serve, tmp_path
):
    done = reflect()
    assert "3 attempts: 0 used the toolkit, and 1 did not follow" in done.stdout, done.stderr
    assert "task_2, attempt 1: It adds -999." in done.stdout
    assert "1 solved in conflicting ways.\n  task_1, task_2, task_3" in done.stdout
    toolkit = folder.read(tmp_path / "kit")
    assert (toolkit.insights, toolkit.insights_tested, toolkit.helper) == ([INSIGHT], False, "")
    server = serve(solving)
    asked = "What weight in grams did Mule carry?"
    command("ask", asked, tmp_path / "data", "--toolkit", tmp_path / "kit", *server.flags)
    assert INSIGHT in server.requests[0]["messages"][-1]["content"]


def test_insights_that_keep_the_training_tasks_go_under_the_users_own_lines(kit, reflect):
    own = "# Mine\n\nAsk Finance first.\n\n" + "".join(f"* Old advice {number}.\n" for number in range(8))
    (kit / "insights.md").write_text(own)
    assert "no training task is lost" in reflect().stdout
    assert (kit / "insights.md").read_text() == f"{own}- {INSIGHT}\n"
    assert folder.read(kit).insights_tested


def test_insights_that_lose_a_training_task_are_dropped(kit, reflect):
    def misled(request):
        return (careless if INSIGHT in request["messages"][1]["content"] else calling)(request)

    before = folder.read(kit)
    assert "not kept: task_2 passed without them" in reflect(misled).stdout
    assert folder.read(kit) == before


def test_a_toolkit_whose_training_tasks_are_unknown_asks_for_them(kit, reflect):
    (kit / ".learning" / "training.json").unlink()
    assert "--train" in refusal(reflect())


def test_questions_that_differ_only_in_their_values_are_one_family():
    questions = [
        "Total weight for Swift in 2023?",
        "Which courier is slowest?",
        "Total weight for Blue Heron in 1999?",
    ]
    assert families.families(dict(zip("abc", questions, strict=True))) == [["a", "c"], ["b"]]
    same = [
        "SELECT SUM(p.g) AS n FROM t WHERE c = 'x' AND y = 1",
        "select sum(g) from t where y = 2 and c = 'z'",
    ]
    assert families.method(same[:1]) == families.method(same[1:]) != families.method(["SELECT AVG(g) FROM t"])

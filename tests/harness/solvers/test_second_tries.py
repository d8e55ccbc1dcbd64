"""Fewer definitions after an unlikely query, and another solver after an unsure answer."""

import pytest
from driving import command, write_task

import harness
from runs.events import FellBack

NOTES = "- Big order: an order whose amount is over 15.\n- Lost order: an order from Lima.\n"
FILES = {"orders.csv": "id,city,amount\n1,Oslo,10\n2,Lima,20\n3,Oslo,30\n", "knowledge.md": NOTES}


class Scripted:
    def __init__(self, *replies):
        self.replies, self.prompts = list(replies), []

    def complete(self, request):
        self.prompts.append(request.messages[-1]["content"])
        return self.replies.pop(0)


def query(sql, likelihood):
    return harness.Reply(content=f"```sql\n{sql}\n```", likelihood=likelihood)


def cell(code):
    return harness.Reply(content=f"```python\n{code}\n```")


def ask(tmp_path, model, **settings):
    task = write_task(tmp_path / "task_1", files=FILES)
    return harness.ask("How many big orders are there?", task, model=model, profile="small", **settings)


BIG = "SELECT COUNT(*) FROM orders WHERE amount > 15"


def test_an_unlikely_query_gets_a_rival_written_without_the_other_definitions(tmp_path):
    model = Scripted(query(f"{BIG} AND city != 'Lima'", 0.001), query(BIG, 0.6))
    assert ask(tmp_path, model, retry_below=0.05).answer.rows == [[2]]
    assert [("Big order" in text, "Lost order" in text) for text in model.prompts] == [
        (True, True),
        (True, False),
    ]


@pytest.mark.parametrize(("likelihood", "standing"), [(0.9, "unsure"), (0.0001, "unanswerable")])
def test_an_unlikely_query_counts_towards_declining(tmp_path, likelihood, standing):
    no, why = (
        harness.Reply(content="No", likelihood=0.6),
        harness.Reply(content="No. No column holds weights."),
    )
    result = ask(
        tmp_path, Scripted(query(BIG, likelihood), no, why), decline_below=0.2, retry_below=0.05, sure_from=1
    )
    assert result.standing == standing


@pytest.mark.parametrize(
    ("calibration", "second", "rows", "standing"),
    [("bias=-2", 5, [[5]], "unsure"), ("bias=0.5", 5, [[2]], "unsure"), ("bias=0.5", 2, [[2]], "sure")],
)
def test_the_likelier_of_two_solvers_answers_stands_and_replays(
    tmp_path, calibration, second, rows, standing
):
    model = Scripted(
        query(BIG, 0.5), cell(f"write_answer(sql('SELECT COUNT(*) + {second - 3} FROM orders'))")
    )
    result = ask(tmp_path, model, fall_back_to="small-python", calibration=calibration)
    assert (result.answer.rows, result.standing) == (rows, standing)
    assert "all identical" in command("replay", result.record).stdout


def test_a_sure_answer_needs_no_second_solver_and_one_that_fails_loses_nothing(tmp_path):
    sure = ask(tmp_path, Scripted(query(BIG, 0.5)), fall_back_to="small-python", calibration="bias=3")
    kept = ask(tmp_path, Scripted(query(BIG, 0.5)), fall_back_to="small-python", calibration="bias=-3")
    assert [(len(each.trace.of(FellBack)), each.answer.rows) for each in (sure, kept)] == [
        (0, [[2]]),
        (1, [[2]]),
    ]


@pytest.mark.parametrize(
    ("question", "likelihood", "rows"),
    [("List the boats.", 0.01, 2), ("List the boats.", 0.9, 1), ("List the boats with no delay.", 0.01, 1)],
)
def test_a_filter_that_nobody_asked_for_yields_if_the_model_hesitated(tmp_path, question, likelihood, rows):
    files = {
        "boats.csv": "boat_id,name\n1,Ada\n2,Bo\n",
        "trips.csv": "trip_id,boat_id,delay\n7,1,0\n8,2,5\n9,2,6\n",
    }
    sql = "SELECT name FROM boats JOIN trips ON trips.boat_id = boats.boat_id WHERE trips.delay = 0"
    model, task = Scripted(query(sql, likelihood)), write_task(tmp_path, files=files)
    assert len(harness.ask(question, task, model=model, profile="small").answer.rows) == rows


@pytest.mark.parametrize(
    ("question", "outputs", "listed", "row"),
    [
        ("Which city sold most?", "city", "which city", ["Oslo"]),
        ("Which city sold most, and how much?", "city", "which city, how much", ["Oslo", 40]),
        ("哪个城市卖得最多?卖了多少?", "city", "哪个城市,多少", ["Oslo", 40]),
        ("哪个城市卖得最多，卖了多少？", "city", "哪个城市，多少", ["Oslo", 40]),
        ("City and land that sold most", "city, land", "city, land", ["Oslo", "Norway"]),
        ("Where was most sold? How much?", "city, land", "where, how much", ["Oslo", "Norway", 40]),
        ("Top city, and the city's sales", "city", "city, the city's sales", ["Oslo", 40]),
    ],
)
def test_a_top_rows_figure_stays_if_the_question_asks_for_it(tmp_path, question, outputs, listed, row):
    files = {"orders.csv": "city,land,amount\nOslo,Norway,10\nLima,Peru,20\nOslo,Norway,30\n"}
    sql = f"SELECT {outputs}, SUM(amount) FROM orders GROUP BY {outputs} ORDER BY SUM(amount) DESC LIMIT 1"
    model = Scripted(query(sql, 0.1), harness.Reply(content=listed))
    task = write_task(tmp_path, files=files)
    result = harness.ask(question, task, model=model, profile="small", multilingual_model="none")
    assert result.answer.rows == [row]
    assert model.prompts[1:] == [question]


def test_the_first_answer_stands_though_the_second_solver_has_changed_its_variables(tmp_path):
    first, second = (cell(f"df = sql('SELECT {figure} AS n')") for figure in ("60", "10"))
    model = Scripted(first, cell("write_answer(df)"), second, cell("write_answer(df)"))
    settings = {"fall_back_to": "small-python", "calibration": "bias=0.5", "check": False}
    assert harness.ask("Total?", write_task(tmp_path), model=model, **settings).answer.rows == [[60]]

import json

import pytest
from driving import command, write_task
from harbour import FILES
from scripted_server import say

import harness
from runs.events import Ranked


def ask_small(serve, tmp_path, question, queries, files=FILES, reading=None, **settings):
    replies = iter(queries)
    server = serve(
        lambda request: say(f"```sql\n{next(replies)}\n```" if request["max_tokens"] == 200 else reading)
    )
    task = write_task(tmp_path / "task", files=files)
    return harness.ask(question, task, profile="small", **server.settings, **settings), server


def test_changes_are_recorded_and_shown(serve, tmp_path):
    query = "SELECT COUNT(*) FROM boats WHERE country = 'Peru'"
    result, _ = ask_small(serve, tmp_path, "How many boats are from Peru?", [query])
    assert result.answer.rows == [[2]]
    assert any("joined ports" in remark for remark in result.remarks)
    assert result.computed == "The number of rows in boats joined with ports where country is 'Peru'."


@pytest.mark.parametrize(
    ("question", "query"),
    [
        ("boats longer than a bus", "SELECT title FROM boats WHERE length > 12"),
        ("catch", "SELECT year, SUM(catch) FROM trips GROUP BY year"),
        ("boats outside Peru", "SELECT b.title, b.boat_id FROM boats b WHERE b.length * (1 - 0.5) != 3"),
    ],
)
def test_no_wording_changes_a_valid_query(serve, tmp_path, question, query):
    assert ask_small(serve, tmp_path, question, [query])[0].sql == query


def test_a_rewrite_is_a_further_candidate_that_wins_by_finding_rows(serve, tmp_path):
    query = "SELECT length FROM boats WHERE title = 'Peru'"
    result, _ = ask_small(serve, tmp_path, "How long are the boats from Peru?", [query])
    assert len(result.answer.rows) == 2
    assert [each.sql for each in result.trace.of(Ranked)[0].candidates] == [result.sql, query]


def test_an_empty_result_gets_one_more_try(serve, tmp_path):
    queries = ["SELECT title FROM boats WHERE length > 999", "SELECT MAX(length) FROM boats"]
    result, _ = ask_small(serve, tmp_path, "How long is the longest?", queries)
    assert result.sql == queries[1]


def test_awkward_names_are_plain_to_the_model(serve, tmp_path):
    files = {"2024-q1.csv": "Order Date,Unit Price (€),group\n2024-01-05,3,a\n2024-02-05,4,b\n"}
    query = "SELECT SUM(Unit_Price) FROM n2024_q1 WHERE MONTH(order_date) = 2 AND group_ = 'b'"
    result, server = ask_small(serve, tmp_path, "february", [query], files)
    assert "CREATE TABLE n2024_q1 (Order_Date DATE" in server.requests[0]["messages"][-1]["content"]
    assert result.answer.rows == [[4]]


def test_a_value_is_found_despite_a_slip(serve, tmp_path):
    files = {"t.csv": "land,n\nPortugal,1\nArgentina,2\n"}
    query = "SELECT n FROM t WHERE land = 'argentnia'"
    result, server = ask_small(serve, tmp_path, "n in argentnia", [query], files)
    assert "-- 'Argentina' is in t.land" in server.requests[0]["messages"][-1]["content"]
    assert result.answer.rows == [[2]]


STATED = """
[columns]
"sale.via" = "The courier"
[[joins]]
left = "sale.via"
right = "firm.no"
[definitions]
"net take" = "SUM(price * (1 - cut))"
[[examples]]
question = "sales by courier"
sql = "SELECT via, COUNT(*) FROM sale GROUP BY 1"
"""
SALES = {
    "sale.csv": "via,price,cut\n1,10,0.5\n1,20,0\n2,7,0\n",
    "firm.csv": "no,label\n1,Hare\n2,Owl\n3,Elk\n",
}


def test_what_dataset_toml_states_reaches_the_model_and_its_query(serve, tmp_path):
    query = "SELECT label, net_take FROM sale GROUP BY label"
    result, server = ask_small(
        serve, tmp_path, "net take by courier", [query], SALES | {"dataset.toml": STATED}
    )
    assert result.answer.rows == [["Hare", 25], ["Owl", 7]]
    prompt = server.requests[0]["messages"][-1]["content"]
    assert "via INT REFERENCES firm(no) /* The courier */" in prompt
    assert "sales by courier => SELECT via" in prompt


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ('"sale.via" =', '"sale.vai" =', 'line 3: there is no column sale.vai; the nearest is "sale.via"'),
        ("firm.no", "firm.label", "line 5: no value of sale.via"),
        ("- cut", "- cost", "line 8: SQLite says 'no such column: cost'"),
        ("FROM sale", "FROM sold", "line 11: SQLite says 'no such table: sold'"),
    ],
)
def test_dataset_toml_is_checked_against_the_data(serve, tmp_path, right, wrong, said):
    with pytest.raises(harness.HarnessError, match=said):
        ask_small(serve, tmp_path, "?", [], SALES | {"dataset.toml": STATED.replace(right, wrong)})


@pytest.mark.parametrize(("rule", "mean"), [({}, 14.75), ({"weigh": True}, 8.5)])
def test_attempts_see_other_schemas_and_an_unlikely_majority_loses_if_weighed(serve, tmp_path, rule, mean):
    faulty, sound = "SELECT AVG(length) FROM boats", "SELECT AVG(length) FROM boats WHERE country = 'Peru'"
    question = "What is the average length of boats from Peru?"
    settings = {"attempts": 3, "all_attempts": True, "workers": 1, "calibration": "bias=2 faults=-4", **rule}
    result, server = ask_small(serve, tmp_path, question, [faulty, faulty, sound], **settings)
    assert (result.answer.rows, result.standing) == ([[mean]], "unsure")
    assert len({request["messages"][-1]["content"] for request in server.requests}) == 3
    [task] = json.loads(command("show", result.record, "--json").stdout)["tasks"]
    assert task == {
        "task_id": "question",
        "standing": "unsure",
        "probability": result.probability,
        "sql": result.sql,
    }


def test_with_every_aid_off_the_model_sees_only_the_names(serve, tmp_path):
    off = dict.fromkeys(["focus", "examples", "rewrite", "check"], False)
    query = "SELECT boat_id, title FROM boats WHERE title = 'Peru'"
    result, server = ask_small(serve, tmp_path, "Which boats are from Peru?", [query], **off)
    _system, task = server.requests[0]["messages"]
    assert "menus" in task["content"]
    assert "--" not in task["content"]
    assert (result.sql, result.answer.rows) == (query, [])

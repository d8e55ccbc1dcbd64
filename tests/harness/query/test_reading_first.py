"""Documents and Chinese questions, from the question to the answer."""

import numpy as np
import pytest
from driving import command, write_task
from harbour import FILES
from scripted_server import say
from sentence_model import sentence_model

import harness
from runs.events import Ran

POLICY = "# Fees\n\nAll pay 5 a day.\n\n# Winter berths\n\nThey go to boats from Peru that are over 8 long."
RULE = "country = 'Peru' AND length > 8"


@pytest.fixture
def ask(serve, tmp_path):
    def run(question, query, files, reading="", **settings):
        def reply(request):
            return say(f"```sql\n{query}\n```" if request["max_tokens"] == 200 else reading)

        server = serve(reply)
        task = write_task(tmp_path / "task", files=files)
        result = harness.ask(
            question, task, profile="small", cache=tmp_path / "c", **server.settings, **settings
        )
        run.prompt = server.requests[-1]["messages"][-1]["content"]
        return result

    return run


@pytest.mark.parametrize(
    "query",
    [
        "SELECT COUNT(*) FROM chosen_boats",
        "SELECT COUNT(*) FROM boats",
        "SELECT COUNT(*) FROM boats b WHERE b.length >= 1",
        "SELECT COUNT(*) FROM chosen_boats WHERE title = 'winter-proof'",
        "SELECT COUNT(*) FROM boats JOIN ports USING (port_id) WHERE country = 'Peru' AND length <= 8",
    ],
)
def test_a_documents_rule_is_applied_whatever_the_model_leaves_out(ask, query):
    result = ask("How many boats get winter berths?", query, FILES | {"policy.md": POLICY}, RULE)
    assert result.answer.rows == [[1]]
    assert "Use chosen_boats" in ask.prompt
    assert (
        "The rule in policy.md: ports.country = 'Peru' (in line 7); boats.length > 8 (in line 7)."
        in result.remarks
    )
    assert command("replay", result.record).returncode == 0


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("SELECT (SELECT COUNT(*) FROM chosen_boats), COUNT(*) FROM boats WHERE length < 20", [[1, 3]]),
        ("SELECT (SELECT COUNT(*) FROM boats WHERE length > 8), COUNT(*) FROM boats", [[1, 4]]),
        (
            "SELECT COUNT(*) FROM boats JOIN ports USING (port_id) WHERE country != 'Peru' OR length <= 8",
            [[3]],
        ),
        ("SELECT COUNT(*) FROM chosen_boats WHERE title LIKE '%x%'", [[0]]),
        ("SELECT title FROM boats WHERE boat_id < 28", [["Gull"]]),
    ],
)
def test_other_conditions_and_the_rows_outside_the_rule_are_kept(ask, query, rows):
    result = ask("Of boats under 20, how many get winter berths?", query, FILES | {"policy.md": POLICY}, RULE)
    assert result.answer.rows == rows


@pytest.mark.parametrize(
    ("test", "is_opposite"),
    [
        ("country = 'Peru' AND length > 8", False),
        ("NOT (country != 'Peru' OR length <= 8)", False),
        ("country != 'Peru' OR length <= 8", True),
        ("NOT (country IN ('Peru') AND length > 8)", True),
    ],
)
def test_a_query_for_the_rules_opposite_is_doubted(ask, test, is_opposite):
    query = f"SELECT COUNT(*) FROM boats JOIN ports USING (port_id) WHERE {test}"
    result = ask("How many boats get winter berths?", query, FILES | {"policy.md": POLICY}, RULE)
    assert result.answer.rows == [[3 if is_opposite else 1]]
    assert any("fail the rule" in doubt for doubt in result.trace.doubts) == is_opposite


def test_a_condition_that_no_row_meets_is_doubted(ask):
    files = FILES | {"policy.md": POLICY.replace("over 8 long", "over 80 in length")}
    result = ask("How many boats get winter berths?", "SELECT COUNT(*) FROM boats", files, "length > 80")
    assert result.standing == "unsure"
    assert any("no row meets boats.length > 80" in doubt for doubt in result.trace.doubts)


KILNS = ["# Kilns in 2021", *(f"Kiln K{n}0 holds {n}5 pots." for n in range(1, 7))]
SITES = "kiln_id,site\nK10,North\nK20,North\nK30,South\n"
FIELDS = "K10, K20, K30 = kiln\n15 pots, 25 pots, 35 pots = kiln_pots"


@pytest.mark.parametrize(
    "query",
    [
        "SELECT SUM(pots) FROM kilns WHERE site = 'North'",
        "SELECT SUM(kiln_pots) FROM kilns WHERE site = 'North' AND YEAR(kiln_pots) = 2021",
    ],
)
def test_records_in_prose_are_extracted_before_the_first_turn(ask, query):
    files = {"sites.csv": SITES, "kilns.md": "\n\n".join(KILNS)}
    result = ask("How many pots did the kilns in the North hold in 2021?", query, files, FIELDS)
    assert 'mode="table"' in result.trace.of(Ran)[0].code
    assert "REFERENCES kilns(kiln_id)" in ask.prompt
    assert result.answer.rows == [[40]]
    assert any("6 records, with 6 of 6 cells filled" in remark for remark in result.remarks)


def test_an_incomplete_table_is_doubted(ask):
    files = {"kilns.md": "\n\n".join([*KILNS, "Kiln K70 is blue."])}
    result = ask("How many pots do kilns hold?", "SELECT SUM(kiln_pots) FROM kilns", files, FIELDS)
    assert result.standing == "unsure"
    assert any("kiln_pots was not found for K70" in doubt for doubt in result.doubts)


@pytest.fixture
def bilingual(tmp_path):
    pairs = [("boats", "船只"), ("length", "长度"), ("peru", "秘鲁")]
    vectors = {word: np.eye(len(pairs))[at] for at, pair in enumerate(pairs) for word in pair}
    return sentence_model(tmp_path / "model", vectors)


def test_a_chinese_question_finds_english_names_and_values_and_its_numerals_are_digits(ask, bilingual):
    query = "SELECT COUNT(*) FROM boats WHERE country = 'Peru' AND length > 8"
    result = ask("秘鲁的船只，长度超过八米的有多少？", query, FILES, multilingual_model=bilingual)
    assert "-- 船只 = boats, 长度 = length, 秘鲁 = 'Peru'" in ask.prompt
    assert "-- 'Peru' is in ports.country" in ask.prompt
    assert "长度超过8米" in ask.prompt
    assert (result.answer.rows, result.trace.doubts) == ([[1]], [])


def test_an_english_question_finds_chinese_ones(ask, bilingual):
    files = {"船只.csv": "国家,长度\n秘鲁,3\n智利,4\n"}
    ask(
        "What is the length of boats from Peru?", "SELECT 长度 FROM 船只", files, multilingual_model=bilingual
    )
    assert "length = 长度" in ask.prompt
    assert "-- '秘鲁' is in" in ask.prompt


def test_a_documents_names_are_joined_to_the_table_that_lists_them(ask):
    towns = ["Ayr", "Bath"]
    prose = ["# Kilns", *(f"Kiln K{n}0 stands in {towns[n > 3]}." for n in range(1, 8))]
    files = {"towns.csv": "town,nation\nAyr,Scotland\nBath,England\n", "survey.md": "\n\n".join(prose)}
    query = "SELECT COUNT(*) FROM survey WHERE nation = 'Scotland'"
    result = ask("How many kilns has Scotland?", query, files, "K10, K20, K30 = id\nAyr, Bath = place")
    assert result.answer.rows == [[3]]

import pytest
from harbour import JOINED, context
from llguidance import LLMatcher, LLTokenizer

from harness.config.profile import open_profile
from harness.query.aliases import Aliases
from harness.query.focus import focus
from harness.query.grammar import grammar
from harness.query.linking import bearing, holds, numbers
from harness.query.view import ANGLES, View


@pytest.mark.parametrize(
    ("question", "tables"),
    [
        ("What is the longest boat's title?", {"boats"}),
        ("How many boats are from Peru?", {"boats", "ports"}),
        ("What was the total catch in Norway?", {"trips", "boats", "ports"}),
        ("Anything at all?", {"trips", "boats", "ports", "menus", "grades"}),
    ],
)
def test_focus_finds_the_tables_needed_and_those_between_them(prepared, question, tables):
    assert {match.table.name for match in focus(prepared.briefing, question)} == tables


def test_a_small_schema_is_the_same_for_every_question(prepared):
    one, other = (context(prepared, question).view.schema() for question in ("Boats of Peru?", "Best mark?"))
    assert one == other
    assert "port_id INT REFERENCES ports(port_id)" in one
    assert "country TEXT /* 'England', 'Norway', 'Peru' */" in one


def test_each_angle_shows_the_schema_differently(prepared):
    alias = Aliases(prepared.briefing, {})
    views = [
        View.of(prepared.briefing, "How many boats are from Peru?", alias, True, angle=a) for a in ANGLES
    ]
    assert len({view.text(1000) for view in views}) == len(ANGLES)
    assert all("'Peru' is in ports.country" in view.text(1000) for view in views)


@pytest.mark.parametrize(
    "query",
    [
        f"SELECT COUNT(*) {JOINED} WHERE title != 'Albatross' AND length > 99",
        "SELECT SUM(length * (1 - 0.1)) AS total FROM boats WHERE title NOT LIKE '%k%'",
        "SELECT year, 100.0 * SUM(catch) / (SELECT SUM(catch) FROM trips) AS s FROM trips "
        "GROUP BY year ORDER BY s",
        "SELECT MEDIAN(length), DATEDIFF('2024-02-01', '2024-01-01') FROM boats",
        "SELECT b.title, RANK() OVER (PARTITION BY port_id ORDER BY length DESC) FROM boats AS b",
        "WITH big AS (SELECT length AS n FROM boats) SELECT MAX(n) FROM big",
        "SELECT CASE WHEN absences IS NULL THEN 0 ELSE absences END FROM grades",
        "SELECT name FROM ports EXCEPT SELECT title FROM boats ORDER BY 1 LIMIT 1 OFFSET 1",
    ],
)
def test_the_grammar_allows_any_query_on_real_names(prepared, query):
    assert allows(prepared, query)


@pytest.mark.parametrize(
    "query", ["SELECT size FROM boats", "SELECT title FROM ships", "SELECT title FROM", "DROP TABLE boats"]
)
def test_the_grammar_refuses_other_names_and_other_statements(prepared, query):
    assert not allows(prepared, query)


def allows(prepared, query):
    rules = grammar(context(prepared, "?").view, open_profile("small"))
    matcher = LLMatcher(LLTokenizer("byte"), rules, log_level=0)
    assert not matcher.is_error(), matcher.get_error()
    return matcher.consume_tokens(list(f"```sql\n{query}\n```".encode())) and matcher.is_accepting()


def test_numbers_are_read_from_the_wording():
    assert numbers("over 1,200, 2.5 million, 3万 in 2014") >= {"1200", "2500000", "30000", "2014"}


def test_of_long_notes_the_lines_that_bear_on_the_question_are_kept():
    notes = "# Terms\n- **Long boat**: a boat over 10 m.\n" + "".join(
        f"- Rule {n}: other.\n" for n in range(99)
    )
    assert bearing("How many long boats?", notes, 50) == ["Long boat: a boat over 10 m."]


@pytest.mark.parametrize(
    ("thing", "held"),
    [("the next title", True), ("Peru's figures", True), ("boat owners", False), ("fuel", False)],
)
def test_the_data_can_refute_that_something_is_missing(prepared, thing, held):
    assert holds(prepared.briefing, thing) is held

import pytest
from hypothesis import given
from hypothesis import strategies as st
from llguidance import LLMatcher, LLTokenizer

from harness.config.profile import open_profile
from harness.query import question as wording
from harness.query.grammar import grammar
from harness.query.view import ANGLES, View


@pytest.mark.parametrize(
    ("question", "tables"),
    [
        ("What is the longest boat's title?", {"boats"}),
        ("How many boats are from Peru?", {"boats", "ports"}),
        ("What was the total catch in Norway?", {"trips", "boats", "ports"}),
        ("How many boats are Callaoan?", {"boats", "ports"}),
        ("Anything at all?", {"trips", "boats", "ports", "menus", "grades"}),
    ],
)
def test_focus_shows_the_tables_needed_and_those_between_them(prepared, question, tables):
    assert {match.table.name for match in View.of(prepared.briefing, question, True).matches} == tables


def test_each_angle_shows_the_schema_differently(prepared):
    views = [View.of(prepared.briefing, "How many boats are from Peru?", True, angle=each) for each in ANGLES]
    assert len({view.text(1000) for view in views}) == len(ANGLES)
    assert all("'Peru' is in ports.country" in view.text(1000) for view in views)


@pytest.mark.parametrize(
    ("query", "allowed"),
    [
        (
            "SELECT COUNT(*) FROM boats JOIN ports ON boats.port_id = ports.port_id "
            "WHERE country = 'Peru' AND length > 8",
            True,
        ),
        ("SELECT size FROM boats", False),
        ("SELECT title FROM boats WHERE length > 99", False),
        ("SELECT title FROM boats WHERE title = 'Albatross'", False),
        ("SELECT title FROM boats ORDER BY length LIMIT 1", False),
        ("SELECT title FROM boats JOIN ports ON boats.boat_id = ports.port_id", False),
    ],
)
def test_the_grammar_allows_only_the_shown_names_and_the_questions_values(prepared, query, allowed):
    assert allows(prepared, "How many boats from Peru have a length over eight?", query) is allowed


@pytest.mark.parametrize(
    ("question", "query"),
    [
        (
            "Title of the boat with the maximum length?",
            "SELECT title FROM boats ORDER BY length DESC LIMIT 1",
        ),
        ("Which is the grandest boat?", "SELECT title FROM boats ORDER BY length DESC LIMIT 1"),
        ("List the boats from longest to shortest.", "SELECT title FROM boats ORDER BY length DESC"),
        (
            "List the boats by decreasing length, then title.",
            "SELECT title FROM boats ORDER BY length DESC, title",
        ),
        ("Which trip was the first?", "SELECT trip_id FROM trips ORDER BY year LIMIT 1"),
        ("Which pupils have no absences?", "SELECT pupil FROM grades WHERE absences IS NULL"),
        ("List the English ports.", "SELECT name FROM ports WHERE country = 'England'"),
        ("Which trips have a catch above -2?", "SELECT trip_id FROM trips WHERE catch > -2"),
        (
            "Which boats are longer than Auk?",
            "SELECT title FROM boats WHERE length > (SELECT length FROM boats WHERE title = 'Auk')",
        ),
    ],
)
def test_the_grammar_allows_what_the_wording_calls_for(prepared, question, query):
    assert allows(prepared, question, query)


def allows(prepared, question, query):
    rules = grammar(View.of(prepared.briefing, question, True), question, [], open_profile("small"))
    matcher = LLMatcher(LLTokenizer("byte"), rules, log_level=0)
    assert not matcher.is_error(), matcher.get_error()
    return matcher.consume_tokens(list(f"```sql\n{query}\n```".encode())) and matcher.is_accepting()


@given(st.text(max_size=40), st.sampled_from(["", "What of the boats ", "哪些 ", 'the "']))
def test_any_question_gives_a_valid_grammar(prepared, text, start):
    question = start + text
    rules = grammar(View.of(prepared.briefing, question, True), question, [], open_profile("small"))
    assert LLMatcher.validate_grammar(rules) == ""


def test_numbers_and_definitions_are_read_from_the_wording():
    assert wording.numbers("over 1,200 or twice, 2.5 million, 3万 in 2014,2015") >= {
        "1200",
        "2",
        "2500000",
        "30000",
        "2014",
        "2015",
    }
    notes = "# Terms\n- **Long boat**: a boat over 10 m.\n- **Good year**: any other."
    assert wording.defining("How many long boats?", notes) == ["Long boat: a boat over 10 m."]

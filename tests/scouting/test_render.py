import pytest
from hypothesis import given
from hypothesis import strategies as st

from scouting.relevance import rank
from scouting.render import describe, overview, render
from scouting.tokens import count

SCHOOL = {
    "rooms": {"id": [1, 2], "floor": [0, 3]},
    "students": {"id": [1, 2, 3], "name": ["Ada", "Bo", "Cy"], "country": ["IN", "US", "US"]},
    "takes": {"student_id": [1, 1, 2], "course_id": [1, 2, 1]},
    "courses": {"id": list(range(1, 61)), "title": [*(f"Course {n}" for n in range(59)), "deep sea biology"]},
    "基金规模": {"基金代码": ["A1", "B2"], "管理人": ["汇添富资产管理公司", "易方达"]},
}


@pytest.fixture(scope="module")
def school(brief):
    return brief(SCHOOL)


@pytest.fixture(scope="module")
def large(brief):
    filler = {f"extra_{n}": {f"field_{n}_{m}": [m, n] for m in range(8)} for n in range(40)}
    return brief(
        filler | SCHOOL | {"survey": {f"answer_{m}": [m, 1] for m in range(300)} | {"mood": ["a", "b"]}}
    )


def test_a_small_database_comes_whole(brief):
    briefing = brief(
        {
            "owners": {"id": [1, 2], "city": ["Oslo", None]},
            "pets": {"owner_id": [1, 1, 2, 7], "kg": [2.5, 3, 4, 5]},
        }
    )
    assert render(briefing, "", 500).splitlines() == [
        "owners (2 rows, key id)",
        "  id INTEGER: 1 to 2",
        "  city TEXT: only 'Oslo'; 50% null",
        "pets (4 rows)",
        "  owner_id INTEGER: 1 to 7",
        "  kg REAL: 2.5 to 5",
        "Joins (many-to-one unless marked):",
        "  pets.owner_id = owners.id (75% of rows match)",
    ]


@pytest.mark.parametrize(
    ("question", "touched"),
    [
        ("How many rooms are there?", {"rooms"}),
        ("Which floors exist in the building?", {"rooms"}),
        ("Who is from the US?", {"students"}),
        ("Is Ada doing Deep Sea Biology?", {"students", "courses", "takes"}),
        ("易方达有几只产品？", {"基金规模"}),
        ("汇添富有几只？", {"基金规模"}),
        ("各管理人的规模是多少", {"基金规模"}),
        ("", set()),
    ],
)
def test_what_a_question_touches(school, question, touched):
    ranked = rank(school, question)
    assert {match.table.name for match in ranked if match.score} == touched
    assert [match.score for match in ranked] == sorted((match.score for match in ranked), reverse=True)


def test_touched_tables_come_in_full_and_the_rest_by_name(large):
    text = render(large, "Is Ada doing Deep Sea Biology?", 900)
    assert "title TEXT: e.g. 'deep sea biology'" in text
    assert "takes.course_id = courses.id" in text
    assert "field_3_1 INTEGER" not in text
    assert all(table.name in text for table in large.tables)


def test_a_wide_table_keeps_the_columns_that_are_asked_about(large):
    text = render(large, "What is the mood in the survey?", 400)
    assert "mood TEXT: only 'a', 'b'" in text
    assert text.count(" more") == 2


@given(
    st.integers(0, 3000),
    st.sampled_from(["", "survey answers", "students and courses", "extra field", "基金"]),
)
def test_the_budget_always_holds(large, tokens, question):
    assert count(render(large, question, tokens)) <= tokens
    assert count(overview(large, tokens)) <= tokens


def test_the_overview_has_names_and_joins(school):
    text = overview(school, 500)
    assert "rooms (2 rows): id, floor" in text
    assert "takes.student_id = students.id" in text


def test_describe_gives_the_evidence_and_ignores_case(school):
    assert "takes.student_id = students.id (many-to-one; 100% of rows match; table name; 2 of 2" in describe(
        school, "TAKES"
    )


def test_an_unknown_table_names_the_nearest(school):
    with pytest.raises(LookupError, match="nearest: students"):
        describe(school, "student")


@given(st.text(), st.text())
def test_the_count_of_two_lines_is_at_most_their_sum(one, other):
    assert count(f"{one}\n{other}") <= count(one) + 1 + count(other)


def test_digits_and_chinese_cost_more():
    assert count("abcd") < count("1234") < count("基金规模")

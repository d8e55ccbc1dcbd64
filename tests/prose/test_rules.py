"""The rule that a video states. The model reads lines; code chooses them, converts and resolves."""

import re

import pytest

from prose.document import Document, Passage
from prose.rules.offers import Attribute

QUESTION = "Which boats get the winter berth in the video?"
COLUMNS = [
    Attribute("hull", ("wood", "steel", "glass")),
    Attribute("weight_kg", span=(200, 9000)),
    Attribute("age_years", span=(1, 60)),
    Attribute("checked", is_date=True),
]
RULE = (
    "Harbour\nPlans\n\nCrews\n5\n\nPaint\nHull | steel\nAge | over 9 years\n\n"
    "Winter berth\nHull | wood\nWeight | under 2.5 tonnes"
)
READINGS = {
    "Hull | wood": "hull = 'wood'",
    "Weight | under 2.5 tonnes": "weight_kg < 2.5",
    "Limit | was 2.5 tonnes, now 3 tonnes": "weight_kg becomes 3",
    "Winter berth: hull no longer counts": "hull is dropped",
    "The winter berth is for boats under 4 tonnes.": "weight_kg < 4",
    "The winter berth also needs an age of 20 to 30 years.": "age_years BETWEEN 20 AND 30",
    "Weight | under 8 tonnes": "weight_kg < 8",
}


def video(*slides):
    passages = []
    for number, (shown, said) in enumerate(slides):
        where = {"place": f"0:{number}0", "section": f"slide {number}"}
        passages += [Passage(text=shown, kind="shown", **where)]
        passages += [Passage(text=said, kind="said", **where)] * bool(said)
    return Document(name="briefing.mp4", passages=passages)


def reading(text):
    lines = [f"{line} => {condition}" for line, condition in READINGS.items() if line in text]
    return "\n".join([*lines, f"In force: {'no' if 'Rejected' in text else 'yes'}"])


@pytest.fixture
def read(helper, script):
    def run(*slides, question=QUESTION, reply=reading):
        run.ask = script(reply)
        return helper(video(*slides), run.ask).statement(
            question, "briefing", COLUMNS, "boats hull weight_kg"
        )

    return run


def stated(conditions):
    return [f"{each} {each.how} {each.place}" for each in conditions]


def test_only_the_card_on_the_subject_is_read_and_its_units_are_converted(read):
    assert stated(read((RULE, "")).conditions) == ["hull = 'wood' shown 0:00", "weight_kg < 2500 shown 0:00"]
    [prompt] = read.ask.prompts
    assert "steel" not in prompt.messages[-1]["content"]
    assert re.fullmatch(prompt.pattern, reading(RULE))
    assert not re.fullmatch(prompt.pattern, reading(RULE).replace("weight_kg <", "age_years <"))


def test_a_later_slide_corrects_one_condition_and_withdraws_another(read):
    found = read(
        (RULE, ""),
        ("Harbour\nChanges\n\nWinter berth\nLimit | was 2.5 tonnes, now 3 tonnes\nFee | 5", ""),
        ("Harbour\nNews\n\nNotices\nWinter berth: hull no longer counts\nPaint: steel only", ""),
    )
    assert stated(found.conditions) == ["weight_kg < 3000 shown 0:10"]
    assert list(map(str, found.set_aside)) == ["hull = 'wood'", "weight_kg < 2500"]


def test_the_screen_beats_the_speech_which_may_add_to_it(read):
    said = (
        "The winter berth is for boats under 4 tonnes. The winter berth also needs an age of 20 to 30 years."
    )
    found = read((RULE, said))
    assert stated(found.conditions)[1:] == [
        "weight_kg < 2500 shown 0:00",
        "age_years >= 20 said 0:00",
        "age_years <= 30 said 0:00",
    ]
    assert stated(found.set_aside) == ["weight_kg < 4000 said 0:00"]


def test_a_card_that_repeats_a_figure_beside_another_may_correct_it_without_naming_the_subject(read):
    erratum = "Harbour\nErrata\n\nMisprinted weight\nLimit | was 2.5 tonnes, now 3 tonnes\nFee | none"
    other = "Harbour\nCranes\n\nLifting\nWeight | under 8 tonnes\nFee | none"
    assert read((RULE, ""), (erratum, ""), (other, "")).conditions[-1].values == (3000,)


def test_a_rejected_proposal_changes_nothing(read):
    later = "Harbour\nRejected\n\nWinter berth\nWeight | under 8 tonnes\nFee | 5"
    assert read((RULE, ""), (later, "")).conditions[-1].values == (2500,)


def test_a_value_that_the_text_lacks_is_left_out_however_the_model_replies(read):
    reply = """{"conditions": ["hull IN ('wood', 'glass')", "weight_kg < 7"], "in_force": true}"""
    assert list(map(str, read((RULE, ""), reply=reply).conditions)) == ["hull = 'wood'"]


def test_values_in_a_row_under_their_labels_are_read_one_by_one(read):
    found = read(("Harbour\nWinter berth\nHull | Weight\nwood | under 2.5 tonnes", ""))
    assert list(map(str, found.conditions)) == ["hull = 'wood'", "weight_kg < 2500"]


def test_dates_and_chinese_scales_reach_the_rule_as_values(read):
    shown = "港口\n冬季泊位\n重量 | 不低于0.5万公斤\n检验 | 2024年3月5日之后"
    reply = "weight_kg >= 5000 AND checked > '2024-03-05'"
    found = read((shown, ""), question="视频中哪些船有冬季泊位？", reply=reply)
    assert [each.values for each in found.conditions] == [(5000,), ("2024-03-05",)]


def test_a_table_on_a_slide_is_the_answer_among_its_look_alikes(read):
    tables = "Race target\nBoat | Points\nGull | 10\nTern | 20\n\n"
    tables += "Race final\nBoat | Points\nGull | 1,204\nTern | 17.5"
    found = read(
        (f"Harbour\nResults\n\n{tables}", ""), question="What are the final race points in the video?"
    )
    assert (found.listing.caption, found.listing.table.rows) == (
        "Race final",
        [["Gull", 1204], ["Tern", 17.5]],
    )
    assert not read.ask.prompts


@pytest.mark.parametrize(
    ("question", "is_missed"),
    [("How many boats need paint?", False), ("Which boats may race, by the video?", True)],
)
def test_a_question_about_something_else_gets_no_rule(read, question, is_missed):
    found = read((RULE, ""), question=question, reply=None)
    assert (found.conditions, found.listing, bool(found.doubts)) == ((), None, is_missed)


def stand(read, *cards):
    """Each card is one slide's line, with the model's reading of it."""
    replies = iter(reply for _, reply in cards)
    slides = [
        (f"Harbour\nPart {n}\n\nWinter berth\n{line}\nFee | none", "") for n, (line, _) in enumerate(cards)
    ]
    return read(*slides, reply=lambda text: next(replies))


@pytest.mark.parametrize(
    ("cards", "wanted"),
    [
        (
            [
                ("Checked | 2024-01-01 to 2024-06-30", "checked BETWEEN '2024-01-01' AND '2024-06-30'"),
                ("End | moved to 2024-09-30", "checked becomes '2024-09-30'"),
            ],
            ["checked >= '2024-01-01'", "checked <= '2024-09-30'"],
        ),
        (
            [("Hull | wood or steel", "hull IN ('wood', 'steel')"), ("Excluded | steel", "hull != 'steel'")],
            ["hull = 'wood'"],
        ),
        (
            [("Weight | 500 to 2 thousand", "weight_kg BETWEEN 500 AND 2000")],
            ["weight_kg >= 500", "weight_kg <= 2000"],
        ),
        (
            [("Least weight | 500 kg\nMost weight | 900 kg", "weight_kg >= 500\nweight_kg <= 900")],
            ["weight_kg >= 500", "weight_kg <= 900"],
        ),
    ],
)
def test_bounds_and_lists(read, cards, wanted):
    assert list(map(str, stand(read, *cards).conditions)) == wanted


def test_alternatives_and_what_was_left_unread_are_doubted(read):
    assert (
        "alternatives" in stand(read, ("wood, or over 9 years", "hull = 'wood' OR age_years > 9")).doubts[0]
    )
    assert "not all" in stand(read, *[("Hull | wood", "hull = 'wood'")] * 9).doubts[0]


def test_tiles_are_a_row(read):
    shown = "Harbour\nStorm losses\n\nBoats\n12\n\nCost\n3,400"
    table = read(
        (shown, ""), question="What did the storm losses cost, by the video?", reply=""
    ).listing.table
    assert (table.columns, table.rows) == (["boats", "cost"], [[12, 3400]])


def test_a_slides_table_may_have_years_above_and_a_total_below(read):
    shown = "Harbour\nRace points\n\nBoat | 2023 | 2024\nGull | 1 | 5\nTern | 2 | 7\nAll | 3 | 12"
    table = read((shown, ""), question="What are the race points in the video?").listing.table
    assert (table.columns, table.rows) == (["boat", "2023", "2024"], [["Gull", 1, 5], ["Tern", 2, 7]])


@pytest.mark.parametrize(
    ("last", "is_kept", "is_doubted"),
    [
        ("Skua | 30", True, True),
        ("Skua | 31", True, False),
        ("All boats | 30", False, False),
        ("All Hands | 12", True, False),
        ("Total | 31", False, False),
        ("Total | 12", True, True),
    ],
)
def test_a_last_row_is_dropped_only_if_both_its_label_and_its_figure_are_a_totals(
    read, last, is_kept, is_doubted
):
    shown = f"Harbour\nRace points\n\nBoat | Points\nGull | 10\nTern | 20\n{last}"
    found = read((shown, ""), question="What are the race points in the video?")
    assert len(found.listing.table.rows) == 2 + is_kept
    assert any("may be the total" in doubt for doubt in found.doubts) == is_doubted

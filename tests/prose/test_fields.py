"""A document's own fields, the ways it refers to its records, and the doubts about their cells."""

import re

import pytest

NAMES = ["Red Hen", "Big Maud", "Old Smoke", "Tall Tom", "Grey Goose", "Long Meg"]
FUELS = ["wood", "gas", "coal"] * 2
KILNS = [
    "# The kilns",
    *(f"We fire {name} (K{n}) with {FUELS[n - 1]} since {1960 + n}." for n, name in enumerate(NAMES, 1)),
    "# Loads",
    *(f"K{n} takes {n}00 kg." for n in range(1, 7)),
]


def naming(text):
    """Names what it is shown, and proposes one category that the text bears out and one that it does not."""
    if "Name the columns of" not in text:
        return re.search("|".join(FUELS), text)[0] if "fuel of" in text else "none"
    called = {"K1": "kiln_id", "Red": "kiln_name", "1961": "lit_in_year", "100": "load_in_kg"}
    lines = text.partition("Name the columns of:\n")[2].splitlines()
    named = [f"{line} = {called[re.match(r'[^ ,]+', line)[0]]}" for line in lines]
    return "\n".join([*named, "Categories:", "wood, gas, coal = fuel", "brick, stone, clay = walls"])


@pytest.fixture
def kilns(helper, document, script):
    return helper(document(*KILNS), script(naming), cell_by_cell=True)


def test_the_fields_come_from_the_document_whatever_the_question(kilns):
    columns = kilns.suggest_table("Which kiln is oldest?", "report", samples={"kiln": ["K1", "K3"]})
    assert columns == kilns.suggest_table("What does Red Hen burn?", "report", samples={"kiln": ["K2"]})
    table = kilns.call(mode="table", columns=columns).tables["report"]
    assert table.columns == ["kiln", "kiln_name", "lit_in_year", "fuel", "load_kg"]
    assert table.rows[1] == ["K2", "Big Maud", 1962, "gas", 200]


def test_a_figure_is_given_in_the_questions_unit(kilns):
    columns = kilns.suggest_table("What is each load, in tonnes?", "report")
    assert kilns.call(mode="table", columns=columns).tables["report"].rows[2][-1] == 0.3


def test_a_question_about_something_else_needs_no_table(kilns):
    assert kilns.suggest_table("Who sold the most mugs?", "report", samples={"mugs_sold": [3]}) is None


def test_a_bare_request_gets_the_documents_fields(kilns):
    assert "load_kg" in kilns.call("What does each take?", mode="table").tables["report"].columns


def test_a_record_is_followed_by_its_name_a_part_of_it_or_an_ordinal(helper, document):
    loads = [
        "Red Hen takes 1 kg.",
        "We load Maud with 2 kg.",
        "The third kiln takes 3 kg.",
        "The fourth kiln takes 4 kg.",
        "The fifth kiln takes 5 kg.",
        "K6 takes 6 kg.",
    ]
    result = helper(document(*KILNS[:8], *loads), cell_by_cell=True).call(columns="kiln_id, load_kg")
    assert result.tables["report"].rows == [[f"K{n}", n] for n in range(1, 7)]
    assert (result.coverage, result.doubts) == (
        "report was read from doc/report.md: 6 records, with 6 of 6 cells filled.",
        {},
    )


def test_a_number_beside_a_name_is_an_id_and_a_title_may_lose_its_capitals(helper, document):
    paragraphs = [
        *(
            f'Play {n} is "{title}".'
            for n, title in ((101, "Salt Road"), (102, "Iron Gate"), (103, "Glass Sea"))
        ),
        'Then came "The Last Cobbler" (104).',
        "# Lengths",
        *(f"Play {n} runs {n - 60} minutes." for n in (101, 102, 103)),
        "We gave the cobbler 70 minutes.",
    ]
    result = helper(document(*paragraphs), cell_by_cell=True).call(columns="play_id, length_minutes")
    assert result.tables["report"].rows == [[101, 41], [102, 42], [103, 43], [104, 70]]


@pytest.mark.parametrize(
    ("sentence", "cell", "doubt"),
    [
        ("T7 worked for 90 minutes.", None, "was not found for T7"),
        ("T7 has 4,000 people.", 4000, "is far from the others for T7"),
        ("The size of T7 is not known.", None, None),
    ],
)
def test_a_cell_is_checked_against_its_column(helper, document, script, sentence, cell, doubt):
    paragraphs = [*(f"T{n} has 1{n} people." for n in range(1, 7)), sentence]
    ask = script(lambda text: (re.search(r"T(\d)\?", text) and re.search(r"\d\d+", text)[0]) or "not stated")
    result = helper(document(*paragraphs), ask, cell_by_cell=True).call(columns="id, head_count")
    assert result.tables["report"].rows[-1] == ["T7", cell]
    assert list(result.doubts.values()) == [f"in doc/report.md, head_count {doubt}"] * bool(doubt)


def test_sentences_after_a_mention_belong_to_its_record_and_stock_ones_to_none(helper, document):
    def about(n, value):
        return f"We visited K{n}. {value} Parking is 300 m away."

    paragraphs = [
        "# Heights",
        " ".join(about(n, f"It stands {n} m tall.") for n in (1, 2, 3)) + " The confirmed height is 3.5 m.",
        "# Loads",
        " ".join(about(n, f"It takes {n}0 kg.") for n in (1, 2, 3)),
        "# Errata",
        "For K1 the figure should read 2, not 10.",
    ]
    result = helper(document(*paragraphs), cell_by_cell=True).call(columns="kiln_id, height_m, load_kg")
    assert result.tables["report"].rows == [["K1", 1, 2], ["K2", 2, 20], ["K3", 3.5, 30]]


def test_records_that_only_go_by_ordinals(helper, document):
    words = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
    paragraphs = [f"The {word} play runs {n}5 minutes." for n, word in enumerate(words, 1)]
    result = helper(document(*paragraphs), cell_by_cell=True).call(columns="play_no, length_minutes")
    assert result.tables["report"].rows == [[n, 10 * n + 5] for n in range(1, 11)]


def test_chinese_names_that_recur_in_every_section_are_the_records(helper, document):
    names = ["润泰", "康源", "永谷", "兴禾", "金田", "瑞丰"]
    paragraphs = [
        *("# 面积", *(f"经测量，{name}合作社的面积是{n}0亩。" for n, name in enumerate(names, 1))),
        *("# 收入", *(f"年终{name}社共入账{n}万元。道路正在拓宽。" for n, name in enumerate(names, 1))),
    ]
    result = helper(document(*paragraphs), cell_by_cell=True).call(columns="名称, area_mu, income_yuan")
    wanted = [[f"{name}合作社", 10 * n, 10_000 * n] for n, name in enumerate(names, 1)]
    assert result.tables["report"].rows == wanted


def test_a_category_is_asked_for_once_a_value_and_an_addendum_replaces_it(helper, document, script):
    paragraphs = [f"K{n} is fired with {FUELS[n % 3]}." for n in range(1, 31)]
    paragraphs += ["# Errata", "The fuel of K3, given as wood, is now confirmed as gas."]
    ask = script(lambda text: re.search("|".join(FUELS), text)[0])
    rows = (
        helper(document(*paragraphs), ask, cell_by_cell=True).call(columns="id, fuel").tables["report"].rows
    )
    assert [fuel for _, fuel in rows] == ["gas" if n == 3 else FUELS[n % 3] for n in range(1, 31)]
    assert len(ask.prompts) <= 6

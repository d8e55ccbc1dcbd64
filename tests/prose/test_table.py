import json
import re

import pytest

from prose.errors import ProseError

KILNS = [
    "# The kilns",
    "Red Hen (K1) burns wood and dates from 1961. Big Maud, or K2, a gas kiln, was finished in 1974.",
    "The car park holds 40 vans.",
    "The coal kiln K3 is called Old Smoke and went up in 1988.",
    "# Loads",
    "K1 takes 2.5 tonnes, while 800 kg fill K2. K3 was estimated at 4 tonnes; it takes three tonnes.",
    "# Repairs",
    "All sums are in thousands of dollars.",
    "We spent 12 on K1 and 7.5 on K2. The bill for K3 is not yet known.",
    "# Erratum",
    "The repairs to K1, done by 3 masons, in fact came to 21.",
]
COLUMNS = "kiln_id, kiln_name, fuel (wood, gas or coal), built_year, load_kg, repairs_usd"
ROWS = [
    ["K1", "Red Hen", "wood", 1961, 2500, 21000],
    ["K2", "Big Maud", "gas", 1974, 800, 7500],
    ["K3", "Old Smoke", "coal", 1988, 3000, None],
]
AS_WRITTEN = {
    "K1": ["Red Hen", "wood", "1961", "2.5 tonnes", "21"],
    "K2": ["big maud", "Gas", 1974, "800", "7.5"],
    "K3": ["Old Smoke", "coal", "1988", "3000", None],
}


def as_written(text):
    values = AS_WRITTEN[re.search(r"The record: (\w+)", text)[1]]
    names = ["kiln_name", "fuel", "built_year", "load_kg", "repairs_usd"]
    return f"```json\n{json.dumps(dict(zip(names, values, strict=True)))}\n```"


@pytest.fixture
def extract(helper, document):
    def run(paragraphs, columns, ask=None, **options):
        result = helper(document(*paragraphs), ask, **{"cell_by_cell": True} | options).call(
            mode="table", columns=columns
        )
        return result.tables["report"].rows

    return run


def own_name(text):
    return re.search(r"name of (.+)\?", text)[1]


def test_code_fills_plain_cells_and_reports_the_gaps(helper, document, script):
    kilns = helper(document(*KILNS), script(own_name), cell_by_cell=True)
    result = kilns.call(mode="table", columns=COLUMNS, name="my kilns")
    assert list(result.tables) == ["my_kilns", "my_kilns_sources"]
    assert result.tables["my_kilns"].rows == ROWS
    assert ["K1", "repairs_usd", KILNS[-1], "paragraph 11"] in result.tables["my_kilns_sources"].rows
    assert "repairs_usd was not found, and is NULL, for K3." in result.text


def test_a_strong_model_reads_each_record_once_and_code_converts(extract, script):
    ask = script(as_written)
    assert extract(KILNS, COLUMNS, ask, cell_by_cell=False) == ROWS
    assert [len(prompt.json_schema["required"]) for prompt in ask.prompts] == [5, 5, 5, 1]  # and the gap
    assert not any("car park" in text for text in ask.asked)


@pytest.mark.parametrize("wrong", ["950", "2.5 tonnes", ""])
def test_an_invented_borrowed_or_skipped_value_is_asked_again_and_never_kept(extract, script, wrong):
    def stubborn(text):
        return as_written(text).replace("800", wrong)

    def humble(text):
        return as_written(text) if "Read them again" in text else stubborn(text)

    assert extract(KILNS, "kiln_id, load_kg", script(humble), cell_by_cell=False)[1] == ["K2", 800]
    assert extract(KILNS, "kiln_id, load_kg", script(stubborn), cell_by_cell=False)[1] == ["K2", None]


def test_a_model_that_answers_for_every_record_it_sees_is_heard_on_the_right_one(extract, script):
    everyone = json.dumps([dict(zip(["kiln_id", "load_kg"], row[::4], strict=True)) for row in ROWS])
    rows = extract(KILNS, "kiln_id, load_kg", script(everyone), cell_by_cell=False)
    assert rows == [row[::4] for row in ROWS]


def test_a_choice_that_the_text_contradicts_is_refused(extract, script):
    rows = extract(KILNS, "kiln_id, fuel (wood, gas or coal)", script('{"fuel": "gas"}'), cell_by_cell=False)
    assert [fuel for _, fuel in rows] == [None, "gas", None]


@pytest.mark.parametrize(
    ("paragraphs", "column", "value"),
    [
        (["P1 was entered as 96 kg. This was later amended to 69 kg."], "weight_kg", 69),
        (["P1 is 69 kg (previously reported as 96 kg)."], "weight_kg", 69),
        (["P1 was initially put at 96 kg, but the final figure is 69 kg."], "weight_kg", 69),
        (["P1 is 96 kg.", "# Corrections", "P1 is 69 kg, not 96 kg."], "weight_kg", 69),
        (["P1初报96公斤，更正为69公斤。"], "weight_kg", 69),
        (["P1 was initially logged as 96 kg, then corrected to 69 kg."], "initial_weight_kg", 96),
        (["P1 is 96 kg, and its height was corrected to 169 cm."], "weight_kg", 96),
        (["P1 is 96 kg, and the target is now 69 kg."], "weight_kg", 96),
    ],
)
def test_a_plain_correction_overrules_a_model_that_gives_the_first_figure(
    extract, script, paragraphs, column, value
):
    text = ["P2 is 50 kg.", "P3 is 60 kg.", *paragraphs]
    rows = extract(text, ["id", column], script(json.dumps({column: 96})), cell_by_cell=False)
    assert dict(rows)["P1"] == value


@pytest.mark.parametrize(
    "correction",
    [
        "Depot 3 was first reported with 43 staff; an audit corrected this to 77.",
        "Depot 3 in fact has 77 staff.",
        "For Depot 3, the figure of 43 was a mistake; it is 77.",
        "The figure for Depot 3 was corrected from 43 to 77.",
    ],
)
def test_a_correction_shows_which_of_two_counts_it_means(extract, script, correction):
    paragraphs = [*(f"Depot {n} has 4{n} staff and 2{n} vans." for n in (1, 2, 3)), correction]
    ask = script(json.dumps([{"id": f"Depot {n}", "staff": 40 + n, "vans": 20 + n} for n in (1, 2, 3)]))
    assert extract(paragraphs, "id, staff, vans", ask, cell_by_cell=False)[2] == [3, 77, 23]


def test_a_correction_of_a_like_attribute_does_not_overrule_the_model(extract, script):
    paragraphs = [f"T{n} has salt at 9 mg/L and iron at {n} mg/L." for n in (1, 2)]
    paragraphs.append("T3 has salt at 9 mg/L, and its iron was corrected to 3 mg/L.")
    rows = extract(paragraphs, "id, salt", script('{"salt": "9 mg/L"}'), cell_by_cell=False)
    assert [salt for _, salt in rows] == [9, 9, 9]


def test_a_likely_correction_is_put_to_the_model(extract, script):
    ask = script(lambda text: as_written(text).replace('"21"', '"21"' if "again" in text else '"12"'))
    assert extract(KILNS, "kiln_id, repairs_usd", ask, cell_by_cell=False)[0] == ["K1", 21000]


def test_a_correction_changes_only_the_figure_it_is_about(extract, script):
    def reply(text):
        figures = {"seats": [40, 55, 60, 90], "rent": [900, "1,200", 700, 950]}
        column, room = re.search(r"is the (\w+).* of R(\d)", text).groups()
        return str(figures[column][int(room) - 1])

    paragraphs = [
        *("# Seats", "We seat 40 in R1, 55 in R2, 60 in R3 and 90 in R4."),
        *("# Rent", "The rent is 900 for R1, 1,200 for R2, 700 for R3 and 950 for R4."),
        *("# Notes", "By mistake one invoice was left out; R1 pays 990."),
    ]
    assert extract(paragraphs, {"id": "", "seats": int, "rent": int}, script(reply))[0] == ["R1", 40, 990]


def test_the_model_breaks_a_tie_among_what_the_text_holds(extract, script):
    ask = script("1994")
    paragraphs = ["P1 was ordered in 1991 and opened in 1994.", "P2 opened in 2001.", "P3 opened in 2010."]
    assert extract(paragraphs, "id, opened_year", ask) == [["P1", 1994], ["P2", 2001], ["P3", 2010]]
    assert [prompt.pattern for prompt in ask.prompts] == ["(1991|1994)"]


def test_probes_teach_code_what_a_column_looks_like(extract, script):
    towns = ["Ayr", "Bath", "Ayr", "Bath", "Ayr", "Bath"]
    ask = script(lambda text: re.search("Ayr|Bath", text)[0])
    rows = extract([f"S{n} trades in {town} with 4 tills." for n, town in enumerate(towns)], "id, town", ask)
    assert [town for _, town in rows] == towns
    assert len(ask.prompts) == 2


@pytest.mark.parametrize(
    ("sentence", "columns", "value"),
    [
        ("P1 rose from 4 tonnes to 6 tonnes.", "load_t", 6),
        ("P1 holds 6 tonnes, up from 4 tonnes.", "load_t", 6),
        ("P1, initially logged as 4 kg, was corrected to 6 kg.", "load_kg", 6),
        ("P1 runs for two and a half years.", "term_months", 30),
        ("P1 scored 0.35.", "score_pct", 35),
        ("P1 scored 0.35%.", "score_pct", 0.35),
        ("P1 scored 35%.", "score_ratio", 0.35),
        ("P1的收入原定1亿元，实为1.2亿元。", "收入_万元", 12000),
        ("P1 opened on the 3rd of May, 2020.", "opening_date", "2020-05-03"),
        ("P1 weighs 10 pounds.", "weight_kg", 4.5359237),
        ("P1 has had 1850 visitors since 2019.", "visitor_count", 1850),
        ("P1 opened on 2020-05-03.", "opening_year", 2020),
        ("P1 cost €500.", "cost_usd", None),
        ("P1 runs for five years, including a 6-month pause.", "term_months", 60),
        ("P1 could not be weighed on the scale (rated to 150 kg).", "weight_kg", None),
        ("P1 has no salt reading at all. Its iron is 3 mg/L.", "salt (mg/L)", None),
        ("P1 came on 2 April 2021.", "age (years)", None),
        ("P1 pays 675 basis points.", "rate_pct", 6.75),
        ("P1 was initially 4 kg, and is now 6 kg.", "initial_load_kg", 4),
        ("P1 took two and a quarter hours.", "length_minutes", 135),
        ("P1 holds three dozen jars.", "jar_count", 36),
        ("P1产茶1.2万斤。", "output_kg", 6000),
        ("Acme Dairy (P1) was renamed Bell Farms.", "holder_name", "Bell Farms"),
        ("P2 and P1 each hold 9 kg.", "load_kg", 9),
        ("9 kg fill P2, and P1 holds 5 kg.", "load_kg", 5),
    ],
)
def test_one_cell(extract, script, sentence, columns, value):
    assert dict(extract([sentence], ["id (such as P1)", columns], script("not stated")))["P1"] == value


def test_the_model_tells_a_records_own_name_from_another(extract, script):
    paragraphs = ["Acme Dairy holds P1; its guarantor is Bell Bank."]
    assert extract(paragraphs, "id (such as P1), holder_name", script("Acme Dairy")) == [["P1", "Acme Dairy"]]


def test_mixed_units_are_made_one_and_named(helper, document, script):
    ask = script(lambda text: {"1": "2 km", "2": "500 m", "3": "4 km"}[text[-2]])
    result = helper(document("P1 is 2 km. P2 is 500 m. P3 is 4 km."), ask, cell_by_cell=True).call(
        columns=["length"]
    )
    assert result.tables["report"].rows == [["P1", 2], ["P2", 0.5], ["P3", 4]]
    assert "length is in km." in result.text


def test_numbered_records_under_changing_labels(extract):
    paragraphs = [f"Patient {n} is 170 cm tall." for n in (7, 12, 31)] + [
        f"In chart {n} we find {n + 50} kg." for n in (31, 7, 12)
    ]
    assert extract(paragraphs, "patient_id, weight_kg") == [[7, 57], [12, 62], [31, 81]]


@pytest.mark.parametrize(
    ("sentence", "key"),
    [
        ("The sample {n} is in Room {m}. It weighs {m} kg.", "sample_id"),
        ("We tagged it as ewe {n} at {m} kg.", "tag_no (such as 7)"),
        ("档案号为{n}的样本重{m}公斤。", "archive_no"),
    ],
)
def test_the_label_of_the_ids_is_told_from_others(extract, sentence, key):
    paragraphs = [sentence.format(n=n, m=n + 50) for n in (7, 8, 9)]
    assert extract(paragraphs, [key, "weight_kg"]) == [[7, 57], [8, 58], [9, 59]]


def test_a_chinese_record_is_followed_by_its_name(extract, script):
    paragraphs = [
        "东山茶厂（T1）很老。",
        "西湖酒厂（T2）很新。",
        "南海盐场（T3）很大。",
        "西湖酒厂占地30亩。",
    ]
    assert extract(paragraphs, "id, area_mu", script(lambda text: text[6:10])) == [
        ["T1", None],
        ["T2", 30],
        ["T3", None],
    ]


def test_names_that_recur_in_every_section_are_the_records(extract, script):
    names = ["Red Hen", "Big Maud", "Potter's Joy", "Old Smoke", "Tall Tom"]
    paragraphs = ["# Places", *(f"I'm told that {name} is in Ayr." for name in names)]
    paragraphs += ["# Loads", *(f"{name} takes 2 kg." for name in names)]
    assert extract(paragraphs, "name, load_kg") == [[name, 2] for name in names]
    skipping = script('[{"name": "Red Hen", "load_kg": 2}]')
    assert [name for name, _ in extract(paragraphs, "name, load_kg", skipping, cell_by_cell=False)] == names


def test_a_column_that_holds_the_ids_is_the_key(helper, document, script):
    ask = script(lambda text: json.dumps({"unit": re.search(r"record: (\S+)", text)[1]}))
    result = helper(document(*(f"U-{n} is here." for n in range(9))), ask).call(columns=["unit"])
    assert result.tables["report"].columns == ["unit"]


def test_a_code_that_is_an_attribute_is_not_a_record(extract):
    paragraphs = [f"The ship under ID {n} has the flag code {n - 1} and the owner ID 40." for n in (7, 8, 9)]
    assert extract(paragraphs, ["ship_id"]) == [[7], [8], [9]]


def test_an_opaque_key_that_is_a_link_is_a_value(extract, script):
    paragraphs = [f"Budget recAbCdEfGh{n}x pays for the event recZyXwVuTs{n}q." for n in range(3)]
    ask = script(lambda text: json.dumps({"event": re.search(r"recZ\w+", text)[0]}))
    rows = extract(paragraphs, "budget_id, event", ask, cell_by_cell=False)
    assert rows == [[f"recAbCdEfGh{n}x", f"recZyXwVuTs{n}q"] for n in range(3)]


def test_like_figures_for_different_attributes_are_left_to_the_model(extract, script):
    paragraphs = [
        "T1 has salt at about 9 mg/L, and its iron was corrected to 2 mg/L.",
        "T2 has salt at 7 mg/L and iron at 3 mg/L.",
        "T3 has salt at 8 mg/L and iron at 1 mg/L.",
        "T4 has iron at 5 mg/L. Its salt is unknown.",
    ]
    ask = script(lambda text: re.search(r"\d mg/L", text)[0])
    assert [salt for _, salt in extract(paragraphs, "id, salt (mg/L)", ask)] == [9, 7, 8, None]


def test_a_value_beside_the_record_is_confirmed_by_the_model(extract, script):
    paragraphs = ["M1 is 30 m tall. The next reaches 45 m. It is M2. M3 is 20 m tall."]
    assert extract(paragraphs, "id, height_m", script("45 m")) == [["M1", 30], ["M2", 45], ["M3", 20]]


@pytest.mark.parametrize("cell_by_cell", [True, False])
def test_a_name_that_sounds_numeric_may_hold_text(extract, script, cell_by_cell):
    paragraphs = [f"S{n} lies in Soho." for n in range(3)]
    rows = extract(paragraphs, "id, area", script('{"area": "Soho"}'), cell_by_cell=cell_by_cell)
    assert [area for _, area in rows] == ["Soho"] * 3


def test_a_missing_figure_does_not_stop_the_search_for_a_text(extract, script):
    paragraphs = ["K1 burns logs. Its load is unknown.", "K2 burns gas.", "K3 burns gas."]
    assert extract(paragraphs, "id, fuel (wood or gas)", script("wood"))[0] == ["K1", "wood"]


def test_records_under_their_own_headings(extract):
    paragraphs = [
        text for n in (1, 2, 3) for text in (f"# Site S{n}", "It is quiet.", f"It covers {n} acres.")
    ]
    assert extract(paragraphs, "site_id, area_acres") == [["S1", 1], ["S2", 2], ["S3", 3]]


@pytest.mark.parametrize("cell_by_cell", [True, False])
def test_records_without_ids_go_by_the_names_that_the_text_bears_out(extract, script, cell_by_cell):
    def reply(text):
        if record := re.search(r"The record: (\w+)", text):
            return json.dumps({"height_cm": {"Ida": "1.6 m", "Bo": "181 cm"}[record[1]]})
        return '{"names": ["Ida Marsh", "Bo Lund", "Marsh", "Nobody Here"]}'

    paragraphs = ["Ida Marsh rows with Bo Lund.", "Marsh stands 1.6 m, and Lund is 181 cm."]
    rows = extract(paragraphs, "name, height_cm", script(reply), cell_by_cell=cell_by_cell)
    assert rows == [["Ida Marsh", 160], ["Bo Lund", 181]]


def test_many_records_in_several_sections(extract, script):
    def reply(text):
        n = int(re.search(r"The record: U-(\d+)", text)[1])
        return json.dumps({"weight": f"{n} kg", "colour": "teal", "opened": "May 1, 2020"})

    sections = ["U-{0} weighs {0} kg.", "U-{0} is painted teal.", "U-{0} opened on May 1, 2020."]
    paragraphs = [section.format(n) for section in sections for n in range(1, 61)]
    rows = extract(
        paragraphs, "unit_id, weight, colour, opened", script(reply), cell_by_cell=False, workers=8
    )
    assert rows == [[f"U-{n}", n, "teal", "2020-05-01"] for n in range(1, 61)]


def test_too_many_records_are_refused_before_any_call(extract):
    with pytest.raises(ProseError, match="1001 records"):
        extract([f"U-{n} is here." for n in range(1001)], "unit_id, colour")


def test_the_same_inputs_give_the_same_prompts(extract, script):
    first, second = script(as_written), script(as_written)
    extract(KILNS, COLUMNS, first, cell_by_cell=False, workers=1)
    extract(KILNS, COLUMNS, second, cell_by_cell=False, workers=3)
    assert sorted(map(repr, first.prompts)) == sorted(map(repr, second.prompts))


def test_a_failing_model_fails_the_call(extract, script):
    with pytest.raises(ZeroDivisionError):
        extract(KILNS, COLUMNS, script(lambda text: 1 / 0), cell_by_cell=False)

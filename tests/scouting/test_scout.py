import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scouting import sample
from scouting.briefing import Briefing
from scouting.render import describe, render
from scouting.scout import scout


def claims(holder, kind):
    return [finding.claim for finding in holder.findings if finding.kind == kind]


@pytest.mark.parametrize(
    ("name", "values", "kind", "said"),
    [
        ("born", ["25/12/2020", "01/02/2019"], "dates", "D/M/YYYY, 2019-02-01 to 2020-12-25"),
        ("born", ["12/25/2020 10:00", "1/2/2019"], "dates", "M/D/YYYY, 2019-01-02 to 2020-12-25"),
        ("born", ["03/04/2020", "01/02/2019"], "dates", "may be D/M/YYYY or M/D/YYYY"),
        ("aired", ["November14,2008", "May 1, 2007"], "dates", "2007-05-01 to 2008-11-14"),
        ("成立", ["2020年3月4日", "2019年12月1日"], "dates", "2019-12-01 to 2020-03-04"),
        ("trade_date", [20200304, 20191201], "dates", "YYYYMMDD, 2019-12-01"),
        (
            "born",
            ["2020-01-02", "25/12/2020", "2020-01-03"],
            "dates",
            "mixed forms: '2020-01-03', '25/12/2020'",
        ),
        ("created_at", [1_700_000_000_000, 1_600_000_000_000], "dates", "Unix milliseconds"),
        ("营业收入(万元)", [1.5, 20.0], "unit", "units of 10,000"),
        ("市值_亿", [1.5, 20.0], "unit", "units of 100,000,000"),
        ("sales (thousands)", [1, 20], "unit", "units of 1,000"),
        ("churn_rate", [0.1, 0.25], "unit", "ratio"),
        ("growth_pct", [10.0, 2.5], "unit", "percent"),
        ("规模", ["1.5万", "2亿"], "unit", "mixed units: '1.5万', '2亿'"),
        ("power", ["130", "95", "null"], "numbers-as-text", "CAST"),
        ("depth", [3.5, -999.0, 2.0], "sentinel", "-999"),
        ("age", [30, 41, 9999], "sentinel", "9999"),
        ("age", [30, 41, 7, -1], "sentinel", "-1"),
        ("until", ["2020-01-02", "9999-12-31"], "sentinel", "9999-12-31"),
        ("city", ["Oslo", "N/A"], "sentinel", "'N/A'"),
        ("tags", ['["a"]', "[]", "[]", '["a", "b"]'], "json", "of 'a', 'b'; 50% are empty"),
        ("tags", ['["a", "\\ud800", 99999999999999999999]'], "json", "of 'a'"),
        ("extra", ['{"size": 1}'], "json", "'size'"),
        ("city", ["New York", "New York", "new-york", "Lima"], "variants", "'New York' = 'new-york'"),
        ("city", ["Oslo ", "Lima"], "variants", "trim()"),
    ],
)
def test_column_findings(brief, name, values, kind, said):
    (claim,) = claims(brief({"t": {name: values}}).tables[0].columns[0], kind)
    assert said in claim


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("day", ["2020-01-02", "2021-03-04 10:00:00"]),
        ("price", [899, 950, 999]),
        ("change", [-1, 0, 1, 2]),
        ("zip", ["01234", "99501"]),
        ("cases_per_million", [1.5, 20.0]),
        ("hourly_rate", [15.5, 40.0]),
        ("serial", [20200304, 20191201]),
        ("grade", ["A", "A-", "A+"]),
        ("version", ["1.10", "11.0", "x"]),
    ],
)
def test_ordinary_columns_have_no_findings(brief, name, values):
    assert brief({"t": {name: values}}).tables[0].columns[0].findings == []


@pytest.mark.parametrize(
    ("columns", "key"),
    [
        ({"name": ["a", "b", "c"], "pet_id": [1, 2, 3]}, ["pet_id"]),
        ({"a_id": [1, 1, 2], "b_id": [1, 2, 1], "note": ["x", "y", "z"]}, ["a_id", "b_id"]),
        ({"city": ["a", "a", "b"], "price": [1.5, 2.5, 3.5]}, []),
        ({"order_id": [7, 7, 8], "qty": [1, 2, 2], "line": [1, 2, 1]}, ["order_id", "line"]),
        ({"id": [1, 2, None]}, []),
    ],
)
def test_keys(brief, columns, key):
    assert brief({"t": columns}).tables[0].key == key


def test_duplicate_rows_are_counted(brief):
    (table,) = brief({"t": {"id": [1, 1, 1, 2], "x": ["a", "a", "a", None]}}).tables
    assert claims(table, "duplicates") == ["2 of 4 rows are exact duplicates"]


def test_an_id_that_nearly_is_the_key(brief):
    (table,) = brief({"t": {"id": [*range(20), 3], "x": list(range(21))}}).tables
    assert (table.key, claims(table, "duplicates")) == ([], ["a few id values repeat"])


def test_a_total_copied_onto_each_line_is_flagged(brief):
    orders = [n // 3 for n in range(30)]
    (table,) = brief(
        {"t": {"order_id": orders, "total": [n * 7.5 for n in orders], "price": list(range(30))}}
    ).tables
    assert claims(table, "repeated") == [
        "total: the same on every row of one order_id; a sum counts the repeats"
    ]


def test_snapshots(brief):
    days = ["2024-01-31"] * 3 + ["2024-02-29"] * 3
    (table,) = brief({"t": {"账户": ["a", "b", "c"] * 2, "日期": days, "余额": list(range(6))}}).tables
    assert table.key == ["账户", "日期"]
    assert "once per 日期" in claims(table, "snapshot")[0]


def test_nulls_that_follow_a_category(brief):
    columns = {"state": ["open", "paid"] * 5, "paid": [None, 5] * 5, "bank": [None, "x"] * 5}
    assert claims(brief({"t": columns}).tables[0], "nulls") == [
        "paid, bank: null exactly where state is 'open'"
    ]


def test_look_alike_tables_say_how_they_differ(brief):
    old = {"id": [1, 2], "day": ["2020-01-01", "2020-01-02"], "x": [5, 6]}
    new = {"id": [1, 2, 3], "day": ["2020-01-01", "2020-01-02", "2021-01-01"], "x": [5, 7, 8], "y": [0, 0, 0]}
    assert claims(brief({"sales": new, "sales_old": old}).tables[0], "look-alike") == [
        "looks like sales_old, which has 2 rows, 1 of them also here; no y; day '2020-01-01' to '2020-01-02'"
    ]


def test_look_alike_columns(brief):
    grams = list(range(100, 1100, 100))
    columns = {"mass_g": grams, "mass_kg": [g / 1000 for g in grams], "checked": [*grams[:9], 5]}
    found = [claims(column, "look-alike") for column in brief({"t": columns}).tables[0].columns]
    assert found == [[], ["about 0.001 times mass_g"], ["equals mass_g in 90% of rows"]]


def test_a_measure_named_alike_across_a_join(brief):
    briefing = brief(
        {"lines": {"item_id": [1, 1, 2, 2], "price": [5, 4, 9, 9]}, "items": {"id": [1, 2], "price": [5, 9]}}
    )
    assert claims(briefing.tables[0].columns[1], "look-alike") == [
        "differs from items.price in 25% of joined rows"
    ]


@pytest.fixture(params=["exact profile", "estimated profile"])
def small_samples(request, monkeypatch):
    monkeypatch.setattr(sample, "MOST_ROWS", 200)
    if request.param == "estimated profile":
        monkeypatch.setattr(sample, "EXACT_ROWS", 500)


@pytest.mark.usefixtures("small_samples")
@pytest.mark.parametrize("script", ["", "CREATE VIEW v AS SELECT * FROM t"])
def test_what_the_sample_misses_is_never_claimed(brief, script):
    kinds = ["common"] * 4000
    kinds[2345] = "rare"
    columns = {"almost_id": [*range(3999), 1777], "true_id": list(range(0, 8000, 2)), "kind": kinds}
    table = brief({"t": columns}, script).tables[-1]
    assert table.key == ["true_id"]
    assert (table.columns[2].values, table.columns[2].complete) == (["common", "rare"], True)
    assert not table.columns[0].complete


@pytest.mark.usefixtures("small_samples")
@pytest.mark.parametrize(("last", "key"), [(39, ["a_id", "b_id"]), (38, [])])
def test_a_key_of_two_columns_is_checked_beyond_the_sample(brief, last, key):
    columns = {"a_id": [n // 40 for n in range(4000)], "b_id": [*(n % 40 for n in range(3999)), last]}
    assert brief({"t": columns}).tables[0].key == key


def test_a_key_too_large_to_check_is_only_probable(brief, monkeypatch):
    for name in ("MOST_ROWS", "EXACT_ROWS", "SORTED_ROWS"):
        monkeypatch.setattr(sample, name, 200)
    scattered, serial = brief(
        {"a": {"id": list(range(0, 2000, 2))}, "b": {"id": list(range(5, 1005))}}
    ).tables
    assert (scattered.key, serial.key) == ([], ["id"])
    assert [(finding.kind, finding.sampled) for finding in scattered.findings] == [("probable-key", True)]


def test_odd_databases(brief):
    script = """
        CREATE TABLE empty(a, b);
        CREATE TABLE w(k TEXT PRIMARY KEY, v) WITHOUT ROWID;
        INSERT INTO w VALUES ('a', x'00ff'), ('b', 9e999), ('c', 'text');
    """
    briefing = brief({'a."b': {"order": [1], 'x"y': [None]}}, script)
    assert Briefing.model_validate_json(briefing.model_dump_json()).tables[2].key == ["k"]
    assert '"a.""b" (1 row)\n  "order" INTEGER: always 1\n  "x""y" TEXT: all null' in render(
        briefing, "", 500
    )


def test_notes_reach_the_model(database):
    path, (profile,) = database({"t": {"x": [1, 2]}})
    profile.notes, profile.columns[0].notes = ["title: Sales"], ["separators removed"]
    briefing = scout(path, [profile])
    for text in (render(briefing, "", 500), describe(briefing, "t")):
        assert "title: Sales" in text
        assert "separators removed" in text


def test_scouting_is_repeatable_in_threads_and_writes_nothing(database):
    path, profiles = database({"users": {"id": list(range(6000))}, "clicks": {"user_id": [1, 1, 2]}})
    before = path.read_bytes()
    with ThreadPoolExecutor(3) as pool:
        (text,) = set(pool.map(lambda _: scout(path, profiles).model_dump_json(), range(3)))
    assert path.read_bytes() == before
    assert json.loads(text)["joins"][0]["left"] == "clicks.user_id"


NAMES = st.sampled_from(["id", "a_id", "b", "date", "rate", "code", "万", "_", "1"])
TEXTS = st.text(max_size=6) | st.from_regex(r"\[.{0,3}\]|\d{1,4}[-/]\d\d?[-/]\d{1,4}|\d+万?", fullmatch=True)
CELLS = [
    st.integers(-3, 3),
    st.integers(-(2**63), 2**63 - 1),
    st.floats(allow_nan=False),
    TEXTS,
    st.binary(max_size=2),
]
COLUMNS = st.one_of(
    st.lists(cells | st.none(), min_size=7, max_size=7) for cells in [*CELLS, st.one_of(CELLS)]
)


@given(
    st.dictionaries(st.sampled_from(["a", "b", "_"]), st.dictionaries(NAMES, COLUMNS, min_size=1, max_size=3))
)
def test_any_database_is_scouted_and_its_keys_are_true(brief, tables):
    briefing = brief(tables)
    for table in briefing.tables:
        assert table.name in describe(briefing, table.name)
        if table.key:
            assert len(set(zip(*(tables[table.name][name] for name in table.key), strict=True))) == 7

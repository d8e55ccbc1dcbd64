"""Small files in the manner of statistics offices, banks and web APIs."""

import json
import sqlite3
from contextlib import closing

import pytest

from runs.errors import HarnessError

CITIES = "city,amount\nOslo,10\nLima,20\nRome,35\n"


@pytest.mark.parametrize(
    "details",
    ["Report,Sales\nExported,2024-03-01\nUser,ann\n", "Account,12345678\nCurrency,EUR\n"],
)
def test_details_as_wide_as_a_two_column_table_become_notes(loaded, details):
    result = loaded(details + CITIES)
    assert result.names() == ["city", "amount"]
    assert result.rows() == [("Oslo", 10), ("Lima", 20), ("Rome", 35)]
    assert details.split(",")[0] in result.notes()


def test_details_may_be_followed_by_no_header(loaded):
    result = loaded(
        "Title,Prices\nUnit,%\nNext release,14 August 2024\nNotes,\n1989,5.2\n1990,7.0\n1991,7.5\n"
    )
    assert result.rows() == [(1989, 5.2), (1990, 7.0), (1991, 7.5)]


@pytest.mark.parametrize("header", ["Station,PM2.5", "Station,level"])
def test_rows_that_only_sound_like_details_stay(loaded, header):
    result = loaded(f"{header}\nStation A,1\nStation B,offline\nHarbour,3\nMill,7\nPark,5\nQuay,6\n")
    assert (result.names(), len(result.rows())) == (header.split(","), 6)


def test_key_figures_are_a_table_and_the_one_with_a_header_keeps_the_name(loaded):
    result = loaded('Reports,"2,600"\nLosses,987\nMedian,497\n,\nBy city,\n' + CITIES)
    assert result.names() == ["city", "amount"]
    assert result.rows("t_2") == [("Reports", 2600), ("Losses", 987), ("Median", 497)]


def test_a_summary_under_a_statement_is_not_its_rows(loaded):
    rows = "no,time,sum,kind\nA1,2024-01-01,12.5,out\nA2,2024-01-02,120.5,in\n"
    assert len(loaded(rows + "--------\n共2笔记录\n已收入:1笔,120.50元\n已支出:1笔,12.50元\n").rows()) == 2


def test_status_flags_and_margins_are_read_as_numbers(loaded):
    flagged = loaded({"t.tsv": "unit,geo\\TIME_PERIOD\t2020 \nPC,AT\t6.0 b\nPC,BE\t: c\nPC,CY\t7.5 \n"})
    assert flagged.rows() == [("PC,AT", 6.0), ("PC,BE", None), ("PC,CY", 7.5)]
    assert "status flags" in flagged.notes()
    assert loaded('a,b,c\n3.8(P),"±1,200",１２．５\n3.5,±15,３\n').rows() == [
        (3.8, 1200, 12.5),
        (3.5, 15, 3.0),
    ]


def test_totals(loaded):
    assert loaded("firm,sales\nShell,10\nBP,25\nTotal,17\n").rows()[-1] == ("Total", 17)
    assert len(loaded("Land;Wert\nA;1.000,5\nB;20,25\nC;300\nLänder gesamt;1.320,75\n").rows()) == 3
    assert "World | 65" in loaded(CITIES + "World,65\n").notes()


RECORDS = [{"a": "x", "b": 1}, {"a": "y", "b": 2}]
ROWS = [["x", 1], ["y", 2]]


@pytest.mark.parametrize(
    "content",
    [
        [{"page": 1}, RECORDS],
        [RECORDS[:1], RECORDS[1:]],
        {"data": {"repository": {"issues": {"nodes": RECORDS}}}},
        {"latitude": 52.5, "hourly": {"a": ["x", "y"], "b": [1, 2]}},
        {"fields": ["a", "b"], "data": ROWS},
        {"columns": [{"name": "a"}, {"name": "b"}], "rows": ROWS},
        {"dataset": {"name": "n", "column_names": ["a", "b"], "data": ROWS}},
        {"range": "A1:B3", "values": [["a", "b"], *ROWS]},
    ],
)
def test_the_rows_in_an_api_reply_are_found(loaded, content):
    result = loaded({"t.json": json.dumps(content)})
    assert (result.names(), result.rows()) == (["a", "b"], [("x", 1), ("y", 2)])


@pytest.mark.parametrize(
    "content",
    [
        {"about": {"units": "F"}, "data": {"1895": 50.5, "1896": 51.5}},
        {"about": {"units": "F"}, "data": {"1895": {"value": 50.5}, "1896": {"value": 51.5}}},
    ],
)
def test_a_series_keyed_by_year_keeps_its_years(loaded, content):
    assert loaded({"t.json": json.dumps(content)}).rows() == [(1895, 50.5), (1896, 51.5)]


def test_columns_keyed_by_year_keep_their_years(loaded):
    content = {"oslo": {"2020": 1, "2021": 2}, "lima": {"2020": 3, "2021": 4}}
    assert loaded({"t.json": json.dumps(content)}).rows() == [(2020, 1, 3), (2021, 2, 4)]


def test_a_stray_nul_is_not_taken_for_utf_16(loaded):
    assert loaded("id,name\n1,José\0\n2,Zoë\n").rows() == [(1, "José"), (2, "Zoë")]


@pytest.mark.parametrize(
    ("encoding", "places"),
    [
        ("cp1250", ["Příliš žluťoučký kůň úpěl ďábelské ódy", "Město leží na řece"]),
        ("cp1252", ["España", "Perú", "México", "Logroño", "A Coruña", "Cádiz", "Málaga", "León"]),
        ("cp1252", ["Besançon", "Orléans", "Nîmes", "Béziers", "Sète", "Angoulême", "Liège"]),
        ("cp1252", ["München", "Köln", "Düsseldorf", "Gießen", "Tromsø", "Malmö", "Århus"]),
        ("cp1252", ["Tea £3", "Cake £4", "Soup £5"]),
    ],
)
@pytest.mark.parametrize("times", [1, 40])
def test_european_encodings(loaded, encoding, places, times):
    text = "place;n\n" + "".join(f"{place};7\n" for place in places * times)
    assert [place for place, _ in loaded(text.encode(encoding)).rows()] == places * times


@pytest.mark.parametrize("name", ["t.csv", "t.db"])
def test_a_full_disk_stops_the_load_and_is_not_blamed_on_a_file(loaded, tmp_path, name):
    resource = pytest.importorskip("resource")
    if name == "t.csv":
        (tmp_path / name).write_text("word\n" + f"{'x' * 1000}\n" * 4000)
    else:
        with closing(sqlite3.connect(tmp_path / name)) as database:
            database.execute("CREATE TABLE t AS SELECT zeroblob(4000000) AS b")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, before[1]))
    try:
        with pytest.raises(HarnessError, match="free some disk space"):
            loaded(tmp_path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def test_a_header_of_two_rows_may_have_an_empty_row_under_it(loaded):
    result = loaded("Job,2022,,2023,\n,All,Women,All,Women\n,,,,\nSales,20,10,22,11\nFarm,30,15,33,16\n")
    assert result.names() == ["Job", "2022 All", "2022 Women", "2023 All", "2023 Women"]
    assert result.rows() == [("Sales", 20, 10, 22, 11), ("Farm", 30, 15, 33, 16)]


@pytest.mark.parametrize(
    "text",
    ["id,name,v\n1,a,5\n2,b,6\n\n3,c,oops\n", "item,v,w\n1. Food,5,1\n2. Rent,6,2\n3. Other,7,\n"],
)
def test_an_unusual_last_row_is_not_taken_for_a_note(loaded, text):
    assert len(loaded(text).rows()) == 3


def test_a_footnote_mark_may_come_first(loaded):
    assert loaded('year,acres\n2003,"3,960"\n2004,"*8,097"\n').rows() == [(2003, 3960), (2004, 8097)]


def test_labelled_figures_set_apart_under_a_table_are_not_its_rows(loaded):
    rows = "kind,n,loss\nCard,10,$2M\nCash,25,$3M\n,,\nAll reports,90,\nWith a kind,40,44% of all\n"
    assert len(loaded(rows).rows()) == 2

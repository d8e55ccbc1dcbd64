import io
import zipfile

import pandas as pd
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

ROWS = [(1, "O'Hara", 2.5), (2, "Zoë; x", 40.0)]
FRAME = pd.DataFrame(ROWS, columns=["id", "name", "n"])
PAGE = FRAME.to_html(index=False)
SHEET = "".join(
    "<Row>" + "".join(f"<Cell><Data>{cell}</Data></Cell>" for cell in row) + "</Row>"
    for row in [FRAME.columns, *ROWS]
)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.xml", FRAME.to_xml(index=False)),
        ("t.xml", FRAME.to_xml(index=False, attr_cols=["id", "name", "n"])),
        ("t.xls", PAGE),
        ("t.xls", f"MIME-Version: 1.0\nContent-Type: text/html; charset=utf-8\n\n{PAGE}"),
        (
            "t.xls",
            '<?xml version="1.0"?><Workbook xmlns="urn:schemas-microsoft-com:office:spreadsheet">'
            f"<Worksheet><Table>{SHEET}</Table></Worksheet></Workbook>",
        ),
        ("d.sql", "INSERT INTO `t` (`id`,`name`,`n`) VALUES (1,'O\\'Hara',2.5),\n(2,'Zoë; x',40);"),
        (
            "d.sql",
            "CREATE TABLE t(id, name TEXT, n DECIMAL(4, 1), PRIMARY KEY (id));\n"
            "INSERT INTO t VALUES(1,'O''Hara',2.5);\nINSERT INTO t VALUES(2,'Zoë; x',40);",
        ),
        ("d.sql", "COPY public.t (id, name, n) FROM stdin;\n1\tO'Hara\t2.5\n2\tZoë; x\t40\n\\.\n"),
        ("t.jsonl", """{"id":{"$numberInt":"1"},"name":"O'Hara","n":2.5}\n{"id":2,"name":"Zoë; x","n":40}"""),
    ],
)
def test_text_formats(loaded, name, content):
    result = loaded({name: content})
    assert (result.names(), result.rows()) == (["id", "name", "n"], ROWS)


@pytest.mark.parametrize(
    ("name", "write"), [("t.sav", pyreadstat.write_sav), ("t.dta", pyreadstat.write_dta)]
)
def test_a_statistics_file_gives_its_labels(loaded, tmp_path, name, write):
    write(FRAME.assign(sex=[2, 1]), str(tmp_path / name), variable_value_labels={"sex": {1: "f", 2: "m"}})
    assert loaded(tmp_path).rows() == [(*ROWS[0], "m"), (*ROWS[1], "f")]


def test_an_archive_holds_any_format(loaded):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr("../t.parquet", FRAME.to_parquet())
        archive.writestr("in/u.parquet", FRAME.to_parquet())
    assert loaded({"a.zip": data.getvalue()}).rows("u") == ROWS


def test_periods_durations_and_zones_in_parquet(loaded):
    frame = pd.DataFrame(
        {
            "month": pd.period_range("2024-02", periods=1, freq="M"),
            "took": pd.to_timedelta(["90s"]),
            "at": pd.to_datetime(["2024-01-01 00:30"]).tz_localize("Asia/Tokyo"),
        }
    )
    assert loaded({"t.parquet": frame.to_parquet()}).rows() == [("2024-02", 90, "2024-01-01 00:30:00")]


def test_xml_reads_no_other_file(loaded, tmp_path):
    (tmp_path / "secret").write_text("hunter2")
    entity = f'<!DOCTYPE a [<!ENTITY s SYSTEM "{(tmp_path / "secret").as_uri()}">]>'
    assert loaded({"t.xml": f"{entity}<a><r><v>&s;</v><n>1</n></r><r><n>2</n></r></a>"}).rows() == [
        (None, 1),
        (None, 2),
    ]


@given(st.lists(st.sampled_from(["INSERT INTO t ", "VALUES", "CREATE TABLE t", *"(),;'`\\ 1", "--", "\n"])))
def test_any_dump_gives_tables_or_a_warning(loaded, parts):
    result = loaded({"d.sql": "".join(parts)})
    assert bool(result.tables) != bool(result.warnings)

import bz2
import csv
import gzip
import io
import lzma
import zipfile

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.data.loaders import delimited, tables

TEXT = "id,name\n1,Zoë Müller\n2,España\n"
ROWS = [(1, "Zoë Müller"), (2, "España")]


@pytest.fixture
def small_blocks(monkeypatch):
    """Make a small file take the path of a huge one: many blocks, threads and a spool on disk."""
    monkeypatch.setattr(delimited, "BLOCK_CHARACTERS", 200)
    monkeypatch.setattr(delimited, "EDGE_CHARACTERS", 100)
    monkeypatch.setattr(tables, "MEMORY_BYTES", 500)
    monkeypatch.setattr(tables, "PARALLEL_ROWS", 10)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        *(("t.csv", TEXT.encode(encoding)) for encoding in ("utf-8-sig", "utf-16", "cp1252")),
        *(("t.csv", TEXT.replace(",", delimiter)) for delimiter in (";", "\t", "|", ", ")),
        ("t.csv", "sep=;\n" + TEXT.replace(",", ";")),
        ("t.csv", TEXT.replace("\n", "\r")),
        ("t.txt", TEXT.replace(",", "\t").encode("utf-16")),
        ("t.xls", TEXT.replace(",", "\t")),
        ("t.csv.gz", gzip.compress(TEXT.encode(), mtime=0)),
        ("t.csv.bz2", bz2.compress(TEXT.encode())),
        ("t.csv.xz", lzma.compress(TEXT.encode())),
        ("t.csv.zst", pa.compress(TEXT.encode(), "zstd", asbytes=True)),
    ],
)
def test_ways_of_saving(loaded, name, content):
    result = loaded({name: content})
    assert (result.names(), result.rows()) == (["id", "name"], ROWS)


@pytest.mark.parametrize(
    "text",
    [
        'id,item,n\n1,"Tube 5\\", red",7\n2,"Cap",8\n',
        "id,item,n\n1,'Tube 5\", red',7\n2,'Cap',8\n",
        '"id,item,n"\n"1,""Tube 5"""", red"",7"\n"2,Cap,8"\n',
        'id~item~n\n1~Tube 5", red~7\n2~Cap~8\n',
        'id||item||n\n1||Tube 5", red||7\n2||Cap||8\n',
        'id item         n\n-- ------------ -\n 1 Tube 5", red 7\n 2 Cap          8\n\n(2 rows affected)\n',
        '+----+----+\n| id | item | n |\n+----+----+\n| 1 | Tube 5", red | 7 |\n| 2 | Cap | 8 |\n',
    ],
)
def test_other_dialects(loaded, text):
    result = loaded(text)
    assert (result.names(), result.rows()) == (["id", "item", "n"], [(1, 'Tube 5", red', 7), (2, "Cap", 8)])


def test_chinese_in_a_legacy_encoding(loaded):
    assert loaded("城市,人口\n北京,2189\n上海,2487\n".encode("gbk")).rows() == [
        ("北京", 2189),
        ("上海", 2487),
    ]


def test_russian_in_a_legacy_encoding(loaded):
    assert loaded("город,n\nМосква,1\n".encode("cp1251")).rows() == [("Москва", 1)]


def test_an_archive_gives_its_text_files(loaded):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for name in ("t.csv", "__MACOSX/._t.csv", "b.pdf", "readme.txt"):
            archive.writestr(name, "Read this first" if name.endswith("txt") else TEXT)
    result = loaded({"a.zip": data.getvalue()})
    assert (result.rows("t"), result.rows("readme")) == (ROWS, [(1, "Read this first")])
    assert [warning.split()[0] for warning in result.warnings] == ["a.zip/b.pdf"]


def test_a_misplaced_quote_swallows_no_row(loaded):
    assert [row[2] for row in loaded('id,name,n\n1,"Ann,5\n2,Bob,6\n3,Cy",7\n').rows()] == [5, 6, 7]
    assert loaded('id,size\n1,5" pipe\n2,7\n').rows() == [(1, '5" pipe'), (2, "7")]


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("layout_budget", [0, 10**6])
def test_a_large_file_keeps_its_rows_in_order(loaded, monkeypatch, layout_budget):
    monkeypatch.setattr(delimited, "MAX_LAYOUT_CHARACTERS", layout_budget)
    lines = [f'{n},"a\nb {n}",{n}.5' for n in range(300)]
    lines[100] = "100,short"
    lines[200] += "\n"
    result = loaded("\n".join(["Title", "id,text,x", *lines, "Total,,44899.5", "", "Source: us"]))
    assert result.rows() == [
        (n, "short", None) if n == 100 else (n, f"a\nb {n}", n + 0.5) for n in range(300)
    ]
    assert "totals set aside" in result.notes()


@pytest.mark.usefixtures("small_blocks")
def test_a_second_table_deep_in_a_large_file(loaded):
    first, second = ("".join(f"{n},{n * factor}\n" for n in range(200)) for factor in (2, 3))
    result = loaded(f"a,b\n{first}\nc,d\n{second}")
    assert result.query("SELECT count(*), sum(b) FROM t UNION ALL SELECT count(*), sum(d) FROM t_2") == [
        (200, 39800),
        (200, 59700),
    ]


@given(
    st.lists(st.text('ab ,;\t"\n\ré', max_size=12), max_size=40),
    st.sampled_from(",;\t"),
    st.integers(30, 200),
)
def test_any_text_survives_any_block_size(loaded, texts, delimiter, block):
    rows = [(number, f"x{text}", number * 2) for number, text in enumerate(["", "", *texts])]
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([("id", "text", "n"), *rows])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(delimited, "BLOCK_CHARACTERS", block)
        patch.setattr(delimited, "EDGE_CHARACTERS", 30)
        assert loaded(file.getvalue()).written() == rows


@given(st.text('ab1,,\n\n\n" #:', max_size=60))
def test_any_file_gives_tables_or_a_warning(loaded, text):
    result = loaded(text)
    assert bool(result.tables) != bool(result.warnings)
    assert all(len(result.rows(name)) == table.rows for name, table in result.tables.items())

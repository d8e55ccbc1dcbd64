"""Sheets as people lay them out."""

import pytest

from prose.document import Document, DrawnTable

HEADER = "city,year,sales\n"
BODY = "Oslo,2023,10\nLima,2023,20\nRome,2024,35\n"
ROWS = [("Oslo", 2023, 10), ("Lima", 2023, 20), ("Rome", 2024, 35)]


@pytest.mark.parametrize(
    ("text", "noted"),
    [
        (f"Sales report\n{HEADER}{BODY}", "Sales report"),
        (f"Sales report,,\n,,\n{HEADER}{BODY}", "Sales report"),
        (f",Sales report,\n,,\n{HEADER}{BODY}", "Sales report"),
        (f",Sales report,\n{HEADER}{BODY}", "Sales report"),
        (f"Sales, by city\n{HEADER}{BODY}", "by city"),
        (f"Author,Ann\nExported,2024-05-01\n{HEADER}{BODY}", "Exported | 2024-05-01"),
        (f"Author,Ann,\nUnit,pieces,\n,,\n{HEADER}{BODY}", "Unit | pieces"),
        (f"Exported,Monday\n\n{HEADER}{BODY}", "Monday"),
        (f"# made by a tool, version 2, today\n# more\n{HEADER}{BODY}", "version 2"),
        (f"{HEADER},,kg\n{BODY}", "sales: kg"),
        (f"{HEADER}(1),(2),(3)\n{BODY}", "(2)"),
        (f"{HEADER}{BODY}Total,,65\n", "Total | 65"),
        (f"{HEADER}{BODY}\nGrand Total,,65\nSource: us\n", "Source: us"),
        (f"{HEADER}{BODY},,65\n", "totals set aside"),
        (f"{HEADER}{BODY}All cities,,65\n", "All cities"),
        (f"{HEADER}{BODY}合计,,65\n", "合计"),
        (f"{HEADER}{BODY}Total,,65\nAverage,,21.7\n", "Average"),
        (f"{HEADER}{BODY}Note: provisional, may change\n", "may change"),
        (f"{HEADER}{BODY}Figures are provisional and may change,,\n", "provisional"),
        (f"{HEADER}{BODY}\n(3 rows)\n", "(3 rows)"),
        (f"{HEADER}{BODY}\nRows exported,3\n", "Rows exported"),
        (f"{HEADER}{BODY}\nNotes\n1,Sales are in pieces\n2,Rome is an estimate\n", "estimate"),
        (HEADER + BODY.replace("Lima", f"{HEADER}Lima"), "repeated"),
        (HEADER + BODY.replace("Lima", f"\n{HEADER}Lima"), "repeated"),
        ((HEADER + BODY).replace("\n", "\r\r\n"), ""),
        (f"{HEADER}\n{BODY}", ""),
        (f"{HEADER}----,----,-----\n{BODY}", ""),
        ((HEADER + BODY).replace(",", "   "), ""),
        (f"{HEADER}Name of city,Calendar year,Units sold\n{BODY}", "sales: Units sold"),
        (f"{HEADER}{BODY}______\nStatistics Office\nMay 2024\n", "May 2024"),
        (f"{HEADER}{BODY}Printed Monday\n", "Printed Monday"),
        ("".join(f",{line},\n" for line in (HEADER + BODY).split()), ""),
    ],
)
def test_what_surrounds_a_table_is_set_aside_and_told(loaded, text, noted):
    result = loaded(text)
    tables = [name for name in result.tables if name != "t_totals"]
    assert (tables, result.names(), result.rows()) == (["t"], ["city", "year", "sales"], ROWS)
    assert noted in result.notes()


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("name,age,town\nAnn,30,Oslo\nBob,41,Lima\nCy,,\n", ("Cy", None, None)),
        ("id,note\n1,a\n2,b\n3,\n", (3, None)),
        ("firm,staff\nShell,10\nEni,20\nTotal Energies,45\n", ("Total Energies", 45)),
        ("firm,land,staff\nShell,UK,10\nEni,IT,20\nTotal,FR,45\n", ("Total", "FR", 45)),
        ("film,year\nAlien,1979\nHeat,1995\nAll About Eve,1950\n", ("All About Eve", 1950)),
        ("tag,uses\n#a,1\n#b,\n#c,\n", ("#c", None)),
        ("name,score\nAnn,absent\nBob,4\nCy,5\n", ("Cy", 5)),
        ("name,a,b\nAnn,absent,absent\nBob,4,1\nCy,5,2\n", ("Cy", 5, 2)),
        ("name,town\nAnn,Oslo\n\nBob,Lima\nCy,Rome\n", ("Cy", "Rome")),
        ("name,a,b,c\nAnn,1,2,3\nBob,4,5,6\n\nCy,7,,\n", ("Cy", 7, None, None)),
        ("name\nAnn\n\nBob\nCy\n", ("Cy",)),
        ('n\n1\n""\n3\n', (3,)),
        (",name\n0,Ann\n1,Bob\n2,Cy\n", (2, "Cy")),
        (",name,town\na,Ann,Oslo\nb,Bob,Lima\nc,Cy,Rome\n", ("c", "Cy", "Rome")),
        ("name,town,\nAnn,Oslo,x\nBob,Lima,y\nCy,Rome,z\n", ("Cy", "Rome", "z")),
        ("name,note\nAnn,\nBob,\nCy,\n", ("Cy", None)),
        ("name,n,n\nAnn,1,2\nBob,3,4\nCy,5,6\n", ("Cy", 5, 6)),
        ("name,a,b\nAnn,,\n\nBob,,\nCy,1,2\n", ("Cy", 1, 2)),
        ("name,a,b\nAnn,1*,2 (p)\nBob,3,4\nCy,5,6\n", ("Cy", 5, 6)),
        ("name,2023\nAnn,5\nBob,6\nCy,7\n", ("Cy", 7)),
        ("Ann,30\nBob,41\nCy,52\n", ("Cy", 52)),
        ("# id,size\n1,5\n2,6\n3,7\n", (3, 7)),
    ],
)
def test_rows_that_only_look_odd_are_data(loaded, text, last):
    result = loaded(text)
    assert (len(result.tables), len(result.rows()), result.rows()[-1]) == (1, 3, last)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("land,2022,2023,2024", ["land", "2022", "2023", "2024"]),
        (",2022,2023,2024", ["column_1", "2022", "2023", "2024"]),
        ("land,1,2,3", ["land", "1", "2", "3"]),
        ("land,Sales,,Costs\n,Q1,Q2,Q1", ["land", "Sales Q1", "Sales Q2", "Costs Q1"]),
        ("land,Sales,Sales,Costs\nland,Q1,Q2,Q1", ["land", "Sales Q1", "Sales Q2", "Costs Q1"]),
        ("land,People,,\n,2022,2023,2024", ["land", "People 2022", "People 2023", "People 2024"]),
        (",2023,,2024\nland,Men,Women,Men", ["land", "2023 Men", "2023 Women", "2024 Men"]),
        ("land,Net,Gross,Tax\n,sales,sales,paid", ["land", "Net", "Gross", "Tax"]),
        ('land,n,N,"two\nlines"', ["land", "n", "N_2", "two lines"]),
        ('select,"a""b",,n ', ["select", 'a"b', "column_3", "n"]),
    ],
)
def test_headers(loaded, header, names):
    result = loaded(f"{header}\nPeru,11,25,33\nChad,47,52,68\n")
    assert (result.names(), result.rows()) == (names, [("Peru", 11, 25, 33), ("Chad", 47, 52, 68)])


@pytest.mark.parametrize(
    "text",
    [
        "city,sales\nOslo,1\nLima,2\n\nitem,price\nPen,3\nInk,4\nPad,5\n",
        "North\ncity,sales\nOslo,1\nLima,2\n\nSouth\ncity,sales\nPen,3\nInk,4\nPad,5\n",
        "North\ncity,sales\nOslo,1\nLima,2\nSouth\nitem,price\nPen,3\nInk,4\nPad,5\n",
        "city,sales,,item,price\nOslo,1,,Pen,3\nLima,2,,Ink,4\n,,,Pad,5\n",
    ],
)
def test_several_tables_on_a_sheet(loaded, text):
    result = loaded(text)
    assert list(result.tables) == ["t", "t_2"]
    assert result.rows() == [("Oslo", 1), ("Lima", 2)]
    assert result.rows("t_2") == [("Pen", 3), ("Ink", 4), ("Pad", 5)]


def test_stacked_tables_of_words(loaded):
    result = loaded("name,town\nAnn,Oslo\nBob,Lima\n\nCodes\ncode,meaning\nA,open\nB,shut\n")
    assert (result.rows(), result.names("t_2")) == ([("Ann", "Oslo"), ("Bob", "Lima")], ["code", "meaning"])


def test_one_named_column_beside_an_index(loaded):
    assert loaded(",size\nAnn,3\nBob,4\n").names() == ["column_1", "size"]


def test_a_spacer_column_does_not_split_a_table(loaded):
    assert loaded("city,a,,b,c\nOslo,1,,2,3\nLima,4,,5,6\n").rows() == [("Oslo", 1, 2, 3), ("Lima", 4, 5, 6)]


def test_subtotals_leave_the_table_and_stay_beside_it(loaded):
    result = loaded("kraj,miasto,n\nA,x,11\nA,y,25\nA razem,,36\nB,z,47\nB,w,13\nB razem,,60\nOgółem,,96\n")
    assert result.query("SELECT count(*), sum(n) FROM t") == [(4, 96)]
    assert [row[2] for row in result.rows("t_totals")] == [36, 60, 96]


def test_a_row_that_may_be_a_total_names_the_line_that_settles_it(loaded):
    text = "area,n\nNorway,60\nOslo,10\nBergen,20\nBodø,30\n"
    result = loaded(text)
    assert len(result.rows()) == 4
    line = result.notes().partition("add to dataset.toml: ")[2]
    assert loaded({"t.csv": text, "dataset.toml": line}).query("SELECT sum(n) FROM t") == [(60,)]


@pytest.mark.parametrize("name", ["Above-All", "All Stars", "Total Recall"])
def test_a_numbered_record_is_no_total_whatever_its_name(loaded, name):
    assert len(loaded(f"id,name,a,b\n1,Ann,1,0\n2,Bo,2,1\n3,{name},3,1\n4,Di,9,4\n").rows()) == 4


def test_labels_written_once_reach_each_row_of_their_group(loaded):
    pivot = loaded("land,item,n\nPeru,a,4\n,b,9\nChad,a,7\n,b,1\n")
    assert [row[0] for row in pivot.rows()] == ["Peru", "Peru", "Chad", "Chad"]
    headed = loaded("item,n,m\nTools,,\nSaw,4,1\nAxe,9,2\nFood,,\nRye,7,3\nOat,1,5\n")
    assert headed.query("SELECT section, sum(n) FROM t GROUP BY 1") == [("Food", 8), ("Tools", 13)]


def test_tables_of_different_widths_with_no_gap(loaded):
    result = loaded("city,n\nOslo,1\nLima,5\nitem,size,price\nPen,3,8\nInk,4,6\n")
    assert (result.rows(), result.rows("t_2")) == ([("Oslo", 1), ("Lima", 5)], [("Pen", 3, 8), ("Ink", 4, 6)])


def test_uneven_rows_keep_every_cell(loaded):
    result = loaded("id,name,n\n1,Ann,5\n2,Lee, Bo,6\n3,Cy\n4,Di,8\n")
    assert result.written()[1:3] == [(2, "Lee", " Bo", 6), (3, "Cy", None, None)]
    assert "1 row with more cells" in result.notes()
    assert "1 row with fewer cells" in result.notes()


def test_a_drawn_table_is_typed_like_a_sheet(loaded):
    rows = [["Oslo", "1,200"], ["Lima", "300"], ["Total", "1,500"]]
    drawn = DrawnTable(caption="Sales", place="page 2", header=["city", "n"], rows=rows)
    result = loaded({}, documents=[Document(name="doc/r.pdf", passages=[], tables=[drawn])])
    assert result.rows("r_table_1") == [("Oslo", 1200), ("Lima", 300)]
    assert result.tables["r_table_1"].source == "doc/r.pdf, page 2"

"""A workbook takes memory in proportion to its values, however it is spelt."""

import sqlite3
from contextlib import closing

import books
from capped import capped

TABLE = {(0, 0): "city", (0, 1): "n", (1, 0): "Oslo", (1, 1): 1, (2, 0): "Lima", (2, 1): 2}
ROWS = "".join(
    f'<row r="{r}"><c r="A{r}" t="str"><v>{city}</v></c><c r="B{r}" t="{kind}"><v>{n}</v></c></row>'
    for r, city, kind, n in ((1, "city", "str", "n"), (2, "Oslo", "n", 1), (3, "Lima", "n", 2))
)
FAR = books.worksheet(ROWS + '<row r="1048576"><c r="XFD1048576"><v>7</v></c></row>')


def load(folder, files):
    (folder / "in").mkdir()
    for name, content in files.items():
        (folder / "in" / name).write_bytes(content)
    done = capped("load", folder / "in", "--db", folder / "out.db", megabytes=450, seconds=30)
    assert done.returncode == 0, done.stderr
    return done.stdout + done.stderr


def test_far_cells_and_huge_merges_just_load(tmp_path):
    prefixed = FAR.replace("<", "<x:").replace("<x:/", "</x:").replace("xmlns=", "xmlns:x=")
    files = {
        "stray.xlsx": books.xlsx({**TABLE, (1_048_575, 27): "x"}),
        "prefixed.xlsm": books.raw_xlsx(prefixed),
        "quoted.xlsx": books.raw_xlsx(FAR.replace('"', "'").replace(" r=", "\n r = ")),
        "wide.xlsx": books.raw_xlsx(FAR.encode("utf-16")),
        "merged.xlsx": books.raw_xlsx(
            books.worksheet(ROWS, '<mergeCells><mergeCell ref="A3:XFD1048576"/></mergeCells>')
        ),
        "cluttered.xlsx": books.raw_xlsx(books.worksheet(ROWS, f"<links>{'<a/>' * 4_000_000}</links>")),
        "binary.xlsb": books.xlsb({**TABLE, (1_048_575, 16_383): 7}, merged=[(2, 0, 10**6, 0)]),
        "old.xls": books.xls({**TABLE, (65_535, 255): 7}, merged=[(3, 0, 65_534, 255)]),
        "open.ods": books.ods({**TABLE, (1_048_575, 16_000): 7}, merged=[(2, 0, 10**9, 0)]),
    }
    load(tmp_path, files)
    with closing(sqlite3.connect(tmp_path / "out.db")) as database:
        for name in files:
            rows = database.execute(f"SELECT * FROM {name.partition('.')[0]}").fetchall()
            assert rows == [("Oslo", 1), ("Lima", 2)], name


def test_what_expands_without_end_is_refused(tmp_path):
    long = "x" * 32_000
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    repeated = (
        '<table:table-row table:number-rows-repeated="1048576"><table:table-cell office:value-type="float" '
        'office:value="1" table:number-columns-repeated="1024"/></table:table-row>'
    )
    files = {
        "shared.xlsx": books.raw_xlsx(
            books.worksheet('<row><c t="s"><v>0</v></c></row>' * 100_000), f"<si><t>{long}</t></si>"
        ),
        "shared.xlsb": books.xlsb([[long]] * 20_000),
        "shared.xls": books.xls([[long]] * 20_000),
        "packed.xlsx": books.raw_xlsx(books.worksheet(ROWS), "<si/>" * 8_000_000),
        "one_row.xlsx": books.raw_xlsx(books.worksheet(f"<row>{'<c/>' * 5_000_000}</row>")),
        "deep.xlsx": books.raw_xlsx(books.worksheet("<a>" * 5_000_000)),
        "entities.xlsx": books.raw_xlsx(
            f'<!DOCTYPE w [<!ENTITY e0 "x">{entities}]>' + books.worksheet('<row r="&e10;"/>')
        ),
        "diagonal.xlsb": books.xlsb({(n, n % 1900): 1 for n in range(14_000)}),
        "repeated.ods": books.raw_ods(repeated),
        "filled.ods": books.ods([[long, 1], *[[None, 1]] * 20_000], merged=[(0, 0, 10**6, 0)]),
    }
    said = load(tmp_path, {**files, "fine.csv": b"a,b\n1,2\n"})
    assert [name for name in files if f"{name} was not loaded: " not in said] == []

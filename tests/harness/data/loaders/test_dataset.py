import pytest

from harness import HarnessError


@pytest.mark.parametrize(
    ("content", "line", "rows"),
    [
        ("a,b\nx,01/02/2024\n", 'dates = "mdy"', [("x", "2024-01-02")]),
        ("a;b\nx;1.234\n", 'decimal = ","', [("x", 1234)]),
        ("a#b\nx,y#1\n", 'separator = "#"', [("x,y", 1)]),
        ("a,b\nx,y\nz,w\n", "header = 2", [("z", "w")]),
        ("a,b\nx,y\n", "header = 0", [("a", "b"), ("x", "y")]),
        ("a,b\nnone,0\ny,5\n", 'nulls = ["0", "none"]', [(None, None), ("y", 5)]),
        ("b\n4\n-999\n5\n6\n", "nulls = []", [(4,), (-999,), (5,), (6,)]),
        ("a,b\nx,1.50\n", 'types = { b = "text" }', [("x", "1.50")]),
        ("a,b\nx,007\n", 'types = { b = "integer" }', [("x", 7)]),
        ("a,b\nx,20240301\n", 'types = { b = "date" }', [("x", "2024-03-01")]),
        ("a,b\nŁ,1\n".encode("cp1250"), 'encoding = "cp1250"', [("Ł", 1)]),
    ],
)
def test_each_line_overrules_a_guess(loaded, content, line, rows):
    result = loaded({"in/t.csv": content, "dataset.toml": f'[files."in/*.csv"]\n{line}'})
    assert (result.rows(), result.warnings) == (rows, [])


def test_the_line_that_a_note_names_settles_it(loaded):
    text = "a,b\nx,01/02/2024\n"
    line = loaded(text).notes().partition("add to dataset.toml: ")[2].partition(" (or")[0]
    assert loaded({"t.csv": text, "dataset.toml": line}).rows() == [("x", "2024-02-01")]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            '[files."t.csv"]\n\nseperator = ";"',
            'line 3: there is no key seperator; the nearest is "separator"',
        ),
        ('[files."t.csv"]\ndates = "iso"', "line 2"),
        ('\n[files."u.csv"]\nheader = 1', 'line 2: no file matches "u.csv"'),
        ('[files."t.csv"]\ntypes = { bb = "text" }', 'line 2: t.csv has no column "bb"'),
        ('[files."../t.csv"]', "leads outside"),
        ('model = "x"', "line 1: there is no key model"),
        ("[files", "line 1|end of document"),
    ],
)
def test_a_mistake_names_its_line(loaded, text, said):
    with pytest.raises(HarnessError, match=said):
        loaded({"t.csv": "a,b\nx,1\n", "dataset.toml": text})

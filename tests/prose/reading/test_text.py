import subprocess
import sys
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from prose.errors import ProseError
from prose.reading import read
from prose.reading.draft import Draft
from prose.reading.markdown import add_markdown
from prose.reading.wrapping import PASSAGE_CHARACTERS, cut

STORY = "The mill on the Arle ground 412 tonnes in May. Its owner, Mr Hale, paid £90 for a café’s old van."
CHINESE = "青禾农场去年收获稻谷三百二十吨，比前一年多了四十吨，其中一半卖给了县里的粮库，其余留作种子。"


def texts(document):
    return [passage.text for passage in document.passages]


def test_markdown_passages_have_their_line_and_section(read_file):
    document = read_file(
        "a.md", "---\ntitle: Mills\n---\nMills\n=====\n\nOne.\n\n## Costs\n\n1. Two\n2. Three\n"
    )
    assert [(p.text, p.place, p.section, p.kind) for p in document.passages] == [
        ("title: Mills", "line 1", "", "text"),
        ("Mills", "line 4", "Mills", "heading"),
        ("One.", "line 7", "Mills", "text"),
        ("Costs", "line 9", "Costs", "heading"),
        ("1. Two", "line 11", "Costs", "text"),
        ("2. Three", "line 12", "Costs", "text"),
    ]


@pytest.mark.parametrize("name", ["a.md", "a.txt"])
@pytest.mark.parametrize(("text", "width"), [(STORY, 40), (STORY, 72), (CHINESE, 20)])
def test_wrapped_lines_are_rejoined(read_file, name, text, width):
    wrapped = textwrap.fill(text, width)
    assert texts(read_file(name, f"{wrapped}\n\n{wrapped}")) == [text, text]


@pytest.mark.parametrize("name", ["a.md", "a.txt"])
def test_one_paragraph_a_line_without_blank_lines(read_file, name):
    lines = [f"Mill {number} ground {number * 7} tonnes." for number in range(6)]
    assert texts(read_file(name, "\n".join(lines))) == lines


def test_a_record_keeps_its_lines_in_one_passage(read_file):
    record = "Name:   Arle\nTonnes: 412\nOwner:  Hale"
    document = read_file("a.txt", record)
    assert (texts(document), document.tables) == ([record], [])


def test_markup_goes_but_formulas_stay(read_file):
    source = r"**Net** is `a*b*c` or 2*3*4, *not* [net_sales_usd](http://x.test) &amp; \* x < y"
    assert texts(read_file("a.md", source)) == ["Net is a*b*c or 2*3*4, not net_sales_usd & * x < y"]


def test_pipe_table(read_file):
    document = read_file(
        "a.md", "Table 1: Mills\n\n| Mill | t |\n|--|-:|\n| **A\\|B** | 4 |\n| C | |\n\nNote: wet."
    )
    (table,) = document.tables
    assert (table.caption, table.header, table.notes) == ("Table 1: Mills", ["Mill", "t"], ["Note: wet."])
    assert table.rows == [["A|B", "4"], ["C", ""]]
    rows = [(p.text, p.place) for p in document.passages if p.kind == "row"]
    assert rows == [("Mill: A|B | t: 4", "line 5"), ("Mill: C", "line 6")]


def test_code_is_neither_heading_nor_table(read_file):
    document = read_file("a.md", "```\n# comment\n|a|b|\n|-|-|\n|1|2|\n```")
    assert ([p.kind for p in document.passages], document.tables) == (["text"], [])


def test_html_table_in_markdown(read_file):
    document = read_file("a.md", "Hi.\n\n<table><tr><th>a<th>b<tr><td>x<td>2</table>")
    assert (document.tables[0].rows, document.tables[0].place) == ([["x", "2"]], "line 3")


@pytest.mark.parametrize(
    "table",
    [
        "Mill        Tonnes\n---------   ------\nArle Top       412\nBrook           37",
        "Mill\tTonnes\nArle Top\t412\nBrook\t37",
    ],
)
def test_text_table(read_file, table):
    (found,) = read_file("a.txt", f"Output\n======\n\n{table}\n\n{STORY}").tables
    assert (found.caption, found.header) == ("Output", ["Mill", "Tonnes"])
    assert found.rows == [["Arle Top", "412"], ["Brook", "37"]]


@pytest.mark.parametrize(
    "text",
    [
        "1   Mills . . . .   4\n2   Barns . . . .   9\n3   Carts . . . .   12",
        "1.  Weigh it\n2.  Dry it\n3.  Sell it",
        "It was wet.  We left.\nIt was dry.  We came.\nIt was hot.  We swam.",
    ],
)
def test_lined_up_prose_is_no_table(read_file, text):
    assert read_file("a.txt", text).tables == []


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (STORY, "cp1252"),
        (STORY, "utf-8-sig"),
        (STORY, "utf-16"),
        (CHINESE, "gbk"),
        ("金额≥1.5万", "utf-8"),
        (STORY, "utf-16-le"),
        ("The fee is €5.", "cp1252"),
        ("España, Perú, México.", "cp1252"),
    ],
)
def test_encodings(read_file, text, encoding):
    assert texts(read_file("a.md", f"{text}\r\n\r\nEnd.".encode(encoding))) == [text, "End."]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.md", b"", "empty"),
        ("a.txt", b" \n\n", "no text"),
        ("a.txt", bytes(range(256)) * 3 + b"\0", "not text"),
        ("a.md", b">" * 500 + b" deep", "nest"),
        ("a.xyz", b"hello", "format"),
        *((name, b"hello, world", "damaged") for name in ("a.pdf", "a.docx", "a.png", "a.mp4")),
    ],
)
def test_bad_files_get_one_sentence(read_file, name, content, cause):
    with pytest.raises(ProseError, match=f"^Cannot read {name}: .*{cause}"):
        read_file(name, content)


def test_missing_and_oversized_files(tmp_path):
    path = tmp_path / "a[1]'s*.md"
    with pytest.raises(ProseError, match="No such file"):
        read(path, path.name)
    with path.open("wb") as file:
        file.truncate(51_000_000)
    with pytest.raises(ProseError, match="limit of 50 MB"):
        read(path, path.name)


def test_import_loads_no_heavy_library():
    code = "import sys, prose.reading; print(*{'numpy', 'PIL', 'av', 'bs4', 'pypdfium2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


@given(st.text("ab .。\n", min_size=1, max_size=30), st.integers(1, 900))
def test_cutting_loses_nothing(unit, times):
    pieces = list(cut(unit * times))
    assert max(map(len, pieces)) <= PASSAGE_CHARACTERS
    assert "".join("".join(pieces).split()) == "".join((unit * times).split())


@given(
    st.lists(st.sampled_from(["# ", "- ", "> ", "1. ", "\n", "\n\n", "**", "`", "  ", "x ", "。", "===\n"]))
)
def test_no_markdown_loses_a_word(parts):
    draft = Draft("a.md")
    add_markdown("".join(parts) + "\n\nx", draft)
    found = "".join(texts(draft.document)).count("x")
    assert found == parts.count("x ") + 1 or "```" in "".join(parts)

"""Small files that unpack to a great deal are read in little memory, or refused."""

import io
import zipfile
import zlib

import pytest
from capped import capped

from prose.errors import ProseError

PARAGRAPH = "<w:p><w:r><w:t>a</w:t></w:r></w:p>"
ROW = f"<w:tr><w:tc>{PARAGRAPH}</w:tc><w:tc>{PARAGRAPH}</w:tc></w:tr>"
TABLE = f"<w:tbl>{ROW}{ROW.replace('>a<', '>1<') * 2}</w:tbl>"
WIDE_CELL = f'<w:tc><w:tcPr><w:gridSpan w:val="99"/></w:tcPr>{PARAGRAPH}</w:tc>'


def word(body, prolog=""):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        xml = f'{prolog}<w:document xmlns:w="urn:w"><w:body>{body}</w:body></w:document>'
        archive.writestr("word/document.xml", xml)
    return file.getvalue()


def one_page(content):
    stream = zlib.compress(content, 1)
    return (
        b"%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R>>endobj\n"
        b"4 0 obj<</Filter/FlateDecode/Length " + str(len(stream)).encode() + b">>stream\n"
    ) + stream + b"\nendstream endobj\ntrailer<</Root 1 0 R>>"  # fmt: skip


REFUSED = {
    "empty.docx": (lambda: word("<w:p/>" * 16_000_000), "4,000,000 tags"),
    "tags.html": (lambda: b"<p>" * 5_000_000, "4,000,000 tags"),
    "spans.html": (lambda: b"<table><tr><th colspan=1000>a<th>b<tr><td>1<td>2</table>" * 2000, "cells"),
    "lines.md": (lambda: b"a\n\n" * 3_000_000, "lines"),
    "paths.pdf": (lambda: one_page(b"0 0 m 9 9 l S\n" * 5_000_000), "page 1 takes more than 350 MB"),
}
READ = {
    "sparse.docx": lambda: word("<w:p><w:r/></w:p>" * 300_000 + TABLE),
    "sparse.html": lambda: b"<b></b>" * 600_000 + b"<table><tr><th>a<th>b<tr><td>1<td>2</table>",
    "sparse.md": lambda: b"-\n" * 150_000 + b"\n\n| a | b |\n|---|---|\n| 1 | 2 |\n",
}


def load(tmp_path, name, content, megabytes):
    (tmp_path / name).write_bytes(content)
    done = capped("load", tmp_path / name, "--db", tmp_path / "out.db", megabytes=megabytes, seconds=30)
    return done.stdout + done.stderr


@pytest.mark.parametrize("name", REFUSED)
def test_the_command_refuses_it(tmp_path, name):
    content, cause = REFUSED[name]
    said = load(tmp_path, name, content(), 650 if name.endswith(".pdf") else 300)
    assert cause in said and "Traceback" not in said


@pytest.mark.parametrize("name", READ)
def test_markup_without_text_takes_no_memory(tmp_path, name):
    assert "sparse_table_1" in load(tmp_path, name, READ[name](), 300)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.docx", lambda: word("<w:sdt>" * 600 + "</w:sdt>" * 600), "nests more than"),
        ("a.docx", lambda: word("&a;", '<!DOCTYPE d [<!ENTITY a "b">]>'), "damaged"),
        ("a.docx", lambda: word(f"<w:tbl>{f'<w:tr>{WIDE_CELL * 300}</w:tr>' * 70}</w:tbl>"), "cells"),
        ("a.html", lambda: "<div>" * 60_000, "nest more than"),
        ("a.html", lambda: f"<table><tr><th>{'h' * 99_999}<th>b{'<tr><td>1<td>2' * 999}", "characters"),
        ("a.html", lambda: f"<table><tr><th>a<th rowspan=0>{'h' * 99_999}{'<tr><td>1' * 999}", "characters"),
        ("a.md", lambda: "> " * 90 + "a\n" * 100_000, "lines"),
        ("a.md", lambda: "|" * 5_000_000, "cells"),
    ],
)
def test_other_limits(read_file, name, content, cause):
    with pytest.raises(ProseError, match=cause):
        read_file(name, content())


def test_passages_are_limited(read_file, monkeypatch):
    monkeypatch.setattr("prose.reading.draft.MAX_PASSAGES", 10)
    with pytest.raises(ProseError, match="more than 10 paragraphs"):
        read_file("a.docx", word(PARAGRAPH * 11))

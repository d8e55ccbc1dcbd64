import io
import zipfile

import docx
import pytest
from docx.oxml import parse_xml

from prose.errors import ProseError

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def saved(document):
    file = io.BytesIO()
    document.save(file)
    return file.getvalue()


def test_headings_paragraphs_and_merged_cells(read_file):
    source = docx.Document()
    source.add_heading("Mills")
    source.add_paragraph("Area 12").add_run("3").font.superscript = True
    source.add_paragraph().add_run("Output").bold = True
    table = source.add_table(4, 3)
    table.cell(0, 0).merge(table.cell(1, 0)).text = "River"
    table.cell(0, 1).merge(table.cell(0, 2)).text = "Tonnes"
    table.cell(2, 0).merge(table.cell(3, 0)).text = "Arle"
    for row, texts in enumerate([("wheat", "rye"), ("1", "2"), ("3", "4")], start=1):
        table.cell(row, 1).text, table.cell(row, 2).text = texts
    source.add_table(1, 1).cell(0, 0).text = "A boxed remark."
    document = read_file("a.docx", saved(source))
    assert [(p.text, p.kind) for p in document.passages if p.kind != "row"] == [
        ("Mills", "heading"),
        ("Area 12³", "text"),
        ("Output", "heading"),
        ("A boxed remark.", "text"),
    ]
    (found,) = document.tables
    assert found.header == ["River", "Tonnes wheat", "Tonnes rye"]
    assert found.rows == [["Arle", "1", "2"], ["Arle", "3", "4"]]


def test_tracked_changes_controls_and_footnotes(read_file):
    source = docx.Document()
    changed = """<w:sdt {}><w:sdtContent><w:p><w:r><w:t>Fee:</w:t><w:tab/></w:r>
    <w:del><w:r><w:delText>10</w:delText></w:r></w:del><w:ins><w:r><w:t>12</w:t></w:r></w:ins>
    </w:p></w:sdtContent></w:sdt>"""
    source.element.body.insert(0, parse_xml(changed.format(W)))
    file = io.BytesIO(saved(source))
    with zipfile.ZipFile(file, "a") as archive:
        note = '<w:footnote w:id="2"><w:p><w:r><w:t>Before tax.</w:t></w:r></w:p></w:footnote>'
        archive.writestr("word/footnotes.xml", f"<w:footnotes {W}>{note}</w:footnotes>")
    passages = read_file("a.docx", file.getvalue()).passages
    assert [(p.text, p.place) for p in passages] == [
        ("Fee: 12", "paragraph 1"),
        ("Before tax.", "footnote 2"),
    ]


def test_encrypted(read_file):
    with pytest.raises(ProseError, match="encrypted"):
        read_file("a.docx", b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(600))


def test_expansion_is_limited(read_file, monkeypatch):
    monkeypatch.setattr("prose.reading.word.MAX_XML_MB", 1)
    source = docx.Document()
    source.add_paragraph("x" * 1_100_000)
    with pytest.raises(ProseError, match="unpacks to more than 1 MB"):
        read_file("a.docx", saved(source))

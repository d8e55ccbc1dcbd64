"""What a PDF holds beside its pages' text."""

import sqlite3
from contextlib import closing

from pypdf import PdfWriter
from pypdf.annotations import Text
from reportlab.pdfgen.canvas import Canvas

from harness.config.settings import Settings
from harness.data.prepare import prepare


def test_form_fields_comments_and_attachments_are_read_or_named(tmp_path):
    canvas = Canvas(str(path := tmp_path / "claim.pdf"))
    canvas.drawString(50, 780, "A claim for repairs.")
    canvas.acroForm.textfield(name="claimant", value="Ada Brook", x=50, y=700)
    canvas.acroForm.textfield(name="amount", value="1,250", x=50, y=650)
    canvas.save()
    writer = PdfWriter(clone_from=path)
    writer.add_annotation(0, Text(rect=(50, 500, 90, 540), text="The amount should be 1,520."))
    writer.add_attachment("../items.csv", b"item,cost\ndoor,900\nroof,620\n")
    writer.add_attachment("photo.raw", b"\x00\x01\x02")
    writer.write(path)

    prepared = prepare([path], Settings(cache=tmp_path / "cache"))
    [document] = prepared.documents.read
    assert ("Comment: The amount should be 1,520.", "page 1") in [
        (p.text, p.place) for p in document.passages
    ]
    with closing(sqlite3.connect(prepared.database)) as database:
        tables = {
            t.name: database.execute(f"SELECT * FROM {t.name}").fetchall() for t in prepared.briefing.tables
        }
    assert tables.pop("items") == [("door", 900), ("roof", 620)]
    assert list(tables.values()) == [[("Ada Brook", 1250)]]
    assert any("photo.raw" in warning for warning in prepared.warnings)

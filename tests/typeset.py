"""PDFs for the tests."""

import io

from reportlab.lib.pagesizes import A5
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.platypus import SimpleDocTemplate

registerFont(UnicodeCIDFont("STSong-Light"))
BODY = ParagraphStyle("body", fontSize=10, leading=13, spaceAfter=6)
GRID = [("GRID", (0, 0), (-1, -1), 0.5, "black")]
BOLD_HEADER = [("FONT", (0, 0), (-1, 0), "Helvetica-Bold")]


def furniture(canvas, document):
    canvas.setFont("Helvetica", 8)
    canvas.drawString(72, A5[1] - 35, "Millers' Union, 2024")
    canvas.drawString(72, 30, f"Members only. Page {document.page + 6}")


def pdf(*story, **options):
    file = io.BytesIO()
    SimpleDocTemplate(file, pagesize=A5, **options).build(list(story), furniture, furniture)
    return file.getvalue()


STYLES = {
    "grid": GRID,
    "open sides": [
        ("INNERGRID", (0, 0), (-1, -1), 0.5, "black"),
        ("LINEABOVE", (0, 0), (-1, -1), 0.5, "black"),
    ],
    "columns only": [("BOX", (0, 0), (-1, -1), 1, "black"), ("LINEAFTER", (0, 0), (-1, -1), 0.5, "black")],
    "rows only": [("LINEBELOW", (0, 0), (-1, -1), 0.5, "black")],
    "boxed rows": [("BOX", (0, 0), (-1, -1), 1, "black"), ("LINEBELOW", (0, 0), (-1, -1), 0.5, "black")],
    "stripes": [("ROWBACKGROUNDS", (0, 0), (-1, -1), ["white", "lightgrey"]), *BOLD_HEADER],
    "padded": [("TOPPADDING", (0, 0), (-1, -1), 6), ("BOTTOMPADDING", (0, 0), (-1, -1), 4)],
    "unruled": [("ALIGN", (2, 1), (2, -1), "RIGHT")],
}

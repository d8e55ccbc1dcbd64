import io
from concurrent.futures import ThreadPoolExecutor

import pypdfium2
import pytest
from reportlab.lib.pagesizes import A5
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfgen.canvas import Canvas
from reportlab.platypus import BalancedColumns, PageBreak, Paragraph, Spacer, Table
from typeset import BODY, BOLD_HEADER, GRID, STYLES, pdf

from prose.errors import ProseError

SENTENCE = (
    "Mill {} ground its wheat slowly through a wet spring, and the carters waited in the yard for days."
)
PARAGRAPHS = [" ".join([SENTENCE.format(i)] * (2 + i % 4)) + " Nobody minded." for i in range(24)]
HEADER = ["Mill", "Owner", "Tonnes"]
ROWS = [[f"M{i}", f"Owner no. {i}", f"{i * 37:,}"] for i in range(1, 71)]


def drawn(draw):
    file = io.BytesIO()
    canvas = Canvas(file, pagesize=A5)
    draw(canvas)
    canvas.save()
    return file.getvalue()


def texts(document):
    return [passage.text for passage in document.passages]


@pytest.mark.parametrize(
    "style",
    [
        BODY,
        ParagraphStyle(
            "novel", fontName="Times-Roman", fontSize=11, leading=14, firstLineIndent=18, alignment=4
        ),
        ParagraphStyle("draft", fontName="Courier", fontSize=9, leading=18, spaceAfter=10, alignment=4),
    ],
    ids=lambda style: style.name,
)
def test_paragraphs_are_rejoined_across_lines_and_pages(read_file, style):
    document = read_file("a.pdf", pdf(*(Paragraph(text, style) for text in PARAGRAPHS)))
    assert (texts(document), document.tables) == (PARAGRAPHS, [])
    assert document.passages[0].place == "page 1" != document.passages[-1].place


def test_chinese_gains_no_spaces(read_file):
    style = ParagraphStyle("zh", fontName="STSong-Light", leading=16, firstLineIndent=20, wordWrap="CJK")
    paragraphs = [
        f"第{i}号磨坊今年春天磨了三百二十吨小麦，比去年多出四十吨，车夫在院子里等了好几天。" * 3
        for i in range(20)
    ]
    assert texts(read_file("a.pdf", pdf(*(Paragraph(text, style) for text in paragraphs)))) == paragraphs


def test_two_columns_are_prose(read_file):
    columns = BalancedColumns([Paragraph(text, BODY) for text in PARAGRAPHS[:6]], 2)
    document = read_file("a.pdf", pdf(columns, PageBreak(), Paragraph("The end.", BODY)))
    assert (texts(document), document.tables) == ([*PARAGRAPHS[:6], "The end."], [])


def test_headings_are_known_by_font(read_file):
    large = ParagraphStyle("large", fontSize=16, leading=20)
    story = [
        ("Report", large),
        (PARAGRAPHS[0], BODY),
        ("<b>Costs</b>", BODY),
        ("Area 12<super>3</super>.", BODY),
    ]
    document = read_file("a.pdf", pdf(*(Paragraph(*item) for item in story), PageBreak(), Spacer(1, 1)))
    assert [(p.kind, p.section) for p in document.passages] == [
        ("heading", "Report"),
        ("text", "Report"),
        ("heading", "Costs"),
        ("text", "Costs"),
    ]
    assert document.passages[-1].text == "Area 12³."


@pytest.mark.parametrize("repeat", [0, 1])
@pytest.mark.parametrize("style", STYLES)
def test_one_table_over_several_pages(read_file, style, repeat):
    table = Table([HEADER, *ROWS], colWidths=90, style=STYLES[style], repeatRows=repeat)
    document = read_file("a.pdf", pdf(Paragraph(PARAGRAPHS[0], BODY), table, Paragraph(PARAGRAPHS[1], BODY)))
    assert [(table.header, table.rows) for table in document.tables] == [(HEADER, ROWS)]
    assert [p.text for p in document.passages if p.kind == "text"] == PARAGRAPHS[:2]
    assert (document.passages[-2].text, document.passages[-2].place) == (
        "Mill: M70 | Owner: Owner no. 70 | Tonnes: 2,590",
        "page 4",
    )


@pytest.mark.parametrize("style", [GRID, BOLD_HEADER])
def test_a_new_header_on_the_next_page_is_a_new_table(read_file, style):
    other = ["Barn", "Keeper", "Bales"]
    first, second = (Table([header, *ROWS[:3]], colWidths=90, style=style) for header in (HEADER, other))
    document = read_file("a.pdf", pdf(first, PageBreak(), second))
    assert [table.header for table in document.tables] == [HEADER, other]


@pytest.mark.parametrize("style", [GRID, []])
def test_a_missing_figure_at_the_top_of_a_page_is_no_header(read_file, style):
    rest = [["M9", "Hale", "n/a"], *ROWS[3:5]]
    first, second = (Table(rows, colWidths=90, style=style) for rows in ([HEADER, *ROWS[:3]], rest))
    (table,) = read_file("a.pdf", pdf(first, PageBreak(), second)).tables
    assert table.rows == ROWS[:3] + rest


def test_a_repeated_header_in_the_margin_is_no_running_header(read_file):
    table = Table([HEADER, *ROWS], colWidths=90, rowHeights=22, repeatRows=1)
    (found,) = read_file("a.pdf", pdf(table, topMargin=50)).tables
    assert (found.header, found.rows) == (HEADER, ROWS)


def test_a_merged_cell_goes_on_over_the_page(read_file):
    def draw(canvas):
        for cells, span in [
            ([HEADER, ["A", "x", "1"], ["B", "y", "2"], ["", "z", "3"]], 2),
            ([["", "w", "4"], ["", "v", "5"]], 0),
        ]:
            table = Table(cells, colWidths=90, style=[*GRID, ("SPAN", (0, span), (0, span + 1))])
            table.wrapOn(canvas, 0, 0)
            table.drawOn(canvas, 50, 300)
            canvas.showPage()

    (table,) = read_file("a.pdf", drawn(draw)).tables
    assert [row[0] for row in table.rows] == list("ABBBB")


def test_merged_cells_title_and_numbering_row(read_file):
    cells = [
        ["Output by river", "", ""],
        ["River", "Tonnes", ""],
        ["", "wheat", "rye"],
        ["(1)", "(2)", "(3)"],
        ["Upper\nArle", "1", "2"],
        ["", "3", ""],
    ]
    spans = [((0, 0), (2, 0)), ((0, 1), (0, 2)), ((1, 1), (2, 1)), ((0, 4), (0, 5))]
    (table,) = read_file("a.pdf", pdf(Table(cells, style=GRID + [("SPAN", *span) for span in spans]))).tables
    assert (table.caption, table.header) == ("Output by river", ["River", "Tonnes wheat", "Tonnes rye"])
    assert table.rows == [["Upper Arle", "1", "2"], ["Upper Arle", "3", ""]]


@pytest.mark.parametrize("style", [GRID, [], STYLES["rows only"]])
@pytest.mark.parametrize("align", ["TOP", "MIDDLE", "BOTTOM"])
def test_wrapped_cells(read_file, style, align):
    rows = [["M1", "Hale and\ndaughters", "4"], ["M2", "Finch", "5"], ["M3", "Arle Valley\nCooperative", "6"]]
    table = Table([HEADER, *rows], colWidths=90, style=[*style, ("VALIGN", (0, 0), (-1, -1), align)])
    (found,) = read_file("a.pdf", pdf(table)).tables
    assert found.rows == [[cell.replace("\n", " ") for cell in row] for row in rows]


def test_centred_headers_and_a_long_label_without_rules(read_file):
    rows = [
        ["M1", "Hale", "4"],
        ["Mills on the lower reaches of the river", "", ""],
        ["M2", "Finch and sons, Arle", "5"],
    ]
    (table,) = read_file(
        "a.pdf", pdf(Table([HEADER, *rows], colWidths=110, style=[("ALIGN", (0, 0), (-1, 0), "CENTER")]))
    ).tables
    assert (table.header, table.rows) == (HEADER, rows)


def test_spanning_header_without_rules(read_file):
    cells = [
        ["", "Tonnes ground in the year", ""],
        ["Mill", "wheat", "rye"],
        ["A", "1", "2"],
        ["B", "3", "4"],
    ]
    (table,) = read_file("a.pdf", pdf(Table(cells, colWidths=70, style=[("SPAN", (1, 0), (2, 0))]))).tables
    assert table.rows == cells[2:]


def test_sideways_table_under_a_watermark(read_file):
    def draw(canvas):
        canvas.rotate(90)
        table = Table([HEADER, *ROWS[:3]], style=GRID)
        table.wrapOn(canvas, 0, 0)
        canvas.beginForm("table", 0, 0, 400, 400)
        table.drawOn(canvas, 10, 10)
        canvas.endForm()
        canvas.translate(100, -300)
        canvas.doForm("table")
        canvas.rotate(30)
        canvas.drawString(50, 10, "DRAFT")

    assert read_file("a.pdf", drawn(draw)).tables[0].rows == ROWS[:3]


def test_a_space_drawn_under_a_date_is_dropped(read_file):
    def draw(canvas):
        canvas.grid([50, 150, 250], [500, 480, 460])
        for x, y, text in [(55, 485, "Mill"), (155, 485, "Day"), (55, 465, "Top"), (155, 465, "0 ")]:
            canvas.drawString(x, y, text)
        canvas.drawString(155 + canvas.stringWidth("0"), 465, "3/25/2016")

    assert read_file("a.pdf", drawn(draw)).tables[0].rows == [["Top", "03/25/2016"]]


def test_frames_lists_and_gridlines_are_no_tables(read_file):
    boxed = Table([[Paragraph(text, BODY) for text in PARAGRAPHS[:2]]], style=GRID)
    items = [Paragraph(f"Weigh sack {i}", BODY, bulletText=f"{i}.") for i in range(1, 5)]
    chart = Table([["a", "b", *[""] * 8], *[[""] * 10] * 3], colWidths=20, style=GRID)
    document = read_file("a.pdf", pdf(boxed, *items, chart))
    assert document.tables == []
    assert {PARAGRAPHS[0], "2. Weigh sack 2"} <= set(texts(document))


def test_bad_pdfs(read_file, monkeypatch):
    with pytest.raises(ProseError, match="encrypted"):
        read_file("a.pdf", pdf(Paragraph("Secret.", BODY), encrypt="password"))
    with pytest.raises(ProseError, match="no text"):
        read_file("a.pdf", drawn(Canvas.showPage))
    whole = pdf(*(Paragraph(text, BODY) for text in PARAGRAPHS))
    with pytest.raises(ProseError, match="damaged"):
        read_file("a.pdf", whole[: len(whole) // 2])
    monkeypatch.setattr("prose.reading.pdf.MAX_PAGES", 2)
    with pytest.raises(ProseError, match="more than 2 pages"):
        read_file("a.pdf", whole)


def test_threads(read_file):
    content = pdf(Table([HEADER, *ROWS], style=GRID))
    with ThreadPoolExecutor(4) as pool:
        documents = list(pool.map(lambda i: read_file(f"{i}.pdf", content), range(8)))
    assert all(document.tables[0].rows == ROWS for document in documents)


def test_a_scan_gives_the_same_paragraphs_and_table(read_file, monkeypatch):
    monkeypatch.setattr("prose.reading.pdf.SCAN_PIXELS", 900)
    rows = [["Top", "Hale", "412"], ["Brook", "Finch", "37.5"], ["Weir", "Marsh", "1,200"]]
    table = Table([HEADER, *rows], colWidths=90, style=GRID)
    original = pypdfium2.PdfDocument(pdf(Paragraph(PARAGRAPHS[0], BODY), Spacer(1, 20), table))
    scan = io.BytesIO()
    original[0].render(2, crop=(0, 300, 0, 50)).to_pil().save(scan, "PDF")
    original.close()
    document = read_file("a.pdf", scan.getvalue())
    assert texts(document)[0] == PARAGRAPHS[0]
    assert [(table.header, table.rows) for table in document.tables] == [(HEADER, rows)]

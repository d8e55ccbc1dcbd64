"""The XML spreadsheets of Excel 2003."""

from collections.abc import Iterator

from lxml import etree

from harness.data.loaders.sheets.sheet import PLAIN, Room, Sheet, Span

NAMESPACE = "urn:schemas-microsoft-com:office:spreadsheet"
_SS = f"{{{NAMESPACE}}}"


def read_xml2003(root: etree._Element, size: int) -> Iterator[Sheet]:
    room = Room(size)
    for source in root.iter(f"{_SS}Worksheet"):
        sheet, row = Sheet(source.get(f"{_SS}Name", ""), room, False), -1
        for cells in source.iter(f"{_SS}Row"):
            row, column = int(cells.get(f"{_SS}Index", row + 2)) - 1, -1
            for cell in cells.iter(f"{_SS}Cell"):
                column = int(cell.get(f"{_SS}Index", column + 2)) - 1
                if (data := cell.find(f"{_SS}Data")) is not None:
                    sheet.put(row, column, "".join(data.itertext()), PLAIN)
                down, across = (int(cell.get(f"{_SS}Merge{way}", 0)) for way in ("Down", "Across"))
                if down or across:
                    sheet.merge(Span(row, column, row + down, column + across))
                column += across
        yield sheet

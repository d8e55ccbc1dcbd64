"""The workbooks of Excel 97 to 2003."""

import io
from collections.abc import Iterator
from itertools import compress, count
from pathlib import Path

import xlrd
from xlrd.biffh import XLRDError
from xlrd.compdoc import CompDocError

from harness.data.loaders.sheets.formats import EPOCH_1900, EPOCH_1904, Format
from harness.data.loaders.sheets.rich import Font, read_offsets
from harness.data.loaders.sheets.sheet import CELL_BYTES, PLAIN, Room, Sheet, Span, Style


def read_xls(path: Path, room: Room) -> Iterator[Sheet]:
    try:
        with xlrd.open_workbook(
            file_contents=path.read_bytes(),
            logfile=io.StringIO(),
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            ignore_workbook_corruption=True,  # a harmless overlap that PHP's writers leave
        ) as book:
            fonts = [Font(font.escapement == 1, bool(font.struck_out)) for font in book.font_list]
            styles = {number: _style(book, style, fonts) for number, style in enumerate(book.xf_list)}
            for number in range(book.nsheets):
                source = book.sheet_by_index(number)
                sheet = Sheet(source.name, room, bool(source.visibility))
                sheet.epoch = EPOCH_1904 if book.datemode else EPOCH_1900
                _copy(source, sheet, styles, fonts)
                book.unload_sheet(number)
                yield sheet
    except (XLRDError, CompDocError, AssertionError) as error:
        raise ValueError(str(error)) from error


def _style(book: xlrd.Book, style: xlrd.formatting.XF, fonts: list[Font]) -> Style:
    known = book.format_map.get(style.format_key)
    shown = Format.of(known.format_str) if known and known.format_str else Format.built_in(style.format_key)
    return Style(shown, style.font_index < len(fonts) and fonts[style.font_index].struck)


def _copy(source: xlrd.sheet.Sheet, sheet: Sheet, styles: dict[int, Style], fonts: list[Font]) -> None:
    sheet.room.take(CELL_BYTES * source.nrows)  # xlrd builds every row up to the last
    for row in range(source.nrows):
        kinds = source.row_types(row)
        sheet.room.take(len(kinds))
        for column in compress(count(), kinds):
            value = source.cell_value(row, column)
            style = styles.get(source.cell_xf_index(row, column), PLAIN)
            match kinds[column]:
                case xlrd.XL_CELL_NUMBER | xlrd.XL_CELL_DATE:
                    sheet.put_number(row, column, float(value), style)
                case xlrd.XL_CELL_TEXT:
                    runs = source.rich_text_runlist_map.get((row, column))
                    sheet.room.take(CELL_BYTES * len(runs or ()))
                    sheet.put(
                        row, column, read_offsets(str(value), runs, fonts) if runs else str(value), style
                    )
                case xlrd.XL_CELL_BOOLEAN:
                    sheet.put(row, column, "TRUE" if value else "FALSE", style)
                case xlrd.XL_CELL_ERROR:
                    sheet.put_error(row, column)
    sheet.hidden_rows = [range(row, row + 1) for row, about in source.rowinfo_map.items() if about.hidden]
    for top, bottom, left, right in source.merged_cells:
        sheet.merge(Span(top, left, bottom - 1, right - 1))

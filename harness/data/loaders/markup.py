"""Reading XML, and the web pages that programs save under a spreadsheet's name."""

import email
import email.policy
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from lxml import etree

from harness.data.loaders.grids import drawn_tables
from harness.data.loaders.limits import MAX_MARKUP_BYTES, Unreadable, check_nesting
from harness.data.loaders.records import table_of
from harness.data.loaders.sheets.xml2003 import NAMESPACE, read_xml2003
from harness.data.loaders.tables import Opened, Table
from harness.data.loaders.wording import shorten
from harness.data.loaders.workbooks import tables_of_sheets
from prose.errors import ProseError
from prose.reading.draft import Draft


def read_markup(opened: Opened) -> list[Table]:
    with opened.text.open_bytes() as file:
        data = file.read(MAX_MARKUP_BYTES + 1)
    if len(data) > MAX_MARKUP_BYTES:
        raise Unreadable(f"it holds more than {MAX_MARKUP_BYTES // 10**6} MB of markup; save it as CSV")
    start = data[:2000].replace(b"\0", b"").lower()
    if b"mime-version:" in start:
        parts = email.message_from_bytes(data, policy=email.policy.default).walk()
        return _pages(
            [part.get_content() for part in parts if part.get_content_type() == "text/html"], opened
        )
    if (
        re.match(rb"[^<]*(<[?!][^>]*>\s*)*<(html|table|head|meta|body|div|style)\b", start)
        and b"<tr" in data.replace(b"\0", b"").lower()
    ):
        with opened.text.open() as text:
            return _pages([text.read()], opened)
    if b"<html" in start:
        raise Unreadable("it holds HTML with no table, as a failed download does; fetch or export it again")
    try:
        root = etree.fromstring(
            data, etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        )
    except etree.XMLSyntaxError as error:
        raise Unreadable(f"it is not well-formed XML ({shorten(error.msg, 80)}); export it again") from error
    if etree.QName(root).namespace == NAMESPACE:
        return tables_of_sheets(list(read_xml2003(root, len(data))), opened)
    lists = list(_lists(root, 1)) or [(opened.stem, [_value(root, 1)])]
    return [
        table_of(name if len(lists) > 1 else opened.stem, opened.source.name, records, opened.spool)
        for name, records in lists
    ]


def _pages(pages: list[str], opened: Opened) -> list[Table]:
    from prose.reading.web import add_html

    draft = Draft(opened.source.name)
    try:
        for page in pages:
            add_html(page, draft)
    except ProseError as error:
        raise Unreadable(str(error)) from error
    tables = list(drawn_tables(draft.document, opened.spool, opened.options))
    for table in tables[: len(draft.document.tables) == 1]:
        table.name = opened.stem
    return tables


def _children(element: etree._Element) -> dict[str, list[etree._Element]]:
    found = defaultdict(list)
    for child in element.iterchildren(etree.Element):
        found[etree.QName(child).localname].append(child)
    return found


def _lists(element: etree._Element, depth: int) -> Iterator[tuple[str, list[Any]]]:
    """The outermost elements that repeat, by their name."""
    check_nesting(depth)
    for name, alike in _children(element).items():
        if len(alike) > 1:
            yield name, [_value(each, depth) for each in alike]
        else:
            yield from _lists(alike[0], depth + 1)


def _value(element: etree._Element, depth: int) -> Any:
    """As JSON would have it: attributes and children are fields, and children that repeat a list."""
    check_nesting(depth)
    text = (element.text or "").strip() or None
    fields: dict[str, Any] = {
        etree.QName(name).localname: value
        for name, value in element.items()
        if "XMLSchema-instance" not in name
    }
    for name, alike in _children(element).items():
        values = [_value(each, depth + 1) for each in alike]
        fields[name] = values if len(values) > 1 else values[0]
    return (fields | {"value": text} if text else fields) if fields else text

"""Reading the copy that was made of a database server's tables."""

import pyarrow as pa
from pydantic import TypeAdapter

from harness.data.loaders.columnar import arrow_table
from harness.data.loaders.limits import Unreadable
from harness.data.loaders.own import is_entry
from harness.data.loaders.records import LIST_NOTE
from harness.data.loaders.tables import Keys, Opened, Table
from scouting.notes import Note


def read_copy(opened: Opened) -> list[Table]:
    tables, source = [], opened.source
    if not is_entry(source.path.resolve().parent):  # Arrow trusts what it reads
        raise Unreadable("a copy of a server is read only in the cache; give the server's URL")
    with pa.OSFile(str(source.path)) as file:
        while file.tell() < file.size():
            stream = pa.ipc.open_stream(file)
            about = _about(stream.schema)
            table = arrow_table(about["name"], source.name, stream.schema, stream, opened.spool)
            if "fault" in about:
                opened.warnings.append(f"{table.name} in {source.name} was not loaded: {about['fault']}.")
                continue
            keys = table.keys = TypeAdapter(Keys).validate_json(about["keys"])
            table.notes += _described(about)
            in_keys = {
                name
                for key in [keys.primary, *keys.unique, *(k.columns for k in keys.foreign)]
                for name in key
            }
            for column, own in zip(table.columns, map(_about, stream.schema), strict=True):
                column.quoted = own["holds"] == "text"
                column.notes = [*_described(own), *column.notes, *[LIST_NOTE] * (own["holds"] == "json")]
                if own["holds"] in ("json", "bytes") or (column.quoted and column.name in in_keys):
                    column.type = "TEXT"
            tables.append(table)
    return tables


def _about(part: pa.Schema | pa.Field) -> dict[str, str]:
    return {name.decode(): value.decode() for name, value in part.metadata.items()}


def _described(about: dict[str, str]) -> list[Note]:
    return [Note("described", "it means", " ".join(about["comment"].split()))] if about["comment"] else []

"""Text that is no table, as a table of its numbered lines."""

import re
from itertools import islice

from harness.data.loaders.limits import MAX_RECORD_CHARACTERS, Unreadable, check_record, check_size
from harness.data.loaders.tables import BATCH_ROWS, Batch, Opened, Table
from scouting.credentials import SHAPE, WITHHELD
from scouting.notes import Note

SETTING = re.compile(r"(?i)^\W*\w*(password|passwd|secret|api.?key|token|private.(key|lines))\w*\s*[:=]\s*\S")


def read_lines(opened: Opened) -> list[Table]:
    file, size = opened.text, 0
    batches: list[Batch] = []
    with file.open() as stream:
        numbered = enumerate(iter(lambda: stream.readline(MAX_RECORD_CHARACTERS + 1), ""), 1)
        while rows := [[str(number), line.rstrip("\r\n")] for number, line in islice(numbered, BATCH_ROWS)]:
            check_record(max(len(text) for _, text in rows))
            check_size(size := size + sum(len(text) for _, text in rows))
            if any(SHAPE.search(text) or SETTING.search(text) for _, text in rows):
                raise Unreadable("it seems to hold a password or a key; keep those out of the data")
            batches += opened.spool.batches([row for row in rows if row[1].strip()])
    table = Table.of(opened.stem, file.name, ["line", "text"], batches)
    table.columns[1].type = "TEXT"
    table.columns[1].notes = [WITHHELD] * (opened.source.kind == "lines")  # it may be any program's settings
    table.notes = [Note("remark", "the file's lines, but for the empty ones"), *file.notes]
    return [table]

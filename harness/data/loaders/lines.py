"""Text that is no table, as a table of its numbered lines."""

from itertools import islice

from harness.data.loaders.limits import MAX_RECORD_CHARACTERS, Unreadable, check_record, check_size
from harness.data.loaders.tables import BATCH_ROWS, Opened, Table
from scouting.notes import Note


def read_lines(opened: Opened) -> list[Table]:
    file, batches, size = opened.text, [], 0
    with file.open() as stream:
        numbered = enumerate(iter(lambda: stream.readline(MAX_RECORD_CHARACTERS + 1), ""), 1)
        while rows := [[str(number), line.rstrip("\r\n")] for number, line in islice(numbered, BATCH_ROWS)]:
            check_record(max(len(text) for _, text in rows))
            check_size(size := size + sum(len(text) for _, text in rows))
            if any("PRIVATE KEY" in text for _, text in rows):
                raise Unreadable("it holds a private key; keep that out of the data")
            batches += opened.spool.batches([row for row in rows if row[1].strip()])
    table = Table.of(opened.stem, file.name, ["line", "text"], batches)
    table.columns[1].type = "TEXT"
    table.notes = [Note("remark", "the file's lines, but for the empty ones"), *file.notes]
    return [table]

"""Reading the files of Stata, SPSS and SAS. A coded value becomes its label where every code has one."""

import pyarrow as pa

from harness.data.loaders.columnar import arrow_table
from harness.data.loaders.limits import Unreadable
from harness.data.loaders.sources import split_name
from harness.data.loaders.tables import BATCH_ROWS, Opened, Table
from harness.data.loaders.wording import shorten
from scouting.notes import Note

_READERS = {
    ".dta": "read_dta",
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}


def read_statistics(opened: Opened) -> list[Table]:
    import pyreadstat

    read = getattr(pyreadstat, _READERS[split_name(opened.source.name)[1]])
    try:
        frame, about = read(str(opened.source.path), encoding=opened.options.encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise Unreadable(f"{shorten(str(error))}; check it or export it again") from error
    notes = {
        name: [Note("quoted", "label", shorten(label))]
        for name, label in about.column_names_to_labels.items()
        if label
    }
    for name, labels in about.variable_value_labels.items():
        if frame[name].dropna().isin(labels).all():
            frame[name] = frame[name].map(labels)
        else:
            notes.setdefault(name, []).append(Note("quoted", "codes", shorten(str(labels))))
    rows = pa.Table.from_pandas(frame.convert_dtypes(), preserve_index=False)
    table = arrow_table(
        opened.stem, opened.source.name, rows.schema, rows.to_batches(BATCH_ROWS), opened.spool
    )
    for column in table.columns:
        column.notes += notes.get(column.name, [])
    return [table]

"""Table mode from end to end: the records, their cells, their sources and a report of what is missing."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from prose.budget import Budget
from prose.document import Document
from prose.extraction.candidates import Candidate
from prose.extraction.choosing import choose_column
from prose.extraction.columns import Column, Measure
from prose.extraction.doubting import doubts, misfit, usual_unit
from prose.extraction.filling import fill
from prose.extraction.roster import roster
from prose.reader import Reader
from prose.results import Result, Table, Value
from prose.text import excerpt

QUOTATION_CHARS = 200
GAPS_LISTED = 10
LARGEST_INTEGER = 2**63 - 1


@dataclass(frozen=True)
class Cell:
    value: Value
    written: str
    quotation: str
    place: str
    passage: int


@dataclass(frozen=True)
class Extraction:
    key: str
    ids: list[str]
    cells: dict[str, list[Cell | None]]
    """By column, one for each id."""
    units: dict[str, str]
    """The units that the text, not the request, settled."""
    doubts: dict[str, str]
    """By column."""


def tabulate(
    reader: Reader, document: Document, request: str, columns: Sequence[Column], name: str, budget: Budget
) -> Result:
    found = _extract(reader, document, request, columns)
    whole_numbers = all(id_.isdecimal() and not id_.startswith("0") for id_ in found.ids)
    keys: list[Value] = [int(id_) if whole_numbers else id_ for id_ in found.ids]
    values = {
        column: [cell.value if cell else None for cell in cells] for column, cells in found.cells.items()
    }
    values[found.key] = keys
    header = [column.name for column in columns]
    if not any(list(map(str, values[column])) == found.ids for column in header):
        header.insert(0, found.key)
    table = Table(header, [list(row) for row in zip(*(values[column] for column in header), strict=True)])
    tables = {name: table, f"{name}_sources": _sources(found, keys, budget)}
    cells = [cell for column in found.cells.values() for cell in column]
    coverage = (
        f"{name} was read from {document.name}: {len(keys)} records, "
        f"with {sum(map(bool, cells))} of {len(cells)} cells filled."
    )
    return Result(_report(found, document, name, header), tables, coverage, found.doubts)


def _extract(reader: Reader, document: Document, request: str, columns: Sequence[Column]) -> Extraction:
    key, records = roster(reader, document, columns, request)
    wanted = [column for column in columns if column is not key]
    if reader.options.cell_by_cell or not wanted:
        chosen: list[list[Candidate | None]] = []
        for column in wanted:
            has_names = any(pick and pick.kind == "alias" for picks in chosen for pick in picks)
            chosen.append(choose_column(reader, records, replace(column, is_other=has_names)))
    else:
        chosen = fill(reader, records, key, wanted, request)
    numbers = {id(passage): number for number, passage in enumerate(document.passages)}
    found = Extraction(key=key.name, ids=[record.id for record in records.all], cells={}, units={}, doubts={})
    for column, picks in zip(wanted, chosen, strict=True):
        measure = column.measure
        if not measure.unit and (unit := usual_unit(column, picks)):
            measure, found.units[column.name] = Measure(unit, measure.scale), unit.name
        found.cells[column.name] = [
            _cell(c, measure, numbers[id(c.clause.passage)]) if c else None for c in picks
        ]
        causes = defaultdict(list)
        for id_, cause in doubts(records.all, column, measure, picks):
            causes[cause].append(id_)
        if causes:
            said = (f"{cause} for {_listed(ids)}" for cause, ids in causes.items())
            found.doubts[column.name] = f"in {document.name}, {column.name} {', and '.join(said)}"
    return found


def _cell(chosen: Candidate, measure: Measure, passage: int) -> Cell | None:
    if misfit(chosen, measure) or (chosen.kind == "date" and not chosen.plain):
        return None
    clause = chosen.clause
    quotation = excerpt(clause.sentence, QUOTATION_CHARS, clause.sentence.find(clause.text) + chosen.start)
    value = _plain(chosen.value(measure))
    return Cell(
        value=value, written=chosen.text, quotation=quotation, place=clause.passage.place, passage=passage
    )


def _plain(value: str | Fraction) -> Value:
    if isinstance(value, str):
        return value
    return int(value) if value.denominator == 1 and abs(value) <= LARGEST_INTEGER else float(value)


def _sources(found: Extraction, keys: list[Value], budget: Budget) -> Table:
    """Once the attempt's allowance is spent, a cell is quoted by its own words alone."""
    cells = [
        (key, column, cell)
        for row, key in enumerate(keys)
        for column in found.cells
        if (cell := found.cells[column][row])
    ]
    quoted = set(list(dict.fromkeys(cell.passage for *_, cell in cells))[: budget.quotations])
    budget.quotations -= len(quoted)
    rows: list[list[Value]] = [
        [key, column, cell.quotation if cell.passage in quoted else cell.written, cell.place]
        for key, column, cell in cells
    ]
    return Table([found.key, "column_name", "quotation", "place"], rows)


def _report(found: Extraction, document: Document, name: str, header: list[str]) -> str:
    lines = [
        f"Table {name}({', '.join(header)}) has {len(found.ids)} rows, read from {document.name}. "
        f"{name}_sources has each cell's quotation and place."
    ]
    lines += [f"{column} is in {unit}." for column, unit in found.units.items()]
    for column, cells in found.cells.items():
        if gaps := [id_ for id_, cell in zip(found.ids, cells, strict=True) if cell is None]:
            lines.append(f"{column} was not found, and is NULL, for {_listed(gaps)}.")
    lines += [f"Check this: {doubt}." for doubt in found.doubts.values()]
    return "\n".join([*lines, *(excerpt(problem, QUOTATION_CHARS) for problem in document.problems[:2])])


def _listed(ids: list[str]) -> str:
    return ", ".join(ids[:GAPS_LISTED]) + f" and {len(ids) - GAPS_LISTED} more" * (len(ids) > GAPS_LISTED)

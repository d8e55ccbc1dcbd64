"""The rows under a header, sorted into the records and the totals that would count them twice."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from harness.data.dataset import FileOptions
from harness.data.loaders import groups
from harness.data.loaders.cells import cell_at, filled
from harness.data.loaders.sums import Sums
from harness.data.loaders.tables import Row
from harness.data.loaders.totals import MARKED, MAX_GROUP_ROWS, ODD, POSSIBLE, SURE, Total, Totals
from harness.data.loaders.wording import counted, examples, line
from scouting.notation.numbers import Point
from scouting.notes import Note

GROUP = "section"


@dataclass
class Body:
    names: Row
    rows: list[Row]
    records: list[int]
    totals: dict[int, Total] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    point: Point | None = None
    is_outlined: bool = False


def read_body(names: Row, rows: Sequence[Row], options: FileOptions, *, whole: bool = True) -> Body:
    """Unless the rows are `whole`, they are the two ends of a longer table."""
    sums = Sums(rows, options.decimal)
    body = Body(names, list(rows), list(range(len(rows))), point=sums.point)
    headings: Mapping[int, Sequence[int]] = _headings(body, sums, options)
    if options.totals is not False:
        leading = _take_totals(body, Totals(sums, whole=whole), options)
        headings = headings or leading
    if options.groups is not False:
        _label(body, headings, options)
    return body


def read_long_body(names: Row, ends: Sequence[Row], found: Body) -> Body:
    """Of a table too long to lay out, only the totals at its very ends can be set aside."""
    last = len(ends) - 1
    totals = {i: total for i, total in found.totals.items() if i in (0, last) and total.weight >= ODD}
    body = Body(
        names, list(ends), [i for i in range(len(ends)) if i not in totals], totals, point=found.point
    )
    if found.is_outlined or len(found.totals) > len(totals):
        body.notes.append(
            Note("guess", "it seems to hold subtotals or groups, but is too long to sort them out")
        )
    return body


def _headings(body: Body, sums: Sums, options: FileOptions) -> dict[int, range]:
    headings = {} if options.groups is False else groups.find_headings(sums)
    if headings and not options.groups and not groups.are_plainly_headings(body.rows, headings):
        labels = examples(groups.label_of(body.rows[at]) for at in headings)
        detail = f"{labels}; if they name groups, {options.remedy('groups', value=True)}"
        body.notes.append(Note("guess", "rows with only a label were kept as records", detail))
        return {}
    body.records = [index for index in body.records if index not in headings]
    return headings


def _take_totals(body: Body, totals: Totals, options: FileOptions) -> dict[int, Sequence[int]]:
    """Returns the subtotals that head their groups, and so name them."""
    found = totals.find(body.records, SURE)
    rest = [index for index in body.records if index not in found]
    possible = totals.find(rest, POSSIBLE) if len(rest) <= MAX_GROUP_ROWS and not found else {}
    possible = {index: Total((), 0, 0) for index in totals.named.intersection(rest)} | possible
    if options.totals:
        found |= possible
    elif possible:
        detail = f"{line(body.rows[min(possible)])}; if so, {options.remedy('totals', value=True)}"
        body.notes.append(Note("guess", f"kept {counted(len(possible), 'row')} that may be totals", detail))
    body.totals = found
    body.records = [index for index in body.records if index not in found]
    leading: dict[int, Sequence[int]] = {
        index: sorted(total.parts)
        for index, total in found.items()
        if total.parts
        and total.parts[-1] == index + 1
        and total.parts[0] == index + len(total.parts)
        and index not in totals.worded
        and totals.own_labels(index, total.parts) == {body.rows[index][filled(body.rows[index])[0]].strip()}
    }
    is_distinct = len({groups.label_of(body.rows[index]) for index in leading}) == len(leading)
    return leading if len(leading) > 1 and is_distinct else {}


def _label(body: Body, headings: Mapping[int, Sequence[int]], options: FileOptions) -> None:
    rows, undo = body.rows, f"if wrongly, {options.remedy('groups', value=False)}"
    if headings:
        labels = examples(groups.label_of(rows[at]) for at in sorted(headings))
        width = max(len(body.names), *map(len, rows))
        records = {at: [i for i in under if i not in body.totals] for at, under in headings.items()}
        positions = [groups.name_groups(rows, records, width)]
        if positions == [width]:
            body.names = [*body.names, *[""] * (width - len(body.names)), GROUP]
        body.notes.append(Note("converted", "headings of groups were put in their rows", f"{labels}; {undo}"))
    else:
        has_totals = bool(body.totals or options.groups)
        positions = list(groups.outlined_columns([rows[i] for i in body.records], has_totals=has_totals))
        for position in positions:
            groups.fill_down(rows, body.records, position)
        if positions:
            labels = examples(cell_at(body.names, position) for position in positions)
            body.notes.append(Note("converted", "empty labels were filled from above", f"{labels}; {undo}"))
    body.is_outlined = bool(positions)
    for index, total in body.totals.items():
        for position in positions:
            labels_of_parts = {cell_at(rows[part], position) for part in total.parts}
            if len(labels_of_parts) == 1 and not cell_at(rows[index], position):
                rows[index] = groups.with_cell(rows[index], position, *labels_of_parts)


def is_in_doubt(body: Body) -> bool:
    """Whether only arithmetic showed the totals."""
    return all(total.weight < MARKED for total in body.totals.values())

"""SQL that reads a column as scouting says it should be read."""

from harness.query.view import qualified
from scouting.briefing import Column, Table
from scouting.names import words
from scouting.notation.names import identifier


def has_stray_text(column: Column) -> bool:
    return isinstance(column.minimum, int | float) and isinstance(column.maximum, str)


def cleaned(column: Column, sql: str) -> str:
    """Codes for missing values and stray text become null, and variant spellings become one."""
    tests = [f"typeof({sql}) != 'text'"] * has_stray_text(column)
    for finding in column.findings:
        if finding.kind == "sentinel":
            tests.append(f"{sql} {finding.sql}")
    value = f"lower(trim({sql}))" if any(finding.kind == "variants" for finding in column.findings) else sql
    return f"CASE WHEN {' AND '.join(tests)} THEN {value} END" if tests else value


def months(table: Table) -> tuple[Column, str] | None:
    """A column of months and its SQL, where the table has one column for the year and one for the month."""

    def find(word: str, least: int, most: int) -> Column | None:
        whole = (c for c in table.columns if isinstance(c.minimum, int) and isinstance(c.maximum, int))
        inside = (c for c in whole if least <= int(str(c.minimum)) and int(str(c.maximum)) <= most)
        return next((column for column in inside if word in words(column.name)), None)

    year, month = find("year", 1500, 2200), find("month", 1, 12)
    if not year or not month:
        return None
    ends = {"minimum": f"{year.minimum}-01", "maximum": f"{year.maximum}-12"}
    column = year.model_copy(
        update={"name": "year and month", "distinct": year.distinct * month.distinct, **ends}
    )
    first, second = (qualified(table.name, each.name) for each in (year, month))
    return column, f"{first} || '-' || substr(100 + {second}, 2)"


def source(table: Table) -> str:
    """The table's name, or a query for it if it needs cleaning."""
    plain = [identifier(column.name) for column in table.columns]
    read = [cleaned(column, name) for column, name in zip(table.columns, plain, strict=True)]
    columns = [name if sql == name else f"{sql} AS {name}" for sql, name in zip(read, plain, strict=True)]
    if found := months(table):
        columns.append(f"{found[1]} AS {identifier(found[0].name)}")
    return table.name if columns == plain else f"SELECT {', '.join(columns)} FROM {identifier(table.name)}"

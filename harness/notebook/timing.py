"""What the data shows of a subject's times: which one starts its events, and which amounts are levels."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from harness.notebook import plots
from harness.notebook.fields import Field, Subject
from harness.notebook.periods import is_about_one, named_in
from harness.notebook.relations import look
from harness.session.analysis.series import is_level
from harness.session.analysis.tables import as_dates, leading
from scouting.notation.names import quote_text

MOST_TIMES = 2000


def timed(subject: Subject, sample: pd.DataFrame, database: Path) -> Subject:
    """Its first time is then the one that the goal names, or else the one that leads the others."""
    times = [time for time in subject.of("time") if time.column.distinct > 2]
    own = [time for time in times if not time.join] or times
    dates = {t.label: found for t in own if (found := as_dates(sample[t.label], t.label)) is not None}
    label = leading(dates)
    if not (main := max(times, key=lambda time: (time.asked, time.label == label), default=None)):
        return subject
    recurs = any(finding.kind == "snapshot" for finding in subject.table.findings)
    is_series = recurs or main.column.distinct > 0.9 * subject.table.rows

    def tested(field: Field) -> Field:
        if not (is_series and field.adds_up):
            return field
        sums = f"{main.sql} AS time, TOTAL({field.sql}) AS sum, COUNT({field.sql}) AS count"
        query = f"SELECT {sums} FROM {subject.source(main)} GROUP BY 1 ORDER BY 1 LIMIT {MOST_TIMES}"
        return replace(field, is_level=is_level(field.column.name, look(database, query)))

    return replace(subject, fields=[main, *(tested(field) for field in subject.fields if field is not main)])


def within_goal(subject: Subject, goal: str, database: Path) -> tuple[Subject, str]:
    """Its rows of the one period that the goal names, with that period's label. Else all, with none."""
    named, time = named_in(goal), next(iter(subject.of("time")), None)
    if not (time and named.period and is_about_one(goal)) or time.join:
        return subject, ""
    when = plots.within(time, named.period)
    counts = look(
        database, f"SELECT {when} AS label, COUNT(*) AS n FROM {subject.source()} GROUP BY 1"
    ).dropna()
    if len(meant := [pair for pair in counts.to_numpy() if named.matches(pair[0])]) != 1:
        return subject, ""
    label, rows = meant[0]
    table = subject.table.model_copy(update={"rows": int(rows)})
    return replace(subject, table=table, only=f"{when} = {quote_text(label)}"), label

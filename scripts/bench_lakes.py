"""For how many of a lake's questions the model is shown the columns of every needed file that the lake has.

Each LAKE holds context/ and a workload.json whose tasks name their `data_sources`, as KramaBench's do.
"""

import json
from fnmatch import fnmatch
from pathlib import Path

import click

from harness.config.profile import configure
from harness.data.meanings import meanings
from harness.data.prepare import prepare
from harness.data.tasks import Task
from harness.solvers import brief, choosing
from scouting import render
from scouting.briefing import Briefing, Table
from scouting.notation.names import identifier


def tables_of(briefing: Briefing, pattern: str) -> list[Table]:
    """Those made from a file, and their stacks."""
    own = [table for table in briefing.tables if fnmatch(table.source.lower(), f"*{pattern.lower()}*")]
    return own + [table for table in briefing.tables if {each.name for each in own} & {*table.parts}]


def shows(text: str, table: Table) -> bool:
    return any(line.startswith(f"{identifier(table.name)} (") for line in text.splitlines())


@click.command(help=__doc__)
@click.argument("lakes", metavar="LAKE...", nargs=-1, type=click.Path(exists=True, path_type=Path))
def main(lakes: tuple[Path, ...]) -> None:
    for lake in lakes:
        for window in (32_768, 8192):
            settings, profile = configure({"profile": "generic", "context_window": window})
            prepared = prepare([lake / "context"], settings)
            briefing, tasks = prepared.briefing, json.loads((lake / "workload.json").read_bytes())
            at_once = after_search = 0
            for task in tasks:
                asked = task["query"]
                first = choosing.brief(Task("", asked, ()), prepared, settings, profile).text()
                found = render.search(
                    briefing, asked, brief.budget(brief.FOUND, settings), meanings(briefing, asked, settings)
                )
                needed = [tables for name in task["data_sources"] if (tables := tables_of(briefing, name))]
                at_once += all(any(shows(first, table) for table in tables) for tables in needed)
                after_search += all(
                    any(shows(f"{first}\n{found}", table) for table in tables) for tables in needed
                )
            print(f"{lake.name}, {window}: {at_once} of {len(tasks)}; {after_search} with a search")


if __name__ == "__main__":
    main()

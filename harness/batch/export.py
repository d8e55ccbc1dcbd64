"""An attempt as a plain script that gives its answer again, with no model."""

import pprint
import textwrap

from harness.batch.replay import recorded_setup
from harness.solvers.interactive import recorded_readings
from runs.errors import RunError
from runs.events import Ran
from runs.folder import RunFolder
from runs.vote import read_vote

KEPT_SETTINGS = {
    *("model", "profile", "as_written", "context_window", "cell_timeout", "memory_mb"),
    *("vision", "embedding_model", "speech_model", "cell_by_cell", "dataset", "today"),
}

SCRIPT = """\
{heading}
#
# Prints the answer as CSV. The cells run in the contained session, since a model wrote them.

import sys

import harness

PATHS = {paths!r}
SETTINGS = {settings}
READINGS = {readings}

with harness.open_session(PATHS, readings=READINGS, **SETTINGS) as session:
{cells}

sys.stdout.buffer.write(session.answer.to_csv().encode())
"""

CHECK = """\
    if cell.failed:
        sys.exit(cell.output)
"""


def script(folder: RunFolder, task_id: str, attempt: int | None = None) -> str:
    """The script of one attempt; by default, of the one that won the vote."""
    folder.manifest()  # refuses a folder that holds no run
    vote = None if attempt else read_vote(folder, task_id)
    number = attempt or (vote.winner if vote else None)
    trace = next((trace for trace in folder.traces(task_id) if trace.started.attempt == number), None)
    if trace is None or trace.answer is None:
        raise RunError(
            f"No such attempt at {task_id} wrote an answer; see `harness show {folder.out} {task_id}`."
        )
    if trace.whole_cells().answer != trace.answer:
        raise RunError(f"Attempt {number} was stopped in the cell that answered; resume the run first.")
    settings, profile = recorded_setup(trace.started)
    kept = settings.model_dump(mode="json", include=KEPT_SETTINGS, exclude_none=True) | {
        "profile": profile.name
    }
    question = "".join(char if char.isprintable() else " " for char in trace.started.question)
    return SCRIPT.format(
        heading=f"# Attempt {number} at the question:\n#\n"
        + textwrap.indent(textwrap.fill(question, 100), "#   "),
        paths=trace.started.paths,
        settings=pprint.pformat(kept),
        readings=pprint.pformat(recorded_readings(trace), width=200),
        cells="\n".join(map(_cell, trace.of(Ran))).rstrip(),
    )


def _cell(ran: Ran) -> str:
    plain = "'''" not in ran.code and all(char.isprintable() or char == "\n" for char in ran.code)
    literal = f"r'''\n{ran.code}\n'''" if plain else repr(ran.code)
    if ran.failed:
        return f"    # This cell failed, but what it did before failing stands.\n    session.run({literal})\n"
    return f"    cell = session.run({literal})\n{CHECK}"

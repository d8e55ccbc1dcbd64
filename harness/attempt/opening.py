"""An attempt's first messages. What is the same for every task comes first, so that prefix caches hit."""

import tomllib
from collections.abc import Sequence

from harness.attempt.compact import compact
from harness.prepare import Prepared
from harness.profile import Profile
from harness.settings import Settings
from harness.tasks import Task
from runs.events import Message
from scouting import render, tokens

# The share of the context window that each part may take, and its most tokens in any window.
TABLES = (1 / 4, 4000)
KNOWLEDGE = (1 / 8, 4000)
DOCUMENTS = (1 / 16, 1500)
WARNINGS_SHOWN = 10


def budget(part: tuple[float, int], settings: Settings, scale: float = 1) -> int:
    share, most = part
    return int(min(share * settings.context_window, most) * scale)


def brief(
    task: Task,
    prepared: Prepared,
    settings: Settings,
    profile: Profile,
    scale: float = 1,
    excerpts: Sequence[str] = (),
) -> str:
    """What the model is told about the data."""
    documents = prepared.documents
    short = tokens.count(documents.knowledge) <= budget(KNOWLEDGE, settings, scale)
    listed = documents.with_data if short else documents.read
    chars = 3 * budget(DOCUMENTS, settings, scale)
    tables = compact if settings.sql_only else render.render
    return profile.render(
        "briefing",
        tables=tables(prepared.briefing, task.question, budget(TABLES, settings, scale)),
        documents=documents.library(settings).listing(task.question, chars) if listed else "",
        knowledge=documents.knowledge.strip() if short else "",
        excerpts=excerpts,
        notes=task.notes.strip(),
        warnings=prepared.warnings[:WARNINGS_SHOWN],
        more_warnings=len(prepared.warnings[WARNINGS_SHOWN:]),
    )


def first_messages(question: str, briefing: str, profile: Profile, tools: bool) -> list[Message]:
    messages: list[Message] = [{"role": "system", "content": profile.render("system", tools=tools)}]
    for example in tomllib.loads(profile.render("examples")).get("example", []):
        asked = profile.render("task", briefing=example["briefing"].strip(), question=example["question"])
        messages.append({"role": "user", "content": asked})
        messages.append({"role": "assistant", "content": example["reply"].strip()})
    return [
        *messages,
        {"role": "user", "content": profile.render("task", briefing=briefing, question=question)},
    ]

"""Calls of the model in a fresh context and without tools: the reviewer, planner, verifier and router."""

import re
from collections.abc import Sequence
from dataclasses import replace

from harness.config.settings import SolverSettings
from harness.models.base import Request
from harness.repair.text import split_thought
from harness.solvers.attempt import Attempt
from runs.answer import Answer
from runs.events import Purpose
from runs.wording import size
from scouting.relevance import stands_alone
from scouting.render import outline

PREVIEW_ROWS, PREVIEW_CHARS = 10, 1500
MOST_CHARS, MOST_ADDED = 1200, 8
ONE_LINE = r"[^\n`]{1,240}"


def consult(
    attempt: Attempt, role: Purpose, verdicts: Sequence[str] = (), **shown: object
) -> tuple[str, str]:
    """Ask with the prompt named `role`. Returns the verdict, empty if none is clear, and the other words."""
    brief, meter = attempt.brief, attempt.meter
    prompt = brief.profile.render(
        role, question=brief.subject, briefing=_as_the_agent_sees_it(attempt), **shown
    )
    request = fresh_request(prompt, brief.settings, pattern_for(verdicts) if verdicts else ONE_LINE)
    request = replace(request, temperature=meter.temperature, seed=meter.seed)
    return read_verdict(meter.consult(role, request).content, verdicts)


def _as_the_agent_sees_it(attempt: Attempt) -> str:
    """With the tables that it has since found and used."""
    text, code = attempt.brief.text(), "\n".join(ran.code for ran in attempt.ran if not ran.setup)
    used = [table for table in attempt.brief.prepared.briefing.tables if stands_alone(table.name, code)]
    unseen = [
        table
        for table in used
        if not re.search(rf"""(?m)^(CREATE TABLE )?"?{re.escape(table.name)}"? \(""", text)
    ]
    return "\n".join([text, *map(outline, unseen[:MOST_ADDED])])


def fresh_request(prompt: str, settings: SolverSettings, pattern: str | None) -> Request:
    return Request(
        [{"role": "user", "content": prompt}],
        settings.reply_tokens,
        temperature=settings.temperature,
        seed=settings.seed,
        sampling=settings.sampling,
        reasoning=settings.reasoning,
        pattern=pattern,
    )


def pattern_for(verdicts: Sequence[str]) -> str:
    return rf"{ONE_LINE}\nVerdict: ({'|'.join(verdicts)})"


def read_verdict(reply: str, verdicts: Sequence[str]) -> tuple[str, str]:
    """The verdict follows the last "Verdict:", or stands alone on a line, or opens the reply."""
    text = split_thought(reply)[1].strip()
    word = rf"({'|'.join(verdicts)})\b"
    for place in (rf"verdict\W*{word}\W*", rf"^\W*{word}\W*$", rf"\A\W*{word}[*]*[:.,]") * bool(verdicts):
        if found := list(re.finditer(place, text, re.IGNORECASE | re.MULTILINE)):
            rest = f"{text[: found[-1].start()].rstrip(' *#')} {text[found[-1].end() :]}"
            return found[-1][1].lower(), rest.strip()[-MOST_CHARS:]
    return "", text[:MOST_CHARS]


def preview(answer: Answer) -> str:
    first = Answer(columns=answer.columns, rows=answer.rows[:PREVIEW_ROWS])
    return f"{size(answer)}\n" + first.to_csv().replace("\r\n", "\n").strip()[:PREVIEW_CHARS]

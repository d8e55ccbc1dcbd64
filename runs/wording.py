"""Small phrases that scores and reports share."""

from runs.answer import Answer
from runs.events import Stop
from runs.trace import Trace

_ENDINGS: dict[Stop, str] = {
    "max_turns": "out of turns",
    "timeout": "out of time",
    "paused": "out of the run's time",
    "malformed": "malformed replies",
    "repeated": "repeated a failing cell",
    "context": "prompt too long",
    "service": "service failure",
    "bad_input": "unusable input",
    "error": "harness fault",
}


def ending(trace: Trace) -> str:
    """How an attempt ended."""
    if trace.finished is None:
        return "unfinished"
    return _ENDINGS.get(trace.finished.reason, trace.finished.reason)


def count(number: int, noun: str) -> str:
    """Such as "1 row" and "1,200 rows"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def size(answer: Answer) -> str:
    return f"{count(len(answer.rows), 'row')}, {count(len(answer.columns), 'column')}"


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def abridge(text: str, limit: int) -> str:
    """Cut the middle out of a long text, since an error is at its end, and say so."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[… {count(len(text) - 2 * half, 'character')} left out …]\n{text[-half:]}"

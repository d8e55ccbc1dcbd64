"""Scores, and a task's attempts, as text for a terminal."""

from collections.abc import Iterator
from textwrap import indent

from click import style

from runs.answer import Answer
from runs.errors import RunError
from runs.folder import RunFolder
from runs.report.review import Review
from runs.report.terminal import printable, table
from runs.report.turns import Step, summary, turns
from runs.scoring import Gold, Scores
from runs.scoring.difference import NO_PREDICTION, Verdict
from runs.trace import Trace
from runs.wording import abridge, count, size

TEXT_LIMIT = 4000
ROWS_SHOWN = 20
COLOURS = {"repair": "yellow", "told": "yellow", "error": "red", "answer": "green"}


def describe_scores(scores: Scores) -> str:
    """The misses with their reasons, then the mean and its rule."""
    misses = [task for task in scores.tasks if task.score < 1]
    absent = [task.task_id for task in misses if task.reason == NO_PREDICTION.reason]
    listed = [task for task in misses if task.reason != NO_PREDICTION.reason]
    width = max((len(task.task_id) for task in listed), default=0)
    lines = [f"{task.task_id:<{width}}  {task.score:.2f}  {task.reason}" for task in listed]
    if absent:
        lines.append(f"{', '.join(absent)}  0.00  {NO_PREDICTION.reason}")
    right = f"{len(scores.tasks) - len(misses):,} of {count(len(scores.tasks), 'task')} right"
    return printable("\n".join([*lines, f"Score {scores.mean:.4f} by the {scores.rule} rule: {right}"]))


def describe_task(folder: RunFolder, task: str, gold: Gold | None = None, *, full: bool = False) -> str:
    """Every attempt turn by turn, then the vote and the score. `task` is an id, or the N of task_N."""
    review = Review(folder, _task_id(folder, task), gold)
    lines = [style(printable(f"{review.task_id}: {review.question}"), bold=True)]
    lines += [style(printable(f"Warning: {text}"), fg="yellow") for text in review.warnings]
    if full:
        lines += _step(Step("prompt", "briefing", review.briefing), full)
    for trace in review.traces:
        lines += ["", *_attempt(trace, review.verdicts.get(trace.started.attempt), full)]
    lines += ["", *_vote(review)]
    if gold:
        lines += _score(review, gold.rule)
    return "\n".join(lines)


def _task_id(folder: RunFolder, task: str) -> str:
    folder.manifest()
    known = folder.task_ids()
    for name in (task, f"task_{task}"):
        if name in known:
            return name
    choice = f"give one from {known[0]} to {known[-1]}" if known else "it has not started a task yet"
    raise RunError(f"{folder.out} has no record of {task!r}; {choice}.")


def _attempt(trace: Trace, verdict: Verdict | None, full: bool) -> Iterator[str]:
    started = trace.started
    yield style(f"Attempt {started.attempt}: {summary(trace)}", bold=True)
    yield style(
        printable(f"{started.model}, seed {started.seed}, temperature {started.temperature}"), dim=True
    )
    for number, turn in enumerate(turns(trace), 1):
        yield style(f"  Turn {number} ", bold=True) + style(turn.cost, dim=True)
        for step in turn.steps:
            if full or not step.minor:
                yield from _step(step, full)
            elif step.kind == "reading":
                yield from _step(Step(step.kind, step.label), full)
    if trace.finished and trace.finished.detail:
        yield style(printable(f"  Stopped: {trace.finished.detail}"), fg="red")
    if trace.answer:
        yield from _table("Answer", trace.answer)
    if verdict:
        yield "  " + _verdict(verdict)


def _step(step: Step, full: bool) -> Iterator[str]:
    yield style(printable(f"    {step.label}"), fg=COLOURS.get(step.kind, "cyan"))
    if text := step.text.strip("\n"):
        yield indent(printable(text if full else abridge(text, TEXT_LIMIT)), "      ")


def _table(title: str, answer: Answer) -> Iterator[str]:
    yield style(f"  {title}: {size(answer)}", bold=True)
    yield indent(table(answer, ROWS_SHOWN), "    ")


def _vote(review: Review) -> Iterator[str]:
    if not (vote := review.vote):
        yield style("No attempt answered.", bold=True)
        return
    yield style(f"Vote: attempt {vote.winner} wins with {vote.confidence:.0%} agreement", bold=True)
    for number, group in enumerate(vote.groups, 1):
        members = (f"{n}" if n in vote.counted else f"{n} (not counted)" for n in group)
        yield f"  answer {number}: attempt{'s' * (len(group) > 1)} {', '.join(members)}"


def _score(review: Review, rule: str) -> Iterator[str]:
    if not (review.verdict and review.gold):
        yield "The gold does not have this task."
        return
    yield style(f"By the {rule} rule: ", bold=True) + _verdict(review.verdict)
    if difference := review.verdict.difference:
        yield from _table("Gold", review.gold.to_answer())
        for title, rows in (("Only in the gold", difference.missing), ("Only predicted", difference.extra)):
            if rows.height:
                yield from _table(title, rows.to_answer())


def _verdict(verdict: Verdict) -> str:
    if not verdict.difference:
        return style("right", fg="green")
    return style(printable(f"scores {verdict.score:.2f}, {verdict.difference.reason}"), fg="red")

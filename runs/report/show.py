"""Scores, and a task's attempts, as text for a terminal."""

from collections.abc import Iterator
from statistics import fmean
from textwrap import indent

from click import style

from runs.answer import Answer
from runs.errors import RunError
from runs.folder import RunFolder
from runs.report.compare import Comparison
from runs.report.review import Review
from runs.report.terminal import printable, table
from runs.report.turns import Step, summary, turns
from runs.scoring import Gold, Scores
from runs.scoring.difference import NO_PREDICTION, Verdict
from runs.standing import trust
from runs.taskfile import Identified
from runs.trace import Trace
from runs.wording import abridge, count, ending, size

TEXT_LIMIT = 4000
ROWS_SHOWN = ABSENT_NAMED = 20
COLOURS = {"repair": "yellow", "told": "yellow", "error": "red", "answer": "green"}


def describe_scores(scores: Scores) -> str:
    """The misses with their reasons, then the mean and its rule."""
    misses = [task for task in scores.tasks if task.score < 1]
    absent = [task.task_id for task in misses if task.reason == NO_PREDICTION.reason]
    listed = [task for task in misses if task.reason != NO_PREDICTION.reason]
    width = max((len(task.task_id) for task in listed), default=0)
    lines = [f"{task.task_id:<{width}}  {task.score:.2f}  {task.reason}" for task in listed]
    if absent:
        named = ", ".join(absent[:ABSENT_NAMED]) + f" and {len(absent) - ABSENT_NAMED:,} more" * bool(
            absent[ABSENT_NAMED:]
        )
        lines.append(f"{named}  0.00  {NO_PREDICTION.reason}")
    right = f"{len(scores.tasks) - len(misses):,} of {count(len(scores.tasks), 'task')} right"
    lines.append(f"Score {scores.mean:.4f} by the {scores.rule} rule: {right}")
    if 0 < len(tried := [task.score for task in scores.tasks if task.attempted]) < len(scores.tasks):
        lines.append(
            f"Of those that were attempted, {fmean(tried):.4f}: {tried.count(1):,} of {len(tried):,} right"
        )
    return printable("\n".join(lines))


def describe_comparison(found: Comparison) -> str:
    measure = "Score" if found.before.gold else "Share answered"
    lines = [
        f"{measure}: " + ", ".join(f"{run.name} {run.merit or 0:.1%}" for run in (found.before, found.after))
    ]
    if change := found.change:
        verdict = "could be noise" if not change.real else "better" if change.mean > 0 else "worse"
        lines.append(
            f"{100 * change.mean:+.1f} points on {count(found.paired, 'paired task')}, 95% interval "
            f"{100 * change.low:+.1f} to {100 * change.high:+.1f}, sign test p = {change.p:.2g}: {verdict}"
        )
    lists = {"Won": found.gained, "Lost": found.lost} | {
        f"{why}, not counted": ids for why, ids in found.apart.items()
    }
    lines += [f"{title} ({len(ids)}): {', '.join(ids) or 'none'}" for title, ids in lists.items()]
    lines += [f"Setting {name}: {was} -> {now}" for name, was, now in found.settings]
    for name, diff in found.prompts.items():
        lines += [f"Prompt {name}:", indent(diff or "changed; the record lacks its text", "  ")]
    lines += ["The settings and the prompts in use are the same."] * (not (found.settings or found.prompts))
    return printable("\n".join(lines))


def describe_task(
    folder: RunFolder, task: str, gold: Gold | None = None, *, full: bool = False, attempt: int | None = None
) -> str:
    """The verdict, then every attempt or one, turn by turn. `task` is an id, or the N of task_N."""
    review = Review(folder, _task_id(folder, task), gold)
    traces = [trace for trace in review.traces if attempt in (None, trace.started.attempt)]
    if attempt is not None and not traces:
        numbers = ", ".join(str(trace.started.attempt) for trace in review.traces)
        raise RunError(f"{review.task_id} has no attempt {attempt}; give --attempt one of {numbers}.")
    lines = [style(printable(f"{review.task_id}: {review.question}"), bold=True)]
    lines += [*(_score(review, gold.rule) if gold else ()), *_vote(review)]
    lines += [style(printable(f"Warning: {text}"), fg="yellow") for text in review.warnings]
    if full:
        lines += _step(Step("prompt", "briefing", review.briefing), full)
    for trace in traces:
        lines += ["", *_attempt(trace, review.verdicts.get(trace.started.attempt), full)]
    return "\n".join(lines)


def _task_id(folder: RunFolder, task: str) -> str:
    folder.manifest()
    known = folder.task_ids()
    for name in (task, f"task_{task}", Identified(task_id=task or "?").folder):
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
        yield style(
            f"No attempt answered: {', '.join(dict.fromkeys(map(ending, review.traces)))}.", bold=True
        )
        return
    for winner in (trace for trace in review.traces if trace.started.attempt == vote.winner):
        found = trust(winner, vote.confidence)
        yield printable(
            "; ".join([f"The answer is {found.standing}, {found.probability:.0%} likely", *found.reasons])
        )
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

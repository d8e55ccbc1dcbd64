"""What the terminal and the page say. test_page.py drives the page in a browser."""

import pytest
from click import unstyle

from runs.answer import Answer
from runs.errors import RunError
from runs.events import Call, Ran, Repaired, Replied, Reply
from runs.report.compare import compare, paired_change
from runs.report.page import render
from runs.report.review import Review
from runs.report.run import Effort, Run
from runs.report.show import describe_task
from runs.scoring import Gold


def reviewed(folder, gold=None):
    outcomes = [Review(folder, task_id, gold).outcome() for task_id in folder.task_ids()]
    return Run(0, "run", folder.manifest(), outcomes, gold, folder.prompts())


def replied(purpose="agent", messages=(), **reply):
    return Replied(purpose=purpose, request="", messages=list(messages), reply=Reply(**reply))


def test_show_tells_the_attempts_in_order(record, suite):
    run = record()
    told = [{"role": "tool", "content": "no such table\n\nLook again."}]
    events = [
        replied(
            messages=[{"role": "user", "content": "The prompt"}], calls=[Call(name="sql", arguments="{")]
        ),
        Repaired(cells=["sql('x')"], rules=["wrong_tool"]),
        replied("reading", [{"role": "user", "content": [{"type": "image_url"}]}], content="A passage"),
        Ran(code="sql('x')", output="no such table", failed=True, seconds=0),
        replied(messages=told, content="Hmm", finish_reason="length"),
        Repaired(cells=[], problem="The reply was cut off."),
    ]
    run.attempt("task_1", 5, events=events, briefing="The briefing")
    run.attempt("task_1", None, None)
    text = rest = unstyle(describe_task(run, "1", Gold(suite("n\n6\n"))))
    for part in [
        "task_1: How many?",
        "By the kdd rule: scores 0.00, a value differs: 'n' has '5' where the gold has '6'",
        *("attempt 1 wins with 50% agreement", "Attempt 1: answered · 3 turns · 100 tokens · 2.0 s"),
        *("Turn 1", "sql({)", "repaired: wrong_tool", "sql('x')", "reading call", "no such table"),
        *("Turn 2", "cut off", "Look again.", "Hmm", "The reply was cut off."),
        *("Turn 3", "write_answer(df)", "SELECT n FROM t", "wrote an answer: 1 row, 1 column"),
        "Attempt 2: unfinished",
    ]:
        assert part in rest
        rest = rest.partition(part)[2]
    assert text.count("no such table") == 1
    for part in ("The briefing", "The prompt", "(image_url)", "A passage"):
        assert part not in text
        assert part in describe_task(run, "task_1", full=True)


def test_show_spells_out_control_characters(record, suite):
    text = "a\x1b]0;title\x07\x9b\rb\u202e"
    run = record(model=text)
    events = [replied(content=text), Repaired(cells=[], rules=[text], problem=text)]
    answer = Answer(columns=[text], rows=[[text]])
    run.attempt("task_1", answer, events=events, question=text, briefing=text, warnings=[text])
    shown = describe_task(run, "1", Gold(suite(f'"{text}"\n"{text}!"\n')), full=True)
    assert unstyle(shown).replace("\n", "").isprintable()
    assert r"task_1: a\x1b]0;title\x07\x9b\rb\u202e" in shown


def test_show_names_the_tasks_that_exist(record):
    run = record()
    run.attempt("task_2", 1)
    run.attempt("task_10", 1)
    with pytest.raises(RunError, match="no record of '3'; give one from task_2 to task_10"):
        describe_task(run, "3")


def test_accuracy_is_that_of_the_vote_over_the_first_attempts(record, suite):
    run = record()
    for value in (2, 1, 1):
        run.attempt("task_1", value)
    run.attempt("task_2", 1, seconds=4)
    assert reviewed(run, Gold(suite("n\n1\n", "n\n1\n"))).efforts() == [
        Effort(voted=0.5, best=0.5, seconds=3, tokens=100),
        Effort(voted=0.5, best=1, seconds=4, tokens=150),
        Effort(voted=1, best=1, seconds=5, tokens=200),
    ]


def test_cached_attempts_are_not_timed(record):
    run = record()
    run.attempt("task_1", 1, seconds=8)
    run.attempt("task_2", 1, seconds=0.1, cached=True)
    assert reviewed(run).times == [8]
    assert reviewed(run).efforts()[0].seconds == 8


def test_failures_are_grouped_by_cause(record, suite):
    run = record()
    run.attempt("task_1", 1)
    run.attempt("task_2", None, "service")
    run.attempt("task_2", 2)
    run.attempt("task_3", 2)
    run.attempt("task_4", None, "service")
    run.attempt("task_5", None, "max_turns")
    failures = reviewed(run, Gold(suite(*["n\n1\n"] * 5))).failures
    assert [(cause, [each.task_id for each in tasks]) for cause, tasks in failures] == [
        ("wrong values", ["task_2", "task_3"]),
        ("service failure", ["task_4"]),
        ("out of turns", ["task_5"]),
    ]


def test_a_comparison_pairs_only_what_is_comparable(record, suite):
    before = record("before", mend=False, seed=1, prompts={"system": "a"})
    after = record("after", mend=True, seed=1, prompts={"system": "b"})
    for number, (old, new) in enumerate([(2, 1), (1, 2), (1, 1), (1, None)], 1):
        before.attempt(f"task_{number}", old)
        after.attempt(f"task_{number}", new, "answered" if new else "service")
    before.attempt("task_5", 1)
    before.attempt("task_6", 2)
    after.attempt("task_6", 1, inputs={"a.csv": "2"})
    gold = Gold(suite(*["n\n1\n"] * 6))
    found = compare(reviewed(before, gold), reviewed(after, gold))
    assert (found.settings, found.prompts) == ([("mend", False, True)], {"system": ""})
    assert (found.paired, found.gained, found.lost, found.change.mean) == (3, ["task_1"], ["task_2"], 0)
    assert found.apart == {
        "Service failures": ["task_4"],
        "In one run only": ["task_5"],
        "Another question or data": ["task_6"],
    }


@pytest.mark.parametrize(
    ("gained", "lost", "same", "real"),
    [
        (0, 0, 120, False),
        (4, 0, 0, False),
        (5, 0, 115, False),
        (6, 0, 114, True),
        (12, 7, 101, False),
        (2, 14, 104, True),
    ],
)
def test_noise_is_not_taken_for_progress(gained, lost, same, real):
    change = paired_change([1] * gained + [-1] * lost + [0] * same)
    assert change.real == real
    assert change.low < change.high


def test_the_interval_is_bonett_and_prices():
    gain, loss, total = 13 / 122, 8 / 122, 122
    margin = 1.959964 * ((gain + loss - (gain - loss) ** 2) / total) ** 0.5
    change = paired_change([1] * 12 + [-1] * 7 + [0] * 101)
    assert (change.low, change.high) == pytest.approx((gain - loss - margin, gain - loss + margin))
    assert change.p == pytest.approx(0.3593, abs=1e-4)


def test_a_huge_answer_does_not_swell_the_page(record):
    run = record()
    events = [replied(content="x" * 10**6)]
    run.attempt("task_1", Answer(columns=["n"], rows=[["y" * 500]] * 5000), events=events)
    page = render([run])
    assert len(page) < 60_000
    assert "5,000 rows" in page


def test_runs_that_have_barely_started_have_a_page(record, suite):
    started = record("started")
    started.attempt("task_1", None, None)
    page = render([record("empty"), started], Gold(suite("n\n1\n")))
    assert "no task that can be compared" in page
    assert "Nothing was measured" in render([record("empty")])

import math

from hypothesis import given, settings
from hypothesis import strategies as st

from harness.batch.schedule import AUTO_ATTEMPTS, Schedule, Standing
from harness.config.settings import Settings
from harness.data.tasks import Task
from runs.answer import Answer
from runs.vote import Ballot, vote

ANSWERS = [None, *(Answer(columns=["a"], rows=rows) for rows in ([], [[1]], [[2]], [[3]]))]
OUTCOMES = st.tuples(st.sampled_from(ANSWERS), st.sampled_from([True, True, False]))


def scheduled(outcomes, attempts, workers, chance):
    """The ballots that the schedule collects, when attempts finish in any order."""
    standing, ballots = Standing.of(Task("task_1", "", ()), Settings(attempts=attempts)), []
    schedule = Schedule([standing], workers)
    while True:
        while len(standing.running) < workers and schedule.start(math.inf):
            pass
        if not standing.running:
            return ballots
        number = chance.choice(sorted(standing.running))
        standing.running.remove(number)
        standing.finished.add(number)
        ballots.append(Ballot(number, *outcomes[number - 1]))
        if (result := vote(ballots)) and result.firm:
            standing.count(result)
        schedule.update(standing)


@settings(max_examples=400)
@given(st.lists(OUTCOMES, min_size=1, max_size=9), st.integers(1, 5), st.randoms())
def test_stopping_early_never_changes_the_answer(outcomes, workers, chance):
    early = vote(scheduled(outcomes, len(outcomes), workers, chance))
    full = vote([Ballot(number, *outcome) for number, outcome in enumerate(outcomes, 1)])
    assert (early and early.winner) == (full and full.winner)


@settings(max_examples=400)
@given(st.lists(OUTCOMES, min_size=AUTO_ATTEMPTS, max_size=AUTO_ATTEMPTS), st.integers(1, 10), st.randoms())
def test_the_attempts_made_do_not_depend_on_timing(outcomes, attempts, chance):
    for most in (attempts, "auto"):
        alone, together = (scheduled(outcomes, most, workers, chance) for workers in (1, 8))
        assert {ballot.attempt for ballot in alone} == {ballot.attempt for ballot in together}


def standings(count, attempts=1):
    return [Standing.of(Task(f"task_{n}", "", ()), Settings(attempts=attempts)) for n in range(count)]


def test_a_paused_attempt_waits_for_the_untried_and_then_gets_more():
    schedule = Schedule(standings(4), workers=1)
    slow, _ = schedule.start(40)
    assert slow.shares == {1: 10}
    slow.running.clear()
    schedule.update(slow)
    assert [schedule.start(30)[0].task.id for _ in range(4)] == ["task_1", "task_2", "task_3", "task_0"]
    assert slow.shares == {1: 30}


def test_later_attempts_go_where_the_answer_is_least_sure():
    tasks = standings(3, attempts=5)
    for standing, probability in zip(tasks, (0.9, 0.2, 0.6), strict=True):
        standing.finished.add(1)
        standing.count(vote([Ballot(1, ANSWERS[2], True)]), probability)
    schedule = Schedule(tasks, workers=3)
    assert [schedule.start(math.inf)[0].task.id for _ in range(3)] == ["task_1", "task_2", "task_0"]

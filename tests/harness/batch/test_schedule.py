from hypothesis import given, settings
from hypothesis import strategies as st

from harness.batch.schedule import AUTO_ATTEMPTS, Standing, pick
from harness.data.tasks import Task
from runs.answer import Answer
from runs.vote import Ballot, vote

ANSWERS = [None, *(Answer(columns=["a"], rows=rows) for rows in ([], [[1]], [[2]], [[3]]))]
OUTCOMES = st.tuples(st.sampled_from(ANSWERS), st.sampled_from([True, True, False]))


def scheduled(outcomes, attempts, workers, chance):
    """The ballots that the schedule collects, when attempts finish in any order."""
    standing = Standing.of(Task("task_1", "", ()), attempts)
    while True:
        while len(standing.running) < workers and pick([standing]):
            standing.running.add(standing.next_number())
        if not standing.running:
            return list(standing.ballots.values())
        number = chance.choice(sorted(standing.running))
        standing.running.remove(number)
        standing.ballots[number] = Ballot(number, *outcomes[number - 1])
        if (result := vote(standing.ballots.values())) and result.firm:
            standing.count(result)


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

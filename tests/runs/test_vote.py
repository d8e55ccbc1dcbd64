from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runs import fingerprint
from runs.answer import Answer
from runs.errors import RunError
from runs.folder import RunFolder
from runs.vote import Ballot, decided, publish, read_vote, vote


def table(*rows):
    return Answer(columns=[f"c{i}" for i in range(len(rows[0]) if rows else 1)], rows=list(rows))


def agree(one, other):
    return len(vote([Ballot(1, one, True), Ballot(2, other, True)]).groups) == 1


def ballots(text):
    """A letter is a clean answer and its capital the same from a failed attempt; 0 is empty, - nothing."""
    answers = {"0": table(), "-": None}
    return [
        Ballot(number, answers.get(mark, table([mark.lower()])), not mark.isupper() and mark != "-")
        for number, mark in enumerate(text, 1)
    ]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (0.1 + 0.2, 0.3),
        (2.675, 2.6749999999999994),
        (1.0000005, 1.0000004999999999),
        (3, 2.9999999999999996),
        (0, 0.1 + 0.2 - 0.3),
        (123456789012345.67, 123456789012345.7),
        (1, 1.0),
        (1, "1"),
        (2.5, "2.5"),
        (True, "True"),
        (None, float("nan")),
        (None, ""),
        (float("inf"), "inf"),
        ("é", " e\u0301"),
    ],
)
def test_noise_does_not_split_a_vote(one, other):
    assert agree(table(["a", one]), table([other, "a"]))


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (10**18, 10**18 + 1),
        (1e18, 10**18 + 1),
        (123456789012345.0, 123456789012346.0),
        ("1" * 30, "1" * 29 + "2"),
        (12345678901.23, 12345678901.24),
        (1e-15, 2e-15),
        (0.33, 1 / 3),
        ("007", 7),
        ("1.10", "1.1"),
        ("a", "A"),
        (None, 0),
        (10**400, 1.5),
    ],
)
def test_a_real_difference_does(one, other):
    assert not agree(table(["a", one]), table(["a", other]))


def test_rows_keep_their_pairing_and_their_repeats():
    assert agree(table([1, 2], [2, 3], [3, 1]), table([1, 3], [2, 1], [3, 2]))
    assert not agree(table(["a", 1], ["b", 2]), table(["a", 2], ["b", 1]))
    assert not agree(table(["a"], ["a"], ["b"]), table(["a"], ["b"], ["b"]))


def test_noise_does_not_reorder_rows():
    assert agree(table([0.1 + 0.2, "a"], [0.3, "b"]), table([0.3, "a"], [0.1 + 0.2, "b"]))


def test_the_winning_group_votes_on_the_order_of_rows():
    unsorted, ordered, wrong = table([2], [1], [3]), table([1], [2], [3]), table([9])
    cast = [Ballot(n, each, True) for n, each in enumerate([wrong, unsorted, wrong, ordered, ordered], 1)]
    result = vote(cast)
    assert (result.winner, result.groups[0], result.orders) == (4, [2, 4, 5], [[4, 5], [2]])
    assert not decided(vote([cast[1], cast[3]]), 1)
    assert decided(vote(cast[3:]), 1)


def test_empty_answers_agree_whatever_their_columns():
    wide = Answer(columns=["a", "b"], rows=[])
    cast = [Ballot(n, each, True) for n, each in enumerate([table([5]), table(), wide, wide], 1)]
    assert (vote(cast).winner, vote(cast).confidence) == (3, 0.75)


@pytest.mark.parametrize(
    ("marks", "winner"),
    [
        ("abb", 2),
        ("abba", 1),
        ("00a", 3),
        ("a000", 2),
        ("A000", 2),
        ("000aa", 4),
        ("ab000", 3),
        ("AAb", 3),
        ("Aba", 2),
        ("Aa", 2),
        ("00A", 3),
        ("-0", 2),
        ("ABB", 2),
    ],
)
def test_who_wins(marks, winner):
    assert vote(ballots(marks)).winner == winner


def test_a_table_of_nulls_is_empty():
    nulls = table([None, ""], [float("nan"), None])
    assert vote([Ballot(1, nulls, True), Ballot(2, nulls, True), Ballot(3, table([0]), True)]).winner == 3


def test_confidence_is_the_share_of_all_attempts():
    result = vote(ballots("ab-b"))
    assert (result.groups, result.confidence) == ([[2, 4], [1]], 0.5)
    assert vote(ballots("--")) is None


@given(st.text("abcA0-", min_size=1, max_size=7).map(ballots).flatmap(st.permutations))
def test_the_order_of_ballots_does_not_matter(mixed):
    assert vote(mixed) == vote(sorted(mixed, key=lambda each: each.attempt))


@given(st.text("abcA0-", min_size=1, max_size=6), st.integers(0, 3))
def test_decided_exactly_when_no_later_attempts_change_the_winner(marks, remaining):
    if result := vote(ballots(marks)):
        futures = (vote(ballots(marks + "".join(more))) for more in product("abcd", repeat=remaining))
        stands = all(future.winner == result.winner for future in futures)
        assert decided(result, remaining) == stands or ("0" in marks and stands)


def test_publish_writes_the_winners_own_table(tmp_path):
    folder = RunFolder(tmp_path / "out", tmp_path / "records")
    assert publish(folder, "task_1", ballots("-")) is read_vote(folder, "task_1") is None
    assert not folder.out.exists()
    winner = Answer(columns=["total"], rows=[[0.1 + 0.2]])
    cast = [Ballot(3, table([0.3]), True), Ballot(1, table([9]), True), Ballot(2, winner, True)]
    result = publish(folder, "task_1", cast)
    assert folder.prediction_path("task_1").read_bytes() == b"total\r\n0.30000000000000004\r\n"
    assert result.prediction == fingerprint.of_file(folder.prediction_path("task_1"))
    assert result.answer == winner.fingerprint()
    assert read_vote(folder, "task_1") == result
    folder.vote_path("task_1").write_text("{")
    with pytest.raises(RunError, match=r"vote\.json is damaged"):
        read_vote(folder, "task_1")


def test_large_tables_vote_by_value_too():
    rows = [[n, n / 7] for n in range(300)]
    tables = [[*rows[:-1], [299, 0.5]], rows, [[b * (1 + 1e-13), str(a)] for a, b in reversed(rows)]]
    found = vote([Ballot(n, Answer(columns=["a", "b"], rows=each), True) for n, each in enumerate(tables, 1)])
    assert (found.groups, found.orders) == ([[2, 3], [1]], [[2], [3]])

from runs.answer import Answer
from runs.report.terminal import table


def test_a_table_keeps_exact_values_and_counts_the_rest():
    answer = Answer(columns=["id", "n"], rows=[["007", 0.1 + 0.2], ["\x1b[2J", None], ["1e5", 1]])
    assert table(answer, 2).splitlines()[2:] == [
        "007      0.30000000000000004",
        r"\x1b[2J                 NULL",
        "… 1 more row",
    ]


def test_a_table_without_rows_has_its_header():
    assert table(Answer(columns=["id", "n"], rows=[]), 2).split()[:2] == ["id", "n"]

import pytest

from harness import HarnessError
from harness.api.charts import draw
from runs.answer import Answer


def drawn(columns, *rows):
    return draw(Answer(columns=columns, rows=list(rows)), "A question").axes


def test_categories_are_sorted_bars():
    (axes,) = drawn(["City", "Total"], ["Oslo", 5], [None, 1], ["Lima", 9])
    assert [label.get_text() for label in axes.get_yticklabels()] == ["(none)", "Oslo", "Lima"]
    assert [bar.get_width() for bar in axes.patches] == [1, 5, 9]
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("Total", "City")


@pytest.mark.parametrize(
    ("names", "times"),
    [
        (["When"], [["2024-03"], ["2023-12"], ["2024-01"]]),
        (["Month"], [[11], [2], [10]]),
        (["Cohort"], [[2021], [2019], [2020]]),
        (["Year", "Quarter"], [[2024, 2], [2023, 4], [2024, 1]]),
    ],
)
def test_time_is_a_line_in_order(names, times):
    (axes,) = drawn(
        [*names, "Total"], *([*time, value] for time, value in zip(times, [3, 1, 2], strict=True))
    )
    assert list(axes.lines[0].get_ydata()) == [1, 2, 3]
    assert (axes.get_xlabel(), axes.get_ylabel()) == (" and ".join(names), "Total")


def test_each_group_has_a_line_and_each_measure_its_axes():
    rows = [[city, year, year % 10, 1.5] for city in ("Oslo", "_Lima") for year in (2023, 2024)]
    first, second = drawn(["City", "Year", "Count", "Mean"], *rows)
    assert {text.get_text().strip() for text in first.get_legend().get_texts()} == {"Oslo", "_Lima"}
    assert second.get_ylabel() == "Mean"


def test_too_many_bars_are_cut_and_it_says_so():
    (axes,) = drawn(["Name", "Total"], *([f"n{n}", n] for n in range(100)))
    assert axes.get_xlabel() == "Total, the largest 25 of 100"


def test_names_alone_cannot_be_drawn():
    with pytest.raises(HarnessError, match="no figures"):
        drawn(["Name"], ["Oslo"])


def test_a_month_before_its_year_and_a_duration_are_drawn_rightly():
    (axes,) = drawn(["Month", "Year", "Total"], [1, 2017, 3], [2, 2016, 2], [1, 2016, 1])
    assert list(axes.lines[0].get_ydata()) == [1, 2, 3]
    (axes,) = drawn(["Carrier", "Lead time"], ["Hare", 4], ["Ox", 9])
    assert [bar.get_width() for bar in axes.patches] == [4, 9]

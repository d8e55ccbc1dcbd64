"""A verified query with other values, and headings in words."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import harness
from harness.data.dataset import Example
from harness.query.adapting import adapted
from harness.query.aliases import Aliases
from harness.query.editing import is_sql
from harness.query.headings import headings
from harness.query.scope import Context
from harness.query.view import View

SUM = "SELECT SUM(amount) FROM sales WHERE "


@pytest.fixture(scope="module")
def briefing(tmp_path_factory):
    folder = tmp_path_factory.mktemp("verified")
    (folder / "sales.csv").write_text(
        "region,channel,day,amount\nNorth West,web,2016-05-01,1\nEast,shop,2017-02-01,2\n"
        "Côte d'Or,shop,2018-03-01,3\n华东,web,2018-03-01,3\n",
        encoding="utf-8",
    )
    return harness.scout(folder, cache=folder / ".cache").briefing


@pytest.mark.parametrize(
    ("known", "sql", "asked", "expected"),
    [
        ("Sales in East?", "region = 'East'", "sales  in east", "region = 'East'"),
        ("sales in the East", "region = 'East'", "Sales in the north west", "region = 'North West'"),
        ("sales in East", "region IN ('East')", "sales in Côte d'Or", "region IN ('Côte d''Or')"),
        ("East的销售额", "region = 'East'", "华东的销售额", "region = '华东'"),
        (
            "East sales, 2016",
            "region = 'East' AND day LIKE '2016%'",
            "North West sales, 2018",
            "region = 'North West' AND day LIKE '2018%'",
        ),
        (
            "sales 2016",
            "day >= '2016-01-01' AND day < '2017-01-01'",
            "sales 2017",
            "day >= '2017-01-01' AND day < '2018-01-01'",
        ),
        (
            "sales 2016 or 2017",
            "YEAR(day) IN (2016, 2017)",
            "sales 2017 or 2018",
            None,
        ),
        ("sales above 20", "amount > 20", "sales above 300", "amount > 300"),
        ("top 5 sales", "amount * 0.5 > 2 LIMIT 5", "top 10 sales", None),
        ("Black Friday 2017", "day = '2017-11-24'", "Black Friday 2018", None),
        ("sales in 2017", "YEAR(day) = 2017 AND channel = 'FY17'", "sales in 2018", None),
        ("East against the rest", "region IN ('East', 'North West')", "华东 against the rest", None),
        ("sales in quarter 2", "QUARTER(day) = 2 AND day >= '2017-04-01'", "sales in quarter 3", None),
        ("sales above 20", "amount > 20", "sales below 20", None),
        ("sales above 20", "amount > 20", "sales above 20 thousand", None),
        ("sales > 20", "amount > 20", "sales < 20", None),
        ("sales above 20", "amount > 20 AND amount < 20 * 3", "sales above 30", None),
        ("sales in East", "region = 'East'", "sales in web", None),
        ("sales in East", "region = 'East'", "sales in Mars", None),
        ("sales in East", "region = 'East'", "sales in East by channel", None),
        ("growth in 2017", "YEAR(day) IN (2016, 2017)", "growth in 2018", None),
        ("February 2017", "day BETWEEN '2017-02-01' AND '2017-02-28'", "February 2016", None),
        ("best in quarter 1", "day < '2016-04-01' LIMIT 1", "best in quarter 2", None),
        (
            "sales in 2016 and 2017",
            "day >= '2016-01-01' AND day < '2018-01-01'",
            "sales in 2016 and 2018",
            None,
        ),
    ],
)
def test_only_a_plain_change_of_values_needs_no_model(briefing, known, sql, asked, expected):
    context = Context(asked, briefing, View.of(briefing, asked, Aliases(briefing, {}), focused=True))
    found = adapted(Example(question=known, sql=SUM + sql), asked, lambda: context)
    assert found == (expected and SUM + expected)


@pytest.mark.parametrize(
    ("output", "heading"),
    [
        ("SUM(orders.quantity)", "Total quantity"),
        ("ROUND(AVG(unitPrice), 2)", "Average unit price"),
        ("SUM(total_due)", "Total due"),
        ("COUNT(*)", "Number of orders"),
        ("COUNT(DISTINCT customerID)", "Different customer ID values"),
        ("strftime('%Y-%m', day)", "Month"),
        ("SUM(price * quantity)", "Total price × quantity"),
        ("SUM(price * (1 - discount))", "Total price × (1 minus discount)"),
        ("SUM(cost) / 12", "Total cost / 12"),
        ("-SUM(cost)", "Minus total cost"),
        ("price * 100", "Price × 100"),
        ("COUNT(*) - COUNT(ship_date)", "Number of orders minus count of ship date"),
        ("SUM(state != 'late')", "Count where state is not late"),
        ("SUM(CASE WHEN y = 2016 THEN cost END)", "Total cost where y is 2016"),
        ("SUM(cost) / SUM(hours)", "Total cost per total hours"),
        ("100.0 * SUM(cost) / (SELECT SUM(cost) FROM orders)", "Share of total cost (%)"),
        ("100.0 * SUM(state = 'late') / COUNT(*)", "Share where state is late (%)"),
        ("100.0 * SUM(cost) / LAG(SUM(cost)) OVER (ORDER BY day) - 100", "Change in total cost (%)"),
        ("CASE WHEN age > 40 THEN 'old' ELSE 'young' END", "Age group"),
    ],
)
def test_an_expression_gets_a_heading_in_words(output, heading):
    assert headings([output], f"SELECT {output} FROM orders") == [heading]


def test_names_stay_names():
    names = ["Sales (USD)", "order_id", "pH", "name", "name"]
    assert headings(names, 'SELECT "Sales (USD)", t.* FROM t') == [
        "Sales (USD)",
        "Order id",
        "pH",
        "Name",
        "Name 2",
    ]


PIECES = [
    "SUM(",
    "COUNT(",
    "strftime(",
    "a",
    "'x'",
    "1",
    "*",
    "/",
    "-",
    ")",
    "(",
    ",",
    "CASE WHEN a THEN b END",
    "SELECT ",
    " OVER ()",
    "DISTINCT ",
]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join))
def test_any_output_has_a_heading(output):
    assert headings([output], f"SELECT {output} FROM t")[0]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("select region from sales", True),
        ("SELECT regoin FORM sales", True),
        ("with a as (select 1) select * from a", True),
        ("select 1 + 1", True),
        ("select customers from Peru", False),
        ("Select the best region", False),
        ("with discounts only", False),
        ("drop the returns", False),
    ],
)
def test_sql_is_told_from_a_question(briefing, line, expected):
    assert is_sql(line, briefing) == expected

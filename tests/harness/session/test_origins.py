import pytest
from driving import ORDERS

import harness

TOTALS = "SELECT city, SUM(amount) AS total FROM orders GROUP BY 1"
COUNT = "SELECT COUNT(*) FROM orders"


@pytest.mark.parametrize(
    ("cell", "source"),
    [
        ("write_answer(totals)", TOTALS),
        ("write_answer(totals.sort_values('total').head(1)[['city']])", TOTALS),
        ("write_answer(totals.total.max())", TOTALS),
        (f"write_answer(count); sql({TOTALS!r})", COUNT),
        ("write_answer(count.iloc[0, 0] * 1000)", COUNT),
        ("print(totals)", None),
    ],
)
def test_a_cell_names_the_query_that_its_answer_came_from(tmp_path, cell, source):
    (tmp_path / "orders.csv").write_text(ORDERS)
    with harness.open_session(tmp_path / "orders.csv") as session:
        session.run(f"totals = sql({TOTALS!r}); count = sql({COUNT!r})")
        assert session.run(cell).answer_query == source

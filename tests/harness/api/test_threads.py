import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from driving import ORDERS

import harness


@pytest.fixture
def orders(tmp_path):
    (tmp_path / "orders.csv").write_text(ORDERS)
    return tmp_path / "orders.csv"


def test_threads_that_share_a_session_get_their_own_output_and_answer(orders):
    together = threading.Barrier(6, timeout=120)

    def use(number):
        together.wait()
        output = session.run(f"if {number}: write_answer({number})\n{number}").output
        together.wait()
        return output, session.answer and session.answer.rows

    with harness.open_session(orders) as session, ThreadPoolExecutor(6) as pool:
        assert list(pool.map(use, range(6))) == [("0", None), *((str(n), [[n]]) for n in range(1, 6))]
        pool.submit(session.run, "write_answer(9)").result()
        assert session.answer.rows == [[9]]


def test_threads_share_a_notebooks_data(orders):
    data = harness.open_data(orders)
    data.sql("CREATE TEMP TABLE kept AS SELECT amount FROM orders")
    with ThreadPoolExecutor(4) as pool:
        sums = pool.map(lambda n: data.sql("SELECT sum(amount) + ? FROM kept", [n]).iloc[0, 0], range(20))
    assert list(sums) == list(range(60, 80))

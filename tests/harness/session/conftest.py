import sqlite3
from contextlib import ExitStack, closing

import pytest

from harness.session import HelperError, Limits, ProseResult, Session

TABLES = """
CREATE TABLE orders (id INTEGER, customer_id INTEGER, city TEXT, amount INTEGER, price REAL, day TEXT);
INSERT INTO orders VALUES (1, 1, 'Oslo', 10, 1.0, '2024-01-05'), (2, 2, 'Lima', 20, NULL, '2024-02-06'),
    (3, 1, 'Oslo', NULL, 3.0, '2023-03-07');
CREATE TABLE customers (customer_id INTEGER, "full name" TEXT, country TEXT, status TEXT, is_active INTEGER);
INSERT INTO customers VALUES (1, 'Ana', 'France', 'active', 1), (2, 'Bo', 'Peru', 'closed', 0);
"""


class RecordingHost:
    def __init__(self):
        self.answers = []
        self.requests = []
        self.result = ProseResult("It says 'yes'.\nSee page 2.")

    def schema(self, table):
        if table not in (None, "orders"):
            raise HelperError(f"There is no table {table}.")
        return f"about {table or 'everything'}"

    def prose(self, arguments):
        self.requests.append(arguments)
        return self.result

    def answered(self, answer):
        self.answers.append(answer)


@pytest.fixture
def database(tmp_path):
    path = tmp_path / "a[1]'s ?#%.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript("PRAGMA synchronous = OFF;" + TABLES)
    return path


@pytest.fixture
def host():
    return RecordingHost()


@pytest.fixture
def open_session(database, host):
    with ExitStack() as stack:
        yield lambda **limits: stack.enter_context(Session(database, host, Limits(**limits)))


@pytest.fixture
def session(open_session):
    return open_session()


@pytest.fixture
def still_answers(host):
    def check(session):
        host.answers.clear()
        result = session.run("write_answer(sql('SELECT sum(amount) FROM orders'))")
        assert not result.failed, result.output
        assert host.answers[-1].rows == [[30]]

    return check

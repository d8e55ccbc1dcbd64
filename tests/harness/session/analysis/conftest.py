import matplotlib as mpl
import matplotlib.pyplot as plt
import pytest

from harness.session.analysis import style
from harness.session.analysis.helpers import Analyst
from harness.session.database import Database


@pytest.fixture(autouse=True)
def plotting():
    mpl.use("agg")
    with mpl.rc_context():
        style.use()
        yield
    plt.close("all")


@pytest.fixture
def database():
    database = Database(":memory:")
    yield database
    database.close()


@pytest.fixture
def analyst(database):
    return Analyst(database.query)

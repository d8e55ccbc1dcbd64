import pytest
from driving import write_task
from harbour import FILES

from harness.config.settings import Settings
from harness.data.prepare import prepare


@pytest.fixture(scope="module")
def prepared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("harbour")
    return prepare([write_task(folder / "task", files=FILES)], Settings(cache=folder / "cache"))

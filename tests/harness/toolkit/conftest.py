import pytest
from driving import command
from parcels import SOUND, distilled, teacher, write_tasks


@pytest.fixture
def learn(serve, tmp_path):
    tasks = write_tasks(tmp_path, ["Swift", "Heron"])

    def learn(script, *flags):
        server = serve(script)
        done = command("learn", *tasks, "--out", tmp_path / "kit", *server.flags, "--set=retries=0", *flags)
        return done, [request["messages"][-1]["content"] for request in server.requests]

    return learn


@pytest.fixture
def kit(learn, tmp_path):
    done, _ = learn(teacher(distilled(SOUND)))
    assert done.returncode == 0, done.stderr
    return tmp_path / "kit"

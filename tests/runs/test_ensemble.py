import pytest

from runs.ensemble import ensemble
from runs.errors import RunError
from runs.events import Listed
from runs.folder import RunFolder
from runs.vote import read_vote


@pytest.fixture
def runs(record, tmp_path):
    small, large = record("small"), record("large", model="large", records=tmp_path / "elsewhere")
    small.attempt("task_1", 5)
    small.attempt("task_1", 7)
    large.attempt("task_1", 7.0)
    large.attempt("task_2", None, "timeout")
    return [small, large]


def test_votes_across_runs_into_a_run_folder(runs, tmp_path):
    out = RunFolder(tmp_path / "both")
    votes = ensemble(runs, out)
    assert votes == {"task_1": read_vote(out, "task_1"), "task_2": None}
    assert votes["task_1"].groups == [[2, 3], [1]]
    assert out.prediction_path("task_1").read_text() == "n\n7.0\n"
    traces = out.traces("task_1")
    assert [(t.started.attempt, t.started.model) for t in traces] == [
        (1, "small"),
        (2, "large"),
        (3, "small"),
    ]
    assert traces[1].events[1:] == runs[1].traces("task_1")[0].events[1:]
    assert out.manifest().input == f"{runs[0].out}, {runs[1].out}"


def test_replaces_an_earlier_ensemble_whole(runs, tmp_path):
    out = RunFolder(tmp_path / "both")
    ensemble(runs, out)
    ensemble(runs[:1], out)
    assert (out.task_ids(), len(out.traces("task_1"))) == (["task_1"], 2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"question": "Why?"}, "question of task_2"),
        ({"inputs": {"a.csv": "2"}}, "input a.csv of task_2"),
        ({"listed": Listed(task_id="2", guidelines="Round it.")}, "guidelines of task_2"),
    ],
)
def test_refuses_another_task_and_writes_nothing(runs, tmp_path, change, message):
    runs[0].attempt("task_2", 1, **change)
    with pytest.raises(RunError, match=f"{message} differs between .*small and .*large"):
        ensemble(runs, RunFolder(tmp_path / "both"))
    assert not (tmp_path / "both").exists()


def test_refuses_parts_of_a_task_file_that_were_answered_on_other_data(record, tmp_path):
    parts = [record("early"), record("late")]
    for number, part in enumerate(parts):
        listed = Listed(task_id=str(number), guidelines="")
        part.attempt(f"task_{number}", 1, listed=listed, inputs={"a.csv": str(number)})
    with pytest.raises(RunError, match="of the task file differs"):
        ensemble(parts, RunFolder(tmp_path / "both"))


def test_refuses_to_write_over_a_run(runs, record, tmp_path):
    for out in (runs[1].out, runs[0].out / "task_1", runs[1].records):
        with pytest.raises(RunError, match="into its input"):
            ensemble(runs, RunFolder(out))
    with pytest.raises(RunError, match="another run"):
        ensemble(runs, record("third"))
    with pytest.raises(RunError, match="named twice"):
        ensemble([*runs, runs[0]], RunFolder(tmp_path / "both"))

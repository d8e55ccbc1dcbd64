import json

from runs import submission
from runs.events import Listed


def answer(run, name, value):
    run.attempt(name, value, listed=Listed(task_id=name, guidelines=""))


def answers(folder):
    return [json.loads(line)["agent_answer"] for line in folder.submission_path.read_bytes().splitlines()]


def test_a_line_is_kept_between_writes_while_those_before_it_change(record):
    run, known, names = record("run"), {}, ["task_1", "task_2", "task_3"]
    answer(run, "task_3", "三号")
    submission.write(run, names, known=known)
    assert answers(run) == ["", "", "三号"]

    run.trace_path("task_3", 1).write_text("")  # so that only the last submission has it
    for name in ("task_2", "task_1"):
        answer(run, name, f"the answer of {name}")
        submission.write(run, names, known=known)
    assert answers(run) == ["the answer of task_1", "the answer of task_2", "三号"]


def test_lines_are_made_again_if_the_submission_is_removed_or_put_back(record):
    run, known, names = record("run"), {}, ["task_1", "task_2"]
    answer(run, "task_2", "second")
    submission.write(run, names, known=known)
    earlier = run.submission_path.read_bytes()
    answer(run, "task_1", "first")
    submission.write(run, names, known=known)

    for meddle in (lambda path: path.write_bytes(earlier), lambda path: path.unlink()):
        meddle(run.submission_path)
        submission.write(run, names, known=known)
        assert answers(run) == ["first", "second"]

import pytest
from driving import write_tasks
from hypothesis import given
from hypothesis import strategies as st

from harness.data.tasks import Task, find_tasks, select
from runs.errors import RunError

TASKS = [Task(f"task_{number}", "?", ()) for number in range(1, 51)]


@given(st.lists(st.tuples(st.integers(1, 50), st.integers(0, 10)), min_size=1, max_size=5))
def test_a_selection_is_the_union_of_its_parts_in_task_order(spans):
    text = ", ".join(f"{first}-{first + more}" if more else str(first) for first, more in spans)
    wanted = {number for first, more in spans for number in range(first, min(first + more, 50) + 1)}
    assert [task.id for task in select(TASKS, text, None, None)] == [
        f"task_{number}" for number in sorted(wanted)
    ]


@pytest.mark.parametrize("selection", ["51", "9-3", "three", ""])
def test_a_selection_of_nothing_is_refused(selection):
    with pytest.raises(RunError, match="3,7,10-40"):
        select(TASKS, selection, None, None)


def test_tasks_come_in_natural_order_and_a_byte_order_mark_does_no_harm(tmp_path):
    write_tasks(tmp_path, 11)
    (tmp_path / "task_2" / "task.json").write_text('{"question": "多少？"}', encoding="utf-8-sig")
    (tmp_path / "task_3" / "task.json").write_text("[]")
    (tmp_path / "task_4" / "task.json").unlink()
    tasks = find_tasks(tmp_path)
    assert [task.id for task in tasks] == [f"task_{number}" for number in range(1, 12)]
    assert tasks[1].question == "多少？"
    assert [task.id for task in tasks if task.problem] == ["task_3", "task_4"]

import json
import re

import pytest

from prose.errors import ProseError

ROWS = {
    "columns": ["id", "note"],
    "rows": [[1, "broke"], [2, "lovely"], [3, "broke"], [4, None], [5, "bent"]],
}
LABELS = ["fault", "no fault"]


def verdicts(text):
    return {
        n: "no fault" if note == "lovely" else "fault" for n, note in re.findall(r"^(\d+): (.*)", text, re.M)
    }


@pytest.mark.parametrize(
    "written",
    [
        json.dumps,
        lambda found: json.dumps({"labels": list(found.values())}),
        lambda found: "\n".join(f"{n}. **{label.title()}**" for n, label in found.items()),
        lambda found: "\n".join(found.values()),
        lambda found: json.dumps([{"row": int(n), "label": found[n]} for n in reversed(found)]),
        lambda found: json.dumps([{"why": "fault or no fault", "label": label} for label in found.values()]),
    ],
)
def test_rows_are_labelled_in_batches_and_keep_their_keys(helper, script, written):
    ask = script(lambda text: written(verdicts(text)))
    result = helper([], ask, label_batch=2).call(
        "Is it a fault?", mode="label", rows=ROWS, labels="fault, no fault"
    )
    assert result.tables["labels"].columns == ["id", "note", "label"]
    assert [row[::2] for row in result.tables["labels"].rows] == [
        [1, "fault"],
        [2, "no fault"],
        [3, "fault"],
        [4, None],
        [5, "fault"],
    ]
    assert "fault: 3\n  broke\n  bent\nno fault: 1\n  lovely\n1 row(s)" in result.text
    assert len(ask.prompts) == 2


def test_a_skipped_row_is_asked_alone_and_an_invented_label_is_null(helper, script):
    ask = script(lambda text: '{"1": "fault"}' if "broke" in text or "bent" in text else '{"1": "joy"}')
    rows = helper([], ask).call(rows=ROWS, labels=LABELS).tables["labels"].rows
    assert [row[-1] for row in rows] == ["fault", None, "fault", None, "fault"]


def test_the_pattern_admits_only_the_labels(helper, script):
    ask = script("1: x[1] => c++ (old)")
    rows = {"columns": ["label"], "rows": [["x[1]"]]}
    table = helper([], ask).call(rows=rows, labels={"c++ (old)": "legacy code", "a.b": ""}).tables["labels"]
    assert (table.columns, table.rows) == (["label", "new_label"], [["x[1]", "c++ (old)"]])
    assert re.fullmatch(ask.prompts[0].pattern, "1: x[1] => c++ (old)")
    assert not re.fullmatch(ask.prompts[0].pattern, "1: x[1] => axb")


def test_a_long_row_is_read_whole_or_refused(helper, script):
    def label(text):
        rows = {"columns": ["note"], "rows": [[text]]}
        ask = script(lambda text: "1: fault" if "broke" in text else "1: no fault")
        return (
            helper([], ask, context_window=8192).call(rows=rows, labels=LABELS).tables["labels"].rows[0][-1]
        )

    assert label("It was fine. " * 300 + "Then it broke.") == "fault"
    with pytest.raises(ProseError, match="more than the model can read at once"):
        label("It was fine. " * 30_000)

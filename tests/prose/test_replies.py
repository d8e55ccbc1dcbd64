import pytest
from hypothesis import given
from hypothesis import strategies as st

from prose.replies import field, field_in, rows_in


@pytest.mark.parametrize(
    "reply",
    [
        '[{"id": "K1", "load_kg": "2 kg"}, {"id": "K2", "load_kg": null}]',
        'See [1]:\n```json\n{"rows": [{"Load KG": "2 kg"}, {"Load KG": "not stated"}]}\n```',
        '{"K1": {"load_kg": {"value": 2, "unit": "kg", "quote": "x"}}, "K2": {"load_kg": {"value": null}}}',
        '{"load_kg": "2 kg"}\n{"load_kg": ""}',
        '[{"load_kg": "2 kg"}, {"load_kg": null}, {"load_kg": "5',
        "[{'id': 'K1', 'load_kg': '2 kg'}, {'id': 'K2', 'load_kg': None}]",
        "| id | load_kg |\n|---|---|\n| K1 | 2 kg |\n| K2 | |",
        "id,load_kg\nK1,2 kg\nK2,",
        "- **id**: K1\n- **load_kg**: 2 kg\n\n- **id**: K2\n- **load_kg**: N/A",
        "id: K1; load_kg: 2 kg\nid: K2; load_kg: unknown",
    ],
)
def test_records_in_any_shape(reply):
    assert [field(row, "load_kg") for row in rows_in(reply, ["load_kg"])] == ["2 kg", ""]


@pytest.mark.parametrize(
    "answer", ["Wood, gas, coal", "From 9:30, gate: north", "The rule is this; weight: over 4 kg"]
)
def test_punctuation_does_not_cut_a_plain_answer(answer):
    assert field_in(answer, "answer") == field_in(f"Answer: {answer}", "answer") == answer


@given(st.lists(st.sampled_from([*'{}[]":,|;\n\r\t\0 ', "a", '"a"', "1", "null", "```"])).map("".join))
def test_any_reply_gives_text(reply):
    assert isinstance(field_in(reply, "a"), str)
    assert all(isinstance(value, str) for row in rows_in(reply, ["a"]) for value in row.values())

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.data.loaders import json_stream, records

RECORDS = [{"id": 1, "city": "Oslo"}, {"id": 2, "city": "Lima"}]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(RECORDS),
        json.dumps(RECORDS, indent=2),
        "\n".join(map(json.dumps, RECORDS)),
        json.dumps({"count": 2, "results": RECORDS}),
        json.dumps({"data": {"items": RECORDS}}),
        json.dumps({"id": [1, 2], "city": ["Oslo", "Lima"]}),
        json.dumps({"id": {"0": 1, "1": 2}, "city": {"0": "Oslo", "1": "Lima"}}),
        json.dumps({"columns": ["id", "city"], "data": [[1, "Oslo"], [2, "Lima"]]}),
        json.dumps([["id", "city"], [1, "Oslo"], [2, "Lima"]]),
    ],
)
def test_shapes(loaded, text):
    result = loaded({"t.json": text})
    assert (result.names(), result.rows()) == (["id", "city"], [(1, "Oslo"), (2, "Lima")])


def test_the_wrapper_names_the_table(loaded):
    result = loaded({"x.json": json.dumps({"records": RECORDS, "table": "Cities"})})
    assert (list(result.tables), result.notes("Cities")) == (["Cities"], "")


def test_each_list_of_records_is_a_table(loaded):
    result = loaded({"x.json": json.dumps({"cities": RECORDS, "tags": [{"tag": "a"}], "version": 3})})
    assert list(result.tables) == ["cities", "tags"]
    assert '"version": 3' in result.notes("cities")


def test_objects_become_columns_and_lists_stay_json(loaded, monkeypatch):
    monkeypatch.setattr(records, "BATCH_RECORDS", 1)
    data = [
        {"id": 1, "at": None, "tags": ["a", "b"]},
        {"id": 2, "at": {"geo": {"x": 1.5}}, "tags": [], "ok": True},
    ]
    result = loaded({"t.json": json.dumps(data)})
    assert result.names() == ["id", "tags", "at_geo_x", "ok"]
    assert result.rows() == [(1, '["a", "b"]', None, None), (2, "[]", 1.5, 1)]
    assert result.query("SELECT value FROM t, json_each(tags)") == [("a",), ("b",)]


def test_a_decimal_comma_elsewhere_does_not_change_a_real_number(loaded):
    assert loaded({"t.json": '[{"a": 1.234, "b": "2,5"}]'}).rows() == [(1.234, 2.5)]


def test_a_long_mapping_becomes_keys_and_values(loaded):
    assert loaded({"t.json": json.dumps({f"k{n}": n for n in range(3000)})}).rows()[-1] == ("k2999", 2999)


def test_quoted_decimals_keep_their_spelling_as_written(loaded):
    files = {"t.json": '[{"v": "1.50"}]'}
    assert (loaded(files).rows(), loaded(files, as_written=True).written()) == ([(1.5,)], [("1.50",)])


@pytest.mark.parametrize(
    "text", ['[{"a": 1},\n{"a": 2', '[{"a": 1}\n{"a": 2}]', '[{"a": 1}]\n]', "{\n'a': 1}"]
)
def test_broken_json_names_the_line(loaded, text):
    result = loaded({"t.json": text})
    assert not result.tables
    assert "line 2 is not valid JSON" in result.warnings[0]


@given(
    st.lists(st.tuples(st.integers(-(10**18), 10**18), st.text('a}{[],"\\ \né😀')), min_size=1),
    st.sampled_from([None, 1]),
    st.integers(1, 300),
)
def test_any_records_survive_any_block_size(loaded, rows, indent, block):
    data = {"table": "t", "records": [{"n": n, "text": text, "list": [{}, {}]} for n, text in rows]}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_stream, "BLOCK_CHARACTERS", block)
        result = loaded({"x.json": json.dumps(data, indent=indent)}, as_written=True)
    assert result.written() == [(*row, "[{}, {}]") for row in rows]


@given(
    st.recursive(
        st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
        lambda inner: (
            st.lists(inner) | st.dictionaries(st.sampled_from(["", "0", "data", "columns", "table"]), inner)
        ),
        max_leaves=10,
    )
)
def test_any_json_gives_tables_or_a_warning(loaded, data):
    result = loaded({"t.json": json.dumps(data)})
    assert result.tables or "no table" in result.warnings[0]

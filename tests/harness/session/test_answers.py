import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from harness.session import HelperError
from harness.session.answers import MAX_VALUES, to_table

DF = pd.DataFrame({"city": ["Oslo", "Lima", "Oslo"], "n": [1, 2, 3]})
TOTALS = [["Lima", 2], ["Oslo", 4]]


@pytest.mark.parametrize(
    ("answer", "columns", "rows"),
    [
        (DF[DF.n > 2], ["city", "n"], [["Oslo", 3]]),
        (DF[DF.n > 9], ["city", "n"], []),
        (DF.n[DF.n > 1], ["n"], [[2], [3]]),
        (DF.groupby("city").sum(), ["city", "n"], TOTALS),
        (DF.groupby("city").n.sum(), ["city", "n"], TOTALS),
        (DF.groupby("city").agg({"n": ["sum"]}), ["city", "n_sum"], TOTALS),
        (DF.groupby("n").size()[:1], ["n", "answer"], [[1, 1]]),
        (DF.groupby("city").n.nlargest(1), ["city", "n"], [["Lima", 2], ["Oslo", 3]]),
        (DF.groupby("city").city.count(), ["city", "city"], [["Lima", 1], ["Oslo", 2]]),
        (DF.set_index("city", drop=False)[:1], ["city", "n"], [["Oslo", 1]]),
        (DF.loc[DF.n.idxmax()], ["city", "n"], [["Oslo", 3]]),
        (DF[["n"]].sum(), ["n"], [[6]]),
        (pd.Series({"Lima": 2, "Oslo": 4}), ["key", "answer"], TOTALS),
        (DF.city.unique(), ["answer"], [["Oslo"], ["Lima"]]),
        (DF.groupby("city").sum().index, ["city"], [["Lima"], ["Oslo"]]),
        (DF[:1].itertuples(index=False), ["city", "n"], [["Oslo", 1]]),
        ([DF[:1]], ["city", "n"], [["Oslo", 1]]),
        ([], ["answer"], []),
        ({10, 9}, ["answer"], [[9], [10]]),
        ([1, 2.5, None, "3"], ["answer"], [[1], [2.5], [None], ["3"]]),
        ([("Lima", 2), ("Oslo", 4)], ["column_1", "column_2"], TOTALS),
        (np.array([[1, 2]]), ["column_1", "column_2"], [[1, 2]]),
        ([{"a": 2**62 + 1}, {"b": 1}], ["a", "b"], [[2**62 + 1, None], [None, 1]]),
        ({"city": "Oslo", "n": 4}, ["city", "n"], [["Oslo", 4]]),
        ({"city": "Oslo", "n": [1, 3]}, ["city", "n"], [["Oslo", 1], ["Oslo", 3]]),
        ({2023: 1, 2024: 2}, ["key", "answer"], [[2023, 1], [2024, 2]]),
        (DF[:1].to_dict(), ["city", "n"], [["Oslo", 1]]),
    ],
)
def test_shapes(answer, columns, rows):
    table = to_table(answer)
    assert repr((table.columns, table.rows)) == repr((columns, rows))


@pytest.mark.parametrize(
    ("answer", "values"),
    [
        (None, [None]),
        ("007", ["007"]),
        (np.array(5), [5]),
        ([np.nan, pd.NA, pd.NaT, np.datetime64("NaT", "s"), Decimal("NaN")], [None] * 5),
        ([np.True_, np.uint64(2**64 - 1), np.float64(0.1) + 0.2], [True, 2**64 - 1, 0.30000000000000004]),
        (pd.Series([0.1], dtype="float32"), [0.1]),
        (pd.Series([1, None]), [1, None]),
        (pd.Series([1, None]).to_numpy(), [1, None]),
        (pd.Series([1.0, 2.0]), [1.0, 2.0]),
        (pd.Series([1.0, 1.5, None]), [1.0, 1.5, None]),
        (pd.Series([1e300, None]), [1e300, None]),
        (pd.Series(["a", None], dtype="category"), ["a", None]),
        (
            [Decimal("2.00"), Decimal("0.1"), Decimal("0.12345678901234567891")],
            [2, 0.1, "0.12345678901234567891"],
        ),
        (pd.to_datetime(["2024-01-05", None]), ["2024-01-05", None]),
        (pd.Timestamp("2024-01-05"), ["2024-01-05"]),
        (
            pd.to_datetime(["2024-01-05 00:00", "2024-01-05 10:30"]),
            ["2024-01-05 00:00:00", "2024-01-05 10:30:00"],
        ),
        (pd.Timestamp("2024-01-05 10:30:00.123456789"), ["2024-01-05 10:30:00.123456789"]),
        (pd.to_datetime(["2024-01-05"], utc=True), ["2024-01-05 00:00:00+00:00"]),
        ([dt.date(2024, 1, 5), dt.time(10, 30), pd.Period("2024-01")], ["2024-01-05", "10:30:00", "2024-01"]),
        (pd.Series([["万", np.int64(1)]]), ['["万", 1]']),
        (b"\x00\xff", ["00ff"]),
    ],
)
def test_values(answer, values):
    assert repr(to_table(answer).rows) == repr([[value] for value in values])


@pytest.mark.parametrize(
    ("answer", "told"),
    [
        (pd.DataFrame(), "no columns"),
        ([[1, 2], [3]], "differ in length"),
        ({"a": [1], "b": [1, 2]}, "differ in length"),
        (DF.groupby("city"), "Aggregate it"),
        (DF.n.sum, "method cannot be part"),
        ({"result": DF}, "one DataFrame alone"),
        (pd.Series(range(MAX_VALUES + 1)), "limit is 2,000,000"),
    ],
)
def test_what_is_no_answer_is_refused(answer, told):
    with pytest.raises(HelperError, match=told):
        to_table(answer)

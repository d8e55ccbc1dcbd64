import numpy as np
import pandas as pd
import pytest

from harness.session.analysis.wording import Unfit
from harness.session.messages import Table


def wave(steps, season):
    return 200 + steps + 40 * np.sin(2 * np.pi * steps / season)


def sales(times, season=12):
    noise = np.random.default_rng(0).normal(0, 4, len(times))
    return pd.DataFrame({"period": times, "sales": wave(np.arange(len(times)), season) + noise})


MONTHS = pd.date_range("2015-01-01", periods=84, freq="MS")


@pytest.mark.parametrize(
    ("times", "season", "following"),
    [
        (MONTHS, 12, "2022-01"),
        (MONTHS.strftime("%Y-%m"), 12, "2022-01"),
        (MONTHS.strftime("%Y%m").astype(int), 12, "2022-01"),
        (pd.date_range("2024-01-01", periods=91).astype(str), 7, "2024-04-01"),
        (range(1, 91), 9, "91"),
    ],
)
def test_a_seasonal_series_beats_its_baseline(analyst, times, season, following):
    found = analyst.forecast(sales(times, season).sample(frac=1, random_state=0), "sales")
    assert found.error < found.baseline / 2
    assert f"a season of {season}" in found.report
    assert str(found.table.index[0]) == following
    truth = wave(len(times) + np.arange(len(found.table)), season)
    assert ((found.table.low < truth) & (truth < found.table.high)).all()


def test_events_are_summed_by_period_without_the_incomplete_last_one(analyst, database):
    days = pd.date_range("2022-01-01", "2024-01-27").astype(str)
    database.add_temporary("orders", Table(["day", "amount"], [[day, 1 + int(day[-1])] for day in days] * 2))
    found = analyst.forecast("orders", "amount", every="month")
    assert str(found.history.index[-1]) == "2023-12"
    assert found.history.sum() == 2 * sum(1 + int(day[-1]) for day in days[:-27])
    assert "only part of 2024-01" in found.report


def test_a_column_that_mirrors_the_series_is_reported(analyst):
    frame = sales(MONTHS).assign(tax=lambda f: f.sales / 5, staff=range(84))
    assert analyst.forecast(frame, "sales").leaks == ["tax"]


@pytest.mark.parametrize(
    ("frame", "why"),
    [
        (sales(MONTHS[:5]), "too short to forecast: it has 5 months"),
        (sales(MONTHS[:0]), "no rows"),
        (sales(MONTHS).assign(sales=3), "always 3"),
        (sales(MONTHS).assign(sales=lambda f: f.sales.astype(str)), "holds text"),
        (sales(MONTHS).drop(columns="period"), "No column holds dates"),
    ],
)
def test_what_cannot_be_forecast_gets_a_reason(analyst, frame, why):
    with pytest.raises(Unfit, match=why):
        analyst.forecast(frame, "sales")


@pytest.mark.parametrize("days", [7, 14])
def test_several_rows_a_date_keep_their_own_spacing(analyst, days):
    times = pd.date_range("2020-01-06", periods=200, freq=f"{days}D")
    found = analyst.forecast(pd.concat([sales(times, 4)] * 2), "sales")
    assert len(found.history) == 200
    assert found.table.index[0].start_time == times[-1] + pd.Timedelta(days=days)

import re
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from driving import command

import harness
from harness.notebook.periods import is_about_one


def test_codes_spellings_and_a_period_cut_short_do_not_mislead(tmp_path):
    days = [date(2024, 1, 1) + timedelta(step) for step in range(426)]  # the last is 1 March
    rows = [
        f"{day},{shop},{sales},{-999 if day.day == 9 else 20 + day.month}"
        for day in days
        for shop, sales in [("Ely", 10), ("ely", 10), ("Rye", 15 + 20 * (day >= date(2024, 6, 1)))]
    ]
    (tmp_path / "log.csv").write_text("\n".join(["day,shop,sales,temp", *rows]))
    flags = ["--no-model", "--goal", "Why did sales rise?", "--forecast", "temp"]
    result = command("explore", tmp_path / "log.csv", "--out", tmp_path / "a.ipynb", *flags)
    assert "changed most for rye: from 465 in 2024-05 to 1,050 in 2024-06" in result.stdout
    assert "to 8,520 for ely" in result.stdout
    assert "lowest in 2024-02 (1,015), leaving out the incomplete 2025-03" in result.stdout
    expected = re.search(r"the forecast is (\S+),", (tmp_path / "a.ipynb").read_text(encoding="utf-8"))
    assert 20 < float(expected[1]) < 25


def test_a_year_and_a_month_make_one_time(tmp_path):
    rows = [f"{2020 + step // 12},{step % 12 + 1},{100 + step + step % 12}" for step in range(48)]
    (tmp_path / "log.csv").write_text("\n".join(["year,month,sales", *rows]))
    result = command(
        "explore", tmp_path / "log.csv", "--out", tmp_path / "a.ipynb", "--no-model", "--forecast", "sales"
    )
    assert "highest in 2023-12 (158)" in result.stdout
    assert "For 2024-01 the forecast is 148" in (tmp_path / "a.ipynb").read_text(encoding="utf-8")


def findings(frame, tmp_path, **options):
    frame.to_csv(tmp_path / "log.csv", index=False)
    return harness.explore(tmp_path / "log.csv", tmp_path / "a.ipynb", no_model=True, **options).findings


def test_the_strongest_driver_comes_first_though_the_goal_names_no_column(tmp_path):
    chance = np.random.default_rng(1)
    frame = pd.DataFrame({f"score_{a}{b}": chance.integers(0, 90, 900) for a in "abcde" for b in "abcdefg"})
    frame["smoker"], frame["nights"] = chance.choice(["Yes", "No"], (2, 900))
    risk = 0.05 + 0.35 * (frame["nights"] == "Yes") + 0.25 * (frame["score_ab"] < 20)
    frame["gone"] = np.where(chance.random(900) < risk, "Yes", "No")
    frame["notice"] = np.where(frame["gone"] == "Yes", chance.integers(5, 50, 900), 0)
    first, second, *_ = findings(frame, tmp_path, goal="Why do people quit?")
    rate = 100 * (frame["gone"][frame["nights"] == "Yes"] == "Yes").mean()
    assert first.startswith(f"By nights, % gone Yes ranges from {rate:.1f} for Yes")
    assert second.startswith("By score_ab, % gone Yes")


def test_a_quarter_the_leading_date_a_whole_december_and_the_forecast(tmp_path):
    chance, days = np.random.default_rng(2), pd.date_range("2015-01-02", "2017-12-30").repeat(3)
    frame = pd.DataFrame(
        {"sent": days + pd.to_timedelta(chance.integers(1, 9, len(days)), "D"), "placed": days}
    )
    frame["region"], frame["sales"] = (
        chance.choice(["North", "South"], len(days)),
        chance.integers(5, 400, len(days)),
    )
    frame.loc[(days >= "2017-10") & (frame["region"] == "South"), "sales"] *= 3
    frame.loc[days.strftime("%Y-%m") == "2017-12", "sales"] += 200
    said = "\n".join(findings(frame, tmp_path, goal="What drove sales in Q4 2017?", forecast="sales"))
    late = frame[days >= "2017-10"].groupby("region")["sales"].sum()
    assert f"in 2017Q3 to {late['South']:,} in 2017Q4" in said
    assert (
        f"2017Q4: By region, total sales ranges from {late['South']:,} for South to {late['North']:,}" in said
    )
    assert "By month of placed, total sales was highest in 2017-12" in said
    assert "incomplete" not in said
    assert "For 2018-01 the forecast is" in said


@pytest.mark.parametrize(("spread", "expected"), [(10, "mean units"), (400, "total units")])
def test_a_level_is_not_summed_over_time(tmp_path, spread, expected):
    days = pd.date_range("2015-01-01", "2020-12-31")
    units = 500 + np.random.default_rng(3).integers(-spread, spread, len(days))
    said = "\n".join(findings(pd.DataFrame({"day": days, "units": units}), tmp_path, forecast="units"))
    assert f"Forecast {expected} by week" in said
    assert f"By month of day, {expected} was highest" in said


@pytest.mark.parametrize(
    ("others", "is_code"),
    [
        ([3, 8, 12, 20, 35, 60, 140, 420], False),
        ([9, 19, 29, 49, 79], False),
        ([150, 162, 171, 180, 195], True),
    ],
)
def test_999_is_missing_only_where_it_cannot_be_an_amount(tmp_path, others, is_code):
    said = findings(
        pd.DataFrame({"shop": "a", "kind": ["x", "y"] * 20, "amount": [*(others * 8)[:37], 999, 999, 999]}),
        tmp_path,
    )
    book = (tmp_path / "a.ipynb").read_text(encoding="utf-8")
    assert said
    assert ("999 may mean missing" in book or "999 read as NULL" in book) == is_code


@pytest.mark.parametrize(
    "goal", ["sales since 2015", "growth 2015-2018", "before March 2017", "orders above 2000", "Q1 vs Q2"]
)
def test_a_span_or_an_amount_is_not_one_period(goal):
    assert not is_about_one(goal)

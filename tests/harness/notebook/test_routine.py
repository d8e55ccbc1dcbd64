import re
from datetime import date, timedelta

from driving import command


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

import numpy as np
import pandas as pd
import pytest

from harness.session.analysis.wording import Unfit
from harness.session.messages import Table


def flats(rows=600):
    chance = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "flat_id": range(rows),
            "area": chance.uniform(20, 120, rows),
            "town": chance.choice(["Ayr", "Ely", "Rye"], rows),
            "noise": chance.normal(size=rows),
        }
    )
    return frame.assign(rent=8 * frame.area + 200 * (frame.town == "Ely") + chance.normal(0, 40, rows))


def test_a_planted_relation_beats_the_baseline_with_honest_intervals(analyst, capsys):
    found = analyst.predict(flats(), "RENT")
    assert found.error < found.baseline / 4
    assert list(found.importance.index[:2]) == ["area", "town"]
    assert "flat_id" not in found.importance
    assert not found.leaks
    assert 0.8 < found.held_out.actual.between(found.held_out.low, found.held_out.high).mean() < 0.98
    assert "for the baseline" in capsys.readouterr().out
    (new,) = found.predict(pd.DataFrame({"area": [50], "town": ["Ely"], "noise": [None]})).itertuples()
    assert new.low < 600 < new.high


@pytest.mark.parametrize(
    ("target", "leak"),
    [
        ("rent", lambda f: 12 * f.rent + np.sin(f.flat_id) * 50),
        ("dear", lambda f: f.rent),
        ("dear", lambda f: ("letter " + f.flat_id.astype(str)).where(f.dear == "yes")),
    ],
)
def test_a_planted_leak_is_reported_and_left_out(analyst, target, leak):
    frame = flats().assign(dear=lambda f: np.where(f.rent > 700, "yes", "no"))
    found = analyst.predict(frame.assign(later=leak(frame))[["area", "town", "later", target]], target)
    assert found.leaks == ["later"]
    assert "later may leak the target" in found.report
    assert "later" not in found.importance
    assert found.error < found.baseline


def test_noise_is_said_not_to_beat_the_baseline(analyst):
    found = analyst.predict(flats().drop(columns="rent"), "noise")
    assert found.error > 0.95 * found.baseline


def test_the_latest_rows_of_a_table_are_held_out(analyst, database):
    frame = flats(100).assign(let_on=pd.date_range("2020-01-01", periods=100).astype(str)[::-1])
    database.add_temporary("flats", Table(list(frame), frame.to_numpy().tolist()))
    assert sorted(analyst.predict("flats", "rent").held_out.index) == list(range(20))


@pytest.mark.parametrize(
    ("frame", "why"),
    [
        (flats().head(0), "no rows"),
        (flats().assign(rent=5), "always 5"),
        (flats().assign(rent=None), "missing in every row"),
        (flats().rename(columns={"rent": "rents"}), "nearest are rents"),
        (flats(9), "Only 9 rows"),
        (flats().assign(rent=lambda f: f.rent.astype(str)), "too many classes"),
        (flats()[["flat_id", "rent"]], "none can predict"),
    ],
)
def test_what_cannot_be_predicted_gets_a_reason(analyst, frame, why):
    with pytest.raises(Unfit, match=why):
        analyst.predict(frame, "rent")


def test_copies_of_rows_do_not_pass_for_skill(analyst):
    found = analyst.predict(pd.concat([flats(100)[["area", "noise"]]] * 6), "noise")
    assert found.error > 0.9 * found.baseline


def test_blobs_and_stray_text_count_as_missing(analyst):
    frame = flats().astype({"area": object}).assign(photo=b"\xff")
    frame.loc[3, "area"] = "n/a"
    assert analyst.predict(frame, "rent").importance.index[0] == "area"

"""Predict one column from the others, and say honestly how well that goes."""

from dataclasses import dataclass, field
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from harness.session.analysis import tables
from harness.session.analysis.features import MOST_COLUMNS, Features
from harness.session.analysis.learners import Target
from harness.session.analysis.wording import COVERED, Unfit, number, verdict

LEAST_ROWS, MOST_CLASSES = 25, 30
LEAKING = 0.9
"""The share of the baseline's error that one column must remove by itself to be suspected."""
WORTH = 0.9
SHOWN = 8


@dataclass(frozen=True)
class Fitted:
    kind: str
    model: Any
    features: Features
    margin: float
    error: float


@dataclass(repr=False)
class Prediction:
    error: float
    """On held-out rows: the mean absolute error of a number, or the Brier score of a class."""
    baseline: float
    leaks: list[str]
    importance: "pd.Series[float]"
    """How much the error grows when each column is shuffled."""
    held_out: pd.DataFrame
    """Each held-out row's `actual` and `predicted` value, with its interval."""
    report: str
    _target: Target = field(kw_only=True)
    _fitted: Fitted = field(kw_only=True)

    def predict(self, rows: pd.DataFrame) -> pd.DataFrame:
        """`predicted`, `low` and `high`; or for a class, its `probability` and the `plausible` ones."""
        fitted = self._fitted
        return self._target.table(fitted.model, fitted.features.matrix(rows), fitted.margin).set_index(
            rows.index
        )

    def __repr__(self) -> str:
        return f"<Prediction: error {number(self.error)}, baseline {number(self.baseline)}>"


@dataclass(frozen=True)
class Trial:
    """The rows in three parts: to learn from, to choose and calibrate on, and to be judged on."""

    target: Target
    rows: list[pd.DataFrame]
    truth: list[Any]

    def error(self, kind: str, features: Features, part: int) -> tuple[float, Any]:
        model = self.target.fit(kind, features.matrix(self.rows[0]), self.truth[0])
        return float(
            self.target.losses(model, features.matrix(self.rows[part]), self.truth[part]).mean()
        ), model

    def best(self, features: Features) -> Fitted:
        tried = {kind: self.error(kind, features, 1) for kind in ("a linear model", "gradient boosting")}
        kind = min(tried, key=lambda kind: tried[kind][0])
        model, (calibrating, judging) = tried[kind][1], map(features.matrix, self.rows[1:])
        error = float(self.target.losses(model, judging, self.truth[2]).mean())
        return Fitted(kind, model, features, self.target.margin(model, calibrating, self.truth[1]), error)

    def leaks(self, features: Features) -> list[str]:
        bar = (1 - LEAKING) * self.error("baseline", features, 1)[0]
        alone = {name: Features({name: encode}) for name, encode in features.encoders.items()}
        kinds = ["a tree", "a linear model"]
        return [name for name in alone if any(self.error(kind, alone[name], 1)[0] < bar for kind in kinds)]

    def importance(self, fitted: Fitted) -> "pd.Series[float]":
        blocks, order = (
            fitted.features.blocks(self.rows[2]),
            np.random.default_rng(0).permutation(len(self.rows[2])),
        )
        shuffled = {name: np.hstack(list((blocks | {name: blocks[name][order]}).values())) for name in blocks}
        errors = {
            name: self.target.losses(fitted.model, x, self.truth[2]).mean() for name, x in shuffled.items()
        }
        return (pd.Series(errors) - fitted.error).sort_values(ascending=False)


def predict(rows: tables.Rows, target: str, features: list[str] | None, time: str | None) -> Prediction:
    frame, total = rows.sample()
    target = tables.column(frame, target)
    sample = f" of a sample from {total:,}" * (total > len(frame))
    frame = frame.loc[tables.varying(frame, target).index]
    if _has_copies(frame):  # a held-out copy of a row that was learned would flatter the model
        frame, sample = frame.drop_duplicates(), f"{sample} (without their copies)"
    time = tables.column(frame, time) if time else tables.time_column(frame, target)
    trial = _split(frame, target, time)
    names = [tables.column(frame, name) for name in features or frame.columns]
    usable = Features.of(trial.rows[0][[name for name in names if name != target]], bool(features))
    if not usable.encoders:
        raise Unfit(f"The other columns are ids, free text or constant, so none can predict {target}.")
    baseline, leaks = trial.error("baseline", usable, 2)[0], trial.leaks(usable)
    fitted = whole = trial.best(usable)
    if leaks and not features and usable.without(leaks).encoders:
        cautious = trial.best(usable.without(leaks))
        fitted = cautious if cautious.error < WORTH * baseline else whole
    judged = fitted.features.matrix(trial.rows[2])
    held_out = trial.target.table(fitted.model, judged, fitted.margin).set_index(trial.rows[2].index)
    held_out.insert(0, "actual", trial.rows[2][target])
    importance = trial.importance(fitted)
    which = f"latest {len(held_out):,} by {time}" if time else f"{len(held_out):,} held out at random"
    used = "is left out" if fitted is not whole else "is used"
    report = [
        f"Predicted {target} with {fitted.kind} from {len(frame):,} rows{sample}, "
        f"and judged it on the {which}.",
        f"{_errors(trial, held_out, fitted.error, baseline)} {verdict(fitted.error, baseline)}",
        _intervals(trial, fitted, held_out),
        f"It relies most on: {', '.join(importance[importance > 0.01 * baseline].index[:3]) or 'no column'}.",
        *(
            f"Warning: {name} may leak the target, since it alone nearly gives {target}. It {used}; "
            f"keep it only if it is known before {target} is."
            for name in leaks
        ),
        *[f"Only the first {MOST_COLUMNS} usable columns are used."] * (len(usable.encoders) == MOST_COLUMNS),
        *[f"With every column, the error would be {number(whole.error)}."] * (fitted is not whole),
    ]
    _plot(target, trial.target, held_out, importance)
    found = (fitted.error, baseline, leaks, importance, held_out, "\n".join(report))
    return Prediction(*found, _target=trial.target, _fitted=fitted)


def _has_copies(frame: pd.DataFrame) -> bool:
    """Rows of a few small categories are alike by chance; rows with a measurement are not."""
    unique = frame.drop_duplicates()
    return LEAST_ROWS <= len(unique) < len(frame) and bool((unique.nunique() > 0.8 * len(unique)).any())


def _split(frame: pd.DataFrame, name: str, time: str | None) -> Trial:
    if len(frame) < LEAST_ROWS:
        raise Unfit(
            f"Only {len(frame)} rows have {name}, and it takes {LEAST_ROWS} to learn and test a prediction."
        )
    distinct = frame[name].nunique()
    is_number = pd.api.types.is_numeric_dtype(frame[name]) and distinct > 2
    if not is_number and distinct > min(MOST_CLASSES, len(frame) / 3):
        raise Unfit(
            f"{name} is text with {distinct:,} different values, which is too many classes to predict."
        )
    frame = frame.sample(frac=1, random_state=0)
    if time:
        dates = tables.as_dates(frame[time], time)
        frame = frame.loc[
            (frame[time] if dates is None else dates).sort_values(kind="stable", na_position="first").index
        ]
    codes, classes = pd.factorize(frame[name])
    truth = frame[name].to_numpy(dtype=float) if is_number else codes
    cuts = [slice(len(frame) * start // 5, len(frame) * end // 5) for start, end in ((0, 3), (3, 4), (4, 5))]
    if len(set(truth[cuts[0]])) < 2:
        raise Unfit(
            f"{name} hardly ever varies: it has one value in all the rows that are there to learn from."
        )
    return Trial(
        Target(None if is_number else list(classes)),
        [frame[cut] for cut in cuts],
        [truth[cut] for cut in cuts],
    )


def _errors(trial: Trial, held_out: pd.DataFrame, error: float, baseline: float) -> str:
    if not trial.target.classes:
        return (
            f"Mean absolute error: {number(error)}, against {number(baseline)} for the baseline, the median."
        )
    commonest = trial.target.classes[np.bincount(trial.truth[0]).argmax()]
    right, naive = ((held_out["actual"] == guess).mean() for guess in (held_out["predicted"], commonest))
    return (
        f"Right in {right:.1%} of rows, against {naive:.1%} for the baseline, always {commonest}. "
        f"Brier score: {number(error)}, against {number(baseline)}."
    )


def _intervals(trial: Trial, fitted: Fitted, held_out: pd.DataFrame) -> str:
    if trial.target.classes:
        held = np.mean(
            [truth in some for truth, some in zip(held_out["actual"], held_out["plausible"], strict=True)]
        )
        size = held_out["plausible"].map(len).mean()
        sets = f"sets of {size:.1f} classes on average"
        return f"The {COVERED:.0%} intervals are {sets}, and held {held:.0%} of those rows."
    inside = held_out["actual"].between(held_out["low"], held_out["high"]).mean()
    return f"The {COVERED:.0%} interval is ±{number(fitted.margin)}, and held {inside:.0%} of those rows."


def _plot(name: str, target: Target, held_out: pd.DataFrame, importance: "pd.Series[float]") -> None:
    _, (left, right) = plt.subplots(1, 2, figsize=(9, 4))
    if target.classes:
        found = (held_out["actual"] == held_out["predicted"]).groupby(held_out["actual"].astype(str)).mean()
        left.barh(list(found.index), 100 * found.to_numpy(dtype=float))
        left.set(title="Held-out rows predicted rightly", xlabel="% of the class's rows", ylabel=name)
    else:
        shown = held_out.sample(min(len(held_out), 2000), random_state=0)
        left.scatter(shown["actual"], shown["predicted"], s=12, alpha=0.5)
        left.axline((float(shown["actual"].mean()),) * 2, slope=1, color="grey", linewidth=1)
        left.set(title="Held-out rows", xlabel=f"actual {name}", ylabel=f"predicted {name}")
    top = importance.head(SHOWN)[::-1]
    right.barh(list(top.index), top.to_numpy())
    right.set(title="What the prediction relies on", xlabel="added error when shuffled")

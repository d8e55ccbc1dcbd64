"""The columns that best account for what the goal is about, by scikit-learn's permutation importance."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.inspection import permutation_importance
from sklearn.model_selection import KFold, cross_val_score
from sklearn.tree import DecisionTreeRegressor

from harness.notebook.fields import Field, Subject
from harness.notebook.relations import RESTATED, Relation
from scouting.notation.names import quote_text

LEAST_ROWS, MOST_OUTCOMES, SHOWN = 100, 4, 4
LEAST_SHARE = 0.02
"""Of the outcome's variation, that is lost when a driver is shuffled. Some must be lost in every fold."""
FOLDS = KFold(3, shuffle=True, random_state=0)


def drivers(subject: Subject, sample: pd.DataFrame) -> list[Relation]:
    """The outcome is the column that the goal names, or else the yes or no that is best explained."""
    own = [field for field in subject.of("amount", "flag", "category") if not field.join]
    outcomes = [field for field in own if field.kind != "category" or sample[field.label].nunique() == 2]
    most = max((field.asked for field in outcomes), default=0)
    outcomes = [field for field in outcomes if (field.asked == most if most else field.kind != "amount")]
    found = [_ranked(subject, sample, outcome) for outcome in outcomes[:MOST_OUTCOMES]]
    return max(found, key=lambda some: sum(each.strength for each in some), default=[])


def _ranked(subject: Subject, sample: pd.DataFrame, outcome: Field) -> list[Relation]:
    known = sample[sample[outcome.label].notna()]
    if len(known) < LEAST_ROWS or known[outcome.label].nunique() < 2:
        return []
    values, shown = known[outcome.label], outcome
    if outcome.kind == "category":
        rarer = values.value_counts().index[-1]
        sql = f"({outcome.sql} = {quote_text(rarer) if isinstance(rarer, str) else rarer})"
        values, shown = (
            values == rarer,
            replace(outcome, kind="flag", sql=sql, label=f"{outcome.label} {rarer}"),
        )
    truth = values.rank(pct=True).to_numpy()  # or a few extremes would decide
    coded = {
        field.label: _coded(known[field.label], field)
        for field in subject.of("amount", "flag", "category")
        if field is not outcome
        and known[field.label].nunique() > 1
        and known[field.label].count() >= LEAST_ROWS / 4
    }
    causes = [f for f in subject.fields if f.label in coded and not _restates(coded[f.label], truth)]
    if not causes:
        return []
    matrix, shares = np.column_stack([coded[field.label] for field in causes]), []
    for learnt, judged in FOLDS.split(matrix):
        kinds = [field.kind == "category" for field in causes]
        model = HistGradientBoostingRegressor(
            max_iter=40, max_depth=3, categorical_features=kinds, random_state=0
        )
        model.fit(matrix[learnt], truth[learnt])
        found = permutation_importance(model, matrix[judged], truth[judged], n_repeats=2, random_state=0)
        shares.append(found.importances_mean)
    least, mean = np.min(shares, axis=0), np.mean(shares, axis=0)
    best = [at for at in np.argsort(-mean)[:SHOWN] if least[at] > 0 and mean[at] > LEAST_SHARE]
    return [Relation(subject, causes[at], shown, float(mean[at])) for at in best]


def _coded(values: "pd.Series[Any]", field: Field) -> Any:
    if field.kind == "category":
        return pd.factorize(values, use_na_sentinel=False)[0].astype(float)
    return pd.to_numeric(values, errors="coerce").to_numpy(dtype=float, na_value=np.nan)


def _restates(column: Any, truth: Any) -> bool:
    """As a reason for leaving does, which only those who left have."""
    tree = DecisionTreeRegressor(max_depth=5, random_state=0)
    return bool(cross_val_score(tree, column[:, None], truth, cv=FOLDS).mean() > RESTATED)

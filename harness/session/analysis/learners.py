"""Models of a number and of a class, behind one face."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn import dummy, ensemble, linear_model, pipeline, preprocessing, tree

from harness.session.analysis.wording import COVERED


@dataclass(frozen=True)
class Target:
    classes: list[Any] | None
    """None for a number. Classes are learned by their place in this list."""

    def fit(self, kind: str, x: Any, y: Any) -> Any:
        scaled = preprocessing.StandardScaler()
        leaf = int(np.clip(len(y) // 20, 2, 20))
        regressor, classifier = {
            "baseline": (dummy.DummyRegressor(strategy="median"), dummy.DummyClassifier()),
            "a linear model": (
                pipeline.make_pipeline(scaled, linear_model.RidgeCV(np.logspace(-3, 3, 7))),
                pipeline.make_pipeline(scaled, linear_model.LogisticRegression(max_iter=300)),
            ),
            "gradient boosting": (
                ensemble.HistGradientBoostingRegressor(min_samples_leaf=leaf, random_state=0),
                ensemble.HistGradientBoostingClassifier(
                    min_samples_leaf=leaf, early_stopping=False, random_state=0
                ),
            ),
            "a tree": (
                tree.DecisionTreeRegressor(max_depth=12, random_state=0),
                tree.DecisionTreeClassifier(max_depth=12, random_state=0),
            ),
        }[kind]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # the held-out error says how well it went
            return (classifier if self.classes else regressor).fit(x, y)

    def guesses(self, model: Any, x: Any) -> Any:
        """Numbers, or each class's probability."""
        if not self.classes:
            return model.predict(x)
        chances = np.zeros((len(x), len(self.classes)))
        chances[:, model.classes_] = model.predict_proba(x)
        return chances

    def losses(self, model: Any, x: Any, y: Any) -> Any:
        """Absolute errors, or Brier scores, which also judge a model of a rare class."""
        guesses = self.guesses(model, x)
        return (
            ((guesses - np.eye(len(self.classes))[y]) ** 2).sum(axis=1) if self.classes else abs(guesses - y)
        )

    def misses(self, model: Any, x: Any, y: Any) -> Any:
        """How wide an interval, or a set of classes, each row needs."""
        guesses = self.guesses(model, x)
        return 1 - guesses[np.arange(len(y)), y] if self.classes else abs(guesses - y)

    def margin(self, model: Any, x: Any, y: Any) -> float:
        """Split conformal prediction: the miss that `COVERED` of new rows will stay within."""
        return float(
            np.quantile(self.misses(model, x, y), min(COVERED * (1 + 1 / len(y)), 1), method="higher")
        )

    def table(self, model: Any, x: Any, margin: float) -> pd.DataFrame:
        guesses = self.guesses(model, x)
        if not self.classes:
            return pd.DataFrame({"predicted": guesses, "low": guesses - margin, "high": guesses + margin})
        classes = np.array(self.classes, dtype=object)
        plausible = [list(classes[(1 - row <= margin) | (row == row.max())]) for row in guesses]
        best = classes[guesses.argmax(axis=1)]
        return pd.DataFrame({"predicted": best, "probability": guesses.max(axis=1), "plausible": plausible})

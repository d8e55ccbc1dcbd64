"""How far an answer can be trusted: a logistic model of an attempt's signs, and how it is fitted."""

import math
from collections.abc import Mapping, Sequence
from typing import Literal

from runs.equivalence import is_empty
from runs.events import Assessed, Record
from runs.trace import Trace

Standing = Literal["sure", "unsure", "unanswerable"]

UNFITTED = "bias=1.5 doubts=-1.5"
"""For a record that holds no assessment."""
RIDGE, NEWTON_STEPS = 1.0, 25


class Trust(Record):
    standing: Standing
    probability: float
    reasons: list[str]
    """Why it is not sure. If it is unanswerable, what the data lacks comes first."""


def chance(signs: Mapping[str, float], calibration: str) -> float:
    weights = {name: float(weight) for name, weight in (pair.split("=") for pair in calibration.split())}
    odds = weights.get("bias", 0) + sum(weights.get(name, 0) * value for name, value in signs.items())
    return (1 + math.tanh(odds / 2)) / 2


def assess(
    trace: Trace, signs: Mapping[str, float], reasons: list[str], missing: str, calibration: str
) -> Assessed:
    every = {
        **signs,
        "doubts": min(len(trace.doubts), 2),
        "empty": bool(trace.answer and is_empty(trace.answer)),
    }
    return Assessed(signs=every, probability=chance(every, calibration), reasons=reasons, missing=missing)


def assessment(trace: Trace) -> Assessed:
    return next(iter(trace.of(Assessed)), None) or assess(trace, {}, [], "", UNFITTED)


def trust(trace: Trace, confidence: float) -> Trust:
    """Of the attempt that won a vote, in which `confidence` is the share that agreed with it."""
    assessed, reasons = assessment(trace), list(trace.doubts)
    probability = assessed.probability * confidence
    if not trace.finished or trace.finished.reason != "answered":
        reasons.append("the attempt did not finish cleanly, and this is the last answer that it wrote")
    if assessed.missing:
        lack = f"the data seems to lack this: {assessed.missing}"
        return Trust(standing="unanswerable", probability=min(probability, 0.1), reasons=[lack, *reasons])
    if probability < trace.started.settings.get("sure_from", 0.7) or reasons:
        reasons += [f"only {confidence:.0%} of the attempts gave this answer"] * (confidence < 1)
        reasons = [*reasons, *assessed.reasons] or ["the model is often wrong on questions like this one"]
    return Trust(standing="unsure" if reasons else "sure", probability=probability, reasons=reasons)


def fit(signs: Sequence[Mapping[str, float]], right: Sequence[bool]) -> str:
    """The weights that best predict which answers were right, as the setting `calibration` takes them."""
    import numpy as np

    names = ["bias", *sorted({name for each in signs for name in each})]
    rows = np.array([[{**each, "bias": 1}.get(name, 0) for name in names] for each in signs], float)
    weights, ridge = np.zeros(len(names)), np.diag([RIDGE / 10] + [RIDGE] * (len(names) - 1))
    for _ in range(NEWTON_STEPS):
        predicted = 1 / (1 + np.exp(-rows @ weights))
        slope = rows.T @ (predicted - np.array(right)) + ridge @ weights
        weights -= np.linalg.solve((rows.T * predicted * (1 - predicted)) @ rows + ridge, slope)
    return " ".join(f"{name}={weight:.2f}" for name, weight in zip(names, weights, strict=True))

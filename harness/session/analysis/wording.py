"""What `predict` and `forecast` say."""

from harness.session.api import HelperError

COVERED = 0.9
"""The share of values that an interval is meant to hold."""


class Unfit(HelperError):
    """The data cannot give what was asked for. The message is one sentence that says why."""


def number(value: float) -> str:
    """Four digits, or all the whole ones."""
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def verdict(error: float, baseline: float) -> str:
    if error < baseline * 0.995:
        return (
            f"Its error is {min(1 - error / baseline, 0.99 + (error == 0) / 100):.0%} below the baseline's."
        )
    return "It does not beat the baseline."

"""Telling 999 the price from 999 the code for a missing value."""

import math
from collections.abc import Sequence
from statistics import median

LEAST_OTHERS = 3


def are_prices(others: Sequence[float]) -> bool:
    """Most of the other values end in nines too, as 19, 249 and 4.99 do."""
    distinct = set(others)
    return len(distinct) >= LEAST_OTHERS and 2 * sum(
        f"{value:.12g}".endswith("9") for value in distinct
    ) > len(distinct)


def is_in_the_tail(code: float, others: Sequence[float]) -> bool:
    """It is no farther beyond the largest than a skewed amount's next value may well be."""
    middle, largest = median(others), max(others)
    return 0 < middle < code and math.log(code / largest) < 2 * math.log(largest / middle)

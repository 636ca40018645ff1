"""Seeded bootstrap intervals over games. Repeats, and the tasks of one game, are not independent draws."""

import math
from collections.abc import Sequence
from functools import lru_cache
from statistics import NormalDist, fmean, geometric_mean

import numpy as np
from numpy.typing import NDArray

MIN_GAMES = 5
RESAMPLES = 4000

type Groups = Sequence[Sequence[float]]  # the values of each game's tasks


def aggregate(groups: Groups, mean: str) -> float:
    values = [value for group in groups for value in group]
    return geometric_mean(values) if mean == "geometric" else fmean(values)


@lru_cache(maxsize=4)
def draws(games: int) -> NDArray[np.float64]:
    """How often each game is drawn in each resample. The same for both sides of a comparison, which pairs them."""
    return np.random.default_rng(0).multinomial(games, np.full(games, 1 / games), RESAMPLES).astype(float)


def resampled(groups: Groups, mean: str) -> NDArray[np.float64]:
    sums = np.array([sum(map(math.log, group)) if mean == "geometric" else sum(group) for group in groups])
    weights = draws(len(groups))
    means: NDArray[np.float64] = (weights @ sums) / (weights @ np.array([len(group) for group in groups]))
    return np.exp(means) if mean == "geometric" else means


def interval(groups: Groups, mean: str, minus: Groups | None = None) -> tuple[float, float] | None:
    """The 95% interval of the aggregate, or of its difference from that of `minus` on the same games."""
    games = len(groups)
    if games < MIN_GAMES:
        return None
    values = resampled(groups, mean) - (0 if minus is None else resampled(minus, mean))
    # Plain percentiles are too narrow for a few games. This is Hesterberg's expanded percentile interval.
    tail = NormalDist().cdf(-math.sqrt(games / (games - 1)) * student_975(games - 1))
    low, high = np.sort(values)[[int(tail * RESAMPLES), -1 - int(tail * RESAMPLES)]]
    # Rounded, or an end that is exactly at a gate would fall to either side of it. Adding 0 drops the sign of -0.
    return round(float(low), 9) + 0, round(float(high), 9) + 0


def student_975(degrees: int) -> float:
    """The 97.5% point of Student's t, by its Cornish-Fisher series: within 0.01 from four degrees of freedom up."""
    z = NormalDist().inv_cdf(0.975)
    terms = (z, (z**3 + z) / 4, (5 * z**5 + 16 * z**3 + 3 * z) / 96, (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384)
    return sum(term / degrees**power for power, term in enumerate(terms))

"""Scores of one bearing's forecasts, and of a fleet's."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from lifeleft.forecast.forecaster import LEVELS
from lifeleft.forecast.results import QUANTILES

LEAD_RECORDINGS = 6
_SPANS = {"life": np.linspace(0.1, 0.99, 90), "end": np.linspace(0.9, 0.995, 20)}


def errors(truth: ArrayLike, predicted: ArrayLike) -> dict[str, float]:
    """MSE, RMSE, MAE and R2."""
    wanted = np.asarray(truth, float)
    miss = wanted - np.asarray(predicted, float)
    mse, variance = float(np.mean(miss**2)), float(wanted.var())
    r2 = 1 - mse / variance if variance else np.nan
    return {"mse": mse, "rmse": mse**0.5, "mae": float(np.abs(miss).mean()), "r2": r2}


def _shortfall(left: ArrayLike, predicted: ArrayLike) -> np.ndarray:
    """By what share of the true time left each forecast is early. The failure itself is skipped."""
    truth, said = np.atleast_1d(np.asarray(left, float), np.asarray(predicted, float))
    return 1 - said[truth > 0] / truth[truth > 0]


def phm_score(left: ArrayLike, predicted: ArrayLike) -> float:
    """The PHM 2012 score: 1 is perfect, and it halves for each 5% late or 20% early."""
    early = 100 * _shortfall(left, predicted)
    return float(np.mean(0.5 ** np.where(early > 0, early / 20, -early / 5)))


def relative_accuracy(left: ArrayLike, predicted: ArrayLike) -> float:
    """The mean of 1 - |error| / time left: the cumulative relative accuracy."""
    return float(np.mean(1 - np.abs(_shortfall(left, predicted))))


def alpha_lambda(left: np.ndarray, predicted: np.ndarray, *, alpha: float = 0.2, lambda_: float = 0.5) -> bool:
    """Whether the first forecast past `lambda_` of the way to the failure is within `alpha` of the truth."""
    at = np.argmax(left <= (1 - lambda_) * left[0])
    return bool(abs(predicted[at] - left[at]) <= alpha * left[at])


def prognostic_horizon(left: np.ndarray, predicted: np.ndarray, life: float, *, alpha: float = 0.2) -> float:
    """The time left when a forecast first comes within `alpha` of the life of the truth; NaN if none does."""
    met = left[(np.abs(predicted - left) <= alpha * life) & (left > 0)]
    return float(met[0]) if met.size else np.nan


def loss_and_coverage(left_s: np.ndarray, quantiles_s: np.ndarray) -> tuple[float, float]:
    """Twice the mean pinball loss of ln(time left), and how often the 90% interval holds it; NaN if any is missing."""
    if np.isnan(quantiles_s).any():
        return np.nan, np.nan
    miss = np.log(np.maximum(left_s, 1e-9))[:, None] - np.log(np.maximum(quantiles_s, 1))
    covered = (quantiles_s[:, 0] <= left_s) & (left_s <= quantiles_s[:, -1])
    return float(2 * np.maximum(LEVELS * miss, (LEVELS - 1) * miss).mean()), float(covered.mean())


def score_life(table: pl.DataFrame) -> dict[str, float]:
    """From the forecast table of a whole life, whose last usable row is the failure.

    `loss` is twice the mean pinball loss of the quantiles of ln(time left), and `coverage` how often the 90%
    interval holds the truth, over 10 to 99% of the `life` and over its `end`, 90 to 99.5%. `warned` says that
    `critical` came at least 6 recordings ahead, having `used` that share of the life. The rest judge the median.
    """
    usable = table.filter(pl.col("state") != "unusable")
    age, quantiles = usable["age_s"].to_numpy(), usable.select(QUANTILES).to_numpy()
    left, last, scores = age[-1] - age, len(age) - 1, {}
    for span, shares in _SPANS.items():
        rows = np.minimum(np.round(shares * last).astype(int), last - 1)
        scores[f"loss_{span}"], scores[f"coverage_{span}"] = loss_and_coverage(left[rows], quantiles[rows])
    first = next(iter((usable["state"] == "critical").arg_true()), last)
    warned = last - first >= LEAD_RECORDINGS
    median = quantiles[:, len(LEVELS) // 2]
    plain = errors(left, median)
    scores |= {"warned": warned, "used": age[first] / age[-1] if warned else 1.0}
    scores |= {"mse_s2": plain["mse"], "rmse_s": plain["rmse"], "mae_s": plain["mae"], "r2": plain["r2"]}
    scores |= {
        "phm_score": phm_score(left, median),
        "alpha_lambda": np.nan if np.isnan(median).any() else alpha_lambda(left, median),
        "horizon_s": prognostic_horizon(left, median, age[-1]),
        "relative_accuracy": relative_accuracy(left, median),
    }
    return {name: float(value) for name, value in scores.items()}


def summarise(lives: Sequence[Mapping[str, float]], failure_cost: float = 10) -> dict[str, float]:
    """Means over bearings. `used` is over those warned; `cost` is per life, in planned replacements."""
    columns = {name: np.array([life[name] for life in lives]) for name in lives[0]}
    warned, used = columns["warned"] == 1, columns["used"]
    means = {name: v[~np.isnan(v)].mean() if not np.isnan(v).all() else np.nan for name, v in columns.items()}
    means["used"] = used[warned].mean() if warned.any() else 0
    means["cost"] = np.where(warned, 1, failure_cost).sum() / used.sum()
    return {name: float(value) for name, value in means.items()}

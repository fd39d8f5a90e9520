"""An indicator's centre as a running ridge regression on speed, load and duty, all in logarithms.

The duty is the velocity's own rise: speed, load and mounting move velocity and acceleration together, while a young
bearing fault moves only the acceleration.
"""

from math import log

import numpy as np

from lifeleft.jit import inlined

SPEED, LOAD, DUTY = range(3)
COVARIATES = 3
_PRIOR_SLOPES = (1.0, 0.0, 0.0)  # vibration and heat in proportion to the speed
_LEAST_SLOPES, _MOST_SLOPES = (0.0, -0.5, 0.0), (3.0, 1.5, 2.0)
_RIDGE = 0.002  # the squared spread of a covariate at which the data outweigh the prior slope
_SLOPE_MEMORY = 200  # readings
_LARGEST_SURPRISE = log(2.8)  # a drive's whole range; more is learned as if it were this

FIT = np.dtype(
    [
        ("count", "f8"),
        ("mean", "f8"),
        ("drift", "f8"),  # how far the mean has crept up from its lowest
        ("centre", "f8", COVARIATES),
        ("variance", "f8", COVARIATES),
        ("covariance", "f8", COVARIATES),
        ("slope", "f8", COVARIATES),
    ]
)


@inlined
def clipped(value: float, bound: float) -> float:
    return min(max(value, -bound), bound)


@inlined
def begin_fit(fit: np.void, value: float, at: np.ndarray, follows_speed: bool) -> None:
    fit["count"], fit["mean"], fit["drift"] = 1, value, 0
    for each in range(COVARIATES):
        fit["centre"][each], fit["variance"][each], fit["covariance"][each] = at[each], 0, 0
        fit["slope"][each] = _PRIOR_SLOPES[each] if follows_speed else 0


@inlined
def effect(fit: np.void, covariate: int, away: float) -> float:
    """Of lying this far from a covariate's centre; 0 if the covariate is not known."""
    return fit["slope"][covariate] * away if abs(away) > 0 else 0.0


@inlined
def expected_at(fit: np.void, at: np.ndarray) -> float:
    expected = fit["mean"]
    for each in range(COVARIATES):
        expected += effect(fit, each, at[each] - fit["centre"][each])
    return expected


@inlined
def doubt_at(fit: np.void, at: np.ndarray, covariate: int) -> float:
    """How far the centre may be out here, for not yet knowing a covariate's slope."""
    away = abs(at[covariate] - fit["centre"][covariate])
    evidence = min(fit["count"], _SLOPE_MEMORY) * fit["variance"][covariate] + _RIDGE
    return away * np.sqrt(_RIDGE / evidence) if away > 0 else 0.0


@inlined
def learn(fit: np.void, value: float, at: np.ndarray, gain: float, settled: bool) -> float:
    """One step, each slope fitted to what the others leave. Returns the residual."""
    residual = clipped(value - expected_at(fit, at), _LARGEST_SURPRISE)
    fit["count"] += 1
    fit["mean"] += gain * residual
    fit["drift"] = max(0.0, fit["drift"] + gain * residual) if settled else 0.0
    for each in range(COVARIATES):
        if np.isnan(fit["centre"][each]):
            fit["centre"][each] = at[each]
        away, slope, prior = at[each] - fit["centre"][each], fit["slope"][each], _PRIOR_SLOPES[each]
        if abs(away) > 0:
            fit["centre"][each] += gain * away
            fit["mean"] += gain * away * slope
            fit["variance"][each] += gain * (away**2 - fit["variance"][each])
            fit["covariance"][each] += gain * (away * (residual + (slope - prior) * away) - fit["covariance"][each])
            ridge = _RIDGE / min(fit["count"], _SLOPE_MEMORY)
            slope = prior + fit["covariance"][each] / (fit["variance"][each] + ridge)
            fit["slope"][each] = min(max(slope, _LEAST_SLOPES[each]), _MOST_SLOPES[each])
    return residual

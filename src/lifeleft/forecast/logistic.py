"""Fitting a logistic distribution to the logarithms of times, some of which are censored."""

from collections.abc import Callable

import numpy as np


def negative_log_likelihood(residual: np.ndarray, log_scale: float, failed: np.ndarray | np.bool_) -> np.ndarray:
    """Of a failure at each residual, or where none is seen, of lasting past it.

    With u = residual / scale, the survival function is 1 / (1 + e^u), and the density e^u / (1 + e^u)^2 / scale.
    """
    u = residual / np.exp(log_scale)
    cumulative_hazard = np.logaddexp(0, u)
    return np.where(failed, log_scale + cumulative_hazard + np.logaddexp(0, -u), cumulative_hazard)


def minimise(objective: Callable[[np.ndarray], float], size: int) -> np.ndarray:
    """From zeros, and closely enough that the same lives in another unit of time give the same fit."""
    from scipy.optimize import minimize

    return minimize(objective, np.zeros(size), method="BFGS", jac="3-point", options={"gtol": 1e-6}).x

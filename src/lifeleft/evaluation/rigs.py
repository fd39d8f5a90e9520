"""Fitting the prior to several test rigs, and judging it on each rig that it has not seen."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from lifeleft.data.history import History
from lifeleft.errors import InputError
from lifeleft.evaluation.metrics import loss_and_coverage
from lifeleft.forecast.aft import AFT, Life
from lifeleft.forecast.experience import Experience
from lifeleft.forecast.fitting import Observed, refuse_twins
from lifeleft.forecast.prior import VAGUE


class FittedPrior(NamedTuple):
    aft: AFT
    """Of all the rigs."""
    parameters: pl.DataFrame
    """A row for each of its regressions."""
    left_out: pl.DataFrame
    """A row for each rig, forecast by the prior of the others: the loss and coverage over the recordings under an
    alarm, and the median forecast over the truth. Each life weighs the same."""


def fit_prior(rigs: Mapping[str, Sequence[History]]) -> FittedPrior:
    """Fit what `Model()` expects of a bearing under an alarm.

    Parameters
    ----------
    rigs : mapping of str to sequence of History
        Lives that ran to failure, by the name of their rig.

    Returns
    -------
    FittedPrior
    """
    if len(rigs) < 2:
        raise InputError("give two rigs or more, so that each can be left out")
    if others := [each.name for histories in rigs.values() for each in histories if each.outcome != "failed"]:
        raise InputError(f"{others[0]}: the prior is fitted to failures alone; leave it out, or give --outcome failed")
    observed = {rig: [Observed.of(each) for each in histories] for rig, histories in rigs.items()}
    refuse_twins([each for rig in observed.values() for each in rig])
    return prior_of(
        {rig: [Life(Experience().covariates(e.signs), True) for e in each] for rig, each in observed.items()}
    )


def prior_of(rigs: Mapping[str, Sequence[Life]]) -> FittedPrior:
    rows = []
    for rig, lives in rigs.items():
        unseen = VAGUE.updated([life for other in rigs if other != rig for life in rigs[other]])
        if not (scores := [score for life in lives if (score := score_under_alarm(unseen, life))]):
            raise InputError(f"no bearing of {rig} raised an alarm before it failed, so it has nothing to teach")
        loss, coverage, log_ratio = np.mean(scores, axis=0)
        rows.append((rig, len(lives), len(scores), loss, coverage, np.exp(log_ratio)))
    aft = VAGUE.updated([life for lives in rigs.values() for life in lives])
    parameters = [
        {
            "phase": each.phase,
            **dict(zip(("intercept", *each.covariates), each.coefficients, strict=True)),
            "scale": each.scale,
        }
        for each in aft.regressions
    ]
    columns = ["rig", "lives", "alarmed", "loss", "coverage", "median_over_truth"]
    return FittedPrior(aft, pl.DataFrame(parameters), pl.DataFrame(rows, columns, orient="row"))


def score_under_alarm(aft: AFT, life: Life) -> tuple[float, float, float] | None:
    """The loss, the coverage, and the usual logarithm of the median over the truth; None if it raised no alarm."""
    z = life.z
    if not (rows := np.flatnonzero(life.covariates.alarmed & np.isfinite(z))).size:
        return None
    quantiles, age_s = aft.quantiles(life.covariates[rows]), life.covariates.age_s[rows]
    loss, coverage = loss_and_coverage(age_s * np.exp(z[rows]), age_s[:, None] * np.exp(quantiles))
    return loss, coverage, float(np.median(np.median(quantiles, axis=1) - z[rows]))

"""What is expected of a damaged bearing when no failure is on record.

The time left is in proportion to the fault's own pace, and hardly depends on how long the bearing ran before it:

    time left = exp(intercept + slope * severity) * (doubling time)^0.9 * age^0.1
"""

from lifeleft.forecast.aft import AFT, Regression
from lifeleft.forecast.covariates import PACE_EXPONENT

_RIG_SDS = (0.6, 0.25, 0.1, 0.25)  # about how far the intercept, slope, exponent and log scale differ among rigs


def _pace(risen: tuple[float, float, float], quiet: tuple[float, float], sds: tuple[float, ...]) -> AFT:
    """From the (intercept, slope, scale) once the level has risen, and the (intercept, scale) before."""
    return AFT(
        regressions=(
            Regression(
                phase="risen",
                covariates=("severity", "log_doubling_share"),
                coefficients=(*risen[:2], PACE_EXPONENT),
                scale=risen[2],
                sds=sds,
            ),
            Regression(
                phase="quiet",
                covariates=("log_doubling_share",),
                coefficients=(quiet[0], PACE_EXPONENT),
                scale=quiet[1],
                sds=(sds[0], *sds[2:]),
            ),
        )
    )


VAGUE = _pace((1.0, -0.8, 1.0), (1.0, 1.0), (1.0, 1.0, 0.0, 1.0))
"""Round numbers that weigh about as much as one bearing. `PRIOR` is fitted from here, and so is any model that is to
be scored, since a bearing that it is scored on may be one of `PRIOR`'s."""

PRIOR = _pace((0.73, -0.74, 0.74), (0.98, 0.95), _RIG_SDS)
"""As `lifeleft prior` fits it to the public FEMTO-ST, XJTU-SY, Paderborn and IMS lives; see docs/methods.md."""

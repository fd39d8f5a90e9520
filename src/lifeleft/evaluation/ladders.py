"""For each paper, a ladder of protocols. The first rung is live, and each one after it gives one more thing away.

The upper rungs were found with the test bearing in view. They show what a published figure takes, and are no claim
about what the authors did.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np

from lifeleft.forecast.inputs import Inputs, ScaledInputs, SelectedInputs


class Rung(NamedTuple):
    name: str
    about: str
    mapping: Callable[[Inputs, np.ndarray], np.ndarray]
    """From the method's fitted inputs and the rows of one life to what the network reads."""
    interleaved: Literal["recordings", "rows"] | None = None
    """If set, every third of these of the test bearing trains, the rest test, and no other bearing is used. Samples
    are cut first, so one of several rows reaches across the divide."""
    best_epoch: bool = False
    """Whether the epoch is the one with the least error on the test rows, rather than the last."""
    steps: int | None = None
    """The rows in a sample, if they are not the method's own."""


class Ladder(NamedTuple):
    rungs: tuple[Rung, ...]
    measure: Literal["rmse", "mae"]
    """The error that the paper leads with."""
    piecewise: bool
    """Whether the label falls from the published onset, or over the whole life."""


def _live(inputs: Inputs, life: np.ndarray) -> np.ndarray:
    return inputs.live(life)


def _with_hindsight(inputs: Inputs, life: np.ndarray) -> np.ndarray:
    return inputs.with_hindsight(life)


def _own_indicator(inputs: Inputs, life: np.ndarray) -> np.ndarray:
    return SelectedInputs(one_direction=False).fit([life]).indicator(life)


def _unfused(inputs: Inputs, life: np.ndarray) -> np.ndarray:
    return ScaledInputs().with_hindsight(life)


LIVE = Rung("live", "the test bearing is mapped a row at a time, by what other bearings gave", _live)

TCNMABG = Ladder(
    (
        LIVE,
        Rung("paper", "each bearing is scaled by its own whole life, the test bearing too", _with_hindsight),
        Rung("own-indicator", "and the input is the ISOMAP indicator of each bearing's own top 20", _own_indicator),
        Rung("best-epoch", "and the epoch is chosen on the test bearing", _own_indicator, best_epoch=True),
    ),
    measure="rmse",
    piecewise=True,
)

MACNN = Ladder(
    (
        LIVE,
        Rung("paper", "each bearing is fused by its own whole life, the test bearing too", _with_hindsight),
        Rung(
            "interleaved-recordings",
            "and every third recording of the test bearing trains, in place of another bearing",
            _with_hindsight,
            "recordings",
        ),
        Rung(
            "interleaved-rows",
            "and every third row trains, so each recording is on both sides",
            _with_hindsight,
            "rows",
        ),
        Rung(
            "entropy-matrix",
            "and the input is 12 rows of the entropy matrix, in place of its fusion",
            _unfused,
            "rows",
            steps=12,
        ),
        Rung("best-epoch", "and the epoch is chosen on the test rows", _unfused, "rows", best_epoch=True, steps=12),
    ),
    measure="mae",
    piecewise=False,
)

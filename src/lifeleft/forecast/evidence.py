"""What each forecaster reads from a degrading bearing, and what it expects before any training."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lifeleft.forecast.laws import ShareLaw

MOST_SEVERITY = 3.0
_BRIEFEST_SHARE = 0.1


class Moment(NamedTuple):
    """For each recording."""

    signs: np.ndarray
    spacing_s: np.ndarray
    fraction: np.ndarray
    """A network's output."""
    final_severity: float

    @property
    def age_s(self) -> np.ndarray:
        """Counting the recording itself, so that it is never 0."""
        return self.signs["age_s"] + self.spacing_s

    @property
    def degrading(self) -> np.ndarray:
        return np.isfinite(self.signs["onset_s"])

    @property
    def stepped(self) -> np.ndarray:
        return self.degrading & np.isfinite(self.signs["step_s"])

    def share_since(self, name: str) -> np.ndarray:
        """The time since the onset or the step, as a share of the age. It takes a few recordings to see either."""
        since = np.nan_to_num(self.signs["age_s"] - self.signs[name]) + 3 * self.spacing_s
        return (since / self.age_s).clip(0.001, 1)

    @property
    def urgency(self) -> np.ndarray:
        """The severity, raised the more briefly it has been building: a quick rise ends sooner than a slow one."""
        share = np.where(self.stepped, self.share_since("step_s"), self.share_since("onset_s"))
        return np.where(self.degrading, self.signs["severity"] - np.log(np.maximum(share, _BRIEFEST_SHARE)) / 2, 0)


class Stage(NamedTuple):
    applies: Callable[[Moment], np.ndarray]
    columns: Callable[[Moment], list[np.ndarray]]
    prior: ShareLaw

    def evidence(self, moment: Moment) -> np.ndarray:
        return np.column_stack([np.ones(len(moment.signs)), *self.columns(moment)])


def _wear(since: str) -> Callable[[Moment], list[np.ndarray]]:
    return lambda moment: [np.minimum(moment.signs["severity"], MOST_SEVERITY), np.log(moment.share_since(since))]


def _fraction(moment: Moment) -> list[np.ndarray]:
    """Time left is age * p / (1 - p) for a linear label, and time since onset * p / (1 - p) for a piecewise one.

    Both are linear in these two columns, so one conversion serves either label.
    """
    p = np.nan_to_num(moment.fraction, nan=0.5).clip(0.03, 0.97)
    return [np.log(p / (1 - p)), np.log(moment.share_since("onset_s"))]


def _exponential(moment: Moment) -> list[np.ndarray]:
    """Where the level meets the failure level, if it keeps the growth rate that it has had since the onset."""
    severity = np.maximum(moment.signs["severity"], 0.05)
    return [np.log(moment.share_since("onset_s") * np.maximum(moment.final_severity - severity, 0.1) / severity)]


# Time left shrinks as the level rises, and is shorter the more of the life passed before the change.
_WEAR = ShareLaw(coefficients=(1.0, -0.8, 0.6))

UNTRAINED = [ShareLaw(coefficients=(0.4, -1.1, 0.55), scale=0.9), ShareLaw(coefficients=(1.0, -1.0, 0.85), scale=0.8)]
"""The two stages with no model: their fit to 22 FEMTO-ST and XJTU-SY lives, rounded. Training never starts from it."""

FORECASTERS: dict[str, tuple[Stage, ...]] = {
    "stages": (
        Stage(lambda moment: moment.degrading & ~moment.stepped, _wear("onset_s"), _WEAR),
        Stage(lambda moment: moment.stepped, _wear("step_s"), _WEAR),
    ),
    "network": (Stage(lambda moment: moment.degrading, _fraction, ShareLaw(coefficients=(0.0, 0.2, 0.6))),),
    "trend": (Stage(lambda moment: moment.degrading, _exponential, ShareLaw(coefficients=(0.0, 1.0))),),
    "age": (),
}

"""What the training bearings were like, to tell when another is unlike them, and how they looked near the end."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from lifeleft.forecast.covariates import Covariates
from lifeleft.forecast.forecaster import Stored

# How far outside the training range each quantity may lie, as a factor, and its name in a message.
_TOLERANCES = {
    "baseline_g": (3.0, "vibration level"),
    "rpm": (1.25, "speed"),
    "load_n": (1.25, "load"),
    "spacing_s": (4.0, "time between recordings"),
}
ENOUGH_FAILURES = 5
"""With fewer, one odd bearing decides."""
_USUAL_FINAL_SEVERITY = float(np.log(5))  # which counts as one more failure
_LEAST_FINAL_SEVERITY = float(np.log(2))
_APPROACH_POINTS = 96


class Approach(Stored):
    """The highest urgency that a failed bearing had reached, against the time that it had left."""

    left_s: list[float]
    urgency: list[float]
    spacing_s: float
    final_severity: float

    @classmethod
    def of(cls, signs: np.ndarray) -> "Approach":
        back = np.unique(np.geomspace(1, len(signs), _APPROACH_POINTS).round().astype(int))
        return cls(
            left_s=(signs["age_s"][-1] - signs["age_s"][-back]).tolist(),
            urgency=np.maximum.accumulate(Experience().covariates(signs).urgency)[-back].tolist(),
            spacing_s=signs["spacing_s"][-1],
            final_severity=signs["severity"].max(),
        )


class Experience(Stored):
    ranges: dict[str, tuple[float, float]] = {}  # noqa: RUF012  (pydantic copies defaults)
    approaches: list[Approach] = []  # noqa: RUF012
    ages_declared: bool = False

    @classmethod
    def of(cls, lives: Sequence[np.ndarray], failed: Sequence[bool], *, ages_declared: bool) -> "Experience":
        ranges = {}
        for name in _TOLERANCES:
            values = np.array([np.median(signs[name][signs[name] > 0]) for signs in lives if (signs[name] > 0).any()])
            if (known := values[values > 0]).size:
                ranges[name] = (known.min(), known.max())
        approaches = [Approach.of(signs) for signs, ended in zip(lives, failed, strict=True) if ended]
        return cls(ranges=ranges, approaches=approaches, ages_declared=ages_declared)

    @property
    def spacing_s(self) -> float:
        return self.ranges.get("spacing_s", (1.0, 1.0))[0]

    @cached_property
    def final_severity(self) -> float:
        """Where health is 0."""
        finals = [approach.final_severity for approach in self.approaches]
        return max(float(np.median([*finals, _USUAL_FINAL_SEVERITY])), _LEAST_FINAL_SEVERITY)

    def covariates(
        self,
        signs: np.ndarray,
        *,
        fraction: np.ndarray | None = None,
        past: np.ndarray | None = None,
        age_known: bool = True,
    ) -> Covariates:
        """A first recording has no spacing of its own, and is given that of the training bearings."""
        if not (spaced := signs["spacing_s"] > 0).all():
            signs = signs.copy()
            signs["spacing_s"][~spaced] = self.spacing_s
        return Covariates(signs, self.final_severity, fraction, past, age_known)

    def out_of_distribution(self, signs: np.ndarray) -> dict[str, np.ndarray]:
        """For each quantity, the recordings at which it is unlike anything in training."""
        found = {}
        for name, (low, high) in self.ranges.items():
            factor, words = _TOLERANCES[name]
            found[words] = (signs[name] > 0) & ((signs[name] < low / factor) | (signs[name] > high * factor))
        return found

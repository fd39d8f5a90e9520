"""What the training bearings were like, to tell when another is unlike them, and how they looked near the end."""

from collections.abc import Sequence

import numpy as np

from lifeleft.forecast.evidence import Moment
from lifeleft.forecast.laws import Stored

# How far outside the training range each quantity may lie, as a factor, and its name in a message.
_TOLERANCES = {
    "baseline_g": (3.0, "vibration level"),
    "rpm": (1.25, "speed"),
    "load_n": (1.25, "load"),
    "spacing_s": (4.0, "time between recordings"),
}
_USUAL_FINAL_SEVERITY = float(np.log(5))


class Approach(Stored):
    """The highest urgency that a failed bearing had reached, against the time that it had left."""

    left_s: list[float]
    urgency: list[float]
    spacing_s: float
    final_severity: float

    @classmethod
    def of(cls, signs: np.ndarray) -> "Approach":
        back, spacing_s = np.unique(np.geomspace(1, len(signs), 96).round().astype(int)), signs["spacing_s"][-1]
        moment = Moment(signs, np.full(len(signs), spacing_s), np.empty(0), signs["severity"].max())
        return cls(
            left_s=(signs["age_s"][-1] - signs["age_s"][-back]).tolist(),
            urgency=np.maximum.accumulate(moment.urgency)[-back].tolist(),
            spacing_s=spacing_s,
            final_severity=moment.final_severity,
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

    @property
    def final_severity(self) -> float:
        """Where health is 0."""
        finals = [approach.final_severity for approach in self.approaches]
        return max(float(np.median([*finals, _USUAL_FINAL_SEVERITY])), np.log(2))

    def strangeness(self, signs: np.ndarray) -> dict[str, np.ndarray]:
        """For each quantity, the recordings at which it is unlike anything in training."""
        found = {}
        for name, (low, high) in self.ranges.items():
            factor, words = _TOLERANCES[name]
            found[words] = (signs[name] > 0) & ((signs[name] < low / factor) | (signs[name] > high * factor))
        return found

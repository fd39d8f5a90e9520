"""What a reader should know of the data and the model behind an answer."""

from dataclasses import dataclass, field

import numpy as np

from lifeleft.condition.assessment import Assessment
from lifeleft.condition.gate import Mode
from lifeleft.data.history import Asset, History
from lifeleft.data.units import spoken
from lifeleft.errors import InputError
from lifeleft.features import quality
from lifeleft.features.extraction import Measurements
from lifeleft.forecast import reasons
from lifeleft.forecast.fitted import FittedModel

_OTHER_UNIT = 5.0  # times outside the training levels; g and m/s² differ by 9.8
_MOST_NAMED = 10  # damaged files
_LASTING_DROP = 10  # recordings


def unit_doubt(model: FittedModel, asset: Asset, baseline_g: float) -> str | None:
    low, high = model.knowledge.experience.ranges.get("baseline_g", (0, np.inf))
    if asset.unit_known or not (baseline_g > _OTHER_UNIT * high or baseline_g < low / _OTHER_UNIT):
        return None
    return f"its level is {baseline_g:.3g} and the model's bearings began at {low:.3g} to {high:.3g} g; give its --unit"


def check_unit(model: FittedModel, asset: Asset, name: str, baselines_g: np.ndarray) -> None:
    """A network reads absolute levels, so a level plainly in another unit would give a wrong forecast."""
    if model.network and baselines_g.size and (doubt := unit_doubt(model, asset, baselines_g[0])):
        raise InputError(f"{name}: {doubt}")


def model_notes(model: FittedModel, asset: Asset, baseline_g: float, unlike: list[str]) -> list[str]:
    notes = []
    if unlike:
        notes.append(f"its {' and '.join(unlike)} is unlike anything in training, so the interval is wider")
    elif model.knowledge.life and not model.knows_life_of(asset):
        notes.append("its age is not known, so the lives of other bearings are not used; give --age (0 if it was new)")
    return [*notes, *filter(None, [unit_doubt(model, asset, baseline_g)])]


@dataclass
class DataNotes:
    """Counts over all the recordings so far, however they were batched."""

    total: int = 0
    flagged: dict[str, list[int]] = field(default_factory=dict)
    """By the flag's name: how many recordings have it, and the number of the first."""
    unusable: int = 0
    """In a row, at the end."""
    usable_s: float | None = None
    dropped: int = 0
    """Recordings in a row at which an alarmed bearing has been back at its baseline."""
    started_s: float | None = None

    def update(self, history: History, measurements: Measurements, seen: Assessment, alarmed: np.ndarray) -> list[str]:
        self._count_flags(measurements.recordings["flags"])
        times_s, usable = history.log["time_s"], np.flatnonzero(seen.usable)
        self.unusable = int(len(times_s) - 1 - usable[-1]) if usable.size else self.unusable + len(times_s)
        if usable.size:
            self.usable_s = float(times_s[usable[-1]])
            up = (seen.risen.rise > seen.risen.degrading / 2).any(axis=0)
            other = np.flatnonzero(~(alarmed & seen.level_alarmed & ~up)[usable])
            self.dropped = int(len(usable) - 1 - other[-1]) if other.size else self.dropped + len(usable)
        if (turns := np.flatnonzero((seen.mode == Mode.STARTED.value) | (seen.mode == Mode.LOW.value))).size:
            # A later stop bears the start out, since damage does not come and go.
            self.started_s = float(times_s[turns[-1]]) if seen.mode[turns[-1]] == Mode.STARTED else None
        notes = [*history.notes, *(f"skipped {reason}" for reason in measurements.skipped[:_MOST_NAMED])]
        for flag, words in quality.DESCRIPTIONS.items() if self.flagged else ():
            count, first = self.flagged.get(str(flag.name), (0, 0))
            if count > (_MOST_NAMED if flag == quality.Flag.DAMAGED else 0):
                notes.append(f"{words} in {count} of {self.total} recordings, first in number {first}")
        if self.started_s is not None:
            notes.append(
                f"the machine is taken to have stood until {reasons.when(self.started_s, history)}, when its vibration "
                "leapt; a speed or status column would settle it"
            )
        if self.dropped >= _LASTING_DROP:
            notes.append("the level has dropped and stayed low; if the bearing or sensor was changed, record the event")
        if self.unusable and self.usable_s is not None and not seen.checked.trouble[-1]:
            span = spoken(times_s[-1] - self.usable_s)
            notes.append(
                f"the last {self.unusable} recordings ({span}) are unusable: {reasons.UNUSABLE[seen.mode[-1]]}"
            )
        return notes

    def _count_flags(self, flags: np.ndarray) -> None:
        for flag in quality.DESCRIPTIONS if flags.any() else ():
            if (rows := np.flatnonzero(flags & flag)).size:
                self.flagged.setdefault(str(flag.name), [0, self.total + int(rows[0]) + 1])[0] += rows.size
        self.total += len(flags)

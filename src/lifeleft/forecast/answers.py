"""From the last usable recording to the answer, with all that a reader should know of it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from lifeleft.data.history import Asset, History
from lifeleft.data.times import stamp
from lifeleft.data.units import spoken
from lifeleft.errors import InputError
from lifeleft.features import quality
from lifeleft.features.extraction import Measurements
from lifeleft.forecast import wording
from lifeleft.forecast.model import Model
from lifeleft.forecast.results import QUANTILES, Answer
from lifeleft.health import tracker

_OTHER_UNIT = 5.0  # times outside the training levels; g and m/s² differ by 9.8


def l10_s(rating_n: float, load_n: float, rpm: float, *, rollers: bool) -> float:
    """The basic rating life of ISO 281: (C / P)^p million revolutions, with p = 3 for balls and 10/3 for rollers."""
    return (rating_n / load_n) ** (10 / 3 if rollers else 3) * 1e6 * 60 / rpm


def unit_doubt(model: Model, asset: Asset, baseline_g: float) -> str | None:
    low, high = model.knowledge.experience.ranges.get("baseline_g", (0, np.inf))
    if asset.unit_known or not (baseline_g > _OTHER_UNIT * high or baseline_g < low / _OTHER_UNIT):
        return None
    return f"its level is {baseline_g:.3g} and the model's bearings began at {low:.3g} to {high:.3g} g; give its --unit"


def check_unit(model: Model, asset: Asset, name: str, signs: np.ndarray) -> None:
    """A network reads absolute levels, so a level plainly in another unit would give a wrong forecast."""
    settled = signs["baseline_g"][signs["phase"] == tracker.HEALTHY]
    if model.network and settled.size and (doubt := unit_doubt(model, asset, settled[0])):
        raise InputError(f"{name}: {doubt}")


def answer_at(
    row: Mapping[str, Any], signs: Any, history: History, asset: Asset, model: Model, unlike: list[str]
) -> Answer:
    age_from = "assumed" if asset.age_s is None else "unknown" if np.isnan(asset.age_s) else "declared"
    notes = []
    if unlike:
        notes.append(f"its {' and '.join(unlike)} is unlike anything in training, so the interval is wider")
    elif model.knowledge.life and not model.knows_life_of(asset):
        notes.append("its age is not known, so the lives of other bearings are not used; give --age (0 if it was new)")
    if doubt := unit_doubt(model, asset, signs["baseline_g"]):
        notes.append(doubt)
    rated = asset.rating_n and signs["load_n"] > 0 and signs["rpm"] > 0
    rollers = bool(asset.geometry and asset.geometry.rollers)
    return Answer(
        name=history.name,
        **{name: row[name] for name in ("state", "action", "time_s", "age_s", "health", *QUANTILES)},
        time=stamp(row["time_s"]) if history.clock == "calendar" else None,
        age_from=age_from,
        left_out_s=float(signs["left_out_s"]),
        watched_s=row["age_s"] - float(np.nan_to_num(asset.age_s or 0)),
        failure_chance=row.get("failure_chance"),
        l10_s=float(l10_s(asset.rating_n or 0, signs["load_n"], signs["rpm"], rollers=rollers)) if rated else None,
        notes=notes,
    )


def data_notes(history: History, measurements: Measurements, signs: np.ndarray) -> list[str]:
    """What was skipped, and what looks wrong, in these recordings."""
    notes = [*history.notes, *(f"skipped {reason}" for reason in measurements.skipped[:10])]
    flags = measurements.recordings["flags"]
    if flags.any():
        for flag, words in quality.DESCRIPTIONS.items():
            if (rows := np.flatnonzero(flags & flag)).size and (flag != quality.Flag.DAMAGED or rows.size > 10):
                notes.append(f"{words} in {rows.size} of {len(flags)} recordings, first in number {rows[0] + 1}")
    if (drops := np.flatnonzero(signs["event"] == tracker.DROPPED)).size:
        notes.append(f"at recording {drops[-1] + 1} {wording.DROP_WARNING}")
    usable = np.flatnonzero(signs["phase"] != tracker.UNUSABLE)
    if usable.size and (idle := len(signs) - 1 - usable[-1]):
        span = spoken(history.log["time_s"][-1] - history.log["time_s"][usable[-1]])
        reason = wording.event_reason(signs[-1], None)
        changed = "; if the bearing or sensor was changed, record it in events.csv" if idle >= 10 else ""
        notes.append(f"the last {idle} recordings ({span}) are unusable: {reason}{changed}")
    return notes

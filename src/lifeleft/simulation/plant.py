"""Simulated pumps as a plant logs them: hourly overall values under a duty, or waveforms from a walked route."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from lifeleft.data.history import History, new_log
from lifeleft.data.indicators import Indicator, Quantity
from lifeleft.errors import InputError
from lifeleft.simulation.bearings import simulate

HOUR_S, DAY_S = 3600.0, 86400.0
START_S = 1_704_067_200.0  # a Monday: 1 January 2024
VELOCITY = Indicator(Quantity.VELOCITY, "rms", "", "mm/s")
ACCELERATION = Indicator(Quantity.ACCELERATION, "rms", "", "g")
_RATED_RPM = 1485.0
_AT_REST = (0.08, 0.004)  # what a wireless sensor reads on a still machine, in mm/s and g


@dataclass
class _Hours:
    """What a duty does to each hour, as factors on the pump's own levels."""

    velocity: np.ndarray
    acceleration: np.ndarray
    running: np.ndarray
    speed: np.ndarray | None = None
    twin: float = 0.0
    """The share of its running velocity at which its twin shakes it while it stands."""

    @property
    def day(self) -> np.ndarray:
        return np.arange(len(self.running)) / 24

    def scale(self, factor: np.ndarray) -> None:
        self.velocity, self.acceleration = self.velocity * factor, self.acceleration * factor


def _swing(hours: _Hours, rng: np.random.Generator, period_days: float) -> None:
    hours.scale(1 + rng.uniform(0.1, 0.25) * np.sin(2 * np.pi * (hours.day / period_days + rng.random())))


def _weekends(hours: _Hours, rng: np.random.Generator) -> None:
    hours.running &= (hours.day + rng.integers(7)) % 7 < 5


def _standby(hours: _Hours, rng: np.random.Generator) -> None:
    hours.running &= (hours.day + rng.integers(28)) % 28 < 14
    hours.twin = rng.uniform(0.1, 0.4)


def _drive(hours: _Hours, rng: np.random.Generator, *, resonance: bool = False) -> None:
    """The speed is held for some hours or some days at a time."""
    count = len(hours.running)
    changes = rng.random(count) < 1 / rng.choice([1, 8, 72])
    hours.speed = rng.uniform(0.6, 1, count + 1)[changes.cumsum()]
    hours.velocity = hours.velocity * hours.speed ** rng.uniform(1, 1.5)
    hours.acceleration = hours.acceleration * hours.speed ** rng.uniform(1, 2)
    if resonance:
        gain = rng.uniform(0.5, 1.5) / (1 + ((hours.speed - rng.uniform(0.65, 0.95)) / 0.02) ** 2)
        hours.velocity, hours.acceleration = hours.velocity * (1 + gain), hours.acceleration * (1 + gain / 3)


def _remount(hours: _Hours, rng: np.random.Generator) -> None:
    hours.scale(np.where(hours.day > rng.uniform(0.1, 0.7) * hours.day[-1], rng.uniform(1.2, 1.4), 1))


def _greasing(hours: _Hours, rng: np.random.Generator) -> None:
    hours.acceleration = hours.acceleration * (1 + rng.uniform(0.3, 0.7) * (hours.day / rng.uniform(20, 90) % 1))


def _upsets(hours: _Hours, rng: np.random.Generator) -> None:
    factor = np.ones(len(hours.running))
    for first in rng.integers(len(factor), size=4):
        factor[first : first + 6] = 2.5
    hours.scale(factor)


DUTIES = {
    "steady": lambda hours, rng: None,
    "daily": lambda hours, rng: _swing(hours, rng, 1),
    "seasonal": lambda hours, rng: _swing(hours, rng, 365),
    "weekends": _weekends,
    "standby": _standby,
    "drive": _drive,
    "resonance": lambda hours, rng: _drive(hours, rng, resonance=True),
    "remount": _remount,
    "greasing": _greasing,
    "upsets": _upsets,
}


class _Fault(NamedTuple):
    progress: np.ndarray
    """From 0 at its onset to 1 at the failure, in running time."""
    growth: float
    convex: bool

    @property
    def acceleration(self) -> np.ndarray:
        return 1 + (self.growth - 1) * self.progress**2 if self.convex else self.growth**self.progress

    @property
    def velocity(self) -> np.ndarray:
        return 1 + 1.5 * (5 * self.progress - 4).clip(0)


def simulate_log(
    seed: int = 0,
    duties: str | tuple[str, ...] = "steady",
    *,
    days: float = 365,
    failing: bool = False,
    logged: tuple[str, ...] = ("velocity", "acceleration"),
) -> History:
    """A simulated pump's hourly log.

    Parameters
    ----------
    seed : int
        Draws the levels, the scatter, and the sizes and times of the duties and the fault.
    duties : str or tuple of str
        Any of steady; daily or seasonal swings of up to 25%; weekends off; fortnightly standby, shaken by a twin; a
        drive between 60% and 100% speed; the same with a resonance; a remount of up to +40%; a greasing sawtooth of
        up to +70%; and upsets of six hours at 2.5 times.
    days : float
        The length of the log.
    failing : bool
        Whether the bearing fails at the end. Its acceleration grows 5 to 10 times over the last 30 to 120 running
        days, and its velocity only in the last fifth of them.
    logged : tuple of str
        Any of velocity, acceleration and rpm.

    Returns
    -------
    History

    Examples
    --------
    >>> len(simulate_log(0, ("standby", "daily"), days=30))
    720
    """
    names, rng, count = (duties,) if isinstance(duties, str) else duties, np.random.default_rng(seed), round(days * 24)
    if unknown := set(names) - set(DUTIES):
        raise InputError(f"there is no duty {unknown.pop()!r}; there are {', '.join(DUTIES)}")
    hours = _Hours(np.ones(count), np.ones(count), np.ones(count, bool))
    own, scatter = np.array([rng.uniform(1.2, 3.2), rng.uniform(0.15, 0.8)]), rng.uniform(0.03, 0.1)
    for name in names:
        DUTIES[name](hours, rng)
    if failing:
        ran = hours.running.cumsum()
        span = min(rng.uniform(30, 120) * 24, 0.8 * ran[-1])
        fault = _Fault((1 + (ran - ran[-1]) / span).clip(0), rng.uniform(5, 10), rng.random() < 0.5)
        hours.velocity, hours.acceleration = hours.velocity * fault.velocity, hours.acceleration * fault.acceleration
    standing = np.hypot(_AT_REST, own * hours.twin * np.array([1, 0.3]))
    levels = np.where(hours.running, own[:, None] * [hours.velocity, hours.acceleration], standing[:, None])
    levels *= rng.lognormal(0, scatter, levels.shape)
    rpm = _RATED_RPM * hours.running * (1 if hours.speed is None else hours.speed)
    history = History(
        f"simulated-pump-{seed}",
        new_log(START_S + HOUR_S * np.arange(count), rpm=rpm if "rpm" in logged else np.nan),
        table={
            each: row for each, row in zip((VELOCITY, ACCELERATION), levels, strict=True) if each.quantity in logged
        },
        clock="calendar",
    )
    last = np.flatnonzero(hours.running)[-1] if failing else count
    return replace(history[: last + 1], outcome="failed" if failing else "running")


def simulate_route(seed: int = 0, *, readings: int = 24, failing: bool = False) -> History:
    """A simulated bearing's waveforms from a walked route: 3 to 7 weeks apart, with 10% scatter from the mounting.

    Parameters
    ----------
    seed : int
        Draws the times, the levels and the fault.
    readings : int
        How many there are.
    failing : bool
        Whether a race fault grows over the last 3 to 6 of them.

    Returns
    -------
    History
    """
    rng = np.random.default_rng([seed, 1])
    fault = str(rng.choice(["outer_race", "inner_race"])) if failing else None
    life = simulate(seed, recordings=readings, onset=1 - (rng.integers(3, 7) - 1e-6) / readings, fault=fault)
    log = life.log.copy()
    log["time_s"] = START_S + DAY_S * rng.uniform(21, 49, readings).cumsum().round()
    recordings = [
        replace(each, time_s=time_s, waveform=np.asarray(each.waveform) * rng.lognormal(0, 0.1))
        for each, time_s in zip(life, log["time_s"], strict=True)
    ]
    return replace(life, name=f"simulated-route-{seed}", log=log, sources=recordings, clock="calendar")

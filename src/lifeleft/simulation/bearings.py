"""Whole simulated lives, from bearing physics."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from lifeleft.data.geometry import CATALOGUE, Geometry
from lifeleft.data.history import Asset, History, new_log
from lifeleft.data.options import SETTINGS_FILE
from lifeleft.data.signals import Waveform
from lifeleft.errors import InputError
from lifeleft.files import write_atomically, write_table

_SLIP = 0.004  # of the time between impacts
_DAMPING = 0.06


@dataclass(frozen=True)
class _Snapshot:
    """A recording that is computed when it is called for, the same each time."""

    seed: tuple[int, int]
    rate_hz: float
    shape: tuple[int, int]
    rpm: float
    orders: tuple[float, float]
    """Impacts a turn, and passes of the defect through the load zone a turn."""
    resonance_hz: float
    noise_g: float
    impacts_g: float

    def __call__(self) -> tuple[Waveform]:
        rng, (channels, samples), turn_hz = np.random.default_rng(self.seed), self.shape, self.rpm / 60
        t = np.arange(samples) / self.rate_hz
        signal = self.noise_g * rng.standard_normal(self.shape)
        for order, size in ((1, 0.5), (2, 0.25), (3, 0.1)):
            signal += size * self.noise_g * np.sin(2 * np.pi * (order * turn_hz * t + rng.random((channels, 1))))
        if self.impacts_g:
            period_s = 1 / (self.orders[0] * turn_hz)
            struck = period_s * (rng.random() - 1 + np.cumsum(rng.normal(1, _SLIP, int(t[-1] / period_s) + 2)))
            struck = struck[(struck >= 0) & (struck <= t[-1])]
            loaded = 1 + 0.7 * np.cos(2 * np.pi * self.orders[1] * turn_hz * struck)
            train = np.zeros(samples)
            train[np.rint(struck * self.rate_hz).astype(int)] = loaded * rng.lognormal(0, 0.1, len(struck))
            phase = 2 * np.pi * self.resonance_hz * t[:160]
            ringing = np.convolve(train, np.exp(-_DAMPING * phase) * np.sin(phase))[:samples]
            signal += self.impacts_g * ringing / (ringing.std() or 1) * 0.7 ** np.arange(channels)[:, None]
        return (Waveform.of(signal, self.rate_hz),)


def simulate(
    seed: int = 0,
    *,
    recordings: int | None = None,
    onset: float | None = None,
    fault: str | None = "outer_race",
    rpm: float = 1800,
    speed_wander: float = 0.0,
    rate_hz: float = 12800,
    samples: int = 4096,
    channels: int = 1,
    interval_s: float = 3600,
    geometry: Geometry = CATALOGUE["6205"],
) -> History:
    """A life that ends in failure, or with `fault=None` a healthy one that is still running.

    Noise and shaft harmonics scale with the speed. From the onset, impacts at the fault frequency, with slip, ring a
    resonance and grow exponentially, and the noise rises as the damage spreads.

    Parameters
    ----------
    seed : int
        Draws the length, onset, resonance and levels.
    recordings : int, optional
        How many; by default about 150.
    onset : float, optional
        The share of the life after which the damage begins; by default from 0.55 to 0.8.
    fault : {"outer_race", "inner_race", "rolling_element", "cage"} or None
        The part that fails.
    rpm : float
        The mean speed of the shaft.
    speed_wander : float
        The share by which the speed wanders from one recording to another.
    rate_hz : float
        The sample rate.
    samples, channels : int
        Of each recording.
    interval_s : float
        The time between recordings.
    geometry : Geometry
        Sets the fault frequency; by default a 6205's.

    Returns
    -------
    History

    Examples
    --------
    >>> life = simulate(0, recordings=40)
    >>> len(life), life.outcome
    (40, 'failed')
    """
    if fault not in (None, *geometry.orders):
        raise InputError(f"the fault is None or one of {', '.join(geometry.orders)}, not {fault!r}")
    rng = np.random.default_rng(seed)
    drawn_count, drawn_onset = round(150 * rng.lognormal(0, 0.25)), rng.uniform(0.55, 0.8)
    count, onset = recordings or drawn_count, drawn_onset if onset is None else onset
    noise_g, final, growth = 0.1 * rng.lognormal(0, 0.15), rng.uniform(5, 8), rng.uniform(2, 3)
    resonance_hz, steps = rate_hz * rng.uniform(0.2, 0.3), np.arange(count)
    worn = ((steps + 1) / count - onset).clip(0) / max(1 - onset, 1e-9) * (fault is not None)
    damage = final * (0.08 * (worn > 0) + 0.92 * np.expm1(growth * worn) / np.expm1(growth))
    speeds = 1 + speed_wander * (0.7 * np.sin(steps / 9 + rng.uniform(0, 7)) + 0.3 * rng.uniform(-1, 1, count))
    levels = noise_g * speeds**1.5 * rng.lognormal(0, 0.02, count)
    passes = {"inner_race": 1.0, "rolling_element": geometry.orders["cage"]}.get(fault or "", 0.0)
    orders = geometry.orders[fault or "cage"], passes
    sources = [
        _Snapshot(
            (seed, step),
            rate_hz,
            (channels, samples),
            rpm * speed,
            orders,
            resonance_hz,
            level * (1 + size / 3),
            level * size,
        )
        for step, (speed, level, size) in enumerate(zip(speeds, levels, damage, strict=True))
    ]
    log, asset = new_log(steps * interval_s, rpm=rpm * speeds), Asset(age_s=0.0, geometry=geometry)
    return History(f"simulated-{seed}", log, sources, asset=asset, outcome="failed" if fault else "running")


def write_simulated(history: History, folder: str | os.PathLike[str]) -> None:
    """As a CSV file a recording, with a lifeleft.toml and a table of speeds for what the files do not say."""
    for number in range(1, len(history) + 1):
        waveform = history.waveform(number - 1)
        columns = {f"{name} (g)": values for name, values in zip("xyzuvwab", waveform.values, strict=False)}
        write_atomically(
            Path(folder, f"{number:04}.csv"), pl.DataFrame(columns).write_csv(float_precision=5), durable=False
        )
    log, shape = history.log, history.asset.geometry
    write_table(
        Path(folder, "speed.csv"), pl.DataFrame({"time_s": log["time_s"] - log["time_s"][0], "rpm": log["rpm"]})
    )
    settings = [
        "# Simulated data",
        f"rate = {waveform.rate_hz}",
        f"interval = {np.ptp(log['time_s'][:2]) or 1}",
        'conditions = "speed.csv"',
        *([f'age = "{history.asset.age_s}"'] if history.asset.age_s is not None else []),
        f'outcome = "{history.outcome}"',
    ]
    if shape:
        sizes = [shape.count, shape.ball_mm, shape.pitch_mm, shape.angle_deg]
        settings.append(f"geometry = {[*sizes, 'rollers'] if shape.rollers else sizes}")
    write_atomically(Path(folder, SETTINGS_FILE), "\n".join(settings) + "\n")

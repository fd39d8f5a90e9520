"""Reports of a large fleet and of a long life, as whole processes."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

import lifeleft
from benchmarks.harness import SCRATCH, process, report, seconds
from lifeleft.simulation.machines import simulate_pump

BEARINGS, HOURS = 2000, 2160
"""90 days of hourly readings."""


def simulated_fleet(path: Path) -> None:
    """Pumps with two bearings each. One bearing in 20 is failing."""
    rng = np.random.default_rng(0)
    number, hour = np.divmod(np.arange(BEARINGS * HOURS), HOURS)
    growth = np.exp((number % 20 == 0) * rng.uniform(0, 6, BEARINGS)[number] * np.maximum(hour / HOURS - 0.7, 0))
    columns = {
        "time": np.datetime64("2024-01-01", "ms") + hour * np.timedelta64(1, "h"),
        "bearing": pl.Series([f"pump-{n // 2:04}/{'NDE' if n % 2 else 'DE'}" for n in range(BEARINGS)]).gather(number),
        "rms (g)": (0.3 * growth * rng.lognormal(0, 0.05, len(hour))).round(4),
        "velocity (mm/s)": (2 * rng.lognormal(0, 0.05, len(hour))).round(2),
    }
    pl.DataFrame(columns).write_csv(path, datetime_format="%Y-%m-%d %H:%M")


def run() -> None:
    table, page = Path(SCRATCH.name, "fleet.csv"), Path(SCRATCH.name, "report.html")
    simulated_fleet(table)
    taken_s, peak_mb = process("-m", "lifeleft", "predict", table, "--report", page)
    note = f"{page.stat().st_size / 1e6:.1f} MB file, {peak_mb:.0f} MB of memory"
    report(
        f"predict --report of {BEARINGS:,} bearings, {BEARINGS * HOURS:,} rows", taken_s, most=30, unit="s", note=note
    )

    forecasts = lifeleft.predict(lifeleft.read_all(table))
    report("  of which the report", seconds(lambda: lifeleft.write_report(forecasts, page), repeats=2)[0], unit="s")

    pump = lifeleft.predict(simulate_pump(0, bearing_fault="outer_race", recordings=1200, interval_s=3600))[0]
    pumps = [replace(pump, answer=replace(pump.answer, name=f"pump-{number}")) for number in range(BEARINGS)]
    (taken_s,) = seconds(lambda: lifeleft.write_report(pumps, page), repeats=1)
    what = f"The report of {BEARINGS:,} bearings with 1,200 triaxial waveforms each"
    report(what, taken_s, most=30, unit="s", note=f"{page.stat().st_size / 1e6:.1f} MB file")

"""A small simulated plant, as the files that its loggers and its route would leave."""

import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from lifeleft.data.history import History
from lifeleft.data.options import SETTINGS_FILE
from lifeleft.data.times import stamp
from lifeleft.files import write_atomically
from lifeleft.simulation.machines import simulate_pump
from lifeleft.simulation.plant import DAY_S, START_S, simulate_log, simulate_route

_DAYS = 240
_FELT = 0.7  # of the failing bearing's gain in amplitude, at the other end of the shaft


def write_log(history: History, path: Path) -> None:
    """Overall values as a CSV file."""
    columns = {f"{each.label} ({each.unit})": values for each, values in history.table.items()}
    if np.isfinite(history.log["rpm"]).any():
        columns["rpm"] = history.log["rpm"]
    times = [stamp(time_s, "minutes") for time_s in history.log["time_s"]]
    write_atomically(path, pl.DataFrame({"time": times, **columns}).write_csv(float_precision=4), durable=False)


def write_route(history: History, folder: Path) -> None:
    """Waveforms as CSV files named by their dates, with a lifeleft.toml."""
    for row, time_s in enumerate(history.log["time_s"]):
        waveform = history.waveform(row)
        names = waveform.channels if len(waveform.channels) > 1 else ["radial"]
        columns = {f"{name} (g)": values for name, values in zip(names, waveform.values, strict=True)}
        text = pl.DataFrame(columns).write_csv(float_precision=5)
        write_atomically(folder / f"{stamp(time_s)[:10]}.csv", text, durable=False)
    settings = f'# Simulated data\nrate = {waveform.rate_hz}\nrpm = {history.log["rpm"][0]:.0f}\nbearing = "6205"\n'
    write_atomically(folder / SETTINGS_FILE, settings)


def _ending_with_the_logs(history: History, days_before: float) -> History:
    log = history.log.copy()
    log["time_s"] += START_S + (_DAYS - days_before) * DAY_S - log["time_s"][-1]
    return replace(history, log=log)


def write_site(folder: str | os.PathLike[str]) -> None:
    """A failing pump and its other bearing, a standby pump, a drive, a dead sensor, and two machines on a route."""
    root, hours = Path(folder), _DAYS * 24
    failing = simulate_log(3, "daily", days=_DAYS + 8, failing=True)[:hours]
    other_end = simulate_log(4, "daily", days=_DAYS)
    felt = {
        each: np.hypot(values, _FELT * (failing.table[each] - np.quantile(failing.table[each], 0.5)).clip(0))
        for each, values in other_end.table.items()
    }
    dead = simulate_log(5, days=_DAYS, logged=("velocity", "acceleration", "rpm"))
    alive = np.arange(hours) < hours - 12 * 24
    logs = {
        "feed-pump/drive-end": failing,
        "feed-pump/free-end": replace(other_end, table=felt),
        "standby-pump": simulate_log(6, ("standby", "daily"), days=_DAYS),
        "cooling-fan": simulate_log(7, "drive", days=_DAYS, logged=("velocity", "acceleration", "rpm")),
        "compressor": replace(dead, table={each: values * alive for each, values in dead.table.items()}),
    }
    for name, history in logs.items():
        write_log(history, root / f"{name}.csv")
    write_atomically(root / "feed-pump" / SETTINGS_FILE, '# Simulated data\nmachine = "feed pump"\n')
    write_route(_ending_with_the_logs(simulate_route(2, readings=16, failing=True)[:13], 9), root / "conveyor")
    blower = simulate_pump(1, machine_fault="unbalance", recordings=12, interval_s=30 * DAY_S)
    write_route(_ending_with_the_logs(blower, 9), root / "blower")

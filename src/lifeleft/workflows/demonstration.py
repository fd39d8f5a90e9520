"""A simulated plant and a simulated test rig, from files to report."""

import os
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import polars as pl

from lifeleft.data.options import SETTINGS_FILE
from lifeleft.errors import InputError
from lifeleft.files import write_atomically
from lifeleft.forecast.results import Forecast
from lifeleft.reading.discovery import read, read_all
from lifeleft.simulation.bearings import simulate, write_simulated
from lifeleft.simulation.site import write_site
from lifeleft.workflows.learning import evaluate, train
from lifeleft.workflows.prediction import predict
from lifeleft.workflows.reporting import write_report

EPOCHS = 6
_FAILURES = 5
_MARK = "# This folder holds the simulated data of lifeleft demo.\n"
_OURS = ("plant", "plant.html", "failed", "in-service", "model.lifeleft", "report.html", SETTINGS_FILE)


class Demo(NamedTuple):
    forecast: Forecast
    """Of a bearing that the model did not train on, at 96% of its life."""
    true_left_s: float
    comparison: pl.DataFrame
    """The methods' scores over that bearing's whole life. The networks are left out without PyTorch."""
    plant: list[Forecast]
    """Of a plant with no failures on record, the most urgent first."""


def demo(out: str | os.PathLike[str] = "lifeleft-demo") -> Demo:
    """Simulate a plant and judge it with no model; then simulate failures, train on them and forecast.

    Parameters
    ----------
    out : path
        The folder for plant/ and its report plant.html, and for failed/, in-service/, model.lifeleft and report.html.

    Returns
    -------
    Demo
    """
    folder, mark = Path(out), Path(out, SETTINGS_FILE)
    if any((folder / name).exists() for name in _OURS) and not (mark.is_file() and mark.read_text() == _MARK):
        raise InputError(f"{folder}: the demo would write over files that are not its own; choose another --out")
    write_atomically(mark, _MARK)
    write_site(folder / "plant")
    plant = predict(read_all(folder / "plant"))
    write_report(plant, folder / "plant.html")

    whole = simulate(_FAILURES)
    cut = whole[: int(0.96 * len(whole))]
    lives = {f"failed/pump-{seed + 1}": simulate(seed) for seed in range(_FAILURES)}
    lives |= {"in-service/pump-6": cut, "in-service/pump-7": simulate(_FAILURES + 1, fault=None, recordings=60)}
    for name, life in lives.items():
        write_simulated(life, folder / name)
    *failed, worn, _ = (read(folder / name) for name in lives)
    model = train(failed)
    model.save(folder / "model.lifeleft")
    forecast = predict(worn, model)[0]
    whole = replace(whole, name="pump-6, simulated, on to its failure")
    write_report(predict(whole, model), folder / "report.html", truth=True)
    methods = ["default", "age", "trend", *(["tcnmabg", "macnn"] if find_spec("torch") else [])]
    comparison = evaluate(failed, methods, test=[whole], epochs=EPOCHS, device="cpu").summary
    return Demo(forecast, whole.log["time_s"][-1] - cut.log["time_s"][-1], comparison, plant)

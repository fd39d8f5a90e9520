"""The PHM 2012 challenge: one forecast for each cut-off FEMTO-ST bearing."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from lifeleft.data.history import History
from lifeleft.errors import InputError
from lifeleft.evaluation.findings import Curve, Findings, Picture, Settings
from lifeleft.evaluation.locating import folders_named
from lifeleft.evaluation.metrics import phm_score
from lifeleft.evaluation.published import CHALLENGE_ANSWERS_S
from lifeleft.forecast.fitting import fit
from lifeleft.forecast.methods import METHODS
from lifeleft.reading.discovery import read_all


def _histories(data: Path | None, name: str) -> dict[str, History]:
    if not (folders := folders_named(data, name)):
        raise InputError(
            f"{data}: {name} is not under it; the challenge needs Learning_set, Test_set and Full_Test_Set"
        )
    return {history.name: history for history in read_all(folders[0])}


def challenge(settings: Settings) -> Findings:
    learning, cut, whole = (_histories(settings.data, name) for name in ("Learning_set", "Test_set", "Full_Test_Set"))
    if missing := set(cut) - set(whole):
        raise InputError(f"{settings.data}: Full_Test_Set lacks {', '.join(sorted(missing))}")
    names = np.array(list(cut))
    by_files = np.array([whole[name].log["time_s"][-1] - cut[name].log["time_s"][-1] for name in cut])
    truths = {
        "files": by_files,
        "official": np.array([CHALLENGE_ANSWERS_S.get(n, s) for n, s in zip(cut, by_files, strict=True)]),
    }
    training = [replace(history, outcome="failed") for history in learning.values()]
    medians, scores = {}, []
    for method in settings.methods or [METHODS["default"]]:
        seeds = range(settings.seeds if method.neural else 1)
        models = (fit(training, method, seed=seed, epochs=settings.epochs, device=settings.device) for seed in seeds)
        said = np.array(
            [[model.forecast(history).answer.rul_s_p50 for history in cut.values()] for model in models], float
        )
        medians[f"{method.name}_s"] = said.mean(axis=0)
        for kind, truth in truths.items():
            runs = [phm_score(truth, each) for each in said]
            scores.append(
                {
                    "method": method.name,
                    "protocol": "live",
                    "truth": kind,
                    "phm_score": np.mean(runs),
                    "phm_score_sd": np.std(runs),
                }
            )
    columns = {f"{kind}_s": truth for kind, truth in truths.items()} | medians
    bars = [Curve(name.removesuffix("_s"), names, values, "bars") for name, values in columns.items()]
    return Findings(
        {"scores": pl.DataFrame(scores), "forecasts": pl.DataFrame({"bearing": names, **columns})},
        [Picture("Time left at the last recording given", "", "Seconds", bars)],
        [
            "The official answer for Bearing1_4 is 339 s and its files give 2,890 s, so both are scored. The "
            "winner scored about 0.31."
        ],
    )

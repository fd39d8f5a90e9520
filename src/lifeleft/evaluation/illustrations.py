"""The data of the pictures that the papers draw, and the simulated signal of the MFPE-MACNN paper."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from lifeleft import dsp
from lifeleft.evaluation.findings import Curve, Findings, Picture, Settings
from lifeleft.evaluation.lives import Life
from lifeleft.features.sets import MixedFeatures
from lifeleft.forecast.inputs import FusedInputs, Inputs, SelectedInputs
from lifeleft.forecast.methods import Recipe

_RATE_HZ = 8192


def impacts_and_tone() -> tuple[np.ndarray, np.ndarray]:
    """Half a second at 8,192 Hz: a 1,000 Hz resonance struck 40 times a second, and a modulated tone."""
    t = np.arange(4096) / _RATE_HZ
    phase = 2 * np.pi * 1000 * (t % 0.025)
    impacts = 5 * np.exp(-0.5 * phase) * np.sin(np.sqrt(1 - 0.5**2) * phase)
    return impacts, (1 + np.cos(2 * np.pi * 70 * t)) * np.cos(2 * np.pi * 560 * t)


def simulation(settings: Settings) -> Findings:
    impacts, tone = impacts_and_tone()
    split, t = dsp.resonance_split(impacts + tone), np.arange(len(tone)) / _RATE_HZ
    parts = {
        "signal": impacts + tone,
        "high resonance": split.high,
        "low resonance": split.low,
        "residual": split.residual,
    }
    hz, spectra = dsp.envelope_spectrum(np.stack([parts["signal"], split.low]), rate_hz=_RATE_HZ)
    entropies = dsp.multiscale_permutation_entropy(dsp.windows(split.low, size=512, hop=32))
    rows = [
        ("the tone goes to the high part", "correlation", np.corrcoef(split.high, tone)[0, 1]),
        ("the impacts go to the low part", "correlation", np.corrcoef(split.low, impacts)[0, 1]),
        ("the tone's 70 Hz leads the signal's envelope", "largest line, Hz", hz[spectra[0].argmax()]),
        ("the impacts' 40 Hz leads the low part's", "largest line, Hz", hz[spectra[1].argmax()]),
    ]
    pictures = [
        Picture(f"Simulated: {name}", "Time, s", "Amplitude", [Curve(name, t, part)]) for name, part in parts.items()
    ]
    lines = [
        Curve(name, hz[hz < 400], spectrum[hz < 400])
        for name, spectrum in zip(("signal", "low resonance"), spectra, strict=True)
    ]
    pictures += [
        Picture("Envelope spectra", "Frequency, Hz", "Amplitude", lines),
        *_fusion("simulated signal", FusedInputs(), entropies),
    ]
    return Findings({"simulation": pl.DataFrame(rows, ["published", "measure", "ours"], orient="row")}, pictures)


def _fusion(name: str, inputs: Inputs, rows: np.ndarray) -> list[Picture]:
    steps = np.arange(1, len(rows) + 1)
    return [
        Picture(f"Entropy matrix, {name}", "Window", "Scale", [Curve("nats", steps, rows, "matrix")]),
        Picture(
            f"MFPE, {name} (paper protocol)",
            "Window",
            "MFPE",
            [Curve("MFPE", steps, inputs.with_hindsight(rows)[:, 0])],
        ),
    ]


def indicator(name: str, inputs: Inputs, rows: np.ndarray) -> Picture:
    assert isinstance(inputs, SelectedInputs)
    onset, steps = inputs.onset(rows), np.arange(1, len(rows) + 1)
    clusters = {"healthy": ~onset.degrading, "degrading": onset.degrading}
    curves = [Curve(label, steps[chosen], onset.indicator[chosen], "points") for label, chosen in clusters.items()]
    curves.append(Curve(f"FPT {onset.row}", np.full(2, onset.row), np.array([0, 1])))
    return Picture(f"Health indicator and clusters, {name} (paper protocol)", "Row", "ISOMAP indicator", curves)


def of_recipe(recipe: Recipe, lives: Mapping[str, Life], training: Sequence[str]) -> list[Picture]:
    """The steps before the network, for a recipe that is fitted to the training lives."""
    pictures, features, inputs = [], recipe.features, recipe.inputs
    if isinstance(features, MixedFeatures):
        history = lives[training[0]].history
        found, signal = features.tuning(history), features.tuning_signal(history)
        search = Curve("best", np.arange(len(found.curve)), found.curve)
        pictures.append(
            Picture(
                f"Dung beetle search: K = {found.n_modes}, alpha = {found.alpha}",
                "Iteration",
                "Envelope entropy",
                [search],
            )
        )
        t, denoised = np.arange(len(signal)) / features.rate_hz, dsp.vmd_denoise(signal, found.n_modes, found.alpha)
        pictures.append(
            Picture("VMD denoising", "Time, s", "g", [Curve("raw", t, signal), Curve("reconstructed", t, denoised)])
        )
    if not isinstance(inputs, SelectedInputs):
        return pictures + [picture for name, life in lives.items() for picture in _fusion(name, inputs, life.rows)]
    scores = inputs.selector([lives[name].rows for name in training]).scores_
    order, names = np.argsort(-scores), np.array(features.names(len(scores)))
    kept = np.isin(order, inputs.columns)
    bars = [
        Curve(label, names[order[chosen]], scores[order[chosen]], "bars")
        for label, chosen in (("kept", kept), ("dropped", ~kept))
    ]
    pictures.append(Picture("Feature ranking", "", "Criterion", bars))
    return pictures + [indicator(name, inputs, life.rows) for name, life in lives.items()]

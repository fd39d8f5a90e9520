"""Whole processes, against the imports that a user would otherwise wait for."""

import tempfile
from pathlib import Path

import lifeleft
from benchmarks.harness import SCRATCH, process, report
from lifeleft.simulation.bearings import write_simulated


def best(*words: object) -> float:
    return min(process(*words)[0] for _ in range(7))


def run() -> None:
    numpy_s, torch_s = best("-c", "import numpy"), best("-c", "import torch")
    report("import lifeleft, over import numpy", best("-c", "import lifeleft") / numpy_s, most=2)
    report("lifeleft --help, over import numpy", best("-m", "lifeleft", "--help") / numpy_s, most=2)
    write_simulated(lifeleft.simulate(9), history := Path(SCRATCH.name, "short"))
    lifeleft.train([lifeleft.simulate(seed) for seed in range(5)]).save(model := Path(SCRATCH.name, "model"))
    words = "-m", "lifeleft", "predict", history, "--model", model
    report(
        "A warm predict of a short history, over import torch",
        (warm_s := best(*words)) / torch_s,
        most=1,
        note=f"{warm_s:.2f} s",
    )
    with tempfile.TemporaryDirectory() as fresh:
        report("The first predict, which compiles", process(*words, NUMBA_CACHE_DIR=fresh)[0], unit="s")
    with tempfile.TemporaryDirectory() as fresh:
        taken_s, _ = process(
            "-m", "lifeleft", "demo", "--out", Path(fresh, "demo"), NUMBA_CACHE_DIR=fresh, LIFELEFT_CACHE=fresh
        )
        report("The first demo, which compiles", taken_s, most=60, unit="s")

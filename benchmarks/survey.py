"""Every command, function and route, on a small input and a large awkward one, to show what grows too fast."""

import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import lifeleft
from benchmarks.harness import SCRATCH, process, seconds
from lifeleft import dsp, health
from lifeleft.simulation.bearings import write_simulated
from tests.serving import serving


def line(what: str, small_s: float, large_s: float, times: float, peak_mb: float | None = None) -> None:
    memory = "" if peak_mb is None else f"{peak_mb:7.0f} MB"
    print(
        f"  {what:<42}{1000 * small_s:9.1f} ms{1000 * large_s:10.1f} ms  {large_s / small_s / times:5.2f} of "
        f"linear{memory}",
        flush=True,
    )


def function(what: str, call: Callable[..., object], small: object, large: object, times: float) -> None:
    (small_s,), (large_s,) = seconds(partial(call, small), repeats=3), seconds(partial(call, large), repeats=1)
    tracemalloc.start()
    call(large)
    peak_mb = tracemalloc.get_traced_memory()[1] / 2**20
    tracemalloc.stop()
    line(what, small_s, large_s, times, peak_mb)


def functions() -> None:
    print("  Signals of 10,007 and 1,000,003 samples, both prime:")
    small, large = (lifeleft.simulate(samples=n, recordings=10).sources[-1]()[0].values[0] for n in (10_007, 1_000_003))
    for name, call in {
        "vmd": dsp.vmd,
        "vmd_denoise": dsp.vmd_denoise,
        "resonance_split": dsp.resonance_split,
        "tqwt and its inverse": lambda x: dsp.inverse_tqwt(dsp.tqwt(x, q=3), samples=len(x), q=3),
        "multiscale_permutation_entropy": dsp.multiscale_permutation_entropy,
        "mixed_features": partial(dsp.mixed_features, rate_hz=25600),
        "spectral_kurtosis": dsp.spectral_kurtosis,
        "envelope_entropy": dsp.envelope_entropy,
        "envelope_spectrum": partial(dsp.envelope_spectrum, rate_hz=25600),
        "resample": lambda x: dsp.resample(x, samples=len(x) // 2),
    }.items():
        function(f"dsp.{name}", call, small, large, 100)
    print("  3,001 and 30,011 rows or recordings:")
    rng = np.random.default_rng(0)
    rows = [np.linspace(0, 1, n)[:, None] ** np.arange(1, 9) + rng.normal(0, 0.02, (n, 8)) for n in (3001, 30_011)]
    for estimator in (health.TrendSelector(), health.Isomap(), health.LLE(), health.KFCM()):
        function(f"health.{type(estimator).__name__}", estimator.fit, *rows, 10)
    tables = [
        [
            lifeleft.History.from_frame({"time_h": np.arange(len(x)), "rms": np.exp(2 * x[:, k])}, name=str(k))
            for k in range(2, 8)
        ]
        for x in rows
    ]
    model = lifeleft.train(tables[0])
    for name, call in {
        "train, 6 tables": lifeleft.train,
        "evaluate, 6 tables": lifeleft.evaluate,
        "predict": lambda lives: lifeleft.predict(lives[0], model),
        "predict and write_report": lambda lives: lifeleft.write_report(
            lifeleft.predict(lives[0], model), Path(SCRATCH.name, "r.html")
        ),
    }.items():
        function(name, call, *tables, 10)


def commands() -> None:
    root = Path(SCRATCH.name)
    shapes = {"small": (101, 2503, 1), "long": (10_007, 2503, 1), "wide": (11, 1_000_003, 8)}
    for name, (count, samples, channels) in shapes.items():
        write_simulated(lifeleft.simulate(recordings=count, samples=samples, channels=channels), root / name)
    runs = {
        "inspect": [],
        "diagnose": [],
        "predict": ["--report", root / "r.html", "--history", root / "h.csv"],
        "train": ["--out", root / "m"],
        "features": ["--out", root / "f.parquet"],
    }
    for large in ("long", "wide"):
        print("  101 recordings of 2,503 samples, and {:,} of {:,} in {} channels:".format(*shapes[large]))
        for command, more in runs.items():
            (small_s, _), (large_s, peak_mb) = (
                process("-m", "lifeleft", command, root / name, *more) for name in ("small", large)
            )
            line(f"lifeleft {command}", small_s, large_s, np.prod(shapes[large]) / np.prod(shapes["small"]), peak_mb)


def routes() -> None:
    print("  Assets of 3,001 and 30,011 recordings:")
    with serving("--store", Path(SCRATCH.name, "store")) as (_, client):
        bodies = {}
        for count in (3001, 30_011):
            bodies[count] = pl.DataFrame(
                {"time_h": np.arange(count), "rms": np.exp(2 * np.linspace(0, 1, count) ** 6)}
            ).write_csv()
        client.post("/api/assets/warm/recordings?file=t.csv", content=bodies[3001]), client.get("/assets/warm")
        for method, route, repeats in (
            ("POST", "/api/assets/{}/recordings?file=t.csv", 1),
            ("GET", "/api/assets/{}", 1),
            *(
                ("GET", each, 3)
                for each in ("/api/assets/{}", "/api/assets/{}/forecasts", "/assets/{}", "/api/assets", "/", "/health")
            ),
        ):
            calls = (
                partial(client.request, method, route.format(n), content=bodies[n] if method == "POST" else None)
                for n in bodies
            )
            line(
                f"{method} {route}",
                *seconds(*(lambda call=call: call().raise_for_status() for call in calls), repeats=repeats),
                10,
            )


def run() -> None:
    functions()
    commands()
    routes()

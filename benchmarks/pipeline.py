"""From files to results."""

import tempfile
from functools import partial
from pathlib import Path

import polars as pl

import lifeleft
from benchmarks.harness import folder, process, report, seconds


def parse(paths: list[Path]) -> None:
    """With the layout and types given, which is Polars at its quickest."""
    first = paths[0].read_text().partition("\n")[0]
    separator = next((mark for mark in ";\t" if mark in first), ",")
    schema = {str(number): pl.Float64 for number in range(first.count(separator) + 1)}
    for path in paths:
        pl.read_csv(path, separator=separator, has_header=False, skip_rows=first[0].isalpha(), schema=schema)


def forecast(path: Path, model: lifeleft.Model) -> None:
    lifeleft.predict(lifeleft.read(path), model)


def features(path: Path, method: str, cores: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as fresh:
        words = "-m", "lifeleft", "features", path, "--method", method, "--out", Path(fresh, "f.parquet")
        return process(*words, cores=cores, LIFELEFT_CACHE=fresh)


def run() -> None:
    model = lifeleft.train([lifeleft.simulate(seed) for seed in range(5)])
    for name in ("femto/Bearing1_1", "xjtu/Bearing1_1", "ims/2nd_test"):
        paths = [source.path for source in lifeleft.read(folder(name)).sources]
        theirs, ours = seconds(partial(parse, paths), partial(forecast, folder(name), model))
        note = f"{1000 * ours / len(paths):.2f} ms a recording"
        report(f"Files to forecast, {name}, over Polars parsing them", ours / theirs, most=2, note=note)
    # A helper process takes over a second to start, so the target is for a job of a minute or so.
    for name, least in (("femto", 1.8), ("femto/Bearing1_1", None)):
        for method in ("tcnmabg", "macnn"):
            (one_s, _), (two_s, peak_mb) = (features(folder(name), method, cores) for cores in (1, 2))
            note = f"{one_s:.1f} s, {two_s:.1f} s"
            report(f"lifeleft features, {method}, {name}, 2 cores against 1", one_s / two_s, least=least, note=note)
            report("  its largest process", peak_mb, most=1024, unit="MB")

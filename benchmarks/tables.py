"""A year of hourly rows of 300 pumps, from the file to histories and to answers, in each layout."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import lifeleft
from benchmarks.harness import SCRATCH, process, report, seconds

PUMPS = 300


def simulated_tables(folder: Path) -> Iterator[Path]:
    hours = pl.datetime_range(datetime(2024, 1, 1), datetime(2024, 12, 30, 23), "1h", eager=True)
    rows = pl.DataFrame({"time": hours}).join(
        pl.DataFrame({"bearing": [f"P{n:03}" for n in range(PUMPS)]}), how="cross"
    )
    noise = np.random.default_rng(0).normal(size=(3, len(rows)))
    keyed = rows.with_columns(
        rms=(0.3 + noise[0] / 100).round(4), rpm=(1480 + 2 * noise[1]).round(), temp=(50 + noise[2]).round(1)
    )
    long = keyed.select(tag=pl.col("bearing") + "_DE_ACC_RMS", time="time", value="rms").sort("tag", "time")
    for name, table in {"keyed": keyed, "long": long, "wide": long.pivot("tag", index="time", values="value")}.items():
        table.write_csv(path := folder / f"{name}.csv", datetime_format="%Y-%m-%d %H:%M:%S")
        yield path
        table.write_parquet(path := folder / f"{name}.parquet")
        yield path


def parse(path: Path) -> None:
    """With the types given, which is Polars at its quickest. The dates are parsed too."""
    if path.suffix == ".parquet":
        pl.read_parquet(path)
    else:
        table = pl.read_csv(path, schema=pl.read_csv(path, n_rows=100).schema)
        table["time"].str.to_datetime("%Y-%m-%d %H:%M:%S")


def run() -> None:
    for path in simulated_tables(Path(SCRATCH.name)):
        theirs, ours = seconds(partial(parse, path), partial(lifeleft.read_all, path), repeats=3)
        most = 2 if path.suffix == ".csv" else None
        report(f"{path.name} to histories, over Polars parsing it", ours / theirs, most=most, note=f"{ours:.2f} s")
        taken_s, peak_mb = min(process("-m", "lifeleft", "predict", path, "--json") for _ in range(2))
        most = 4 if path.suffix == ".csv" else None
        report("  the whole of predict --json, over the same", taken_s / theirs, most=most, note=f"{taken_s:.2f} s")
        report("  its memory", peak_mb, most=700, unit="MB")

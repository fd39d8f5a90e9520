"""No output takes the place of an input, a store or another output, and no fault in writing is a traceback."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest


@pytest.fixture
def plant(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("plant", "store", "results/default"):
        Path(name).mkdir(parents=True)
    levels = "time_h,rms\n" + "".join(f"{hour},{0.2 + hour % 3 / 100}\n" for hour in range(40))
    for name in ("plant/fan.csv", "plant/scores.csv", "results/default/pump.csv", "elsewhere.csv"):
        Path(name).write_text(levels)
    Path("plant/damaged.csv").write_text("?")
    Path("plant/linked.csv").symlink_to(tmp_path / "elsewhere.csv")
    Path("speed.csv").write_text("time_h,rpm\n0,1480\n1,1481\n")
    Path("events.csv").write_text("bearing,time,event\nfan,0h,installed\n")
    with closing(sqlite3.connect("store/store.sqlite")) as store:
        store.execute("CREATE TABLE assets (name)")
    return tmp_path


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("predict plant --history plant/fan.csv", "also the input"),
        ("predict plant --history plant/damaged.csv", "also the input"),
        ("predict plant --history elsewhere.csv", "also the input"),
        ("predict plant --conditions speed.csv --history speed.csv", "also the input"),
        ("predict plant --history events.csv", "as an input"),
        ("predict plant --report x.pdf", ".html"),
        ("features plant --out plant/../plant/fan.csv", "also the input"),
        ("evaluate plant --out plant", "also the input"),
        ("evaluate plant/fan.csv results/default/pump.csv --out results", "also the input"),
        ("evaluate plant --out speed.csv", "cannot be written"),
        ("train plant/fan.csv --out plant/fan.csv", "also the input"),
        ("train --store store --out store/store.sqlite", "part of a store"),
        ("train plant/fan.csv --out store/store.sqlite-wal", "part of a store"),
        (f"predict plant --history {'x' * 300}.csv", "too long"),
        (f"predict {'x' * 300}.csv", "too long"),
        ("predict plant --rpm 1e12", "500,000 rpm"),
        ("predict plant --interval 1e300", "100 years"),
        ("predict plant --timezone Mars/Olympus", "Europe/Stockholm"),
    ],
    ids=lambda value: value[:60],
)
def test_it_is_refused_and_nothing_is_lost(words, cause, plant, run):
    before = {path: path.read_bytes() for path in plant.rglob("*.*")}
    assert cause in run(*words.split(), status=2).stderr
    assert {path: path.read_bytes() for path in plant.rglob("*.*")} == before


@pytest.mark.parametrize("name", ["plant/forecast.csv", "plant/forecast.parquet"])
def test_a_forecast_written_among_the_data_is_not_read_and_can_be_written_again(name, plant, run):
    assert run("predict", "plant", "--history", name).stdout == run("predict", "plant", "--history", name).stdout


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no device that is always full")
def test_a_full_standard_output(plant):
    with Path("/dev/full").open("w") as full:
        words = [sys.executable, "-m", "lifeleft", "inspect", "plant/fan.csv", "--toml"]
        done = subprocess.run(words, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "standard output cannot be written" in done.stderr

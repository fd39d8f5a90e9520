import os
import shutil

import numpy as np
import pytest

import lifeleft
from lifeleft.simulation.bearings import write_simulated

NOISE = np.random.default_rng(0).normal(0, 0.3, 512)


def folder_of(root, names):
    root.mkdir(parents=True, exist_ok=True)
    for number, name in enumerate(names):
        np.savetxt(root / name, np.roll(NOISE, number), "%.4f")
        os.utime(root / name, (1e9 - number, 1e9 - number))
    return root


def test_numbers_order_the_files_and_a_gap_is_kept(tmp_path):
    folder_of(tmp_path, [f"{n}.csv" for n in range(1, 11) if n != 5])
    for name in ("notes.txt", "photo.jpg", ".hidden.csv", "~$1.csv", "Thumbs.db", "README"):
        (tmp_path / name).write_text("Greased on 3 May")
    history = lifeleft.read(tmp_path, rate_hz=1000, interval="1min")
    assert (history.log["time_s"] / 60).tolist() == [0, 1, 2, 3, 5, 6, 7, 8, 9]
    assert "the first being 5" in history.notes[0]


@pytest.mark.parametrize(
    "names",
    [
        ("p_2024-01-31_23-00-00", "p_2024-02-01_01-30-00"),
        ("20240131T230000", "20240201T013000"),
        ("31.01.2024 23.00", "01.02.2024 01.30"),
        ("1706742000", "1706751000"),
    ],
)
def test_times_in_names(names, tmp_path):
    facts = lifeleft.inspect(lifeleft.read(folder_of(tmp_path, [f"{name}.csv" for name in names]), rate_hz=1000))
    assert (facts["first_time"], facts["last_time"]) == ("2024-01-31 23:00:00", "2024-02-01 01:30:00")


@pytest.mark.parametrize(
    ("number", "content"), [(1, ""), (40, "\0" * 999), (40, "x (g)" + "\n0.1\n-0.1" * 99)], ids=range(3)
)
def test_a_damaged_file_is_skipped_and_named(fleet, run, tmp_path, number, content):
    shutil.copytree(fleet / "pump-0", folder := tmp_path / "pump")
    (folder / f"{number:04}.csv").write_text(content)
    result = run("predict", folder, "--report", tmp_path / "r.html")
    assert result.stderr.count(f"{number:04}.csv") == 1
    assert "Critical" in result.stdout
    assert f"{number:04}.csv" in (tmp_path / "r.html").read_text()


def test_bad_signals_are_flagged_and_raise_no_alarm():
    waveforms = np.random.default_rng(0).normal(0, 0.3, (60, 2048))
    waveforms[20, 100:130], waveforms[30], waveforms[40:50], waveforms[55] = (
        np.nan,
        waveforms[30].clip(-0.5, 0.5),
        waveforms[40:50] + 9,
        1,
    )
    history = lifeleft.History.from_arrays(waveforms, rate_hz=10000, interval_s=60)
    assert [problem.partition(" in ")[0] for problem in lifeleft.inspect(history)["problems"]] == [
        "gaps (NaN)",
        "clipping",
        "a DC offset",
        "a flat line",
    ]
    table = lifeleft.Model().forecast(history).table
    assert set(table["state"]) == {"learning", "healthy", "unusable"}
    assert table["health"].is_null().arg_true().to_list() == [55]


def test_an_option_beats_the_nearest_settings_file(tmp_path):
    folder = folder_of(tmp_path / "plant/pump", ["1.csv", "2.csv"])
    (tmp_path / "lifeleft.toml").write_text('rate = 500\ninterval = "2h"')
    (folder / "lifeleft.toml").write_text("rate = 1000")
    assert [lifeleft.inspect(lifeleft.read(folder, **given))["rate_hz"] for given in ({}, {"rate_hz": 9000})] == [
        1000,
        9000,
    ]
    assert lifeleft.read(folder).log["time_s"][1] == 7200


def test_a_root_with_undeclared_outcomes_is_refused(run, tmp_path):
    for name in "ab":
        folder_of(tmp_path / name, ["1.csv", "2.csv"])
    assert (
        "not known how a, b ended"
        in run("train", tmp_path, "--rate", 1000, "--interval", "1h", "--out", tmp_path / "m", status=2).stderr
    )


def test_events_split_a_folder_into_lives(tmp_path):
    levels = np.r_[np.full(30, 0.2), np.geomspace(0.2, 1.5, 20), np.full(30, 0.25), np.full(30, 1.0)]
    (tmp_path / "pump.csv").write_text(
        "time,rms\n"
        + "".join(
            f"{np.datetime64('2024-01-01T00') + np.timedelta64(n, 'h')}:00,{level}\n" for n, level in enumerate(levels)
        )
    )
    events = [
        "Bearing;Time;Event",
        "pump;2023-12-31 00:00;installed",
        "Pump;2024-01-03 01:30;Failed",
        "pump;2024-01-04 07:30;sensor changed",
    ]
    (tmp_path / "events.csv").write_text("\n".join(events))
    lives = lifeleft.read_all(tmp_path)
    assert [(life.name, len(life), life.outcome, life.asset.age_s) for life in lives] == [
        ("pump#1", 50, "failed", 86400),
        ("pump#2", 60, "running", 0),
    ]
    [current] = lifeleft.predict(lives)
    assert set(current.table["state"]) == {"learning", "healthy"}


def test_a_read_only_folder_is_left_as_it_was(run, tmp_path):
    write_simulated(lifeleft.simulate(0, recordings=20, samples=512), folder := tmp_path / "pump")
    before = {path: path.stat().st_mtime_ns for path in (folder, *folder.iterdir())}
    folder.chmod(0o555)
    run("train", folder, "--method", "cnn", "--epochs", 1, "--out", tmp_path / "m")
    assert {path: path.stat().st_mtime_ns for path in (folder, *folder.iterdir())} == before


def test_femto_as_published(data):
    first, fourth = lifeleft.read_all(data / "originals/femto")
    assert np.diff(first.log["time_s"]).tolist() == [10, 10, 10]
    np.testing.assert_allclose(
        fourth.sources[0]()[0].values, np.loadtxt(fourth.sources[0].path, delimiter=";")[:, 4:].T, rtol=1e-6
    )
    assert (fourth.log["rpm"][0], fourth.log["load_n"][0], fourth.outcome) == (1800, 4000, "failed")


def test_femto_temperature_joins_only_once_it_has_been_measured(data, tmp_path):
    shutil.copytree(
        data / "femto/Bearing1_4", folder := tmp_path / "Bearing1_4", ignore=lambda _, names: sorted(names)[30:]
    )
    for path in (data / "originals/femto/Bearing1_4").iterdir():
        shutil.copy(path, folder)
    temperatures = lifeleft.read(folder).log["temperature_c"]
    assert np.isnan(temperatures[0])
    assert 20 < temperatures[-1] < 150


def test_a_cut_short_copy_gives_way_to_the_whole_life(data, tmp_path):
    for place in ("Test_set/Bearing1_4", "Full_Test_Set/Bearing1_4", "Test_set/Bearing1_5"):
        shutil.copytree(data / "originals/femto/Bearing1_4", tmp_path / place)
    assert {life.name: life.outcome for life in lifeleft.read_all(tmp_path)} == {
        "Full_Test_Set/Bearing1_4": "failed",
        "Test_set/Bearing1_5": "running",
    }


def test_ims_columns_are_bearings_of_one_machine(data):
    folder = data / "originals/ims/2nd_test"
    lives = lifeleft.read_all(folder)
    assert [life.outcome for life in lives] == ["failed", "running", "running", "running"]
    assert len({life.machine for life in lives}) == 1
    np.testing.assert_allclose(
        lifeleft.read(f"{folder}:3").first_waveform().values[0], np.loadtxt(min(folder.iterdir()))[:, 2], rtol=1e-6
    )


def test_xjtu_as_published(data):
    life = lifeleft.read(data / "xjtu/Bearing1_1")
    assert [source.path.stem for source in life.sources[8:11]] == ["9", "10", "11"]
    original = np.loadtxt(data / "originals/xjtu/Bearing1_1/1.csv", delimiter=",", skiprows=1).T
    np.testing.assert_allclose(
        lifeleft.read(data / "originals/xjtu/Bearing1_1").first_waveform().values, original, rtol=1e-6
    )

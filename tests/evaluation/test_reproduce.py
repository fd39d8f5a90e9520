"""Every experiment, on simulated folders in the published layouts."""

import shutil
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import lifeleft
from lifeleft.evaluation import EXPERIMENTS, protocols


def signals(seed, count, samples, channels):
    return [
        source()[0].values
        for source in lifeleft.simulate(seed, recordings=count, samples=samples, channels=channels, onset=0.5).sources
    ]


@pytest.fixture(scope="module")
def tree(tmp_path_factory):
    root = tmp_path_factory.mktemp("published")
    for seed, place in enumerate(
        ["Learning_set/Bearing1_1", "Learning_set/Bearing1_2", "Full_Test_Set/Bearing1_3", "Full_Test_Set/Bearing1_4"]
    ):
        (root / place).mkdir(parents=True)
        for number, values in enumerate(signals(seed, 24, 2560, 2), 1):
            columns = {name: [9] * 2560 for name in "hmsu"} | dict(zip("xy", values, strict=True))
            pl.DataFrame(columns).write_csv(
                root / place / f"acc_{number:05}.csv", include_header=False, float_precision=3
            )
        if "Test" in place:
            shutil.copytree(
                root / place,
                root / place.replace("Full_Test_Set", "Test_set"),
                ignore=shutil.ignore_patterns("acc_0002?.csv"),
            )
    for seed in (1, 2, 3, 5):
        (folder := root / f"35Hz12kN/Bearing1_{seed}").mkdir(parents=True)
        for number, values in enumerate(signals(10 + seed, 11, 32768, 2), 1):
            pl.DataFrame(values.T, ["Horizontal_vibration_signals", "Vertical_vibration_signals"]).write_csv(
                folder / f"{number}.csv", float_precision=3
            )
    for name, began, width in (
        ("1st_test", datetime(2003, 10, 22, 12, 6, 24), 8),
        ("2nd_test", datetime(2004, 2, 12, 10, 32, 39), 4),
    ):
        (root / name).mkdir()
        for number, values in enumerate(signals(width, 12, 20480, width)):
            path = root / name / f"{began + timedelta(minutes=10 * number):%Y.%m.%d.%H.%M.%S}"
            pl.DataFrame(values.T).write_csv(path, include_header=False, separator="\t", float_precision=3)
    return root


def test_with_no_argument_it_lists_them(run):
    assert [line.split()[0] for line in run("reproduce").stdout.splitlines()] == list(EXPERIMENTS)


@pytest.mark.parametrize("name", [name for name in EXPERIMENTS if "nn" in name])
def test_a_comparison_gives_both_protocols(tree, name, tmp_path):
    method = name.partition("-")[0]
    errors = lifeleft.reproduce(name, tree, out=tmp_path, methods=[method], seeds=2, epochs=1).tables["errors"]
    assert set(errors["protocol"]) == {"paper", "live"} | (set() if "stand-in" in name else {"published"})
    ours = errors.filter(pl.col("protocol") != "published")
    assert (ours["rmse_sd"] > 0).all()
    assert ours["rmse"][0] != ours["rmse"][-1]
    assert "Predictions against truth" in (tmp_path / name / "report.html").read_text()


def test_it_resumes_without_training_again(tree, run, tmp_path, monkeypatch):
    words = "reproduce", "tcnmabg-femto", "--data", tree, "--out", tmp_path, "--quick", "--jobs", 1
    first = run(*words).stdout
    assert "0.0648" in first
    trainings, real = [], protocols.Network.fit
    monkeypatch.setattr(protocols.Network, "fit", lambda *given, **named: trainings.append(1) or real(*given, **named))
    next((tmp_path / "runs").iterdir()).unlink()
    assert run(*words).stdout == first
    assert len(trainings) == 1


def test_the_challenge_scores_both_truths(tree, tmp_path):
    tables = lifeleft.reproduce("phm2012", tree, out=tmp_path).tables
    assert tables["forecasts"].select("bearing", "files_s", "official_s").rows() == [
        ("Bearing1_3", 50, 50),
        ("Bearing1_4", 50, 339),
    ]
    assert tables["scores"]["truth"].to_list() == ["files", "official"]


def test_onsets_lie_in_the_simulated_wear(tree, tmp_path):
    table = lifeleft.reproduce("onsets", tree, out=tmp_path).tables["onsets"]
    assert len(table) == 32
    assert 0.45 < np.median(table["ours"] / table["rows"]) < 0.9


def test_the_simulation_needs_no_data(tmp_path, page):
    findings = lifeleft.reproduce("simulation", out=tmp_path)
    assert findings.tables["simulation"]["ours"][2:].to_list() == [70, 40]
    page.goto((tmp_path / "simulation/report.html").as_uri())
    page.wait_for_function(f"document.querySelectorAll('.js-plotly-plot').length == {len(findings.pictures)}")


def test_missing_data_is_named(run, tmp_path):
    assert "Bearing1_2 is not under it" in run("reproduce", "macnn-xjtu", "--data", tmp_path, status=2).stderr

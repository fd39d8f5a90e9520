"""Every experiment, on simulated folders in the published layouts."""

import shutil
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest

import lifeleft
from lifeleft import health
from lifeleft.evaluation import EXPERIMENTS, ladders, protocols, runs
from lifeleft.forecast.inputs import FusedInputs, IndicatorInputs, ScaledInputs, SelectedInputs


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
def test_a_comparison_climbs_its_ladder(tree, name, tmp_path):
    method = name.partition("-")[0]
    tables = lifeleft.reproduce(name, tree, out=tmp_path, methods=[method], seeds=2, epochs=1).tables
    rungs = ["live", "paper", "own-indicator", "best-epoch"]
    if method == "macnn":
        rungs = ["live", "paper"] * ("stand-in" not in name)
        rungs += ["interleaved-recordings", "interleaved-rows", "entropy-matrix", "best-epoch"]
    assert tables["ladder"]["rung"].unique(maintain_order=True).to_list() == rungs
    assert (tables["ladder"]["constant"] > 0).all()
    assert (tables["ladder"]["scaled_rms"] > 0).all()
    assert set(tables["errors"]["protocol"]) == {*rungs} | (set() if "stand-in" in name else {"published"})
    ours = tables["errors"].filter(pl.col("protocol") != "published")
    assert (ours["rmse_sd"] > 0).all()
    assert ours["rmse"][0] != ours["rmse"][-1]
    assert "Predictions against truth" in (tmp_path / name / "report.html").read_text()


def test_only_the_live_rung_is_blind_to_the_test_bearings_future():
    rng = np.random.default_rng(0)
    training, test = rng.random((2, 80, 24)).cumsum(axis=1)
    changed = np.r_[test[:60], 3 * test[60:]]
    for inputs in (SelectedInputs(), IndicatorInputs(), FusedInputs(dimensions=12), ScaledInputs()):
        fitted = inputs.fit([training])
        for rung in (*ladders.TCNMABG.rungs, *ladders.MACNN.rungs):
            same = np.allclose(rung.mapping(fitted, test)[:60], rung.mapping(fitted, changed)[:60])
            assert same == (rung.name == "live"), (inputs.kind, rung.name)


def test_the_ladder_scores_what_the_trainings_gave(tree, tmp_path, monkeypatch):
    """With a network that is right in its first epoch and 0.5 off in its last."""
    given = []

    def outputs(title, training, settings):
        given.append(training)
        return health.piecewise_labels(24, 19) + np.array([[[0], [0.5]]])

    monkeypatch.setattr(protocols, "outputs_by_epoch", outputs)
    found = lifeleft.reproduce("tcnmabg-femto", tree, out=tmp_path, methods=["tcnmabg"], seeds=1, epochs=2)
    ladder, truth = found.tables["ladder"], health.piecewise_labels(24, 19)
    assert ladder["rmse"].to_list() == pytest.approx([0.5, 0.5, 0.5, 0])
    assert "tcnmabg is at most 25% above its published error on: best-epoch." in found.notes
    assert [training.test.shape for training in given] == [(24, 20), (24, 20), (24, 1)]
    rms = np.array([source()[0].values[0].std() for source in lifeleft.read(tree / "Full_Test_Set/Bearing1_4").sources])
    yardsticks = np.concatenate(given[0].labels).mean(), (rms.max() - rms) / np.ptp(rms)
    assert ladder.select("constant", "scaled_rms").row(1) == pytest.approx(
        [np.sqrt(np.mean((each - truth) ** 2)) for each in yardsticks], rel=1e-4
    )


def test_interleaving_scores_no_row_that_it_trained_on(tree, tmp_path, monkeypatch):
    """With a network that is right on the rows that it was trained on, and otherwise 0.5 off."""

    def outputs(title, training, settings):
        known = False if training.chosen is None else training.chosen
        return (health.piecewise_labels(88, 1) + np.where(known, 0, 0.5))[None, None]

    monkeypatch.setattr(protocols, "outputs_by_epoch", outputs)
    ladder = lifeleft.reproduce("macnn-xjtu", tree, out=tmp_path, methods=["macnn"], seeds=1).tables["ladder"]
    assert ladder["mae"].to_list() == pytest.approx([11 / 2] * 6)


def test_it_resumes_without_training_again(tree, run, tmp_path, monkeypatch):
    words = (
        "reproduce",
        "tcnmabg-femto",
        "--data",
        tree,
        "--out",
        tmp_path,
        "--quick",
        "--jobs",
        1,
        "--method",
        "tcnmabg",
    )
    first = run(*words).stdout
    assert "0.0648" in first
    trainings, real = [], runs.Network.fit
    monkeypatch.setattr(runs.Network, "fit", lambda *given, **named: trainings.append(1) or real(*given, **named))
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
    assert len(table) == 24
    assert 0.45 < np.median(table["ours"] / table["rows"]) < 0.9


def test_the_simulation_needs_no_data(tmp_path, page):
    findings = lifeleft.reproduce("simulation", out=tmp_path)
    assert findings.tables["simulation"]["ours"][2:].to_list() == [70, 40]
    page.goto((tmp_path / "simulation/report.html").as_uri())
    page.wait_for_function(f"document.querySelectorAll('.js-plotly-plot').length == {len(findings.pictures)}")


def test_missing_data_is_named(run, tmp_path):
    assert "Bearing1_2 is not under it" in run("reproduce", "macnn-xjtu", "--data", tmp_path, status=2).stderr

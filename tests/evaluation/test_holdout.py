import shutil
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn import metrics as reference
from torch import nn

import lifeleft
from lifeleft.evaluation import holdout, metrics
from lifeleft.forecast import fit, fitting, prior
from lifeleft.simulation.plant import simulate_log


@pytest.fixture(scope="module")
def lives(fleet):
    return lifeleft.read_all(fleet)


def test_errors_equal_scikit_learn():
    truth, said = np.random.default_rng(0).random((2, 50))
    theirs = (
        reference.mean_squared_error,
        reference.root_mean_squared_error,
        reference.mean_absolute_error,
        reference.r2_score,
    )
    assert list(metrics.errors(truth, said).values()) == pytest.approx([score(truth, said) for score in theirs])


def test_prognostic_measures():
    assert [metrics.phm_score(100, said) for said in (100, 105, 80)] == pytest.approx([1, 0.5, 0.5])
    left = np.arange(100.0, -1, -1)
    assert (metrics.relative_accuracy(left, left), metrics.prognostic_horizon(left, left, 100)) == (1, 100)
    assert metrics.prognostic_horizon(left, 1.5 * left, 100) == 40
    assert [metrics.alpha_lambda(left, left * factor) for factor in (1.19, 1.21)] == [True, False]


@pytest.mark.parametrize("method", ["default", "tcn", "macnn-plus"])
def test_a_fold_is_training_without_the_bearing(lives, method):
    run = lifeleft.evaluate(lives[:3], method, epochs=1).runs[0]
    assert run.table.equals(fit(lives[1:3], method, epochs=1).forecast(lives[0]).table)


def test_a_machines_bearings_are_held_out_together(lives):
    paired = [replace(life, machine=machine) for life, machine in zip(lives, "abab", strict=True)]
    assert lifeleft.evaluate(paired).runs[0].table.equals(fit(paired[1::2]).forecast(paired[0]).table)
    with pytest.raises(lifeleft.InputError, match="on both sides"):
        lifeleft.evaluate(paired[1:], test=paired[:1])


def test_conditions_are_held_out_together():
    lives = [lifeleft.simulate(seed, rpm=rpm, recordings=20) for seed, rpm in enumerate((1800, 900, 1800))]
    assert holdout.groups_of(lives, holdout.conditions_of(lives)) == [lives[::2], lives[1:2]]


def test_a_machine_that_ran_at_two_speeds_joins_them():
    runs = [("a", 1449), ("b", 900), ("c", 3000), ("a", 905), ("d", 1451)]
    lives = [replace(lifeleft.simulate(rpm=rpm, recordings=10), machine=machine) for machine, rpm in runs]
    assert holdout.groups_of(lives, holdout.conditions_of(lives)) == [[*lives[:2], *lives[3:]], lives[2:3]]


def test_no_score_depends_on_the_shipped_prior(lives, monkeypatch):
    def scored():
        runs = lifeleft.evaluate(lives[:3], ["default", "none"]).runs
        return pl.concat(run.table for run in runs), lifeleft.train(lives[:3]).forecast(lives[3]).table

    before = scored()
    other = [each.model_copy(update={"scale": 3.0}) for each in prior.PRIOR.regressions]
    monkeypatch.setattr(fitting, "PRIOR", prior.PRIOR.model_copy(update={"regressions": tuple(other)}))
    after = scored()
    assert after[0].equals(before[0])
    assert not after[1].equals(before[1])
    assert holdout.NO_MODEL.knowledge.aft == prior.VAGUE


def test_with_no_failure_the_alarms_are_still_counted():
    found = lifeleft.evaluate([], running=[simulate_log(seed, "upsets", days=100) for seed in range(2)])
    assert found.summary.select("method", "running", "false_alarms").rows() == [("none", 2, 0)]
    ours, plain = found.alarms["false_alarms_a_year"]
    assert ours == 0 < plain


def test_no_model_is_scored_on_its_alarms_alone(lives):
    none, default = lifeleft.evaluate(lives, ["none", "default"]).summary.rows(named=True)
    assert (none["loss_life"], none["loss_end"]) == (None, None)
    assert none["warned"] == default["warned"] > 0


def test_one_bearing_under_two_names_is_refused(fleet, run, tmp_path):
    shutil.copytree(fleet / "pump-1", tmp_path / "other")
    for path in sorted((tmp_path / "other").glob("0*.csv"))[50:]:
        path.unlink()
    assert "the same recordings" in run("evaluate", fleet, "--test", tmp_path / "other", status=2).stderr


def test_false_alarms_pairs_and_too_few_failures(lives):
    running = [
        lifeleft.simulate(7, fault=None, samples=2048),
        replace(lifeleft.simulate(8, samples=2048), outcome=None),
    ]
    found = lifeleft.evaluate(lives, ["default", "age"], running=running)
    assert found.summary.select("failures", "running", "false_alarms").row(0) == (4, 2, 1)
    assert "too few" in found.notes[0]
    losses = found.summary["loss_life"]
    assert found.differences["difference"][0] == pytest.approx(losses[0] - losses[1])


def test_a_researchers_own_network_and_features(lives, tmp_path):
    method = lifeleft.custom_method(
        "mine",
        network=lambda steps, features: nn.Sequential(nn.Flatten(), nn.Linear(steps * features, 1)),
        features=lambda window, rate_hz: [window.std(), np.abs(window).max()],
    )
    with lifeleft.using(jobs=2):
        found = lifeleft.evaluate(lives[:3], method, test=lives[3:], seeds=2, epochs=3)
    assert found.scores["loss_life"].n_unique() == 2
    lifeleft.train(lives[:3], method, epochs=3).save(tmp_path / "m")
    assert lifeleft.load(tmp_path / "m", method=method).forecast(lives[3]).table.equals(found.runs[0].table)
    with pytest.raises(lifeleft.InputError, match="needs the code"):
        lifeleft.load(tmp_path / "m")


def test_the_command_writes_what_predict_would(fleet, run, tmp_path):
    assert "cannot tell" in run("evaluate", fleet, "--method", "default", "--method", "trend", "--out", tmp_path).stdout
    assert len(pl.read_csv(tmp_path / "trend/pump-2.csv")) == 82

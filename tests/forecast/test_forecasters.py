"""Each forecaster against an independent computation, and the default with failures enough for its forest."""

import pickle
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import integrate, stats
from sklearn.ensemble import ExtraTreesRegressor

import lifeleft
from lifeleft.forecast import Monitor, prognosis
from lifeleft.forecast.aft import AFT, Life, Regression
from lifeleft.forecast.covariates import Covariates
from lifeleft.forecast.forecaster import LEVELS, LOGITS, Examples, PredictiveDistribution
from lifeleft.forecast.forest import ForestLearner, features_of
from lifeleft.forecast.lifetime import LogLogisticLifetime
from lifeleft.forecast.past import RUNG, WINDOWS, doubling, look_back
from lifeleft.forecast.quantile_network import NetworkLearner
from lifeleft.forecast.results import QUANTILES
from lifeleft.forecast.signs import SIGNS
from lifeleft.simulation.plant import DUTIES, simulate_log


def covariates_of(severity, age_s=1000.0):
    signs = np.zeros(len(severity), SIGNS)
    signs["age_s"], signs["spacing_s"], signs["step_s"], signs["reading"] = age_s, 1e-9, np.nan, 1
    signs["alarm_s"] = signs["doubling_s"] = np.nan
    signs["severity"] = signs["level"] = signs["breadth"] = severity
    return Covariates(signs, 2.0, past=look_back(signs, []))


@given(st.floats(-5, 5), st.floats(0.1, 2), st.floats(0.001, 0.999))
def test_logistic_quantiles_give_the_logistic_distribution(location, scale, chance):
    ours, z = PredictiveDistribution(location + scale * LOGITS[None]), stats.logistic.ppf([chance], location, scale)
    assert ours.ppf(np.array([chance])) == pytest.approx(z, abs=1e-9)
    assert ours.cdf(z) == pytest.approx([chance])


@given(st.floats(-5, 2), st.floats(0.3, 1.5), st.floats(5, 10), st.floats(0.2, 0.8))
def test_the_product_of_the_densities_equals_quadrature(location, scale, life_location, life_scale):
    regression = Regression(phase="worn", covariates=(), coefficients=(location,), scale=scale)
    lifetime = LogLogisticLifetime(location=life_location, scale=life_scale, shifts=[])
    ours = AFT(regressions=(regression,), lifetime=lifetime).quantiles(covariates_of([1.0]))[0]
    z = np.linspace(-11, 13, 20001)
    log_life = np.log(1000 * (1 + np.exp(z)))
    density = stats.logistic.pdf(z, location, scale) * stats.logistic.pdf(log_life, life_location, life_scale)
    below = integrate.cumulative_trapezoid(density, z, initial=0)
    assert ours == pytest.approx(np.interp(LEVELS, below / below[-1], z), abs=0.05)


def test_survival_is_the_lifetime_given_the_age():
    life = stats.fisk(1 / 0.4, scale=1500)
    aft = AFT(lifetime=LogLogisticLifetime(location=np.log(1500), scale=0.4, shifts=[]), survival=True)
    left_s = life.isf((1 - LEVELS) * life.sf(1000)) - 1000
    assert 1000 * np.exp(aft.quantiles(covariates_of([0.0]))[0]) == pytest.approx(left_s, rel=0.01)


def test_a_regression_recovers_its_coefficients_from_censored_lives():
    rng, lives = np.random.default_rng(0), []
    for severity in rng.uniform(0, 3, 400):
        z = rng.logistic(0.5 - 1.2 * severity, 0.4)
        lives.append(Life(covariates_of([severity] * 2, 1000 * (1 + np.array([0, np.exp(min(z, -0.5))]))), z < -0.5))
    found = Regression(phase="worn", covariates=("severity",), coefficients=(0, 0)).updated(lives)
    assert (*found.coefficients, found.scale) == pytest.approx((0.5, -1.2, 0.4), abs=0.12)


@pytest.fixture(scope="module")
def examples():
    rng = np.random.default_rng(0)
    severity = rng.uniform(0, 3, 1500)
    return Examples(covariates_of(severity), rng.logistic(-severity, 0.3))


def test_the_forest_equals_meinshausens_weights_on_scikit_learns_trees(examples):
    learner, x = ForestLearner(), features_of(examples.covariates)
    theirs = ExtraTreesRegressor(40, min_samples_leaf=50, max_leaf_nodes=128, max_features=0.5, random_state=1)
    leaves = theirs.fit(x, examples.z).apply(x)
    ours = learner.fit(examples, seed=1, epochs=None, device="cpu").quantiles(examples.covariates[:20])
    for row, found in enumerate(ours):
        weights = ((leaves == leaves[row]) / (leaves == leaves[row]).sum(axis=0)).sum(axis=1)
        assert found == pytest.approx(np.quantile(examples.z, LEVELS, weights=weights, method="inverted_cdf"), abs=0.15)


@pytest.mark.parametrize("backbone", ["tcnmabg", "macnn"])
def test_a_network_learns_the_quantiles(examples, backbone):
    network = NetworkLearner(backbone, 0.004, members=1).fit(examples, seed=0, epochs=None, device="cpu")
    found = network.quantiles(examples.covariates)
    assert np.array_equal(pickle.loads(pickle.dumps(network)).quantiles(examples.covariates), found)
    assert (examples.z[:, None] < found).mean(axis=0) == pytest.approx(LEVELS, abs=0.15)
    assert np.corrcoef(found[:, 2], examples.covariates.severity)[0, 1] < -0.9


@given(st.integers(0, 1000), st.integers(1, 199))
def test_the_doubling_time_equals_a_search_of_the_whole_past(seed, cut):
    rise, age_s, memory = np.random.default_rng(seed).normal(0.01, 0.08, 200).cumsum(), np.arange(200.0), []
    found = np.concatenate([doubling(rise[part], age_s[part], memory)[0] for part in (slice(cut), slice(cut, None))])
    for row in np.flatnonzero(np.isfinite(found)):
        half = max(min(int(rise[row] / RUNG), 40) // 2, 2) * RUNG
        assert found[row] == row - 1 - max(np.flatnonzero(rise[:row] < half), default=-1)
    assert np.array_equal(np.isfinite(found), rise >= 0.3)


def test_the_widest_window_is_the_mean_of_the_whole_life_however_it_was_sampled():
    for age_s in (np.linspace(1, 1000, 300), np.geomspace(1, 1000, 3000)):
        signs = np.zeros(len(age_s), SIGNS)
        signs["age_s"], signs["level"], signs["reading"] = age_s, age_s / 1000, np.arange(1, len(age_s) + 1)
        assert look_back(signs, [])[-1, :, 0] == pytest.approx([*(1 / (1 + WINDOWS)), 1], abs=0.01)


def test_the_forest_gives_the_same_in_blocks_and_across_dumps(model, monkeypatch):
    life = lifeleft.simulate(3, samples=512)
    whole, monitor, tables = model.forecast(life).table, model.monitor(), []
    monkeypatch.setattr(prognosis, "_BLOCK", 5)
    for first in range(0, len(life), 13):
        tables.append(monitor.update(life[first : first + 13]).table)
        monitor = Monitor.restore(model, monitor.dump())
    np.testing.assert_allclose(pl.concat(tables).select(QUANTILES), whole.select(QUANTILES), rtol=1e-6)


@pytest.fixture(scope="module")
def pumps():
    return [simulate_log(seed, "daily", days=150 + 40 * seed, failing=True) for seed in range(6)]


@pytest.fixture(scope="module")
def plant_model(pumps):
    return lifeleft.forecast.fit(pumps)


def test_the_default_keeps_to_any_unit_of_time(pumps, plant_model):
    def slowed(history):
        log = history.log.copy()
        log["time_s"] *= 3
        return replace(history, log=log)

    pump = simulate_log(9, "daily", days=300, failing=True)[:-200]
    slow = lifeleft.forecast.fit([slowed(each) for each in pumps]).forecast(slowed(pump)).answer
    assert slow.rul_s_p50 == pytest.approx(3 * plant_model.forecast(pump).answer.rul_s_p50, rel=0.2)


def test_a_trained_model_keeps_to_a_faults_pace_on_a_far_older_bearing(plant_model):
    pump = simulate_log(9, days=200, failing=True)[:-240]
    aged = (replace(pump, asset=replace(pump.asset, age_s=days * 86400.0)) for days in (0, 1800))
    young, old = (plant_model.forecast(each).answer for each in aged)
    assert old.rul_s_p50 < 3 * young.rul_s_p50  # at ten times the age


@pytest.mark.parametrize("duty", DUTIES)
def test_a_trained_model_never_condemns_a_sound_pump(plant_model, duty):
    table = plant_model.forecast(simulate_log(20, duty, days=700), notice="14d").table
    assert "replace" not in table["action"].to_list()


def test_lives_that_have_not_failed_teach_the_forest_too(pumps, plant_model):
    running = [simulate_log(seed, "daily", days=1500) for seed in range(30, 36)]
    sound = covariates_of([0.0])
    sound.signs["onset_s"] = np.nan
    alone, together = (
        model.knowledge.learned.quantiles(sound)[0, 2]
        for model in (plant_model, lifeleft.forecast.fit(pumps + running))
    )
    assert together > alone + 0.1

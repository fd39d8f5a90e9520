"""The time left with no failure on record, and the time until a limit."""

import numpy as np
import polars as pl
import pytest

import lifeleft
from lifeleft import History, Model
from lifeleft.evaluation.rigs import fit_prior
from lifeleft.forecast import Monitor
from lifeleft.forecast.prior import PRIOR
from lifeleft.simulation.plant import DUTIES, simulate_log, simulate_route

DAY_S = 86400


def fault_after(sound_days, column="rms", start=0.3, growth=6.0, noise=0.05):
    """Hourly readings, the last 45 days of which grow by the same factor each hour."""
    hours = np.arange((sound_days + 45) * 24)
    scatter = np.random.default_rng(0).lognormal(0, noise, len(hours))[::-1]
    levels = start * growth ** ((hours / 24 - sound_days) / 45).clip(0) * scatter
    return History.from_frame({"time_h": hours, column: levels})


def coverage(life):
    table = Model().forecast(life).table
    told = table.with_columns(left_s=table["age_s"][-1] - table["age_s"])[:-1].drop_nulls("rul_s_p50")
    return told["left_s"].is_between(told["rul_s_p05"], told["rul_s_p95"]).mean()


def test_a_fault_keeps_its_own_pace_whatever_the_running_before_it():
    lives = [fault_after(days) for days in (60, 365, 1826)]
    days = [Model().forecast(life[:-240]).answer.rul_s_p50 / DAY_S for life in lives]
    assert 5 < min(days) < max(days) < min(20, 1.5 * min(days))
    assert min(map(coverage, lives)) > 0.8


def test_the_interval_holds_on_simulated_plants():
    pumps = [simulate_log(seed, duty, failing=True) for seed, duty in enumerate(DUTIES)]
    assert np.mean([coverage(each) for each in pumps]) > 0.8
    assert np.mean([coverage(simulate_route(seed, failing=True)) or 0 for seed in range(5)]) >= 0.8


def test_impacts_that_began_yesterday_do_not_give_an_old_bearing_hours():
    hours = np.arange(3 * 365 * 24)
    kurtosis = np.where(hours < hours[-36], 3, 8) * np.random.default_rng(0).lognormal(0, 0.03, len(hours))
    history = History.from_frame({"time_h": hours, "rms": 0.3 + 0.01 * np.sin(hours), "kurtosis": kurtosis})
    answer = Model().forecast(history, notice="3d").answer
    assert answer.state == "degrading"
    assert answer.rul_s_p50 > 14 * DAY_S


def test_a_few_failures_keep_the_priors_pace():
    model = lifeleft.train([simulate_log(seed, days=200, failing=True) for seed in range(2)])
    assert 5 < model.forecast(fault_after(1826)[:-240]).answer.rul_s_p50 / DAY_S < 20
    assert "prior" in model.knowledge.validation


@pytest.mark.parametrize(("seed", "duty"), [(45, "drive"), (46, "resonance"), (47, "remount")])
def test_a_few_failures_do_not_make_a_sound_pumps_duty_a_fault(seed, duty):
    model = lifeleft.forecast.fit([simulate_log(n, days=300 * n, failing=True) for n in (1, 2)], from_prior=True)
    assert model.forecast(simulate_log(seed, duty, days=400)).table["rul_s_p50"][2400:].min() > 40 * DAY_S


@pytest.mark.parametrize(("column", "start", "limit"), [("rms", 0.3, "1.5g"), ("velocity (mm/s)", 2.0, "10mm/s")])
def test_the_time_to_a_limit(column, start, limit):
    life = fault_after(100, column, start)
    days = Model().forecast(life, limit=limit).table["to_limit_s"] / DAY_S
    reached = 100 + 45 * np.log(5) / np.log(6)
    assert days[: 100 * 24].null_count() == 100 * 24
    for day in (120, 128, 135):
        assert days[day * 24] == pytest.approx(reached - day, rel=0.25)
    assert days[-1] == 0


def test_the_first_of_two_limits_counts_and_batches_agree():
    hours = np.arange(2400)
    heat = 50 + (hours / 24 - 60).clip(0) + np.random.default_rng(0).normal(0, 0.3, len(hours))
    history = History.from_frame({"time_h": hours, "rms": 0.3 + 0.01 * np.sin(hours), "temperature": heat})
    whole = Model().forecast(history, limit=["5g", "100C"]).table["to_limit_s"]
    assert whole[-1] / DAY_S == pytest.approx(10, rel=0.2)
    monitor, parts = Model().monitor(limit=["5g", "100C"]), []
    for first in range(0, len(history), 333):
        parts.append(monitor.update(history[first : first + 333]).table["to_limit_s"])
        monitor = Monitor.restore(Model(), monitor.dump())
    np.testing.assert_allclose(pl.concat(parts), whole)


@pytest.mark.parametrize("duty", ["daily", "seasonal", "standby", "drive", "upsets"])
def test_a_sound_pump_approaches_no_limit(duty):
    answer = Model().forecast(simulate_log(1, duty), limit="18mm/s")
    assert answer.table["to_limit_s"].null_count() > 0.98 * len(answer.table)


def test_the_prior_needs_two_rigs_of_failures():
    failed, running = simulate_log(0, days=100, failing=True), simulate_log(1, days=10)
    with pytest.raises(lifeleft.InputError, match="two rigs"):
        fit_prior({"a": [failed]})
    with pytest.raises(lifeleft.InputError, match="failures alone"):
        fit_prior({"a": [failed], "b": [running]})


def test_the_public_tables_give_about_the_shipped_prior(data):
    """FEMTO-ST, which the shipped prior has seen as well, would take most of a minute to read."""
    tables = [data / f"originals/ims-tables/Time_feature_matrix_Bearing_{n}_Test_1.csv" for n in (3, 4)]
    rigs = {"xjtu": [data / "xjtu-tables"], "paderborn": [data / "paderborn"], "ims": tables}
    found = fit_prior({name: lifeleft.read_all(paths, outcome="failed") for name, paths in rigs.items()})
    fitted, shipped = found.aft.regressions[0], PRIOR.regressions[0]
    assert (*fitted.coefficients, fitted.scale) == pytest.approx((*shipped.coefficients, shipped.scale), abs=0.4)
    assert np.average(found.left_out["coverage"], weights=found.left_out["alarmed"]) > 0.8


def test_the_interval_holds_up_to_a_real_mills_replacements(data):
    names = ["01-event/DS", "03-event/FS", "05-event/DS", "07-event/Upper", "09-event/DS"]
    assert np.mean([coverage(lifeleft.read(data / f"sca/case{name}.csv")) for name in names]) > 0.8

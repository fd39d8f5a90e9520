"""States and forecasts on a plant's histories."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lifeleft
from lifeleft import History, Model
from lifeleft.forecast.lifetime import LogLogisticLifetime, Span

HOUR = 3600.0


def table_of(levels, hours=None, noise=0.02, seed=0, **more):
    options = more.pop("options", {})
    hours = np.arange(len(levels)) if hours is None else hours
    rms = levels * np.random.default_rng(seed).lognormal(0, noise, len(levels))
    return History.from_frame({"time_h": hours, "rms": rms, **more}, **options)


def wearing(count=300, onset=200):
    return 0.2 * np.exp(1.8 * np.maximum(np.arange(count) - onset, 0) / (count - onset))


def states(history, model=None, **policy):
    column = (model or Model()).forecast(history, **policy).table["state"].cast(str)
    return column.filter(column.ne_missing(column.shift())).to_list()


def first(history, state, model=None, **policy):
    return ((model or Model()).forecast(history, **policy).table["state"] == state).arg_true()[0]


@given(st.integers(0, 1000), st.sampled_from([0.01, 0.05, 0.12]))
def test_states_do_not_flicker(seed, noise):
    assert states(table_of(wearing(), seed=seed, noise=noise)) == ["learning", "healthy", "degrading", "critical"]
    assert states(table_of(np.full(2000, 0.2), seed=seed, noise=noise)) == ["learning", "healthy"]


@pytest.mark.parametrize("start", [0.75, 2])
def test_run_in_raises_nothing(start):
    assert states(table_of(0.2 * (1 + (start - 1) * np.exp(-np.arange(400) / 20)))) == ["learning", "healthy"]


def test_spikes_raise_nothing():
    levels = np.full(400, 0.2)
    levels[[30, 90, 150, 151, 300]] *= 8
    assert states(table_of(levels)) == ["learning", "healthy"]


def test_a_restart_raises_nothing_and_the_stop_adds_no_age():
    levels, hours = np.full(300, 0.2), np.arange(300.0) + 500 * (np.arange(300) >= 200)
    levels[200:] *= 1 + 0.8 * np.exp(-np.arange(100) / 4)
    answer = Model().forecast(history := table_of(levels, hours)).answer
    assert states(history) == ["learning", "healthy"]
    assert (answer.age_s, answer.left_out_s) == (299 * HOUR, 500 * HOUR)
    assert Model().forecast(table_of(levels, hours, options={"gaps": "running"})).answer.age_s == 799 * HOUR


def test_an_hour_meter_settles_the_age():
    assert Model().forecast(table_of(np.full(50, 0.2), hour_meter=900 + np.arange(50) / 2)).answer.age_s == 24.5 * HOUR


def test_a_stopped_machine_hides_no_alarm():
    forecast = Model().forecast(table_of(np.r_[wearing(), np.full(5, 0.002)]))
    assert forecast.table["state"][-5:].to_list() == ["unusable"] * 5
    assert (forecast.answer.state, forecast.answer.time_s, forecast.table["age_s"][-1]) == (
        "critical",
        299 * HOUR,
        299 * HOUR,
    )


def test_each_change_has_a_reason():
    table = Model().forecast(table_of(wearing())).table
    assert table.filter(pl.col("state").ne_missing(pl.col("state").shift()))["reason"].str.len_chars().min() > 10


def test_no_model_invents_no_number():
    forecast = Model().forecast(table_of(wearing(), options={"rpm": 1000, "load": 1000, "rating": 10000})[:150])
    assert forecast.table["rul_s_p50"].null_count() == 150
    assert "no degradation seen in 6.2 days" in forecast.answer.sentence
    assert forecast.answer.l10_s == pytest.approx(1e3 * 1e6 / 1000 * 60)


def test_no_model_keeps_to_the_bearings_own_pace():
    hours, years = (Model().forecast(table_of(wearing(), np.arange(300) * step)[:270]).answer for step in (0.01, 100))
    assert years.rul_s_p50 == pytest.approx(1e4 * hours.rul_s_p50)
    assert years.rul_s_p05 < 30 * 100 * HOUR < years.rul_s_p95


@pytest.mark.parametrize("seed", range(4))
def test_wandering_speed_raises_nothing_and_hides_nothing(seed):
    healthy, failing = (
        lifeleft.simulate(seed, fault=fault, speed_wander=0.3, recordings=250, samples=2048)
        for fault in (None, "inner_race")
    )
    assert states(healthy) == ["learning", "healthy"]
    assert states(failing)[-1] == "critical"


def test_a_change_of_load_raises_nothing():
    load = np.where(np.arange(600) // 50 % 2, 6000, 3000)
    assert states(table_of(0.2 * (load / 3000) ** 0.6, load=load)) == ["learning", "healthy"]


def test_heat_brings_the_alarm_forward():
    heat = 50 + np.maximum(np.arange(300) - 200, 0)
    assert first(table_of(wearing(), temperature=heat), "critical") < first(table_of(wearing()), "critical") - 5


def test_more_notice_or_a_dearer_failure_alarms_sooner(model):
    life = lifeleft.simulate(3, samples=2048)
    assert first(life, "critical", model, notice="24h") < first(life, "critical", model, notice="3h")
    assert first(life, "critical", model, failure_cost=100) < first(life, "critical", model, failure_cost=2)


def test_the_chance_of_failing_agrees_with_the_quantiles(model):
    life = lifeleft.simulate(3, samples=2048)[:140]
    assert model.forecast(life, horizon=model.forecast(life).answer.rul_s_p75).answer.failure_chance == pytest.approx(
        0.75, abs=0.01
    )


def test_one_failure_gives_a_wide_interval():
    answer = lifeleft.train([table_of(wearing())]).forecast(table_of(wearing(900, 700))[:400]).answer
    assert answer.rul_s_p05 < 500 * HOUR < answer.rul_s_p95


def test_running_bearings_lengthen_the_forecast():
    failed, young = [table_of(wearing(n, n - 80), seed=n) for n in (250, 300, 350)], table_of(np.full(60, 0.2))
    running = [table_of(np.full(1500, 0.2), seed=seed) for seed in range(4)]
    alone, together = (
        lifeleft.train(failed, running=others).forecast(young).answer.rul_s_p50 for others in ([], running)
    )
    assert together > 1.5 * alone


def test_the_life_law_recovers_censored_and_late_entered_lives():
    rng = np.random.default_rng(0)
    lives, entries, ends = np.exp(rng.logistic(10, 0.3, 3000)), rng.uniform(0, 25000, 3000), 45000
    law = LogLogisticLifetime.fit(
        [
            Span(entry, min(life, ends), life < ends, np.nan, np.nan)
            for life, entry in zip(lives, entries, strict=True)
            if life > entry
        ]
    )
    assert (law.location, law.scale) == pytest.approx((10, 0.3), abs=0.04)


def test_an_unknown_age_leans_on_no_life_prior():
    late = table_of(np.full(40, 0.2), options={"age": "unknown"})
    short, long = (
        lifeleft.train([table_of(wearing(n + 9 * k, n - 50), seed=k) for k in range(3)]).forecast(late).answer
        for n in (100, 3000)
    )
    assert short.rul_s_p50 == pytest.approx(long.rul_s_p50)
    assert any("--age" in note for note in short.notes)


def test_a_strange_bearing_gets_a_wider_interval_and_says_so(model):
    usual, fast = (model.forecast(lifeleft.simulate(3, rpm=rpm, samples=2048)[:60]).answer for rpm in (1800, 3600))
    assert fast.rul_s_p95 / fast.rul_s_p05 > 2 * usual.rul_s_p95 / usual.rul_s_p05
    assert "speed is unlike anything in training" in fast.notes[0]
    assert not usual.notes


def test_a_model_crosses_from_waveforms_to_a_table(model):
    life = lifeleft.simulate(3, samples=2048)[:150]
    table = History.from_frame({"time_s": life.log["time_s"], "rms": lifeleft.extract_features(life)["rms"]}, age=0)
    assert 0.4 < model.forecast(table).answer.rul_s_p50 / model.forecast(life).answer.rul_s_p50 < 2.5


def test_a_monitor_refuses_the_past():
    monitor = Model().monitor()
    monitor.update(lifeleft.Recording(10, features={"rms": 1}))
    with pytest.raises(lifeleft.InputError, match="time order"):
        monitor.update(lifeleft.Recording(5, features={"rms": 1}))

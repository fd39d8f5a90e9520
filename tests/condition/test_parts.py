"""Each detector by itself."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lifeleft import InputError
from lifeleft.condition.baseline import Baseline, Duty
from lifeleft.condition.clock import Clock
from lifeleft.condition.confirmation import Alarm, Confirmation, Pace
from lifeleft.condition.gate import Gate, Mode
from lifeleft.condition.limits import Limit, zones
from lifeleft.condition.onset import Onset
from lifeleft.condition.panel import Panel
from lifeleft.condition.sensors import Sensors, Trouble
from lifeleft.data.history import new_log
from tests.logs import COLUMNS, DAY, HOUR, MONTH, log_of, steps


def paneled(history):
    panel = Panel()
    return panel.update(history.table, history.log["temperature_c"]), panel.rules


def gated(history):
    return Gate().update(*paneled(history), history.log, False)


def troubles(history, nominal=False):
    return Sensors().update(*paneled(history), gated(history), history.log, nominal).trouble


def risen(history):
    (values, rules), never = paneled(history), np.zeros(len(history), bool)
    watched_s = history.log["time_s"] - history.log["time_s"][0]
    covariates = np.log(np.stack([history.log["rpm"], history.log["load_n"], np.full(len(history), np.nan)], axis=1))
    duty = Duty(covariates, never, never, np.zeros(len(history)), watched_s, never, never, never)
    return Baseline().update(values, rules, Pace().update(values, watched_s), duty)


def alarms(rises, step_s, watched_s=365 * DAY):
    rise, never = np.array([rises], float), np.zeros(len(rises), bool)
    share = Pace().update(rise, watched_s + step_s * np.arange(len(rises))).share
    return Confirmation().update(rise, np.ones_like(rise), np.full_like(rise, 3), share, never, never)[0]


def test_excess_kurtosis_is_recognised():
    pearson = 3 + np.array([0.1, 0.2, 4, 6])
    for given_as in (pearson, pearson - 3):
        assert np.exp(Panel().update({COLUMNS["kurtosis"]: given_as}, np.full(4, np.nan))[0]) == pytest.approx(pearson)


@pytest.mark.parametrize("standing", [0.02, 0.1, 0.4])
def test_the_gate_tells_stops_by_level(standing):
    runs = np.arange(600) // 100 % 2 == 0
    assert ((gated(log_of(mm_s=np.where(runs, 3, 3 * standing))).mode == Mode.RUNNING) == runs).all()


def test_a_status_beats_the_level_but_a_dead_tachometer_does_not():
    shaken = gated(log_of(mm_s=steps((3, 50), (2.1, 50)), running=steps((1, 50), (0, 50))))
    assert (shaken.mode[50:] == Mode.STOPPED).all()
    assert (gated(log_of(mm_s=steps((3, 100)), rpm=steps((1480, 50), (0, 50)))).mode == Mode.RUNNING).all()


def test_a_leap_is_a_start_only_from_where_a_machine_could_stand():
    def started(low, high, **more):
        return Mode.STARTED in gated(log_of(mm_s=steps((low, 200), (high, 50)), **more)).mode

    assert started(0.1, 2) and started(1, 2.5)
    assert not started(3, 9)
    assert not any(started(1, 2.5, **more) for more in ({"running": 1}, {"rpm": 1480}, {"kurtosis": 6.0}))


def test_one_knock_on_a_quiet_machine_is_no_start():
    assert (gated(log_of(g=steps((0.008, 200), (0.2, 1), (0.008, 200)))).mode[202:] == Mode.RUNNING).all()


def test_a_coarse_sensor_is_not_frozen():
    coarse = np.round(2 + 0.04 * np.random.default_rng(0).normal(size=2000), 1)
    assert not troubles(log_of(mm_s=coarse, noise=0)).any()


def test_a_weekend_of_zeros_is_a_stop_and_a_week_is_not():
    assert not troubles(log_of(mm_s=steps((2, 100), (0, 62), (2, 10)))).any()
    assert troubles(log_of(mm_s=steps((2, 100), (0, 168))))[-1] == Trouble.READS_ZERO


def test_a_declared_speed_does_not_show_that_the_machine_runs():
    history = log_of(mm_s=steps((2, 100), (0.1, 336)), rpm=1480)
    assert (troubles(history)[-1], troubles(history, nominal=True)[-1]) == (Trouble.TOO_QUIET, Trouble.NONE)


def test_an_indicator_that_is_read_seldom_is_not_lost():
    monthly = np.where(np.arange(3000) % 720 == 0, 0.3, np.nan)
    assert not troubles(log_of(mm_s=steps((2, 3000)), g=monthly)).any()


@pytest.mark.parametrize("wrong_s", [-25 * 365 * DAY, -90 * DAY])
def test_a_wrong_first_clock_adds_no_age(wrong_s):
    times = Clock().update(new_log(np.r_[wrong_s, HOUR * np.arange(50)]), np.zeros(51, np.int8))
    assert times.watched_s[-1] == 49 * HOUR


@given(st.lists(st.floats(1, 9), min_size=1, max_size=40))
def test_the_clock_counts_all_of_an_uneven_round(weeks):
    times_s = 7 * DAY * np.cumsum([0, *weeks])
    assert Clock().update(new_log(times_s), np.zeros(len(times_s), np.int8)).watched_s == pytest.approx(times_s)


def test_the_baseline_learns_speed_load_and_a_resonance():
    rng = np.random.default_rng(0)
    rpm, load = rng.uniform(900, 1500, 3000), rng.uniform(2000, 6000, 3000)
    level = (rpm / 1500) ** 2 * (load / 4000) ** 0.5 * (1 + 1 / (1 + ((rpm - 1200) / 80) ** 2))
    assert np.log(level).std() > 0.35 > 0.08 > risen(log_of(g=level, rpm=rpm, load_n=load)).rise[0, 1000:].std()


@pytest.mark.parametrize("days", [100, 700, 2000])
def test_a_slow_fault_drags_the_baseline_only_so_far(days):
    assert risen(log_of(DAY, g=steps((1, 60), (1, 3, days)))).rise[0, -5:].mean() > np.log(3 / 1.4)


def test_a_range_that_keeps_coming_back_widens_the_threshold():
    wide, narrow = (risen(log_of(g=np.where(np.arange(2000) // 12 % 2, top, 1.0))).degrading[0, -1] for top in (2.6, 1))
    assert wide > np.log(2.6) / 2 + 0.2 > narrow


@pytest.mark.parametrize(
    ("step_s", "readings"), [(60, 1440), (600, 144), (HOUR, 24), (6 * HOUR, 4), (DAY, 3), (MONTH, 2)]
)
def test_an_alarm_takes_a_day_or_three_readings_or_two_on_a_route(step_s, readings):
    found = alarms([0] + [2] * 2000, step_s)
    assert (found < Alarm.DEGRADING).sum() == pytest.approx(readings, rel=0.002)
    assert found[1] == Alarm.UNCONFIRMED


def test_no_reading_lifts_no_alarm():
    assert alarms([4] * 50 + [np.nan] * 2000, HOUR)[-1] == Alarm.CRITICAL


def test_the_onset_is_found_within_a_few_readings_of_a_faint_change():
    values = np.log(steps((1, 300), (1.25, 50))) + np.random.default_rng(0).normal(0, 0.02, 350)
    never = np.zeros(350, bool)
    assert 300 < Onset().update(values[None], np.zeros(350), np.arange(350.0), never, never).onset_s[-1] < 310


@pytest.mark.parametrize(
    ("machine_class", "bounds"),
    [
        ("medium-rigid", (1.4, 2.8, 4.5)),
        ("medium-flexible", (2.3, 4.5, 7.1)),
        ("large-rigid", (2.3, 4.5, 7.1)),
        ("large-flexible", (3.5, 7.1, 11)),
        (None, (3.5, 7.1, 11)),
    ],
)
def test_the_zones_of_the_standard(machine_class, bounds):
    assert zones(np.outer(bounds, [0.99, 1.01]).ravel(), machine_class).tolist() == [0, 1, 1, 2, 2, 3]


@pytest.mark.parametrize(
    ("text", "quantity", "value"),
    [
        ("7.1mm/s", "velocity", 7.1),
        ("0,28 in/s", "velocity", 7.112),
        ("49 m/s²", "acceleration", 4.9966),
        ("4gE", "envelope", 4),
        ("90 °C", "temperature", 90),
        ("194F", "temperature", 90),
    ],
)
def test_limits_as_people_write_them(text, quantity, value):
    assert Limit.parse(text) == (quantity, pytest.approx(value, rel=1e-4))


@pytest.mark.parametrize("text", ["7.1", "g", "0g", "-3g", "5 bar"])
def test_a_limit_needs_a_size_and_a_unit(text):
    with pytest.raises(InputError, match="--limit"):
        Limit.parse(text)

"""Simulated plants, and real machines, with no model."""

import csv
from dataclasses import replace

import numpy as np
import pytest

import lifeleft
from lifeleft.evaluation import alarms
from lifeleft.simulation.machines import MACHINE_FAULTS, simulate_pump
from lifeleft.simulation.plant import DUTIES, simulate_log, simulate_route
from tests.logs import DAY, judged

ALARMS = ["degrading", "critical"]
SEEDS = range(1000, 1010)


def rows_in(forecast, *states):
    return forecast.table["state"].is_in(states).arg_true().to_list()


@pytest.mark.parametrize("speed", [(), ("rpm",)])
@pytest.mark.parametrize("duty", DUTIES)
def test_sound_pumps_are_left_alone_and_failing_ones_caught(duty, speed):
    logged = ("velocity", "acceleration", *speed)
    sound, failing = (
        [alarms.of_table(judged(simulate_log(seed, duty, failing=f, logged=logged)).table, f) for seed in SEEDS]
        for f in (False, True)
    )
    found = alarms.summary([*sound, *failing])
    assert not any(life.critical.any() for life in sound)
    assert found["false_alarms_a_year"] <= 0.11 or duty == "greasing"
    assert found["least_degrading_lead_s"] >= 14 * DAY
    assert found["least_critical_lead_s"] >= 2 * DAY


def test_routes():
    assert all(rows_in(judged(simulate_route(seed, failing=True)[:-1]), *ALARMS) for seed in SEEDS)
    assert not any(rows_in(judged(simulate_route(seed)), *ALARMS) for seed in SEEDS)


@pytest.mark.parametrize("fault", MACHINE_FAULTS)
def test_a_machine_fault_condemns_no_bearing_and_hides_none(fault):
    sound, failing = (
        judged(simulate_pump(1000, machine_fault=fault, bearing_fault=part, recordings=30))
        for part in (None, "outer_race")
    )
    assert not rows_in(sound, *ALARMS)
    assert (sound.answer.action, sound.answer.rul_s_p50) == ("inspect_machine", None)
    assert fault in sound.answer.machine_faults
    assert (failing.answer.state in ALARMS, failing.answer.fault) == (True, "outer_race")


def test_the_plain_rule_and_the_leads_by_hand():
    history = lifeleft.History.from_frame(
        {"time_days": np.arange(12), "rms": [1.0, 1.1, 0.9, 1, 1, 3, 1, 1, 1, 3, 4, 5]}
    )
    table = judged(history).table
    sound, failed = (alarms.summary([alarms.of_plain_rule(table, each)]) for each in (False, True))
    assert sound["false_alarms_a_year"] == pytest.approx(2 / 11 * 365.25)
    assert failed["degrading_lead_s"] == 2 * DAY


def test_the_pulp_mill(data):
    forecasts = {each.answer.name: each for each in lifeleft.predict(lifeleft.read_all(data / "sca"))}
    with (data / "sca-labels.csv").open() as file:
        labels = list(csv.DictReader(file))
    faulty = [each for each in labels if each["fault"] != "none"]
    sound = [each["history"] for each in labels if "normal" in each["history"] and each["case"] != "9"]
    assert (len(faulty), len(sound)) == (5, 9)
    for each in faulty:
        assert forecasts[each["history"]].answer.state in ALARMS
        assert min(rows_in(forecasts[each["history"]], *ALARMS)) >= int(each["faulty_from_day"])
    assert not any(rows_in(forecasts[name], *ALARMS) for name in sound)


def test_judging_the_mill_by_machine_loses_no_fault(data):
    histories = [replace(each, machine=each.name.partition("/")[0]) for each in lifeleft.read_all(data / "sca")]
    states = {each.answer.name: each.answer.state for each in lifeleft.predict(histories)}
    assert all(
        states[f"case{name}"] in ALARMS for name in ("01-event/DS", "03-event/FS", "07-event/Upper", "09-event/DS")
    )
    assert all(states[f"case{name}"] == "healthy" for name in ("01-event/FS", "07-event/Lower", "09-event/FS"))


def test_ims_test_1_as_one_machine(data):
    forecasts = lifeleft.predict(lifeleft.read_all(data / "originals/ims-tables", machine="rig"))
    first, second, third, fourth = sorted(forecasts, key=lambda each: each.answer.name)
    assert not rows_in(first, *ALARMS) and not rows_in(second, *ALARMS)
    assert len(rows_in(third, "critical")) > 6 < len(rows_in(fourth, "critical"))


def test_paderborn(data):
    for forecast in lifeleft.predict(lifeleft.read_all(data / "paderborn")):
        assert forecast.usable.mean() >= 0.95
        assert forecast.answer.state in ALARMS


def test_ims_test_2(data):
    (forecast,) = lifeleft.predict(lifeleft.read(data / "ims/2nd_test:1"))
    assert 500 < rows_in(forecast, "degrading")[0] + 1 <= 560
    assert 690 < rows_in(forecast, "critical")[0] + 1 <= 945
    assert (forecast.answer.state, forecast.answer.fault) == ("critical", "outer_race")

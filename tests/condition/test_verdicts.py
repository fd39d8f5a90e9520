"""States and actions of made-up logs, with no model."""

import json
import time
from dataclasses import replace

import numpy as np
import pytest

import lifeleft
from lifeleft.data.events import split
from lifeleft.data.history import Asset, Event
from lifeleft.simulation.bearings import write_simulated
from tests.logs import DAY, HOUR, MONTH, course, judged, log_of, steps

SOUND = ["learning", "healthy"]
FAILING = steps((0.3, 1000), (0.3, 1.8, 700))


def test_the_first_three_readings_of_a_route_are_judged():
    assert judged(log_of(MONTH, g=np.array([0.3, 1.5, 9]))).table["action"].to_list() == [
        "none",
        "remeasure",
        "replace",
    ]


@pytest.mark.parametrize("step_s", [60, 600, HOUR])
@pytest.mark.parametrize("after_days", [8, 40])
def test_a_six_hour_upset_is_no_fault(step_s, after_days):
    before, upset = int(after_days * DAY / step_s), int(6 * HOUR / step_s)
    history = log_of(step_s, g=steps((0.3, before), (0.9, upset), (0.3, upset)))
    assert (course(history), course(history, "action")) == (SOUND, ["none", "remeasure", "none"])


def test_one_rising_axis_is_not_averaged_away():
    assert course(log_of(g=FAILING / 10, y=2.0))[-1] == "critical"


@pytest.mark.parametrize("columns", [{"kurtosis": 8.0}, {"kurtosis": np.r_[0.5, np.full(99, 5.0)]}, {"crest": 12.0}])
def test_impacts_from_the_first_rows_count(columns):
    assert judged(log_of(DAY, g=steps((0.3, 100)), **columns)).answer.state == "degrading"


def test_velocity_alone_is_the_machines_and_hides_no_later_fault():
    velocity = steps((2, 500), (2, 6, 300), (6, 1500))
    unbalanced = judged(log_of(mm_s=velocity, g=0.3)).answer
    assert (unbalanced.state, unbalanced.action, unbalanced.rul_s_p50) == ("healthy", "inspect_machine", None)
    assert judged(log_of(mm_s=velocity, g=steps((0.3, 1800), (0.3, 0.7, 500)))).answer.state == "degrading"


def test_nothing_is_shown_in_g_that_is_not():
    forecast = judged(log_of(mm_s=8 * FAILING))
    assert (forecast.answer.state, forecast.answer.unit) == ("critical", "mm/s")
    assert forecast.table["level_g"].null_count() == len(FAILING)
    assert " g" not in forecast.answer.reason


def test_a_daily_warm_up_and_the_seasons_are_no_heat():
    hours = np.arange(365 * 24)
    runs, since = hours % 24 < 10, hours % 24
    celsius = 15 - 12 * np.cos(2 * np.pi * hours / len(hours)) + 45 * runs * (1 - np.exp(-since / 1.5))
    assert "degrading" not in course(log_of(g=np.where(runs, 0.3, 0.004), temperature_c=celsius))


@pytest.mark.parametrize("trouble", [0.0, np.nan, 0.01, -999.0, "frozen"])
def test_a_sensor_that_fails_lifts_no_alarm(trouble):
    history = log_of(g=np.r_[FAILING, np.full(2000, 0.3 if trouble == "frozen" else trouble)], rpm=1480)
    if trouble == "frozen":
        next(iter(history.table.values()))[len(FAILING) :] = 0.3
    answer = judged(history).answer
    assert (answer.state, answer.action) == ("critical", "replace")
    assert "Check the sensor too" in answer.sentence


def test_an_alarm_that_is_long_withdrawn_ends_and_says_so():
    history = log_of(g=np.r_[FAILING, np.full(500, 0.3)])
    soon, late = judged(history[:-350]).answer, judged(history).answer
    assert (soon.state, late.state, late.action) == ("critical", "healthy", "none")
    assert any("bearing or sensor was changed" in note for note in soon.notes)
    assert "ended by itself" in late.reason


@pytest.mark.parametrize(
    ("limit", "columns"),
    [
        ("4mm/s", {"mm_s": 5.0}),
        ("1g", {"g": 1.5}),
        ("2gE", {"g": 0.3, "ge": 3.0}),
        ("90C", {"g": 0.3, "temperature_c": 95}),
    ],
)
def test_a_limit_acts_from_the_first_recording(limit, columns):
    history = log_of(**{name: np.full(40, value) for name, value in columns.items()})
    assert (course(history, "action"), course(history, "action", limit=limit)) == (["none"], ["inspect_machine"])
    assert "over the limit" in judged(history, limit=limit).answer.sentence


def test_a_limit_makes_a_degrading_bearing_critical():
    history = log_of(g=steps((0.3, 500), (0.3, 0.7, 300), (0.7, 50)))
    assert [judged(history, limit=limit).answer.state for limit in ("5g", "0.6g")] == ["degrading", "critical"]


def test_the_class_sets_the_zone_and_the_answer_says_when_there_is_none():
    history = log_of(mm_s=np.full(10, 5.0))
    lenient, strict = (judged(replace(history, asset=Asset(machine_class=c))).answer for c in (None, "medium-rigid"))
    assert [(each.iso_zone, each.action) for each in (lenient, strict)] == [("B", "none"), ("D", "inspect_machine")]
    assert "none is declared" in lifeleft.forecast.wording.details(vars(lenient))["ISO zone"]


def test_cleared_dismisses_the_alarm_and_keeps_the_baseline():
    history = log_of(g=np.r_[FAILING, np.full(100, 1.8)], marks=[(len(FAILING), "cleared")])
    assert course(history, "action")[-3:] == ["replace", "remeasure", "replace"]


@pytest.mark.parametrize("gain", [0.3, 2.5])
def test_a_new_sensor_raises_no_alarm_and_keeps_known_damage(gain):
    def changed(levels, row):
        return log_of(g=levels * np.where(np.arange(len(levels)) < row, 1, gain), marks=[(row, "sensor_changed")])

    assert course(changed(steps((0.3, 1500)), 700)) == SOUND
    assert course(changed(steps((0.3, 700), (0.6, 1000), (0.6, 1.2, 300)), 1000))[-2:] == ["degrading", "critical"]


def test_a_sensor_that_is_changed_at_a_stop_keeps_known_damage():
    levels = steps((0.3, 700), (0.6, 300), (0.004, 60), (0.6 * 0.7, 400))
    forecast = judged(log_of(g=levels, marks=[(1020, "sensor_changed")]))
    assert (forecast.answer.state, forecast.answer.rise) == ("degrading", pytest.approx(2, rel=0.1))
    assert not forecast.usable[1000:1060].any()


def test_a_long_silence_after_a_short_life_lifts_no_alarm():
    assert judged(log_of(g=steps((0.3, 12), (2, 12), (0.001, 2000)))).answer.state == "critical"


def test_rebaselined_accepts_the_machine_as_it_is():
    history = log_of(g=np.r_[FAILING, np.full(200, 1.8)], kurtosis=7.0, marks=[(len(FAILING), "rebaselined")])
    assert course(history)[-3:] == ["critical", "learning", "healthy"]


def test_greasing_ends_an_alarm_only_if_it_cures_it():
    def after_greasing(level, marks):
        return judged(log_of(g=steps((0.3, 700), (0.3, 0.6, 300), (level, 48)), marks=marks)).answer.state

    assert after_greasing(0.3, [(1000, "greased")]) == "healthy"
    assert after_greasing(0.3, []) == after_greasing(0.6, [(1000, "greased")]) == "degrading"


def test_an_event_takes_effect_at_its_time_and_not_before():
    history = log_of(g=FAILING)
    for when_s, state in ((time.time() + 20 * HOUR, "critical"), (history.log["time_s"][-1] + HOUR, "learning")):
        assert judged(split(history, [Event(when_s, "replaced")])[-1]).answer.state == state
    cleared = judged(split(history, [Event(history.log["time_s"][-1] + HOUR, "cleared")])[-1]).answer
    assert (cleared.state, cleared.action, cleared.rul_s_p50) == ("healthy", "remeasure", None)


def test_a_life_of_one_damaged_file_stops_no_other_bearing(tmp_path):
    write_simulated(lifeleft.simulate(0, recordings=8, samples=512), tmp_path / "pump")
    (tmp_path / "pump/0008.csv").write_text("")
    (tmp_path / "events.csv").write_text("bearing,time,event\npump,6.5h,replaced\n")
    answers = [each.answer for each in lifeleft.predict([*lifeleft.read_all(tmp_path), log_of(g=FAILING)])]
    assert [(each.state, each.action) for each in answers] == [("critical", "replace"), ("unusable", "check_sensor")]


def test_a_change_of_rate_is_said_and_raises_no_alarm():
    noise = np.random.default_rng(0).normal(0, 0.1, (40, 2048))
    recordings = [
        lifeleft.Recording(DAY * day, values * (1 if day < 20 else 2), rate_hz=6400 if day < 20 else 25600)
        for day, values in enumerate(noise)
    ]
    (forecast,) = lifeleft.predict(lifeleft.History.from_recordings(recordings))
    assert forecast.answer.state == "healthy"
    assert any("rate" in note for note in forecast.answer.notes)


def test_a_fleet_ranks_by_action():
    fleet = {
        "none": log_of(g=steps((0.3, 200))),
        "check_sensor": log_of(g=steps((0.3, 100), (0, 100))),
        "replace": log_of(g=FAILING),
        "remeasure": log_of(g=steps((0.3, 199), (1, 1))),
        "inspect_machine": log_of(mm_s=steps((9, 200))),
        "plan_replacement": log_of(g=FAILING[:1350]),
    }
    answers = [each.answer for each in lifeleft.predict([replace(h, name=name) for name, h in fleet.items()])]
    assert [each.name for each in answers] == [each.action for each in answers]
    assert tuple(each.action for each in answers) == lifeleft.forecast.results.ACTIONS
    json.dumps([each.to_dict() for each in answers], allow_nan=False)

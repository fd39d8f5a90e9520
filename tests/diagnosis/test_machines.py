"""Machine faults, and the evidence that each recording's indicators give."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lifeleft
from lifeleft.data.history import Asset
from lifeleft.diagnosis import BearingSign, MachineFault, Watch, bearing_evidence
from lifeleft.features import measure
from lifeleft.simulation.machines import MACHINE_FAULTS, simulate_pump

ALARMS = ["degrading", "critical"]


def pump(seed, **options):
    return replace(simulate_pump(seed, recordings=16, interval_s=7 * 86400, speed_error=0.02, **options), asset=Asset())


def signs_of(history):
    every = np.ones(len(history), bool)
    return Watch().update(measure(history).indicators, history.log["rpm"], every, ~every)


@pytest.mark.parametrize("kind", ["waveform", "velocity waveform", "velocity spectrum"])
@pytest.mark.parametrize("fault", MACHINE_FAULTS)
def test_a_machine_fault_is_named_and_the_bearing_left_in_peace(fault, kind):
    (forecast,) = lifeleft.predict(pump(1, machine_fault=fault, kind=kind))
    assert (forecast.diagnosis.fault, forecast.diagnosis.machine_faults) == ("none", [fault])
    assert "up from" in forecast.diagnosis.machine_evidence[fault]
    assert (forecast.answer.action, list(forecast.answer.machine_faults)) == ("inspect_machine", [fault])
    assert not forecast.table["state"].is_in(ALARMS).any()


@pytest.mark.parametrize("fault", MACHINE_FAULTS)
def test_a_bearing_fault_on_top_is_still_found(fault):
    answer = lifeleft.predict(pump(3, machine_fault=fault, bearing_fault="outer_race"))[0].answer
    assert answer.state in ALARMS
    assert answer.fault == "outer_race"


@pytest.mark.parametrize("fault", ["unbalance", "misalignment", "gear_mesh"])
def test_a_severe_fault_needs_no_history(fault):
    assert lifeleft.diagnose(pump(2, machine_fault=fault)[-1:]).machine_faults == [fault]


@pytest.mark.parametrize("fault", ["unbalance", "misalignment", "gear_mesh"])
def test_the_machines_lines_leave_the_level_as_it_was(fault):
    sound, faulty = (measure(pump(2, machine_fault=each)[-1:]).indicators for each in (None, fault))
    ratios = {each.name: faulty[each][0] / sound[each][0] for each in sound if each.statistic in ("level", "rms")}
    assert ratios["horizontal_level"] == pytest.approx(1, abs=0.15)
    assert ratios["horizontal_rms"] > 1.5


def test_noise_that_rises_on_a_machine_without_vanes_is_the_bearings():
    t, rng = np.arange(8192) / 12800, np.random.default_rng(0)
    values = [0.05 * np.sin(2 * np.pi * 24.7 * t) + rng.normal(0, size, len(t)) for size in np.geomspace(0.05, 0.3, 12)]
    signs = signs_of(lifeleft.History.from_arrays(values, rate_hz=12800, interval_s=86400, rpm=1500))
    assert not signs.excuse.any()
    assert not signs.machine.any()


@pytest.fixture(scope="module")
def loose_and_damaged():
    history = pump(2, machine_fault="looseness", bearing_fault="inner_race")
    return measure(history).indicators, history.log["rpm"]


@given(st.sets(st.integers(1, 15)), st.sets(st.integers(0, 15), max_size=4), st.sets(st.integers(0, 15), max_size=2))
def test_a_watch_gives_the_same_in_any_batches_and_after_a_dump(loose_and_damaged, cuts, unusable, renewed):
    indicators, rpm = loose_and_damaged
    usable, anew = ~np.isin(range(16), list(unusable)), np.isin(range(16), list(renewed))
    whole, watch, parts = Watch().update(indicators, rpm, usable, anew), Watch(), []
    for rows in np.split(np.arange(16), sorted(cuts)):
        parts.append(
            watch.update({each: v[rows] for each, v in indicators.items()}, rpm[rows], usable[rows], anew[rows])
        )
        dumped, watch = json.dumps(watch.dump(), allow_nan=False), Watch()
        watch.restore(json.loads(dumped))
    np.testing.assert_array_equal(np.hstack(parts), whole)
    assert (whole.machine & MachineFault.LOOSENESS).any()
    assert BearingSign.INNER_RACE in whole.bearing


def test_ims_shows_its_outer_race_before_its_level_moves(data):
    life = lifeleft.read(data / "ims/2nd_test")
    assert not bearing_evidence(measure(life[:500:4]).indicators, 125).any()
    assert np.mean(bearing_evidence(measure(life[545:595]).indicators, 50) == BearingSign.OUTER_RACE) > 0.8


@pytest.mark.parametrize("name", ["Bearing1_3", "Bearing2_2"])
def test_femtos_early_life_shows_nothing_and_its_noise_is_never_excused(data, name):
    life = lifeleft.read(data / "femto" / name)[::12]
    signs = signs_of(life)
    assert not signs.bearing[: len(life) // 4].any()
    assert not signs.excuse.any()

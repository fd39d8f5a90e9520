"""Naming a bearing's damaged part."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lifeleft
from lifeleft.data.geometry import CATALOGUE, FaultOrders, Geometry, has_rollers
from lifeleft.data.history import Asset
from lifeleft.diagnosis import FAULTS
from lifeleft.simulation.bearings import write_simulated
from lifeleft.simulation.machines import KINDS, simulate_pump


def blind(history, speed_error=0.0):
    """With no geometry, and the speed off by a share."""
    log = history.log.copy()
    log["rpm"] *= 1 + speed_error
    return replace(history, log=log, asset=Asset())


def named(history, row=None):
    return lifeleft.diagnose(history if row is None else history[row : row + 1]).fault


def one_recording(values, rate_hz=12800, **options):
    return lifeleft.History.from_arrays([values], rate_hz=rate_hz, interval_s=1, **options)


def impacts(hz, seed=0, rate_hz=12800, samples=16384):
    """Exactly periodic, in noise."""
    t = np.arange(samples) / rate_hz
    since = t % (1 / hz)
    return np.exp(-900 * since) * np.sin(2 * np.pi * 3000 * since) + np.random.default_rng(seed).normal(0, 0.1, samples)


def shaft(hz, rate_hz=12800, samples=16384):
    return sum(0.05 / order * np.sin(2 * np.pi * order * hz * np.arange(samples) / rate_hz) for order in (1, 2))


def test_fault_orders_equal_those_that_cwru_publishes():
    assert list(CATALOGUE["6205"].orders.values()) == pytest.approx([3.5848, 5.4152, 4.7135, 0.39828], rel=1e-3)


@pytest.mark.parametrize("text", ["3.585,5.415", "3.585,5.415,2.357", "3.585,5.415,4.713,0.398"])
def test_orders_give_every_part_however_the_maker_lists_them(text):
    assert FaultOrders.parse(text).orders == pytest.approx(CATALOGUE["6205"].orders, rel=2e-3)


def test_designations_match_whole_and_tell_rollers():
    assert {Geometry.named(name) for name in ("6205", "SKF 6205-2RS", "6205ZZ", "62052RS")} == {CATALOGUE["6205"]}
    assert Geometry.named("Rexnord za 2115") == CATALOGUE["ZA-2115"]
    assert {Geometry.named(name) for name in ("36205", "62050", "6312", "NU 316", "22220")} == {None}
    assert all(has_rollers(None, name) for name in ("NU 316", "nj2210", "22220 E", "SKF 32212", "230/500", "C 2220"))
    assert not any(has_rollers(None, name) for name in ("6312", "2205", "3205 A", "36205", "SN 6205", "UC205", None))
    assert (
        Geometry.parse("14,22,127,rollers") == Geometry.parse("14,22,127,0,Rollers") == Geometry(14, 22, 127, 0, True)
    )


@pytest.mark.parametrize("fault", FAULTS[:3])
@pytest.mark.parametrize("speed_error", [-0.05, 0, 0.05])
def test_simulated_faults_are_named_despite_a_speed_error_and_a_spike(fault, speed_error):
    life = lifeleft.simulate(1, fault=fault, samples=16384, rpm=1500)
    for row, wanted in ((0, "none"), (len(life) - 15, fault)):
        values = life.waveform(row).values
        values[0, 5000] = 60
        for bearing in ("6205", "6312"):
            found = lifeleft.diagnose(one_recording(values, rpm=1500 * (1 + speed_error), bearing=bearing))
            assert (found.fault, found.probable) == (wanted, bearing == "6312" and wanted != "none")


@given(st.floats(-0.05, 0.05), st.integers(0, 1000))
def test_the_speed_is_refined(speed_error, seed):
    found = lifeleft.diagnose(simulate_pump(seed, rpm=1477, speed_error=speed_error, recordings=1))
    assert (found.fault, found.speed_from, found.machine_faults) == ("none", "signal", [])
    assert found.rpm == pytest.approx(1477, rel=0.008)  # each recording's speed scatters by 0.2%


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("fault", FAULTS[:3])
def test_every_kind_of_measurement_names_the_part(kind, fault):
    pump = simulate_pump(4, bearing_fault=fault, kind=kind, recordings=12, speed_error=0.03)
    assert named(pump) == named(blind(pump)) == fault


@pytest.mark.parametrize("tachometer", [True, False])
@pytest.mark.parametrize("fault", FAULTS[:3])
def test_a_run_up_within_the_recording(fault, tachometer):
    pump = simulate_pump(5, bearing_fault=fault, run_up=0.3, tachometer=tachometer, samples=25600, rpm=1500)[-8:-7]
    found = lifeleft.diagnose(blind(pump, np.nan if tachometer else -0.13))  # no speed, or that at the start
    assert (found.fault, found.speed_from) == (fault, "tachometer" if tachometer else "signal")
    assert (found.rpm, found.speed_change) == (pytest.approx(1500, rel=0.01), pytest.approx(0.26, abs=0.03))


def test_each_recording_is_read_at_its_own_speed():
    assert named(lifeleft.simulate(2, fault="inner_race", speed_wander=0.3, samples=8192)) == "inner_race"


@pytest.mark.parametrize(
    ("hz", "wanted"), [(88.6, "outer_race"), (4 * 24.7, "none"), (7 * 24.7, "none"), (100, "none")]
)
def test_impacts_at_whole_orders_or_from_the_mains_are_no_bearings(hz, wanted):
    assert named(one_recording(impacts(hz) + shaft(24.7), rpm=1500)) == wanted


def test_impacts_that_stay_put_when_the_speed_changes_are_no_bearings():
    def pump(order):
        speeds = [24.7, 23.1, 26.3, 24.2, 25.6, 22.4]
        recordings = [
            lifeleft.Recording(3600.0 * row, impacts(order * hz or 83, row) + shaft(hz), rate_hz=12800, rpm=60 * hz)
            for row, hz in enumerate(speeds)
        ]
        return lifeleft.History.from_recordings(recordings)

    assert named(pump(order=3.36)) == "outer_race"
    assert named(pump(order=0)) == "none"
    assert lifeleft.predict(pump(order=0))[0].answer.state not in ("degrading", "critical")


def test_a_family_that_fits_no_part_is_inconclusive():
    found = lifeleft.diagnose(one_recording(impacts(6.5 * 24.7 + 3) + shaft(24.7), rpm=1482, bearing="6205"))
    assert found.fault == "inconclusive"
    assert found.evidence["bearing_family"].found_hz == pytest.approx(163.55, abs=0.2)
    assert found.evidence["outer_race"].expected_hz == pytest.approx(88.5, abs=0.2)


@pytest.mark.parametrize(
    ("history", "why"),
    [
        (lifeleft.simulate(2, samples=256), "too few turns"),
        (lifeleft.simulate(2, rate_hz=500), "sample rate"),
        (simulate_pump(kind="spectrum", samples=512, rpm=1500, recordings=2), "too far apart"),
    ],
)
def test_what_cannot_show_a_fault_is_inconclusive(history, why):
    found = lifeleft.diagnose(history)
    assert found.fault == "inconclusive"
    assert why in found.reason


def test_the_command_needs_only_a_designation(run, tmp_path):
    write_simulated(
        blind(simulate_pump(1, machine_fault="unbalance", bearing_fault="outer_race", recordings=8)), tmp_path
    )
    found = json.loads(run("diagnose", tmp_path, "--bearing", "NU 316", "--json").stdout)
    assert (found["fault"], found["probable"], found["machine_faults"]) == ("outer_race", True, ["unbalance"])
    assert "outer race (probable); the machine shows unbalance" in run("diagnose", tmp_path).stdout
    found = json.loads(run("diagnose", tmp_path, "--orders", "3.585,5.415", "--json").stdout)
    assert (found["fault"], found["probable"]) == ("outer_race", False)


@pytest.mark.parametrize("options", [("--rpm", 1797, "--bearing", "6205"), ("--rpm", 1851), ("--rpm", 1743)])
def test_cwru(data, run, options):
    lines = run("diagnose", data / "cwru", *options, "--json").stdout.splitlines()
    found = {each["name"]: each["fault"] for each in map(json.loads, lines)}
    assert found.pop("Normal_0") == "none"
    assert len(found) == 15
    for name, fault in found.items():
        right = {"I": "inner_race", "O": "outer_race", "B": "rolling_element"}[name[0]]
        if (name[0] != "B" and name[2:5] in ("007", "021")) or name == "IR014_0":
            assert fault == right, name
        elif name != "IR028_0":
            assert fault in (right, "inconclusive", "none"), name
    assert list(found.values()).count("rolling_element") >= (3 if "6205" in options else 2)


@pytest.mark.parametrize("name", ["Bearing1_1", "Bearing1_2", "Bearing1_3"])
def test_xjtu(data, name):
    life = lifeleft.read(data / "xjtu" / name)
    late = round(0.85 * len(life))
    for each in (life, blind(life, 0.03)):
        assert [named(each, 0), named(each, late - 1), named(each, len(life) - 8)] == ["none", *["outer_race"] * 2]


def test_ims_test_2(data):
    life = lifeleft.read(data / "ims/2nd_test")
    assert {named(life, row) for row in range(0, 499, 24)} == {"none"}
    for each in (life, blind(life, 0.03), blind(life, -0.03)):
        faults = [named(each, row) for row in range(544, 982, 18)]
        assert set(faults) <= {"outer_race", "inconclusive", "none"}
        assert faults.count("outer_race") >= 0.9 * len(faults)
    assert named(life) == "outer_race"

import json

import numpy as np
import pytest

import lifeleft
from lifeleft.data.geometry import CATALOGUE
from lifeleft.diagnosis import FAULTS, diagnose_waveform
from lifeleft.diagnosis.verdict import velocity_rms_mm_s


def test_fault_orders_equal_those_that_cwru_publishes():
    assert list(CATALOGUE["6205"].orders.values()) == pytest.approx([3.5848, 5.4152, 4.7135, 0.39828], rel=1e-3)


def test_velocity_of_a_tone():
    t = np.arange(20000) / 10000
    x = 1 + np.sin(2 * np.pi * 100 * t) + np.sin(2 * np.pi * 3000 * t) + np.sin(2 * np.pi * 2 * t)
    assert velocity_rms_mm_s(x, 10000) == pytest.approx(9806.65 / (2 * np.pi * 100) / 2**0.5, rel=1e-2)


@pytest.mark.parametrize("fault", FAULTS[:3])
@pytest.mark.parametrize("speed_error", [0.98, 1, 1.02])
def test_simulated_faults_are_named_despite_a_speed_error_and_a_spike(fault, speed_error):
    life = lifeleft.simulate(1, fault=fault, samples=16384, rpm=1500)
    for source, wanted in ((life.sources[0], "none"), (life.sources[-15], fault)):
        (waveform,) = source()
        waveform.values[0, 5000] = 60
        assert diagnose_waveform(waveform, 1500 * speed_error, life.asset.geometry).fault == wanted


def test_each_recording_is_read_at_its_own_speed():
    assert (
        lifeleft.diagnose(lifeleft.simulate(2, fault="inner_race", speed_wander=0.3, samples=8192)).fault
        == "inner_race"
    )


def test_too_short_a_recording_is_inconclusive():
    assert lifeleft.diagnose(lifeleft.simulate(2, samples=256)).fault == "inconclusive"


def test_cwru(data, run):
    lines = run("diagnose", data / "cwru", "--rpm", 1797, "--bearing", "6205", "--json").stdout.splitlines()
    found = {each["name"]: each["fault"] for each in map(json.loads, lines)}
    assert found.pop("Normal_0") == "none"
    assert len(found) == 15
    for name, fault in found.items():
        right = {"I": "inner_race", "O": "outer_race", "B": "rolling_element"}[name[0]]
        if (name[0] != "B" and name[2:5] in ("007", "021")) or name == "IR014_0":
            assert fault == right, name
        elif "028" not in name:
            assert fault in (right, "inconclusive", "none"), name


@pytest.mark.parametrize("name", ["Bearing1_1", "Bearing1_2", "Bearing1_3"])
def test_xjtu(data, name):
    life = lifeleft.read(data / "xjtu" / name)
    late = round(0.85 * len(life))
    assert [lifeleft.diagnose(part).fault for part in (life[:1], life[late - 1 : late], life[:late])] == [
        "none",
        "outer_race",
        "outer_race",
    ]


def test_ims_test_2(data):
    life = lifeleft.read(data / "ims/2nd_test")
    assert {lifeleft.diagnose(life[row : row + 1]).fault for row in range(0, 499, 6)} == {"none"}
    assert {lifeleft.diagnose(life[row : row + 1]).fault for row in (*range(544, 982, 6), 981)} == {"outer_race"}
    assert lifeleft.diagnose(life).fault == "outer_race"

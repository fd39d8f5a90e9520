"""The indicators that come from a recording's spectrum, against signals whose lines are known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lifeleft
from lifeleft.features import measure
from lifeleft.simulation.machines import simulate_pump

RATE_HZ = 12800


def tone(hz, mm_s, seconds, phase=0.0):
    """In g, with this RMS velocity."""
    t = np.arange(round(seconds * RATE_HZ)) / RATE_HZ
    return 2**0.5 * mm_s * 2 * np.pi * hz / 9806.65 * np.sin(2 * np.pi * hz * t + phase)


def indicators(values, **options):
    history = lifeleft.History.from_arrays([values], rate_hz=RATE_HZ, interval_s=1, **options)
    return {each.name.removeprefix("1_"): found[0] for each, found in measure(history).indicators.items()}


@given(st.floats(24, 900), st.floats(0.16, 2), st.floats(0, 7))
def test_the_velocity_of_a_tone(hz, seconds, phase):
    assert indicators(1 + tone(hz, 3, seconds, phase) + tone(3000, 1, seconds))["velocity_rms"] == pytest.approx(
        3, rel=0.04
    )


def test_too_short_a_recording_has_no_velocity():
    assert "velocity_rms" not in indicators(tone(30, 3, 0.1), rpm=1800)


def test_orders_are_measured_at_the_refined_speed_and_left_out_of_the_level():
    noise = np.random.default_rng(0).normal(0, 0.02, RATE_HZ)
    lines = {1: 6, 2: 2, 7: 1.5, 31: 1}
    found = indicators(noise + sum(tone(24.6 * order, mm_s, 1) for order, mm_s in lines.items()), rpm=1530)
    assert [found[f"velocity_{name}"] for name in ("1x", "2x", "vane_pass")] == pytest.approx([6, 2, 1.5], rel=0.02)
    assert found["gear_mesh"] == pytest.approx(tone(24.6 * 31, 1, 1).std(), rel=0.02)
    assert found["level"] == pytest.approx(0.02, rel=0.1)
    assert found["rms"] > 0.4


def test_lines_between_the_orders_stay_in_the_level():
    noise, lines = np.random.default_rng(0).normal(0, 0.02, RATE_HZ), sum(tone(88.3 * k, 1, 1, k) for k in (1, 2, 3))
    found = indicators(noise + tone(24.6, 6, 1) + lines, rpm=1500)
    assert found["band_10_250_hz"] == pytest.approx((tone(88.3, 1, 1) + tone(176.6, 1, 1)).std(), rel=0.05)


@pytest.mark.parametrize("kind", ["velocity waveform", "spectrum", "velocity spectrum"])
def test_every_kind_of_measurement_gives_the_same_indicators(kind):
    waveform, other = (measure(simulate_pump(1, recordings=1, kind=each)).indicators for each in ("waveform", kind))
    wanted = ("axial_velocity_rms", "axial_velocity_1x", "axial_velocity_vane_pass", "axial_band_2000_4000_hz")
    assert len(chosen := [each for each in waveform if each.name in wanted]) == len(wanted)
    assert [other[each][0] for each in chosen] == pytest.approx([waveform[each][0] for each in chosen], rel=0.05)


def test_stray_spikes_leave_the_impulsiveness_alone():
    noise = np.random.default_rng(0).normal(size=4096)
    noise[[100, 1500, 3900]] = 40
    found = indicators(noise)
    assert found["kurtosis"] > 100
    assert found["impulsiveness"] == pytest.approx(3, abs=0.4)

"""Order tracking, against signals whose angle is known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lifeleft import dsp
from lifeleft.dsp.lines import find_lines, hann_power, noise_floor
from lifeleft.errors import InputError

RATE_HZ = 4096
T = np.arange(3 * RATE_HZ) / RATE_HZ
PROFILES = {"up": 20 * T + T**2, "down": 26 * T - T**2, "settling": 26 * T + 12 * np.expm1(-T / 2)}


def pulses_of(turns):
    return np.interp(np.arange(1, turns[-1]), turns, T)


def test_tracking_equals_the_signal_sampled_in_angle():
    turns = PROFILES["up"]
    tracked, per_turn = dsp.order_track(np.sin(2 * np.pi * 50 * turns), turns)  # up to 63% of the highest frequency
    np.testing.assert_allclose(tracked[8:-8], np.sin(2 * np.pi * 50 * np.arange(len(T)) / per_turn)[8:-8], atol=0.01)


@pytest.mark.parametrize("profile", PROFILES)
def test_the_angle_from_a_noisy_tachometer_with_a_missed_and_a_false_pulse(profile):
    turns = PROFILES[profile]
    signal = ((turns % 1 < 0.2) & (turns // 1 != 30)) + np.random.default_rng(0).normal(0, 0.03, len(T))
    signal[np.searchsorted(turns, 45.3)] = 1
    found = dsp.turns_from_pulses(dsp.tachometer_pulses(signal, rate_hz=RATE_HZ), samples=len(T), rate_hz=RATE_HZ)
    assert np.abs(found - turns).max() < 0.03


@pytest.mark.parametrize("profile", PROFILES)
def test_the_angle_from_the_signal(profile):
    turns, noise = PROFILES[profile], np.random.default_rng(0).normal(size=len(T))
    signal = noise + sum(0.5 * np.sin(2 * np.pi * order * turns + order) for order in (1, 2, 7))
    tracked, per_turn = dsp.order_track(signal, dsp.turns_from_signal(signal, rate_hz=RATE_HZ, rpm=1250))
    power = hann_power(np.fft.rfft(tracked.astype(np.float32), norm="forward"))
    lines = find_lines(power, noise_floor(power), per_turn / len(T), 50.0, 0.02)
    assert lines["hz"] == pytest.approx([1, 2, 7], rel=0.003)
    assert lines["amplitude"] == pytest.approx(0.5 / 2**0.5, rel=0.15)


def test_a_steady_speed_is_left_steady():
    signal = np.random.default_rng(0).normal(size=len(T)) + np.sin(2 * np.pi * 24.6 * T)
    steps = np.diff(dsp.turns_from_signal(signal, rate_hz=RATE_HZ, rpm=1500))
    np.testing.assert_allclose(steps * RATE_HZ, 24.6, rtol=1e-3)


def test_an_angle_that_does_not_rise_is_refused():
    with pytest.raises(InputError, match="rising angle"):
        dsp.order_track(T, -T)
    with pytest.raises(InputError, match="must rise"):
        dsp.turns_from_pulses(pulses_of(PROFILES["up"])[::-1], samples=10, rate_hz=RATE_HZ)


@given(st.floats(20, 2000), st.integers(0, 100))
def test_a_line_is_placed_within_its_stated_error(hz, seed):
    signal = np.random.default_rng(seed).normal(size=len(T)) + 2**0.5 * np.sin(2 * np.pi * hz * T)
    power = hann_power(np.fft.rfft(signal.astype(np.float32), norm="forward"))
    floor = noise_floor(power)
    (line,) = find_lines(power, floor, 1 / 3, 50.0, 0.02)
    assert abs(line["hz"] - hz) < 3 * line["error_hz"]
    assert line["amplitude"] == pytest.approx(1, rel=0.06)
    assert floor.mean() == pytest.approx(1.5 * 2 / len(T), rel=0.1)

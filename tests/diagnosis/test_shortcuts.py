"""The quick ways give what the plain ways give."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lifeleft.dsp.kurtosis import band_kurtosis
from lifeleft.dsp.lines import LINE, line_at
from lifeleft.features import measure
from lifeleft.simulation.machines import simulate_pump
from lifeleft.workflows.diagnosing import diagnosis_of


@pytest.mark.parametrize("kind", ["waveform", "velocity spectrum"])
def test_indicators_at_hand_give_the_same_diagnosis(kind):
    pump = simulate_pump(1, kind=kind, recordings=20, machine_fault="unbalance", bearing_fault="outer_race")
    usable = np.arange(20) % 6 != 0
    anew, at_hand = diagnosis_of(pump, usable), diagnosis_of(pump, usable, measure(pump).indicators)
    assert anew.machine_faults
    assert (at_hand.fault, at_hand.reason, at_hand.row) == (anew.fault, anew.reason, anew.row)
    assert at_hand.machine_evidence == anew.machine_evidence
    assert at_hand.velocity_rms_mm_s == pytest.approx(anew.velocity_rms_mm_s)


@given(st.sets(st.integers(1, 40)), st.integers(1, 40))
def test_a_line_is_found_wherever_it_stands(places, sought):
    places = sorted(places)
    lines = np.array([(hz, 0.01, 1, 10, hz) for hz in places], LINE)
    assert line_at(lines, float(sought), 0.0, 1.0) == (places.index(sought) if sought in places else -1)


def test_a_bands_kurtosis_is_the_same_however_quiet_it_is():
    noise = np.random.default_rng(0).exponential(size=16384).astype(np.float32)
    assert abs(band_kurtosis(noise)) < 0.1
    assert band_kurtosis(noise * np.float32(1e-18)) == pytest.approx(band_kurtosis(noise), abs=1e-5)

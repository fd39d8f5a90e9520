from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lifeleft
from lifeleft import dsp
from lifeleft.evaluation.illustrations import impacts_and_tone
from tests import oracles

IMPACTS, TONE = impacts_and_tone()
SIGNAL = (IMPACTS + TONE) / (IMPACTS + TONE).std()
TEXTBOOK = {"mu": 0.5, "relaxation": 1, "iterations": 100, "dtype": np.float64}


def test_subband_lengths_and_norms():
    high, low = ([len(band) for band in dsp.tqwt(SIGNAL, q=q, levels=levels)] for q, levels in ((3, 27), (1, 7)))
    assert high[:3] + high[-3:] == [2048, 1706, 1422, 22, 18, 30]
    assert low == [4096, 2730, 1820, 1214, 810, 540, 360, 240]
    assert [dsp.max_tqwt_levels(4096, q=q) for q in (3, 1)] == [30, 15]
    norms = dsp.wavelet_norms(4096, q=3, levels=27)
    np.testing.assert_allclose(norms, oracles.Tqwt(4096, 3, 3, 27).norms, rtol=1e-10)
    assert norms[0] == pytest.approx(0.81640, abs=1e-5)
    assert high @ norms**2 == pytest.approx(4096)


def test_tqwt_equals_the_filter_bank():
    for ours, theirs in zip(
        dsp.tqwt(SIGNAL, q=3, levels=27), oracles.Tqwt(4096, 3, 3, 27).analyse(SIGNAL), strict=True
    ):
        np.testing.assert_allclose(ours, theirs, atol=1e-12)


@given(st.integers(2, 900), st.floats(1, 5), st.floats(2.5, 5))
def test_tqwt_inverts_and_keeps_energy(samples, q, redundancy):
    x = np.random.default_rng(samples).standard_normal(samples)
    bands = dsp.tqwt(x, q=q, redundancy=redundancy)
    np.testing.assert_allclose(dsp.inverse_tqwt(bands, samples=samples, q=q, redundancy=redundancy), x, atol=1e-12)
    assert sum(band @ band for band in bands) == pytest.approx(x @ x, rel=1e-12)


def test_the_textbook_iteration_equals_the_oracle():
    high, low, cost = oracles.dual_q(SIGNAL, oracles.dual_q_frames(4096))
    ours = dsp.resonance_split(SIGNAL, **TEXTBOOK)
    np.testing.assert_allclose([ours.high, ours.low], [high, low], atol=1e-9)
    assert ours.cost == pytest.approx(cost) == pytest.approx(321.9, abs=0.05)
    assert dsp.resonance_split(SIGNAL, **TEXTBOOK | {"iterations": 1000}).cost == pytest.approx(318.2, abs=0.05)


def test_the_defaults_separate_the_simulated_signal():
    split = dsp.resonance_split(SIGNAL)
    assert split.cost == pytest.approx(321.9, rel=5e-3)
    assert np.corrcoef(split.high, TONE)[0, 1] == pytest.approx(0.995, abs=0.01)
    assert np.corrcoef(split.low, IMPACTS)[0, 1] == pytest.approx(0.944, abs=0.01)
    hz, spectrum = dsp.envelope_spectrum(split.low, rate_hz=8192)
    assert hz[spectrum.argmax()] == 40


@pytest.mark.parametrize("name", ["xjtu/Bearing1_2", "femto/Bearing1_1", "ims/2nd_test", "cwru/Normal_0"])
def test_the_defaults_agree_with_the_textbook_on_real_windows(data, name):
    sources = lifeleft.read(data / name).sources
    windows = dsp.standardise([source()[0].values[0, :4096] for source in sources[:: max(1, len(sources) // 4)]])
    for ours, theirs in zip(dsp.resonance_split(windows)[:2], dsp.resonance_split(windows, **TEXTBOOK), strict=False):
        assert (np.linalg.norm(ours - theirs, axis=1) < 0.02 * np.linalg.norm(theirs, axis=1)).all()


@given(st.integers(2, 600), st.integers(-30, 30))
def test_any_length_and_unit(samples, exponent):
    x = np.random.default_rng(samples).standard_normal(samples)
    plain = dsp.resonance_split(x, iterations=5)
    np.testing.assert_allclose(
        dsp.resonance_split(x * 2.0**exponent, iterations=5).low / 2.0**exponent, plain.low, atol=1e-5
    )
    assert not dsp.resonance_split(np.full(samples, 2.0), iterations=5).low.any()


def test_a_model_of_format_1_keeps_the_split_that_it_was_trained_on():
    features = lifeleft.load(Path(__file__).parents[1] / "stored/model-1-macnn.lifeleft").network.recipe.features
    waveforms = np.random.default_rng(0).normal(size=(1, 1, 512))
    released = [2.987179, 3.102904, 3.103501, 3.141222]
    assert features.rows(waveforms)[0, 0, :4] == pytest.approx(released, abs=1e-5)
    assert replace(features, padded=False).rows(waveforms)[0, 0, :4] != pytest.approx(released, abs=1e-3)

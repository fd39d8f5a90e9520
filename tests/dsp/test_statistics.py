import antropy
import numpy as np
import ordpy
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lifeleft
from lifeleft import dsp
from tests import oracles

NOISE = np.random.default_rng(0).standard_normal(8192)


@given(st.integers(200, 3000), st.integers(-20, 20))
def test_features_equal_the_oracle(samples, exponent):
    rng = np.random.default_rng(samples)
    x = (rng.standard_t(4, (2, samples)) + rng.normal()) * 10.0**exponent
    np.testing.assert_allclose(dsp.mixed_features(x, rate_hz=1000), oracles.mixed_features(x, 1000), rtol=2e-3)


def test_features_equal_the_oracle_on_real_recordings(data):
    x = np.array([source()[0].values for source in lifeleft.read(data / "femto/Bearing1_4").sources[::200]])
    np.testing.assert_allclose(
        dsp.mixed_features(x, rate_hz=25600), oracles.mixed_features(x.astype(float), 25600), rtol=1e-2, atol=1e-6
    )


def test_features_of_a_sine():
    f = dsp.mixed_features(np.sin(2 * np.pi * 8 * np.arange(4096) / 4096), rate_hz=4096)
    assert f[[8, 13, 14, 15, 17]] == pytest.approx([1.5, 1.1107, 1.4142, 1.5708, 8], abs=1e-3)
    assert f[[22, 24]] == pytest.approx(0, abs=1e-6)


def test_entropies_equal_antropy():
    f = dsp.mixed_features(NOISE, rate_hz=1)
    assert f[22] == pytest.approx(antropy.spectral_entropy(NOISE, 1, method="fft") * np.log(2), rel=1e-5)
    assert f[23] == pytest.approx(antropy.svd_entropy(NOISE, order=32) * np.log(2), rel=1e-5)
    assert f[24] == pytest.approx(np.log(8), abs=0.01)


@pytest.mark.parametrize("x", [np.zeros(300), np.full(77, 2.5), NOISE[:17]])
def test_features_are_finite_on_flat_and_short_signals(x):
    assert np.isfinite(dsp.mixed_features(x, rate_hz=100)).all()


def test_spectral_kurtosis():
    assert dsp.spectral_kurtosis(np.sin(2 * np.pi * 16 * np.arange(4096) / 128))[16] == pytest.approx(-1, abs=1e-3)
    assert abs(dsp.spectral_kurtosis(NOISE)[2:63].mean()) < 0.1
    assert dsp.spectral_kurtosis(NOISE + 60 * (np.arange(8192) % 1000 == 500))[2:63].min() > 1


@given(st.integers(2, 8), st.integers(1, 3), st.integers(0, 2), st.integers(600, 900))
def test_permutation_entropy_equals_ordpy_with_ties(order, delay, decimals, samples):
    x = NOISE[:samples].round(decimals)
    theirs = [
        ordpy.permutation_entropy(y, dx=order, taux=delay, normalized=False, base="e")
        for y in oracles.coarse_grained(x, 26)
    ]
    np.testing.assert_allclose(dsp.multiscale_permutation_entropy(x, order, 26, delay=delay), theirs, atol=1e-10)


def test_permutation_entropy_of_known_series():
    assert dsp.permutation_entropy([4, 7, 9, 10, 6, 11, 3], order=3) / np.log(2) == pytest.approx(1.5219, abs=1e-4)
    assert dsp.permutation_entropy(np.arange(99)) == pytest.approx(0, abs=1e-12)
    assert dsp.permutation_entropy(np.exp(NOISE)) == pytest.approx(antropy.perm_entropy(NOISE, 4) * np.log(2))


@given(st.integers(1, 500), st.integers(1, 200))
def test_windows_drop_no_sample(samples, size):
    assert set(dsp.windows(np.arange(samples), size=size).ravel()) == set(range(samples))


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: dsp.vmd([1.0, np.nan, 2]), "NaN"),
        (lambda: dsp.vmd(NOISE, 0), "positive"),
        (lambda: dsp.vmd(NOISE, init="middle"), "init"),
        (lambda: dsp.vmd(NOISE * 1j), "real numbers"),
        (lambda: dsp.tqwt(NOISE[:4096], q=3, levels=31), "0 to 30 levels"),
        (lambda: dsp.multiscale_permutation_entropy(NOISE[:20]), "at least 48 samples"),
        (lambda: dsp.permutation_entropy(NOISE, order=9), "order"),
        (lambda: dsp.resonance_split(NOISE, relaxation=2), "relaxation"),
    ],
)
def test_bad_arguments_are_named(call, words):
    with pytest.raises(lifeleft.InputError, match=words):
        call()

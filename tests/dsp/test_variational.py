import numpy as np
import pytest
import scipy.signal
import vmdpy
from hypothesis import given
from hypothesis import strategies as st

import lifeleft
from lifeleft import dsp

T = np.arange(1, 1001) / 1000
TONES = np.cos(2 * np.pi * 2 * T) + np.cos(2 * np.pi * 24 * T) / 4 + np.cos(2 * np.pi * 288 * T) / 16


def relative(ours, theirs):
    return np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)


@pytest.mark.parametrize(
    ("tau", "dc", "init"), [(0, False, "uniform"), (0.1, False, "uniform"), (0, True, "uniform"), (0, False, "zero")]
)
def test_equals_vmdpy(tau, dc, init):
    x = TONES / TONES.std()
    modes, _, centres = vmdpy.VMD(x, 2000, tau, 3, dc, int(init == "uniform"), 1e-7)
    ours = dsp.vmd(x, 3, 2000, tau=tau, dc=dc, init=init, dtype=np.float64)
    assert ours.modes.dtype == np.float64
    assert relative(ours.modes, modes[np.argsort(centres[-1])]) < (1e-3 if tau else 1e-4)


def test_finds_the_tones_and_says_whether_it_converged():
    found = dsp.vmd(TONES, 3, 2000)
    assert found.centres * 1000 == pytest.approx([2, 24, 288], abs=0.1)
    assert found.converged
    assert not dsp.vmd(TONES, 3, 2000, max_sweeps=2).converged


def test_float32_holds_on_a_real_recording(data):
    x = lifeleft.read(data / "xjtu/Bearing1_1").sources[100]()[0].values[0, :4096]
    x = x / x.std()
    modes, _, centres = vmdpy.VMD(x.astype(float), 2338, 0, 10, 0, 1, 1e-7)
    assert relative(dsp.vmd(x, 10, 2338).modes, modes[np.argsort(centres[-1])]) < 1e-2


@pytest.mark.parametrize("name", ["femto/Bearing2_4", "xjtu/Bearing1_3", "ims/2nd_test", "cwru/Normal_0"])
def test_the_nodes_stand_for_every_bin_of_real_recordings(data, name):
    sources = lifeleft.read(data / name).sources
    for source in sources[:: max(1, len(sources) // 4)]:
        x = source()[0].values[0]
        assert relative(dsp.vmd(x).modes, dsp.vmd(x, dtype=np.float64).modes) < 2e-3


@pytest.mark.parametrize("options", [{}, {"n_modes": 4}, {"alpha": 50}, {"alpha": 1e5}, {"tau": 0.1, "dc": True}])
@pytest.mark.parametrize(("noise", "offset"), [(1, 0), (1e-3, 0), (1, 1000)])
def test_the_nodes_give_way_where_modes_crowd_round_a_line(options, noise, offset):
    rng = np.random.default_rng(0)
    x = np.cos(rng.uniform(0, 3, (3, 1)) * np.arange(5003)).sum(axis=0) + rng.normal(offset, noise, 5003)
    assert relative(dsp.vmd(x, **options).modes, dsp.vmd(x, dtype=np.float64, **options).modes) < 2e-3


@given(st.integers(2, 400), st.integers(-60, 60))
def test_any_length_and_unit(samples, exponent):
    x = np.random.default_rng(samples).standard_normal((2, samples))
    plain, scaled = dsp.vmd(x, 3, 500), dsp.vmd(x * 2.0 ** (3 * exponent), 3, 500)
    np.testing.assert_allclose(plain.modes.sum(axis=1) + plain.residual, x, atol=1e-5)
    np.testing.assert_allclose(scaled.modes.astype(float) / 2.0 ** (3 * exponent), plain.modes, atol=1e-4)
    np.testing.assert_array_equal(dsp.vmd(x[1], 3, 500).modes, plain.modes[1])


@pytest.mark.parametrize("level", [0, 3.5])
def test_a_constant_is_its_own_first_mode(level):
    np.testing.assert_allclose(dsp.vmd_denoise(np.full(101, level)), level, atol=1e-4)


def test_reconstruction_keeps_the_modes_that_correlate():
    x = np.random.default_rng(0).standard_normal(1000) * 0.02 + TONES
    modes = dsp.vmd(x, 5, 2000).modes
    rho = np.array([np.corrcoef(mode, x)[0, 1] for mode in modes])
    kept = rho > rho.std(ddof=1)
    assert 0 < kept.sum() < 5
    np.testing.assert_allclose(dsp.reconstruct(x, modes), modes[kept].sum(axis=0), atol=1e-5)


@pytest.mark.parametrize("samples", [500, 501])
def test_envelope_equals_scipy(samples):
    x = np.random.default_rng(0).standard_normal(samples)
    np.testing.assert_allclose(dsp.envelope(x), np.abs(scipy.signal.hilbert(x)), atol=1e-12)


def test_envelope_entropy_of_a_tone():
    assert dsp.envelope_entropy(7 * np.sin(2 * np.pi * 50 * T)) == pytest.approx(3)


def test_beetles_on_a_shifted_sphere():
    trials = []

    def sphere(position):
        trials.append(position.copy())
        return ((position - [3, -2]) ** 2).sum()

    found = dsp.dung_beetle_search(sphere, [-10, -10], [10, 10])
    assert len(trials) == 30 * 21
    assert np.abs(trials).max() <= 10
    assert (np.diff(found.curve) <= 0).all()
    assert found.position == pytest.approx([3, -2], abs=0.05)
    assert dsp.dung_beetle_search(sphere, [-10, -10], [10, 10]).value == found.value


def test_the_search_does_as_well_as_a_grid():
    x = lifeleft.simulate(0, samples=512).sources[-5]()[0].values[0]
    grid = [
        dsp.envelope_entropy(dsp.vmd(x, k, alpha).modes).min() for k in range(3, 11) for alpha in range(100, 2501, 400)
    ]
    assert dsp.tune_vmd(x).entropy <= min(grid) + 0.1 * (np.median(grid) - min(grid))

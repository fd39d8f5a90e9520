import os
import tracemalloc
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import lifeleft
from lifeleft import dsp
from lifeleft.features import MixedFeatures, measure
from lifeleft.features.sets import AmplitudeFeatures


def test_indicators_of_a_known_signal():
    t = np.arange(25600) / 25600
    x = 5 + 0.3 * np.sin(2 * np.pi * 700 * t) + 0.4 * np.sin(2 * np.pi * 5000 * t)
    row = lifeleft.extract_features(lifeleft.History.from_arrays([x], rate_hz=25600, interval_s=1)).row(0, named=True)
    assert [row["rms"], row["band_500_1000_hz"], row["band_4000_8000_hz"]] == pytest.approx(
        np.array([0.5, 0.3, 0.4]) / 2**0.5, rel=1e-2
    )
    assert row["peak"] == pytest.approx(np.abs(x - 5).max(), rel=1e-4)


def test_amplitude_rows_are_named_for_what_they_hold():
    life = lifeleft.simulate(recordings=10, samples=512, channels=2)
    method = lifeleft.custom_method("amplitudes", features=AmplitudeFeatures())
    row, signal = lifeleft.extract_features(life, method).row(3, named=True), life.sources[3]()[0].values[1]
    assert row["2_rms"] == pytest.approx(np.sqrt(np.mean(signal**2)), rel=1e-5)
    assert row["2_log_rectified_mean"] == pytest.approx(np.log(np.abs(signal).mean()), rel=1e-5)


def test_rows_are_the_features_of_each_denoised_window_and_channel():
    history = lifeleft.simulate(0, recordings=3, samples=8192, channels=2)
    rows = measure(history, MixedFeatures(n_modes=4, alpha=900).prepared([history])).rows
    second_window = dsp.vmd_denoise(history.sources[1]()[0].values, 4, 900)[:, 4096:]
    assert rows.shape == (6, 58)
    np.testing.assert_allclose(rows[3], dsp.mixed_features(second_window, rate_hz=12800).ravel(), rtol=1e-4)


def test_the_cache_is_keyed_by_content_and_settings(monkeypatch, tmp_path):
    monkeypatch.setenv("LIFELEFT_CACHE", str(tmp_path))
    calls, real = [], MixedFeatures.rows
    monkeypatch.setattr(MixedFeatures, "rows", lambda self, stack: calls.append(1) or real(self, stack))

    def rows(seed, alpha):
        history = lifeleft.simulate(seed, recordings=3, samples=512)
        return measure(history, MixedFeatures(n_modes=3, alpha=alpha).prepared([history])).rows

    first = rows(0, 500)
    np.testing.assert_array_equal(rows(0, 500), first)
    assert len(calls) == 1
    next(Path(os.environ["LIFELEFT_CACHE"]).rglob("*.npy")).write_bytes(b"damaged")
    np.testing.assert_array_equal(rows(0, 500), first)
    rows(1, 500), rows(0, 600)
    assert len(calls) == 4


def test_memory_does_not_grow_with_the_raw_size():
    history = lifeleft.simulate(0, recordings=600, samples=32768, fault=None)
    measure(history[:2])
    tracemalloc.start()
    measure(history)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 600 * 32768 * 4 / 4


def test_jobs_change_nothing(fleet):
    with lifeleft.using(jobs=2):
        spread = lifeleft.extract_features(lifeleft.simulate(0, samples=8192))
    assert spread.equals(lifeleft.extract_features(lifeleft.simulate(0, samples=8192)))


def test_a_name_stays_text_in_a_spreadsheet(run, tmp_path):
    (tmp_path / "=cmd.csv").write_text("time_h,rms\n1,0.2\n2,0.3\n")
    run("features", tmp_path / "=cmd.csv", "--out", tmp_path / "out.csv")
    assert pl.read_csv(tmp_path / "out.csv")["history"][0] == "'=cmd"

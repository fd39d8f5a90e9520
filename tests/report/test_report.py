from dataclasses import replace

import numpy as np
import pytest

import lifeleft

HOSTILE = "</script><img src=x onerror=alert(1)>"


@pytest.mark.parametrize("width", [1280, 380])
def test_it_opens_offline_and_draws_every_figure(model, page, tmp_path, width):
    forecast = lifeleft.predict(replace(lifeleft.simulate(1), name=HOSTILE), model)[0]
    lifeleft.write_report(forecast, tmp_path / "r.html")
    page.set_viewport_size({"width": width, "height": 3000})
    page.goto((tmp_path / "r.html").as_uri())
    page.wait_for_function("document.querySelectorAll('.js-plotly-plot').length == 6")
    assert page.inner_text("h1").startswith(HOSTILE)
    assert page.inner_text(".answer") == forecast.answer.sentence
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_a_fleet_is_ranked_first_and_prints_whole(model, page, tmp_path):
    lives = [lifeleft.simulate(1, fault=None), lifeleft.simulate(2), lifeleft.simulate(3)[:-55]]
    lifeleft.write_report(lifeleft.predict(lives, model), tmp_path / "r.html")
    page.goto((tmp_path / "r.html").as_uri())
    assert page.locator(".ranking .badge").all_inner_texts() == ["critical", "degrading", "healthy"]
    page.pdf()
    assert page.locator(".js-plotly-plot").count() == page.locator(".chart").count() == 18


def test_100_000_recordings_stay_small_and_keep_their_peak(tmp_path):
    rms = 0.2 * np.random.default_rng(0).lognormal(0, 0.02, 100_000)
    rms[54_321] = 7
    forecast = lifeleft.predict(lifeleft.History.from_frame({"time_min": np.arange(100_000), "rms": rms}))[0]
    lifeleft.write_report(forecast, tmp_path / "r.html")
    assert (tmp_path / "r.html").stat().st_size < 6e6
    assert max(lifeleft.figures(forecast)["level"].data[0].y) == 7


def test_the_figures_are_there_for_notebooks(model):
    forecast = lifeleft.predict(lifeleft.simulate(1), model)[0]
    figures = lifeleft.figures(forecast, truth=True)
    assert list(figures) == ["forecast", "health", "level", "waterfall", "envelope", "changes"]
    assert figures["forecast"].data[2].y == pytest.approx(forecast.table["rul_s_p50"].to_numpy() / 3600, rel=1e-4)


@pytest.mark.parametrize(
    "waveforms", [np.zeros((5, 256)), np.random.default_rng(0).normal(size=(1, 256))], ids=["flat", "one recording"]
)
def test_next_to_nothing_still_gives_a_report(waveforms, model, tmp_path):
    forecast = lifeleft.predict(
        lifeleft.History.from_arrays(waveforms, rate_hz=1000, interval_s=1, rpm=1800, bearing="6205"), model
    )[0]
    lifeleft.write_report(forecast, tmp_path / "r.html")
    assert forecast.answer.sentence in (tmp_path / "r.html").read_text("utf-8")

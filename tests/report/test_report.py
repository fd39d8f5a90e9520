"""What the report says and draws, for each kind of history."""

import json
import re
from dataclasses import replace
from datetime import UTC, datetime
from html import unescape

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lifeleft
from lifeleft.data.history import Event
from lifeleft.data.units import GRAVITY
from lifeleft.forecast.results import Answer
from lifeleft.report import facts, pages
from lifeleft.report.charts import Drawing
from lifeleft.report.clock import Clock
from lifeleft.report.sheet import Sheet
from lifeleft.report.tiles import of_sheet as tiles_of
from lifeleft.simulation.machines import KINDS, simulate_pump
from lifeleft.workflows.reporting import sheet_of, summary_html

HOURS = np.arange(600)
RISING = 1 + 4 * np.clip(HOURS / 200 - 2, 0, None)


def table(**columns):
    rng, count = np.random.default_rng(0), len(next(iter(columns.values())))
    noisy = {name: values * rng.lognormal(0, 0.02, count) for name, values in columns.items()}
    dates = np.datetime64("2024-03-01T00:00", "ms") + np.arange(count) * np.timedelta64(1, "h")
    return lifeleft.History.from_frame({"time": dates, **noisy})


def sheet(history, **policy):
    return sheet_of(lifeleft.predict(history, **policy)[0])


def section(of):
    return pages.environment().get_template("parts.html").module.bearing(of, "b")


def words(html):
    """What a reader sees outside the charts."""
    return " ".join(unescape(re.sub(r"<(script|style).*?</\1>|<[^>]*>", " ", str(html), flags=re.S)).split())


def tiles(of):
    return {tile.label: words(f"{tile.value}; {tile.remark}") for tile in tiles_of(of)}


def traces(chart):
    return {trace["name"]: trace for trace in reversed(chart["data"])}


def test_the_first_screen_gives_the_level_now_and_dates_the_alarm():
    of = sheet(table(**{"rms (g)": 0.3 * RISING, "velocity (mm/s)": np.full(600, 2.0)}))
    shown, drawn = tiles(of), traces(Drawing(of).by_name["level"])
    assert of.answer.state == "critical"
    assert shown["Damaged part"].startswith("cannot tell")
    assert shown["ISO 20816-3 zone"].startswith("A;")
    assert shown["As of"].startswith("2024-03-25 23:00")
    assert shown["Alarm since"].startswith(of.answer.onset_time[:16])
    level, times = map(float, re.match(r"([\d.]+) g;.* ([\d.]+)x", shown["Level now"]).groups())
    assert level == pytest.approx(drawn["measured"]["y"][-1], rel=0.01)
    assert times == pytest.approx(drawn["measured"]["y"][-1] / drawn["baseline"]["y"][-1], abs=0.06)
    assert times == pytest.approx(5, rel=0.1)


@pytest.mark.parametrize("fault", [None, "none", "inconclusive"])
def test_a_bearing_in_alarm_never_has_no_damaged_part(fault):
    of = sheet(table(rms=RISING))
    assert tiles(replace(of, answer=replace(of.answer, fault=fault)))["Damaged part"].startswith("cannot tell")


def test_a_dead_sensor_heads_the_page_which_is_not_green():
    html = section(sheet(table(**{"rms (g)": 0.3 * (HOURS < 200), "rpm": np.full(600, 1480.0)})))
    first_screen = html[: html.index("<figure")]
    assert 'class="verdict check_sensor"' in first_screen
    assert "read zero since 2024-03-09" in words(first_screen)
    assert "17 days since are stopped or faulty" in words(first_screen)


def test_a_log_that_starts_stopped_is_set_against_its_running_level():
    levels = np.where(HOURS < 50, 0.0015, 0.3 * np.minimum(RISING, 3))
    chart = Drawing(sheet(table(**{"rms (g)": levels}))).by_name["changes"]
    assert chart["data"][0]["x"] == [pytest.approx(3, rel=0.1)]


def test_stops_do_not_push_the_onset_out_of_the_changes():
    running = HOURS % 4 > 0
    of = sheet(table(**{"rms (g)": np.where(running, 0.3 * RISING, 0.002), "rpm": 1480.0 * running}))
    assert of.table.filter(of.table["time_s"] > of.answer.onset_time_s)["reason"].count() > 40
    listed = facts.milestones(facts.changes(of), 10)
    assert (of.answer.onset_time_s, "degrading") in [change[:2] for change in listed]
    many = [*listed, *(facts.Change(2e9 + n, "event", "greased") for n in range(30))]
    assert "degrading" in [change.what for change in facts.milestones(many, 10)]


@pytest.mark.parametrize(
    ("column", "unit"), [("velocity (mm/s)", "mm/s"), ("rms", "No unit given"), ("env (gE)", "gE")]
)
def test_nothing_is_shown_in_g_that_is_not(column, unit):
    of = sheet(table(**{column: RISING}))
    charts = Drawing(of).by_name
    assert charts["level"]["layout"]["yaxis"]["title"]["text"] == unit
    assert not re.search(r"\bg\b", words(section(of)) + json.dumps(charts))


def test_a_trend_has_its_limits_and_events():
    history = table(**{"velocity (mm/s)": 1.2 * RISING})
    history.log["greased"][100] = True
    chart = Drawing(sheet(history, limit="9mm/s")).by_name["level"]
    fixed = {name: trace["y"][0] for name, trace in traces(chart).items() if name.startswith(("zone", "limit"))}
    assert fixed == {"zone B begins": 3.5, "zone C begins": 7.1, "limit of 9 mm/s": 9}
    assert [shape["x0"] for shape in chart["layout"]["shapes"] if shape["name"] == "greased"] == ["2024-03-05 04:00"]


def test_a_machine_fault_leads_with_the_indicator_that_shows_it():
    of = sheet(simulate_pump(1, machine_fault="unbalance", recordings=30, samples=4096))
    assert (of.answer.state, of.answer.action) == ("healthy", "inspect_machine")
    assert "mm/s; velocity RMS" in tiles(of)["Level now"]
    assert "Unbalance:" in words(section(of))


@given(st.data())
def test_any_mixture_of_recordings_gives_a_page_with_no_stray_values(data):
    kinds = data.draw(st.lists(st.sampled_from([*KINDS, "table", "flat"]), min_size=1, max_size=5))
    rpm, recordings = data.draw(st.sampled_from([np.nan, 0, 3, 1500, 90_000])), []
    for row, kind in enumerate(kinds):
        if kind in KINDS:
            size = {
                "samples": data.draw(st.sampled_from([128, 2048])),
                "rate_hz": data.draw(st.sampled_from([2e3, 3e4])),
            }
            held = {"signals": simulate_pump(row, kind=kind, recordings=1, **size).signals(0)}
        else:
            held = {"features": {"rms": 0.2}} if kind == "table" else {"waveform": np.zeros(64), "rate_hz": 100}
        recordings.append(lifeleft.Recording(3600.0 * row, rpm=rpm, **held))
    forecast = lifeleft.predict(lifeleft.History.from_recordings(recordings))[0]
    of = sheet_of(forecast)
    assert not re.search(r"\b(nan|None|inf)\b", words(section(of)) + words(summary_html(forecast)))
    assert "NaN" not in json.dumps(Drawing(of).by_name)


def test_an_alarm_that_the_level_does_not_explain_says_what_set_it_off():
    answer = Answer("b", "degrading", reason="a fault frequency stands out", indicator="RMS", level=1.0, baseline=1.0)
    assert "a fault frequency stands out" in facts.why(answer)
    assert facts.why(replace(answer, level=4.0)) == "the RMS is 4, against a baseline of 1"


def test_a_single_forecast_is_drawn_with_its_interval():
    whole = table(rms=RISING)
    first = lifeleft.predict(whole)[0].table["rul_s_p50"].is_not_null().arg_max()
    of = sheet(whole[: first + 1])
    dot = Drawing(of).by_name["forecast"]["data"][-1]
    assert (dot["mode"], len(dot["y"])) == ("markers", 1)
    high = dot["y"][0] + dot["error_y"]["array"][0]
    assert high / dot["y"][0] == pytest.approx(of.answer.rul_s_p95 / of.answer.rul_s_p50, rel=1e-3)


def test_100_000_recordings_stay_small_and_keep_their_peaks():
    rms, velocity = np.full(100_000, 0.2), np.full(100_000, 2.0)
    rms[54_321], velocity[12_345] = 7, 30
    history = table(**{"rms (g)": rms, "velocity (mm/s)": velocity})
    of = sheet(history)
    assert len(section(of)) < 300_000
    drawn = [traces(chart)["measured"] for chart in Drawing(of).by_name.values() if "measured" in str(chart)]
    highest = sorted(max(filter(None, trace["y"])) for trace in drawn)
    assert highest == pytest.approx(sorted(values.max() for values in history.table.values()), rel=1e-4)
    assert drawn[0]["x"] == sorted(drawn[0]["x"])


def test_a_tone_has_its_velocity_at_its_order_and_no_band_passes_half_the_rate():
    seconds, rng = np.arange(12_000) / 12_000, np.random.default_rng(0)
    peak_g = 3e-3 * 2**0.5 * 2 * np.pi * 50 / GRAVITY  # 3 mm/s RMS at 50 Hz
    waveforms = peak_g * np.sin(2 * np.pi * 50 * seconds) + rng.normal(0, 0.01, (12, 12_000))
    of = sheet(lifeleft.History.from_arrays(waveforms, rate_hz=12_000, interval_s=3600, rpm=1500))
    charts = Drawing(of).by_name
    spectrum = charts["velocity_spectrum"]["data"][0]
    top = np.argmax(spectrum["y"])
    assert (spectrum["x"][top], spectrum["y"][top]) == pytest.approx((2, 3), rel=0.01)
    assert charts["velocity_spectrum"]["layout"]["annotations"][0]["text"] == "2.00x"
    total_g = np.sqrt((10 ** (of.signals.waterfall.level_db[-1] / 10)).sum())
    assert total_g == pytest.approx(waveforms[-1].std(), rel=0.02)
    assert "4,000 to 6,000 Hz" in words(section(of))
    assert "8,000 Hz" not in words(section(of))


def test_the_envelope_has_the_calculated_and_the_found_frequencies():
    history = simulate_pump(1, bearing_fault="outer_race", recordings=12, rpm=1800)
    chart = Drawing(sheet(history)).by_name["envelope"]
    lines = {shape["name"]: shape["x0"] for shape in reversed(chart["layout"]["shapes"])}
    # SKF gives 3.5848 and 5.4152 impacts a turn for a 6205.
    assert lines["outer race, calculated"] == pytest.approx(30 * 3.5848, rel=0.01)
    assert lines["inner race, calculated"] == pytest.approx(30 * 5.4152, rel=0.01)
    assert traces(chart)["outer race, found"]["x"][0] == pytest.approx(30 * 3.5848, rel=0.025)


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_recording_is_drawn_in_its_own_unit(kind):
    forecast = lifeleft.Model().forecast(simulate_pump(0, kind=kind, recordings=6, samples=4096))
    charts, unit = Drawing(sheet_of(forecast)).by_name, "mm/s" if "velocity" in kind else "g"
    assert {"level", "velocity_spectrum", "spectrum", "waterfall", "velocity_waterfall"} <= set(charts)
    assert charts["spectrum"]["layout"]["yaxis"]["title"]["text"] == f"{unit} RMS"
    assert ("waveform" in charts) == ("waveform" in kind)
    assert "waveform" not in charts or charts["waveform"]["layout"]["yaxis"]["title"]["text"] == unit


@pytest.mark.parametrize("kept", [(), (3,), (0, 5)])
def test_trends_outlast_the_raw_recordings(kept):
    forecast = lifeleft.Model().forecast(simulate_pump(0, recordings=6, samples=4096))
    sources = [source if row in kept else None for row, source in enumerate(forecast.history.sources)]
    of = sheet_of(replace(forecast, history=replace(forecast.history, sources=sources)))
    charts = Drawing(of).by_name
    assert len(charts["level"]["data"][0]["y"]) == 6
    assert ("waveform" in charts, "waterfall" in charts) == (len(kept) > 0, len(kept) > 1)
    assert not kept or of.signals.time_s == forecast.history.log["time_s"][kept[-1]]


def test_waveforms_that_name_no_unit_say_so():
    history = simulate_pump(0, recordings=3, samples=4096)
    assert "read as g" not in section(sheet(history))
    assert "read as g" in section(sheet(replace(history, asset=replace(history.asset, unit_known=False))))


@pytest.mark.parametrize(
    "waveforms",
    [np.zeros((5, 256)), np.full((2, 256), np.nan), np.random.default_rng(0).normal(size=(1, 64))],
    ids=["flat", "missing", "one short recording"],
)
def test_next_to_nothing_still_gives_a_report(waveforms):
    history = lifeleft.History.from_arrays(waveforms, rate_hz=1000, interval_s=1, rpm=1800, bearing="6205")
    forecast = lifeleft.predict(history)[0]
    assert forecast.answer.sentence in words(section(sheet_of(forecast)))
    assert forecast.answer.sentence in words(summary_html(forecast))


def test_a_new_bearing_is_not_shown_with_the_old_ones_level():
    history = table(rms=RISING)
    of = sheet(replace(history, events_since=(Event(history.log["time_s"][-1] + 3600, "replaced"),)))
    shown = words(section(of))
    assert "nothing has been recorded of this bearing yet" in shown
    assert "What follows is of the bearing before it" in shown
    assert not tiles(of)
    assert of.answer.sentence in words(section(Sheet(of.answer)))


@pytest.mark.parametrize(
    ("zone", "text", "title"),
    [
        ("Europe/Stockholm", "2024-07-01 14:00 CEST", "Date, Europe/Stockholm"),
        ("-05:00", "2024-07-01 07:00 UTC-05:00", "Date, UTC-05:00"),
        ("UTC", "2024-07-01 12:00 UTC", "Date, UTC"),
        (None, "2024-07-01 12:00", "Date, as in the files"),
    ],
)
def test_dates_have_their_zone(zone, text, title):
    clock, noon_s = Clock(True, zone), datetime(2024, 7, 1, 12, tzinfo=UTC).timestamp()
    assert (clock.text(noon_s), clock.place(noon_s), clock.title) == (text, text[:16], title)
    assert ('datetime="2024-07-01T12:00:00Z"' in clock.html(noon_s)) == bool(zone)


def test_a_fleet_is_ranked_by_action_and_says_whose_fault_is_felt(tmp_path):
    sound, failing = (lifeleft.predict(replace(table(rms=rms), machine="pump 7"))[0] for rms in (RISING**0, RISING))
    forecasts = [replace(sound, answer=replace(sound.answer, name=f"sound-{n}")) for n in range(22)]
    echo = replace(sound.answer, name="echo", action="inspect_machine", likely_source="bad")
    forecasts += [replace(sound, answer=echo), replace(failing, answer=replace(failing.answer, name="bad"))]
    lifeleft.write_report(forecasts, tmp_path / "r.html")
    html = (tmp_path / "r.html").read_text("utf-8")
    listed = words(html[html.index("<h1") : html.index("<section")])
    assert listed.startswith(
        "2 of 24 bearings need action 1 Replace now 1 Inspect the machine 22 No action Sorted by action"
    )
    assert re.search("bad critical , on pump 7.*Also felt at echo.*echo.*Feels the fault of bad.*sound-21", listed)
    assert html.count("<section") == 20


def test_the_figures_keep_their_names(model):
    forecast = lifeleft.predict(lifeleft.simulate(1, samples=2048), model)[0]
    figures = lifeleft.figures(forecast, truth=True)
    assert {"forecast", "health", "level", "waterfall", "envelope", "changes", "trend_1_peak"} <= set(figures)
    assert figures["forecast"].data[2].y == pytest.approx(forecast.table["rul_s_p50"].to_numpy() / 3600, rel=1e-4)
    ages_h = forecast.table["age_s"].to_numpy() / 3600
    assert figures["forecast"].data[3].y[:-1] == pytest.approx(ages_h[-1] - ages_h[:-1], rel=1e-4)


def test_a_notebook_gets_the_answer_and_the_trend_with_no_script():
    forecast = lifeleft.predict(replace(table(rms=RISING), name="<script>alert(1)</script>"))[0]
    html = forecast._repr_html_()
    assert "<script" not in html
    assert "Replace now" in words(html)
    assert "data:image/svg+xml,%3Csvg" in html

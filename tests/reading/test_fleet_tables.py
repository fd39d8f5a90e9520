"""One small fleet in every layout gives the same histories."""

import json
import shlex
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

import lifeleft
from lifeleft.data.quantities import indicator_of
from lifeleft.reading.formats import text

ROWS = 48
TIMES = [datetime(2025, 3, 10) + timedelta(hours=2 * n) for n in range(ROWS)]
SECONDS = np.array([(time - datetime(1970, 1, 1)).total_seconds() for time in TIMES])
RNG = np.random.default_rng(0)
FLEET = {
    name: {
        "velocity": RNG.normal(level, 0.1, ROWS).round(3),
        "temperature": RNG.normal(20 * level, 1, ROWS).round(1),
        "speed": RNG.normal(500 * level, 2, ROWS).round(),
    }
    for name, level in (("P101", 2.0), ("P102", 3.0))
}
UNITS = {"velocity": "mm/s", "temperature": "°C", "speed": "rpm"}
TIDY = pl.concat(pl.DataFrame({"time": TIMES, "pump": name, **own}) for name, own in FLEET.items())
LONG = TIDY.unpivot(index=["time", "pump"], variable_name="what").with_columns(
    tag=pl.col("pump") + "_" + pl.col("what"), unit=pl.col("what").replace(UNITS)
)
WIDE = LONG.pivot("tag", index="time", values="value")


def csv(frame, name="export.csv", **options):
    return {name: frame.write_csv(**{"datetime_format": "%Y-%m-%d %H:%M:%S"} | options)}


def blocks(*headers, cells):
    rows = (",".join(cells(name, row) for name in FLEET) for row in range(ROWS))
    return {"export.csv": "\n".join([*headers, *rows]) + "\n"}


def values(name, row):
    return ",".join(str(column[row]) for column in FLEET[name].values())


LAYOUTS = {
    "a column for the bearing": csv(TIDY.rename({"pump": "Sensor ID"})),
    "a column of no known name": csv(TIDY.rename({"pump": "Aggregat"}).sort("time")),
    "long": csv(LONG.select("tag", "time", "value")),
    "long, shuffled": csv(LONG.select("time", "value", "tag").sample(fraction=1, shuffle=True, seed=0)),
    "long, with units": csv(LONG.select("time", "pump", pl.col("what").alias("metric"), "value", "unit")),
    "long, with units in the cells": csv(LONG.select("tag", "time", value=pl.format("{} {}", "value", "unit"))),
    "long, in German": csv(
        LONG.select(Messstelle="tag", Zeit="time", Wert="value"),
        separator=";",
        decimal_comma=True,
        datetime_format="%d.%m.%Y %H:%M",
    ),
    "InfluxDB": csv(
        LONG.select(
            result=None,
            table=0,
            _start=TIMES[0],
            _stop=TIMES[-1],
            _time="time",
            _value="value",
            _field="what",
            _measurement=pl.lit("vibration"),
            asset="pump",
        ),
        datetime_format="%Y-%m-%dT%H:%M:%SZ",
    ),
    "Home Assistant": csv(LONG.select(entity_id="tag", state="value", last_changed="time")),
    "wide": csv(WIDE),
    "wide, run together": csv(
        WIDE.rename(
            lambda name: name.replace("_velocity", "VelRMS").replace("_temperature", "Temp").replace("_speed", "RPM")
        )
    ),
    "wide, a row for each reading": csv(
        LONG.with_row_index().pivot("tag", index=["index", "time"], values="value").drop("index")
    ),
    "wide, in epoch milliseconds": csv(WIDE.with_columns(pl.col("time").dt.epoch("ms"))),
    "blocks under a row of names": blocks(
        "P101,,,,P102,,,",
        "time,velocity,temp,rpm,time,velocity,temp,rpm",
        cells=lambda name, row: f"{TIMES[row]},{values(name, row)}",
    ),
    "blocks with a key each": blocks(
        "sensor,time,velocity,temp,rpm,sensor,time,velocity,temp,rpm",
        cells=lambda name, row: f"{name},{TIMES[row]},{values(name, row)}",
    ),
    "a time column for each tag": blocks(
        ",".join(f"Time,{name} {what}" for name in FLEET for what in UNITS),
        cells=lambda name, row: ",".join(f"{TIMES[row]},{own[row]}" for own in FLEET[name].values()),
    ),
    "exports that overlap": csv(WIDE[:30], "week 11.csv") | csv(WIDE[25:], "week 12.csv"),
    "exports of no pattern": csv(WIDE[:30], "first.csv") | csv(WIDE[30:], "the rest.csv"),
    "a file for each quantity": {
        f"{what}.csv": csv(own.select("tag", "time", "value"))["export.csv"] for (what,), own in LONG.group_by("what")
    },
    "a file for each tag": {
        f"{tag}.csv": csv(own.select("time", "value"))["export.csv"] for (tag,), own in LONG.group_by("tag")
    },
    "a file for each bearing and day": {
        f"{name}_{day}.csv": csv(own.drop("pump", "day"))["export.csv"]
        for (name, day), own in TIDY.with_columns(day=pl.col("time").dt.date()).group_by("pump", "day")
    },
}


def saved(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(content, "utf-8")
    return folder


def check_fleet(histories):
    assert [history.name.rpartition(":")[2] for history in histories] == list(FLEET)
    for history, own in zip(histories, FLEET.values(), strict=True):
        [(indicator, levels)] = history.table.items()
        assert (indicator.name, indicator.unit, history.notes) == ("velocity_rms", "mm/s", ())
        np.testing.assert_array_equal(history.log["time_s"], SECONDS)
        np.testing.assert_allclose([levels, history.log["temperature_c"], history.log["rpm"]], list(own.values()))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_fleet_and_a_toml_that_reads_it_again(layout, run, tmp_path):
    options = {"date_order": "dmy"} if "German" in layout else {}
    check_fleet(lifeleft.read_all(saved(tmp_path, LAYOUTS[layout]), **options))
    (tmp_path / "lifeleft.toml").write_text(run("inspect", tmp_path, "--toml", "--date-order", "dmy").stdout, "utf-8")
    check_fleet(lifeleft.read_all(tmp_path))


def test_parquet_and_a_sheet_for_each_bearing(tmp_path):
    LONG.select("time", pl.col("tag").cast(pl.Categorical), "value").write_parquet(tmp_path / "a.parquet")
    check_fleet(lifeleft.read_all(tmp_path / "a.parquet"))
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        for (name,), own in TIDY.group_by("pump"):
            own.drop("pump").write_excel(book, name)
    check_fleet(lifeleft.read_all(tmp_path / "a.xlsx"))


def test_exports_named_one_by_one_are_joined_and_a_bearing_can_be_named(tmp_path):
    check_fleet(lifeleft.read_all(sorted(saved(tmp_path, LAYOUTS["exports that overlap"]).iterdir())))
    assert len(lifeleft.read(f"{tmp_path}/week 11.csv:P102")) == 30


@pytest.mark.parametrize("column", ["rms", "DE rms", "Fan RMS"])
def test_files_of_different_machines_are_never_joined(column, tmp_path):
    for name, own in FLEET.items():
        pl.DataFrame({"time": TIMES, column: own["velocity"]}).write_csv(tmp_path / f"site {name[-1]}.csv")
    assert [(each.name, len(each)) for each in lifeleft.read_all(tmp_path)] == [("site 1", ROWS), ("site 2", ROWS)]


def test_patterns_map_opaque_tags(tmp_path):
    codes = {"velocity": "YT", "temperature": "TT", "speed": "ST"}
    files = csv(LONG.select("time", "value", tag=pl.format("{}-{}.PV", pl.col("what").replace(codes), "pump")))
    with pytest.raises(lifeleft.InputError, match=r"YT-P101.PV.*--tags"):
        lifeleft.read_all(saved(tmp_path, files))
    settings = (
        '[tags]\n"YT-{machine}.*" = "velocity_rms (mm/s)"\n"TT-{machine}.*" = "temperature"\n"ST-{machine}.*" = "rpm"\n'
    )
    check_fleet(found := lifeleft.read_all(saved(tmp_path, {"lifeleft.toml": settings})))
    assert [history.machine for history in found] == list(FLEET)


def table(folder, name="fan.csv", **columns):
    pl.DataFrame({"time": TIMES} | columns).write_csv(folder / name)
    return folder / name


LEVEL = FLEET["P101"]["velocity"]


def test_the_two_ends_of_a_shaft_are_one_machine_and_share_its_speed(tmp_path):
    columns = {
        "P1_DE_RMS": LEVEL,
        "P1_NDE_RMS": LEVEL,
        "P2_DE_RMS": LEVEL,
        "P1_SPEED": 1480,
        "P1_NDE_TEMP": 55,
        "P3_DE_TEMP": 9,
    }
    found = lifeleft.read_all(table(tmp_path, **columns))
    assert [each.machine for each in found] == ["P1", "P1", None]
    np.testing.assert_array_equal(
        [each.log[["rpm", "temperature_c"]][0].item() for each in found], [(1480, np.nan), (1480, 55), (np.nan, np.nan)]
    )


def test_each_folder_can_be_a_machine(tmp_path):
    for place in ("mill/motor.csv", "mill/gear.csv", "fan/DS.csv", "roller/DS.csv", "roller/FS.csv"):
        (tmp_path / place).parent.mkdir(exist_ok=True)
        table(tmp_path, place, rms=LEVEL)
    assert [each.machine for each in lifeleft.read_all(tmp_path, machine="folder")][:3] == ["fan", "mill", "mill"]
    assert [each.machine for each in lifeleft.read_all(tmp_path)] == [None, None, None, "roller", "roller"]
    assert {each.machine for each in lifeleft.read_all(tmp_path / "mill", machine="folder")} == {"mill"}


def test_conditions_at_other_times_are_carried_forward_but_not_back_nor_for_ever(tmp_path):
    rows = [f"fan_rms,{time},0.2" for time in TIMES] + [
        f"fan_temp,{time + timedelta(minutes=5)},{40 + n}" for n, time in enumerate(TIMES[:9])
    ]
    history = lifeleft.read(saved(tmp_path, {"a.csv": "\n".join(["tag,time,value", *rows])}))
    np.testing.assert_array_equal(history.log["temperature_c"][:14], [np.nan, *range(40, 49), 48, 48, np.nan, np.nan])


def test_values_sent_seconds_apart_are_one_recording(tmp_path):
    rows = [
        f"fan {tag},{time + timedelta(seconds=late)},0.2"
        for time in TIMES
        for tag, late in (("x rms", 0), ("y rms", 3))
    ]
    history = lifeleft.read(saved(tmp_path, {"a.csv": "\n".join(["tag,time,value", *rows])}))
    assert (history.log["time_s"] - SECONDS).tolist() == [3] * ROWS
    assert np.isfinite(list(history.table.values())).all()


RUNS = np.arange(ROWS) % 12 < 8


@pytest.mark.parametrize(
    ("name", "on", "off"),
    [
        ("status", "1", "0"),
        ("State", "Running", "Stopped"),
        ("Fan running", "true", "false"),
        ("Motor status", "ON", "OFF"),
    ],
)
def test_a_run_status(name, on, off, tmp_path):
    path = table(tmp_path, rms=np.where(RUNS, LEVEL, 0.05), **{name: np.where(RUNS, on, off)})
    assert lifeleft.read(path).log["running"].tolist() == RUNS.tolist()


@pytest.mark.parametrize("status", [np.zeros(ROWS, int), (np.arange(ROWS) > 40).astype(int)])
def test_an_alarm_status_stops_no_clock(status, tmp_path):
    assert np.isnan(lifeleft.read(table(tmp_path, rms=LEVEL * (1 + 4 * status), status=status)).log["running"]).all()


def test_rows_of_bad_quality_are_no_readings(tmp_path):
    history = lifeleft.read(table(tmp_path, rms=np.where(RUNS, LEVEL, 0), status=np.where(RUNS, "Good", "Bad")))
    assert np.isfinite(next(iter(history.table.values()))).tolist() == RUNS.tolist()


def test_what_each_column_becomes(tmp_path):
    columns = {
        "XRMSmg": 250.0, "Velocity (in/s pk)": 0.1, "HFD (dB)": 20.0, "excess kurtosis": 0.5, "envelope_kurtosis": 4.0,
        "Flow RMS": 128.0, "Gyro X RMS": 1.0, "Displacement (um)": 9.0, "RMS alarm limit": 7.1, "Ambient temp": 20.0,
        "Bearing temp (°F)": 122.0, "Motor current (A)": 31.0, "Speed (Hz)": 25.0, "photo": "a.jpg",
    }  # fmt: skip
    history = lifeleft.read(table(tmp_path, **columns))
    assert {(each.name, each.unit): values[0] for each, values in history.table.items()} == pytest.approx(
        {
            ("x_rms", "g"): 0.25,
            ("velocity_peak", "mm/s"): 2.54,
            ("envelope_rms", ""): 10,
            ("kurtosis", ""): 3.5,
            ("envelope_kurtosis", ""): 4,
        }
    )
    assert history.log[["temperature_c", "load_n", "rpm"]][0].item() == pytest.approx((50, 31, 1500))
    assert {use.column for use in history.columns if not use.taken_as} == {
        "Flow RMS",
        "Gyro X RMS",
        "Displacement (um)",
        "RMS alarm limit",
        "Ambient temp",
        "photo",
    }


@pytest.mark.parametrize(
    ("name", "key"),
    [("h_rms", "acceleration|rms|g|h"), ("velocity_rms", "velocity|rms|mm/s|"), ("DE peak", "acceleration|peak|g|de")],
)
def test_the_names_of_stored_features(name, key):
    assert indicator_of(name, usual_unit="g")[0].key == key


@pytest.mark.parametrize("broken", [np.full(ROWS, 3276.7), np.where(np.arange(ROWS) < 30, 50, 900 + LEVEL)])
def test_a_broken_thermometer_reaches_the_log_as_it_is(broken, tmp_path):
    np.testing.assert_array_equal(lifeleft.read(table(tmp_path, rms=LEVEL, temp=broken)).log["temperature_c"], broken)


def test_a_sensor_that_fell_silent_is_named(tmp_path):
    rows = LONG.filter((pl.col("pump") == "P101") | (pl.col("time") < TIMES[9])).select("tag", "time", "value")
    assert "before the end of the table" in lifeleft.read_all(saved(tmp_path, csv(rows)))[1].notes[0]


def test_events_name_a_fleets_bearings_in_any_spelling(tmp_path):
    events = "Asset;Date;Time;Event\np-101;2025-03-12;01:00;Replaced\nP120;2025-03-12;01:00;replaced\n"
    found = lifeleft.read_all(saved(tmp_path, LAYOUTS["wide"] | {"events.csv": events}))
    assert [(each.name, len(each)) for each in found] == [
        ("export:P101#1", 25),
        ("export:P101#2", 23),
        ("export:P102", 48),
    ]
    [current, _] = [each for each in found if each.current]
    assert "names p120, which is no bearing here" in current.notes[0]


def test_a_table_of_conditions_for_several_machines(tmp_path):
    TIDY.drop("velocity").write_csv(tmp_path / "duty.csv")
    check_fleet(
        lifeleft.read_all(
            saved(tmp_path, csv(TIDY.select("time", "pump", "velocity"))), conditions=tmp_path / "duty.csv"
        )
    )


@pytest.mark.parametrize(("zone", "hours"), [("Europe/Stockholm", 1), ("-05:00", -5), ("America/New_York", -4)])
def test_a_timezone_serves_only_times_that_name_none(zone, hours, tmp_path):
    path = saved(
        tmp_path, {"a.csv": "time,rms\n2025-03-10 00:00,1\n2025-03-11T00:00:00Z,1\n12 Mar 2025 02:00 +02:00,1\n"}
    )
    assert (lifeleft.read(path, timezone=zone).log["time_s"] - SECONDS[0]).tolist() == [-3600 * hours, 86400, 172800]


def test_one_bad_file_or_link_stops_nothing(tmp_path):
    saved(tmp_path, LAYOUTS["wide"] | {"a.csv": "", "b.csv": "part,price\nseal,12\nnut,1\n", "old/c.xlsx": "?"})
    (tmp_path / "d.csv").symlink_to(tmp_path / "gone.csv")
    (tmp_path / "loop").symlink_to(tmp_path / "loop")
    first, _ = lifeleft.read_all(tmp_path)
    assert all(name in " ".join(first.notes) for name in ("a.csv", "b.csv", "c.xlsx", "d.csv"))


WAVE = np.random.default_rng(1).normal(0, 0.3, 256)
STEPS = np.arange(256)
TROUBLE = {
    "two unnamed levels": {"time": TIMES, "alpha": LEVEL, "beta": LEVEL + 1},
    "two speeds": {"time": TIMES, "rms": LEVEL, "motor speed": 1480, "fan speed": 900},
    "two temperatures": {"time": TIMES, "rms": LEVEL, "temp1": 50, "temp2": 70},
    "two times": {"rms": LEVEL, "first": TIMES, "second": TIMES[::-1]},
    "a time with no unit": {"time": range(ROWS), "vibration": LEVEL},
    "a steady 128 g": {"time": TIMES, "rms (g)": 126 + LEVEL},
    "millidegrees": {"time": TIMES, "rms": LEVEL, "temp": 24000 + 100 * LEVEL},
    "a waveform in volts": {"time": STEPS / 5000, "ch1 (V)": WAVE},
    "a waveform of force": {"time": STEPS / 5000, "Force (N)": WAVE},
    "a spectrum with no unit": {"frequency": STEPS / 10, "amplitude (g)": abs(WAVE)},
    "a spectrum in decibels": {"frequency (Hz)": STEPS * 10, "amplitude": WAVE - 40},
}


@pytest.mark.parametrize("trouble", TROUBLE)
def test_the_fix_that_a_message_suggests_works(trouble, run, tmp_path):
    pl.DataFrame(TROUBLE[trouble]).write_csv(path := tmp_path / "a.csv")
    try:
        [message] = lifeleft.read(path).notes
    except lifeleft.InputError as error:
        message = str(error)
    fix = shlex.split('--columns "{}"'.format(message.partition('--columns "')[2].partition('"')[0]))
    facts = json.loads(run("inspect", path, "--json", *fix).stdout)
    assert facts["usable"] == facts["recordings"]
    assert not [problem for problem in facts["problems"] if "--columns" in problem]


@pytest.mark.parametrize(
    ("header", "cells", "found"),
    [
        ("rms_1,temp_1,rms_2,temp_2", "0.2,40,0.3,60", {"fan:1": "rms", "fan:2": "rms"}),
        ("Accelerometer1RMS,Accelerometer2RMS,Volume Flow RateRMS", "0.2,0.3,128", {"fan": "1_rms 2_rms"}),
        ("SensorID,XRMSmg,SensorID.1,XRMSmg.1", "11,200,12,300", {"fan:11": "x_rms", "fan:12": "x_rms"}),
        ("Velocity (in/s),Velocity (mm/s),gE", "0.1,2.54,1", {"fan": "velocity_rms envelope_rms"}),
        ("addr,rms", "00:13:a2:00:41:1f,0.2", {"fan": "rms"}),
        ("Point,Overall", "V-101 2H,0.2", {"fan": "h_rms"}),
    ],
)
def test_loggers_headers(header, cells, found, tmp_path):
    saved(tmp_path, {"fan.csv": "\n".join([f"time,{header}", *(f"{time},{cells}" for time in TIMES)])})
    histories = lifeleft.read_all(tmp_path)
    assert {each.name: " ".join(indicator.name for indicator in each.table) for each in histories} == found


@pytest.mark.parametrize("times", [np.arange(ROWS) / 2, 45700 + np.arange(ROWS) / 24], ids=["seconds", "Excel's days"])
def test_a_slow_table_is_no_waveform(times, tmp_path):
    pl.DataFrame({"time_s" if times[0] == 0 else "time": times, "level": LEVEL}).write_csv(tmp_path / "a.csv")
    assert len(lifeleft.read(tmp_path / "a.csv")) == ROWS


@pytest.mark.parametrize("layout", ["long", "a column for the bearing", "InfluxDB", "wide", "Home Assistant"])
def test_a_large_file_is_streamed_to_the_same_fleet(layout, tmp_path, monkeypatch):
    monkeypatch.setattr(text, "_LARGE_BYTES", 2000)
    monkeypatch.setattr(text, "_parse", None)
    check_fleet(lifeleft.read_all(saved(tmp_path, LAYOUTS[layout])))


def test_a_file_for_each_row(tmp_path):
    history = lifeleft.read(
        saved(tmp_path, {f"fan_{time:%Y%m%d_%H%M}.csv": "rms,temp\n0.2,40\n" for time in TIMES[:9]})
    )
    assert (history.name, history.log["time_s"].tolist()) == ("fan", SECONDS[:9].tolist())


def test_the_printed_toml_keeps_what_differs_between_files_and_rows(run, tmp_path):
    table(tmp_path, "fan.csv", **{"rms (g)": LEVEL})
    table(tmp_path, "pump.csv", **{"rms (in/s)": LEVEL / 25})
    keys = pl.DataFrame({"machine": "P-9", "bearing": "P-9/DE", "axis": ["X", "Y"]})
    pl.DataFrame({"time": TIMES, "rms": LEVEL}).join(keys, how="cross").write_csv(tmp_path / "rest.csv")

    def read():
        return [(each.name, each.machine, [key.key for key in each.table]) for each in lifeleft.read_all(tmp_path)]

    before = read()
    (tmp_path / "lifeleft.toml").write_text(run("inspect", tmp_path, "--toml").stdout, "utf-8")
    assert read() == before
    assert lifeleft.read(f"{tmp_path}/rest.csv:P-9/DE").machine == "P-9"


def test_a_pattern_may_say_only_where(tmp_path):
    path = table(tmp_path, **{"K4.b1.Vel": LEVEL, "K4.b2.Vel": LEVEL, "K4.b2.Temp": 50, "K4.N": 990, "K4.b1.ALM": 0})
    found = lifeleft.read_all(path, tags={"*.ALM": "ignore", "{machine}.{bearing}.*": "", "{machine}.N": "rpm"})
    assert [(each.name, each.machine, each.log["rpm"][0]) for each in found] == [
        ("fan:K4_b1", "K4", 990),
        ("fan:K4_b2", "K4", 990),
    ]
    np.testing.assert_array_equal([each.log["temperature_c"][0] for each in found], [np.nan, 50])


@given(st.lists(st.integers(1, 300_000), min_size=2, max_size=30, unique=True), st.integers(1, ROWS - 1))
def test_later_rows_change_no_earlier_condition(offsets_s, kept):
    speeds = pl.DataFrame({"tag": "fan_speed", "time": SECONDS[0] + offsets_s, "value": np.array(offsets_s, float)})
    rows = pl.concat([pl.DataFrame({"tag": "fan_rms", "time": SECONDS, "value": LEVEL}), speeds])
    whole, cut = (
        lifeleft.History.from_frame(each).log["rpm"] for each in (rows, rows.filter(pl.col("time") <= SECONDS[kept]))
    )
    np.testing.assert_array_equal(whole[: kept + 1], cut)

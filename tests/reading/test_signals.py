"""Spectra, velocity, tachometers, and recordings that are spread over files or share one."""

import struct
import subprocess
import sys
import zipfile
import zlib
from datetime import datetime, timedelta

import nptdms
import numpy as np
import polars as pl
import pytest
import pyuff
import scipy.io
import soundfile
import xlsxwriter

import lifeleft
from lifeleft.data.signals import Spectrum
from lifeleft.data.units import GRAVITY

RATE = 5120
NOISE = np.random.default_rng(0).normal(0, 0.2, (6, 1024)).round(5)
HZ, LINES = 5.0 * np.arange(1, 401), np.abs(NOISE[0, :400]) / 10 + 0.001
DAYS = [datetime(2025, 1, 10, 8) + timedelta(days=30 * n) for n in range(3)]
DAYS_S = [(day - datetime(1970, 1, 1)).total_seconds() for day in DAYS]


def write(path, columns, head=""):
    path.write_text(head + pl.DataFrame(columns).write_csv(), "utf-8")
    return path


def tdms(path, *channels):
    with nptdms.TdmsWriter(path) as writer:
        writer.write_segment([nptdms.ChannelObject(*channel) for channel in channels])
    return path


def uff(path, *functions):
    usual = {
        "type": 58,
        "func_type": 1,
        "rsp_node": 1,
        "rsp_dir": 1,
        "ref_node": 1,
        "ref_dir": 1,
        "abscissa_spacing": 1,
    }
    usual |= {
        "abscissa_spec_data_type": 17,
        "ordinate_spec_data_type": 12,
        "orddenom_spec_data_type": 0,
        "x": np.arange(1024) / RATE,
    }
    pyuff.UFF(str(path)).write_sets([each if "type" in each else usual | each for each in functions], "add")
    path.write_text(path.read_text().replace("\n    3     ", "\n   12     "))  # pyuff writes no type 12, a spectrum
    return path


SPECTRA = {
    "CPM": lambda path: write(path, {"Frequency (CPM)": 60 * HZ, "Amplitude (g)": LINES}),
    "orders": lambda path: write(path, {"Orders": HZ / 25, "g": LINES}, "Speed: 1500 rpm\n"),
    "peak": lambda path: write(
        path, {"Hz": HZ, "Amplitude (m/s² pk)": LINES * GRAVITY * 2**0.5, "Phase (deg)": HZ % 7}
    ),
    "peak by its title": lambda path: write(
        path, {"Freq [kHz]": HZ / 1000, "Value": LINES * 2**0.5}, "Unit: g\nScaling: Peak\n"
    ),
    "density": lambda path: write(path, {"Frequency (Hz)": HZ, "PSD (g²/Hz)": LINES**2 / (1.5 * 5)}),
    "TDMS": lambda path: tdms(
        path.with_suffix(".tdms"),
        ("a", "b", LINES, {"wf_increment": 5.0, "wf_start_offset": 5.0, "wf_xunit_string": "Hz", "unit_string": "g"}),
    ),
    "UFF": lambda path: uff(
        path.with_suffix(".uff"),
        {"func_type": 3, "x": HZ, "data": LINES * 1j, "abscissa_spec_data_type": 18, "ordinate_axis_units_lab": "g"},
    ),
    "UFF auto spectrum": lambda path: uff(
        path.with_suffix(".uff"),
        {"func_type": 2, "x": HZ, "data": LINES**2, "abscissa_spec_data_type": 18, "ordinate_axis_units_lab": "g^2"},
    ),
}


@pytest.mark.parametrize("form", SPECTRA)
def test_a_spectrum_becomes_rms_against_hz(form, tmp_path):
    history = lifeleft.read(SPECTRA[form](tmp_path / "one.csv"))
    [spectrum] = history.signals(0)
    assert (type(spectrum), spectrum.quantity, len(spectrum.channels), history.notes) == (
        Spectrum,
        "acceleration",
        1,
        (),
    )
    np.testing.assert_allclose([spectrum.frequencies_hz, spectrum.values[0]], [HZ, LINES], rtol=1e-4)


def test_a_real_density(data):
    facts = lifeleft.inspect(lifeleft.read(data / "originals/formats/sample_dataset58_psd.uff"))
    function = pyuff.UFF(str(data / "originals/formats/sample_dataset58_psd.uff")).read_sets(0)
    assert facts["kind"] == "spectrum"
    assert facts["levels"][0]["first"] == pytest.approx(
        np.trapezoid(abs(function["data"]), function["x"]) ** 0.5, rel=0.01
    )


@pytest.mark.parametrize(
    "columns",
    [
        {
            "time": np.repeat(np.array(DAYS, "datetime64[us]"), 400),
            "frequency (Hz)": np.tile(HZ, 3),
            "g": np.ravel([LINES, 2 * LINES, 3 * LINES]),
        },
        {"time": DAYS} | {f"{hz:g}": line * np.arange(1, 4) for hz, line in zip(HZ, LINES, strict=True)},
        {"Frequency (Hz)": HZ} | {f"{day}": n * LINES for n, day in enumerate(DAYS, 1)},
    ],
    ids=["long", "a row each", "a column each"],
)
def test_several_spectra_in_one_table(columns, tmp_path):
    history = lifeleft.read(write(tmp_path / "one.csv", columns))
    assert history.log["time_s"].tolist() == DAYS_S
    np.testing.assert_allclose(history.signals(2)[0].values[0], 3 * LINES, rtol=1e-5)


def test_a_route_has_a_file_for_each_point_direction_and_kind(tmp_path):
    for day in DAYS:
        for place in ("P101_DE", "P101_NDE"):
            for n, direction in enumerate("HV"):
                stamp = f"{day + timedelta(minutes=n):%Y%m%d_%H%M%S}"
                write(tmp_path / f"{place}_{direction}_{stamp}.csv", {"accel (g)": NOISE[n]})
            write(tmp_path / f"{place}_H_vel_{stamp}.csv", {"value (in/s)": NOISE[2]})
            write(tmp_path / f"{place}_H_env_spectrum_{stamp}.csv", {"Hz": HZ, "amplitude (g)": LINES})
    found = lifeleft.read_all(tmp_path, rate=RATE)
    assert [(each.name.partition(":")[2], each.log["time_s"].tolist()) for each in found] == [
        ("P101_DE", DAYS_S),
        ("P101_NDE", DAYS_S),
    ]
    signals = {signal.quantity: signal for signal in found[0].signals(1)}
    assert {name: each.channels for name, each in signals.items()} == {
        "acceleration": ("h", "v"),
        "velocity": ("h",),
        "envelope": ("h",),
    }
    np.testing.assert_allclose(signals["velocity"].values[0], 25.4 * NOISE[2], rtol=1e-5)
    assert lifeleft.inspect(found[0])["kind"] == "mixed"


def test_numbered_files_for_each_direction(tmp_path):
    for number in (1, 2, 4):
        for n, direction in enumerate("xy"):
            write(tmp_path / f"{direction}_{number}.csv", {"acc": NOISE[n]})
    history = lifeleft.read(tmp_path, rate=RATE, interval="1h")
    assert ((history.log["time_s"] / 3600).tolist(), history.waveform(2).channels) == ([0, 1, 3], ("x", "y"))


def test_remarks_and_counts_in_dated_names_split_no_history(tmp_path):
    for day, remark in zip(DAYS, ("rec1", "rec2 after greasing", "rec3 1480rpm"), strict=True):
        write(tmp_path / f"{remark} {day:%Y-%m-%d}.csv", {"acc": NOISE[0]})
    assert len(lifeleft.read(tmp_path, rate=RATE)) == 3


@pytest.mark.parametrize(
    ("name", "utc"),
    [
        ("2024-01-31_02-30-00_PM", "14:30:00"),
        ("2024-01-31 at 2.30.00 pm", "14:30:00"),
        ("2024-01-31T14-30-00+0100", "13:30:00"),
        ("20240131T143000-0500", "19:30:00"),
        ("20240131T143000Z", "14:30:00"),
        ("2024-01-31_14-30-00_CET", "13:30:00"),
        ("31-Jan-2024_14-30_001", "14:30:00"),
        ("2024-01-31_14-30-00-0100", "14:30:00"),
    ],
)
def test_zones_and_pm_in_names(name, utc, tmp_path):
    assert (
        lifeleft.inspect(lifeleft.read(write(tmp_path / f"{name}.csv", {"acc": NOISE[0]}), rate=RATE))["first_time"]
        == f"2024-01-31 {utc}"
    )


def several_in_matlab(path):
    runs = [{"signal": NOISE[n], "fs": RATE * (n + 1), "rpm": 900 + n, "date": str(day)} for n, day in enumerate(DAYS)]
    scipy.io.savemat(
        path := path.with_suffix(".mat"),
        {"runs": np.array([tuple(run.values()) for run in runs], [(key, object) for key in runs[0]])},
    )
    return path


def several_in_parquet(path):
    columns = {
        "time": DAYS,
        "sample_rate": RATE * np.arange(1, 4),
        "rpm": [900, 901, 902],
        "acc": [NOISE[n, : 1024 - 8 * (n == 1)].tolist() for n in range(3)],
    }
    pl.DataFrame(columns).write_parquet(path := path.with_suffix(".parquet"))
    return path


def several_in_text(path):
    for n, day in enumerate(DAYS):
        with path.open("a") as file:
            file.write(f"Date: {day:%Y-%m-%d}\nTime: {day:%H:%M}\nSample rate: {RATE * (n + 1)}\nRPM: {900 + n}\nacc\n")
            np.savetxt(file, NOISE[n], "%.5f")
    return path


SEVERAL = {
    "MATLAB": several_in_matlab,
    "Parquet": several_in_parquet,
    "text": several_in_text,
    "TDMS": lambda path: tdms(
        path.with_suffix(".tdms"),
        *(
            (f"Log {n}", "acc", NOISE[n], {"wf_increment": 1 / RATE / (n + 1), "wf_start_time": day, "RPM": 900 + n})
            for n, day in enumerate(DAYS)
        ),
    ),
    "UFF": lambda path: uff(
        path.with_suffix(".uff"),
        *(
            {
                "id1": f"Run {n}",
                "id3": f"{day:%d-%b-%y %H:%M:%S}",
                "id4": f"RPM: {900 + n}",
                "data": NOISE[n],
                "x": np.arange(1024) / RATE / (n + 1),
            }
            for n, day in enumerate(DAYS)
        ),
    ),
}


@pytest.mark.parametrize("form", SEVERAL)
def test_each_recording_in_a_file_has_its_own_time_rate_and_speed(form, tmp_path):
    history = lifeleft.read(SEVERAL[form](tmp_path / "one.csv"))
    assert (history.log["time_s"].tolist(), history.log["rpm"].tolist()) == (DAYS_S, [900, 901, 902])
    assert [history.waveform(row).rate_hz for row in range(3)] == [RATE, 2 * RATE, 3 * RATE]
    np.testing.assert_allclose(history.waveform(2).values[0], NOISE[2], atol=1e-5)
    assert any("changes at recording 2" in problem for problem in lifeleft.inspect(history)["problems"])


@pytest.mark.parametrize(
    ("groups", "found"), [(("DE", "NDE"), [("one:DE", 1), ("one:NDE", 1)]), (("Horizontal", "Vertical"), [("one", 2)])]
)
def test_groups_may_be_bearings_or_directions(groups, found, tmp_path):
    path = tdms(
        tmp_path / "one.tdms", *((name, "acc", NOISE[n], {"wf_increment": 1 / RATE}) for n, name in enumerate(groups))
    )
    assert [(each.name, len(each.waveform(0).channels)) for each in lifeleft.read_all(path)] == found


def test_units_of_data_set_164_and_the_ordinate_type(tmp_path):
    inches = {
        "type": 164,
        "units_code": 7,
        "units_description": "IN",
        "temp_mode": 1,
        "length": 1 / 0.0254,
        "force": 1.0,
        "temp": 1.0,
        "temp_offset": 0.0,
    }
    [waveform] = lifeleft.read(
        uff(tmp_path / "one.uff", inches, {"data": NOISE[0], "ordinate_spec_data_type": 11})
    ).signals(0)
    assert waveform.quantity == "velocity"
    np.testing.assert_allclose(waveform.values[0], 25.4 * NOISE[0], rtol=1e-4)


def test_a_loggers_other_columns_are_no_channels(tmp_path):
    axes = dict(zip(("ax", "ay", "az"), NOISE, strict=False))
    others = {
        "a": np.linalg.norm(NOISE[:3], axis=0),
        "gx": NOISE[3],
        "gyro_y": NOISE[4],
        "Current": NOISE[5],
        "note": "ok",
    }
    assert lifeleft.read(write(tmp_path / "one.csv", axes | others), rate=RATE).waveform(0).channels == tuple(axes)


def test_a_tachometer_gives_the_turns_and_the_speed(tmp_path):
    seconds = np.arange(1024) / RATE
    pulses = 5.0 * ((seconds * 24.5 + 0.5) % 1 < 0.1) + NOISE[1]
    history = lifeleft.read(write(tmp_path / "one.csv", {"time": seconds, "acc": NOISE[0], "Tacho (V)": pulses}))
    np.testing.assert_allclose(history.waveform(0).pulses_s, (np.arange(5) + 0.5) / 24.5, atol=1 / RATE)
    assert (history.waveform(0).channels, history.log["rpm"][0]) == (("acc",), pytest.approx(1470, rel=2e-3))


def test_a_speed_that_changes_gives_the_turns(tmp_path):
    seconds = np.arange(1024) / RATE
    history = lifeleft.read(
        write(tmp_path / "one.csv", {"time": seconds, "acc": NOISE[0], "rpm": 60 * (20 + 40 * seconds)})
    )
    pulses_s = history.waveform(0).pulses_s
    np.testing.assert_allclose(20 * pulses_s + 20 * pulses_s**2, range(5), atol=0.01)


def test_a_change_of_rate_midway_begins_another_recording(tmp_path):
    seconds = np.cumsum(np.where(np.arange(1024) < 600, 1 / 4000, 1 / 2000))
    history = lifeleft.read(write(tmp_path / "one.csv", {"time": seconds, "acc": NOISE[0]}))
    assert [history.waveform(row).rate_hz for row in range(len(history))] == [4000, 2000]


def test_a_channel_missing_from_later_files_is_named(tmp_path):
    for number in range(6):
        write(tmp_path / f"{number}.csv", dict(zip("xy"[: 2 - (number > 3)], NOISE, strict=False)))
    assert (
        "channel y is missing from recording 5 on" in lifeleft.inspect(lifeleft.read(tmp_path, rate=RATE))["problems"]
    )


@pytest.mark.parametrize(
    ("columns", "head", "words", "fix"),
    [
        ({"acc": NOISE[0]}, "Sample rate: 25\n", "25 Hz, which is impossible.*--rate", {"rate": "25.6kHz"}),
        ({"acc (g)": 640 * NOISE[0]}, "fs = 5000\n", r"steady 1\d\d g is impossible.*--unit", {"unit": "mg"}),
        ({"Orders": HZ / 25, "g": LINES}, "", "--rpm", {"rpm": 1500}),
        ({"acc (mV)": 100 * NOISE[0]}, "fs = 5000\n", "--sensitivity", {"sensitivity": "100mV/g"}),
    ],
)
def test_what_is_impossible_is_refused_with_a_fix_that_works(columns, head, words, fix, tmp_path):
    with pytest.raises(lifeleft.InputError, match=words):
        lifeleft.read(path := write(tmp_path / "one.csv", columns, head))
    assert 0.05 < lifeleft.inspect(lifeleft.read(path, **fix))["levels"][0]["first"] < 0.5


def test_excel_durations(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "one.xlsx") as book:
        sheet, style = book.add_worksheet(), book.add_format({"num_format": "[h]:mm:ss"})
        sheet.write_row(0, 0, ["Elapsed", "rms"])
        sheet.write_column(1, 0, np.arange(30) * 5 / 24, style)
        sheet.write_column(1, 1, LINES[:30])
    assert lifeleft.read(tmp_path / "one.xlsx").log["time_s"] == pytest.approx(np.arange(30) * 5 * 3600, abs=0.01)


@pytest.mark.skipif(sys.platform != "linux", reason="it measures memory as Linux does")
def test_small_files_that_unpack_past_the_limit_are_refused_in_little_memory(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write(0, 0, 1)
        sheet.write("XFD1048576", 1)
    with (
        zipfile.ZipFile(tmp_path / "integers.npz", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("x.npy", "w") as member,
    ):
        np.lib.format.write_array_header_1_0(member, {"descr": "|i1", "fortran_order": False, "shape": (2**28,)})
        for _ in range(16):
            member.write(bytes(2**24))
    scipy.io.savemat(path := tmp_path / "nested.mat", {"run": {"x": NOISE[0]}})
    header, variable = path.read_bytes()[:128], path.read_bytes()[136:]
    packed = zlib.compress(struct.pack("<II", 14, 2**31) + variable)
    path.write_bytes(header + struct.pack("<II", 15, len(packed)) + packed)
    row = pl.LazyFrame({"acc": pl.zeros(2**20, pl.UInt8, eager=True).implode()})
    pl.concat([row] * 129).sink_parquet(tmp_path / "lists.parquet", row_group_size=1)
    code = (
        "import resource, sys, lifeleft\n"
        "resource.setrlimit(resource.RLIMIT_AS, (2**33, 2**33))\n"
        "for path in sys.argv[1:]:\n"
        "    try: lifeleft.read(path)\n"
        "    except lifeleft.InputError as error: print('over the limit' in str(error))\n"
        "print(open('/proc/self/status').read().partition('VmHWM:')[2].split()[0])"
    )
    done = subprocess.run([sys.executable, "-c", code, *tmp_path.iterdir()], capture_output=True, text=True, check=True)
    *refused, peak_kb = done.stdout.split()
    assert (refused, int(peak_kb) < 300_000) == (["True"] * 4, True)


def test_a_table_beside_a_bearings_waveforms_joins_them(tmp_path):
    for day in DAYS:
        write(tmp_path / f"{day:%Y-%m-%d %H%M}.csv", {"acc": NOISE[0]})
    weeks = [DAYS[0] + timedelta(days=7 * n, hours=-1) for n in range(9)]
    write(tmp_path / "trend.csv", {"time": weeks, "velocity (mm/s)": 2.0, "temp": np.arange(40, 49)})
    history = lifeleft.read(tmp_path, rate=RATE)
    rows = [row for row, source in enumerate(history.sources) if source]
    assert (len(history), history.log["temperature_c"][rows].tolist()) == (12, [40, 44, 48])
    assert lifeleft.inspect(history)["kind"] == "mixed"


def test_the_two_sides_in_one_matlab_file(tmp_path):
    side = {"rawData": NOISE[:3], "samplingRate": np.full(3, RATE), "time": [str(day) for day in DAYS]}
    scipy.io.savemat(tmp_path / "roller.mat", {"DS": side, "FS": side})
    found = [(each.name, len(each), each.machine, each.timezone) for each in lifeleft.read_all(tmp_path)]
    assert found == [("roller:DS", 3, "roller", None), ("roller:FS", 3, "roller", None)]


def test_a_tdms_time_channel_and_trend(tmp_path):
    timed = tdms(
        tmp_path / "one.tdms", ("g", "Time", np.arange(1024) / RATE), ("g", "acc", NOISE[0], {"wf_increment": 1.0})
    )
    assert lifeleft.read(timed).waveform(0).rate_hz == RATE
    trend = lifeleft.read(
        tdms(tmp_path / "two.tdms", ("g", "rms", LINES, {"wf_increment": 60.0, "wf_start_time": DAYS[0]}))
    )
    assert (trend.log["time_s"][2], trend.timezone) == (DAYS_S[0] + 120, "UTC")


def test_a_streamed_wav_whose_size_was_left_at_zero(tmp_path):
    soundfile.write(path := tmp_path / "one.wav", NOISE[0], RATE)
    path.write_bytes(path.read_bytes()[:40] + bytes(4) + path.read_bytes()[44:])
    np.testing.assert_allclose(lifeleft.read(path).waveform(0).values[0], NOISE[0], atol=1e-4)


def test_a_row_for_each_waveform(tmp_path):
    path = write(tmp_path / "one.csv", {"time": DAYS} | {f"s{n}": NOISE[:3, n] for n in range(128)})
    np.testing.assert_allclose(lifeleft.read(path, rate=RATE).waveform(2).values[0], NOISE[2, :128], atol=1e-6)


@pytest.mark.parametrize("odd", [0, 2])
def test_files_are_timed_by_their_heads_and_an_odd_one_stops_nothing(odd, tmp_path):
    for n, day in enumerate([*DAYS, datetime(2026, 1, 1)]):
        head = f"Start: {day}\nRPM: {900 + 100 * n}\nfs: {RATE}\n"
        write(tmp_path / f"{9 - n}.csv", {"Force (N)" if n == odd else "acc": NOISE[n]}, head)
    history = lifeleft.read(tmp_path)
    assert history.log["rpm"].tolist() == [900 + 100 * n for n in range(4) if n != odd]
    assert f"{9 - odd}.csv" in history.notes[0]

"""Made-up files in the layouts of historians, loggers and analysers, and in folders for each month or day."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pytest
import pyuff

import lifeleft
from lifeleft.reading.settings import settings_text

TIMES = [datetime(2025, 3, 14) + timedelta(hours=5 * n) for n in range(8)]
FIRST_S = 1741910400
SAMPLES = np.arange(512) / 10240
SINE = np.sqrt(2) * np.sin(2 * np.pi * 500 * SAMPLES)
HZ = np.arange(200) * 2.5
LINE = np.where(HZ == 50, 1.0, 0.0)
INFLUX = "#datatype,string,long,dateTime:RFC3339,double,string,string\n,result,table,_time,_value,_field,pump"


def rows(head, *lines, times=TIMES):
    return "".join([f"{head}\n", *(line.format(t=t, n=n) + "\n" for n, t in enumerate(times) for line in lines)])


def grid(head, *columns):
    return "".join([f"{head}\n", *(",".join(f"{x:.7f}" for x in row) + "\n" for row in zip(*columns, strict=True))])


def written(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, "utf-8")
    return root


def levels(path):
    return {
        each.name.partition(":")[2]: {key.name: round(float(np.nanmean(own)), 2) for key, own in each.table.items()}
        for each in lifeleft.read_all(path)
    }


TWO = {"P1": {"rms": 2.0}, "P2": {"rms": 3.0}}
TABLES = {
    "a bar in each tag": (
        rows("Path,Time,Value,UnitsAbbreviation,Good", "P1|Vib,{t},1,in/s,True", "P1|Vib,{t:%F %H:30},7,in/s,False"),
        {"": {"velocity_rms": 25.4}},
    ),
    "a column for each type": (
        rows("tagpath,intvalue,floatvalue,t_stamp", "P1/vib,2,,{t}", "P2/vib,,3.0,{t}"),
        TWO,
    ),
    "tables of other columns": (
        rows(INFLUX, ",,0,{t},2,rms,P1") + "\n" + rows(f"{INFLUX},axis", ",,1,{t},3,rms,P2,x"),
        {"P1": {"rms": 2.0}, "P2": {"x_rms": 3.0}},
    ),
    "a field of text": (
        rows(INFLUX, ",,0,{t},2,rms,P1") + "\n" + rows(INFLUX.replace("double", "string"), ",,1,{t},v2,fw,P1"),
        {"": {"rms": 2.0}},
    ),
    "a title with commas": (rows("Plant, line, area\ntime;rms;peak", "{t};2,0;3,0"), {"": {"rms": 2.0, "peak": 3.0}}),
    "variables": (rows("VarName;TimeString;VarValue;Validity", "P1_Vib;{t};2;1", "P2_Vib;{t};3;1"), TWO),
    "units of a plant": (rows("Time,Unit,RMS", "{t},1,2", "{t},2,3"), {"1": {"rms": 2.0}, "2": {"rms": 3.0}}),
    "a quality for each": (
        rows("Time,P1 Vib,Quality,P2 Vib,Quality", "{t},2,Good,3,Good", "{t:%F %H:30},2,Good,9,Bad"),
        TWO,
    ),
    "a named quality": (
        rows("Time,P1 Vib,P2 Vib,P2 Vib Quality", "{t},1,3,Good", "{t:%F %H:30},3,9,Bad"),
        TWO,
    ),
    "unnamed times": (rows(",P1_VIB,,P2_VIB", "{t},2,{t},3"), TWO),
    "a labelled row of units": (rows("Tag,Vib\nUnits,in/s", "{t},1"), {"": {"velocity_rms": 25.4}}),
    "a mean beside a maximum": (
        rows("TOA5,Pump\nTIMESTAMP,RECORD,Vib_Avg,Vib_Max\nTS,RN,mm/s,mm/s\n,,Avg,Max", "{t},{n},2,3"),
        {"": {"velocity_rms": 2.0, "velocity_peak": 3.0}},
    ),
    "a route's points": (
        rows("Point,Date,Overall,Units", "1HV,{t},1,In/Sec", "1HA,{t},2,G-s", "1HE3,{t},3,gE"),
        {"": {"h_velocity_rms": 25.4, "h_rms": 2.0, "h_envelope_rms": 3.0}},
    ),
    "one tag in two units": (
        rows("time,metric,value,unit", "{t},rms,1,g", "{t},rms,2,mm/s"),
        {"": {"rms": 1.0, "velocity_rms": 2.0}},
    ),
    "numbered rows": (rows("Place,Date,Value,Unit", "{n},{t},2,VEL mm/S"), {"": {"velocity_rms": 2.0}}),
    "grams": (rows("Time,Weight (g),Vib (mm/s)", "{t},20,2"), {"": {"velocity_rms": 2.0}}),
    "a heading of two lines": (rows('time,"RMS\n(mm/s)",note', '{t},2,"a\nb"'), {"": {"velocity_rms": 2.0}}),
    "a column for each date": ("Point,2025-03-14,2025-04-14\nP1 RMS,1,3\nP2 RMS,3,\n", TWO),
}


@pytest.mark.parametrize("name", TABLES)
def test_a_table_and_its_printed_settings(name, tmp_path):
    text, expected = TABLES[name]
    path = written(tmp_path, {"e.csv": text}) / "e.csv"
    assert levels(path) == expected
    written(tmp_path, {"lifeleft.toml": settings_text(lifeleft.read_all(path), tmp_path, {})})
    assert levels(path) == expected


@pytest.mark.parametrize(
    ("head", "cell", "hours"),
    [
        ("Time (UTC+02:00)", "{t}", -2),
        ('"Date Time, GMT-05:00"', "{t}", 5),
        ("time", "{t:%a %b %d %Y %T} GMT+0100 (Central European Standard Time)", -1),
        ("time", "{t:%a %b %d %T} UTC 2025", 0),
        ("time", "{t:%FT%T}+01:00[Europe/Berlin]", -1),
        ("time", "{t:%d.%m.%Y %H.%M.%S}", 0),
        ("time", "{t}:000", 0),
        ("Year,Month,Day,Hour", "{t:%Y,%m,%d,%H}", 0),
    ],
)
def test_spellings_of_times(head, cell, hours, tmp_path):
    history = lifeleft.read(written(tmp_path, {"e.csv": rows(f"{head},rms", f"{cell},2.5")}))
    assert history.log["time_s"].tolist() == [FIRST_S + 3600 * (hours + 5 * n) for n in range(8)]


@pytest.mark.parametrize(("step_s", "order"), [(600, 1), (600, -1), (3600, 1)])
def test_the_hour_that_autumn_repeats(step_s, order, tmp_path):
    seconds = 1761429600 + np.arange(0, 6 * 3600, step_s)
    times = [datetime.fromtimestamp(each, ZoneInfo("Europe/Berlin")) for each in seconds[::order].tolist()]
    text = rows("time,tag,value", "{t:%F %T},P1_RMS,2.{n}", "{t:%F %T},P2_RMS,3.{n}", times=times)
    found = lifeleft.read_all(written(tmp_path, {"e.csv": text}), timezone="Europe/Berlin")
    assert [each.log["time_s"].tolist() for each in found] == [seconds.tolist()] * 2


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (grid("Time (s),1 (m/s²)", SAMPLES, 9.80665 * SINE), {"acceleration RMS (1)": 1}),
        (grid("Hz,Real (g),Imaginary (g)", HZ, 0.6 * LINE, -0.8 * LINE), {"acceleration RMS (amplitude)": 0.816}),
        (grid("Order,Hz,a (g)", HZ / 25, HZ, LINE), {"velocity RMS (a)": 25.5}),
        (grid("X unit: CPM\nY unit: g\nX,Y", HZ * 60, LINE), {"velocity RMS (Y)": 25.5}),
        (grid("Hz,X (g),Hz,Y (g)", HZ, LINE, 2 * HZ, LINE), {"velocity RMS (X)": 25.5, "velocity RMS (Y)": 12.7}),
        (grid("Line,Hz,PSD ((m/s^2)^2/Hz)", HZ / 2.5, HZ, 96.17 * LINE), {"acceleration RMS (PSD)": 1.58}),
        (grid("Hz,x [(g rms)^2]", HZ, 4 * LINE), {"acceleration RMS (x)": 1.63}),
        (
            grid("time,channel,value", SAMPLES.repeat(2), np.tile([1, 2], 512), np.outer(SINE, [1, 2]).ravel()),
            {"acceleration RMS (ch1)": 1, "acceleration RMS (ch2)": 2},
        ),
        (grid("Hz,PSD", HZ, LINE), {"acceleration RMS (PSD)": 1.58}),
    ],
    ids=["numbered", "complex", "orders and Hz", "units above", "two axes", "nested unit", "power", "long", "density"],
)
def test_a_signal_and_its_printed_settings(text, expected, tmp_path):
    path = written(tmp_path, {"e.csv": text}) / "e.csv"
    for _ in range(2):
        history = lifeleft.read(path)
        found = {level["name"]: level["first"] for level in lifeleft.inspect(history)["levels"]}
        assert {name: found[name] for name in expected} == pytest.approx(expected, rel=0.02)
        written(tmp_path, {"lifeleft.toml": settings_text([history], tmp_path, {})})


WAVE = grid("time,acc (g)", SAMPLES, SINE)
MONTHS = {month: [time.replace(month=month) for time in TIMES] for month in (5, 6)}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {f"2025-0{m}/e.csv": rows("time,P101_RMS,P102_RMS", "{t},2,3", times=own) for m, own in MONTHS.items()},
            {"plant:P101": 16, "plant:P102": 16},
        ),
        (
            {f"2025/0{m}/{b}.csv": rows("time,rms", "{t},2", times=own) for m, own in MONTHS.items() for b in "ab"},
            {"a": 16, "b": 16},
        ),
        (
            {f"2025-05-1{d}/P10{b}_{x}.csv": WAVE for d in "01" for b in "12" for x in "HV"},
            {"plant:P101": 2, "plant:P102": 2},
        ),
        (
            {f"2025-05-1{d}/{b}.csv": WAVE for d in "012" for b in ("fan", "pump")} | {"2025-05-13/mill.csv": WAVE},
            {"plant:fan": 3, "plant:pump": 3, "plant:mill": 1},
        ),
        ({f"fan/2025-05-1{d}/{h}-00.csv": WAVE for d in "01" for h in ("08", "14")}, {"fan": 4}),
        ({f"2025051{d}/{b}/x.csv": WAVE for d in "012" for b in ("fan", "pump")}, {"fan": 3, "pump": 3}),
        (
            {f"2025-0{m}/2025-0{m}-0{d}.csv": WAVE for m in MONTHS for d in "123"}
            | {f"2025-0{m}/trend.csv": rows("time,rms", "{t},2", times=own) for m, own in MONTHS.items()},
            {"plant": 22},
        ),
        ({f"2025-05-1{d}/fan_00{n}.csv": WAVE for d in "01" for n in "123"}, {"2025-05-10": 3, "2025-05-11": 3}),
        ({f"2025-0{m}/run.csv": rows("time_h,rms", "{n},2") for m in "56"}, {"2025-05/run": 8, "2025-06/run": 8}),
    ],
    ids=[
        "fleet",
        "nested",
        "route",
        "one added",
        "clocks",
        "bearings within",
        "with trends",
        "numbered runs",
        "elapsed runs",
    ],
)
def test_dated_folders(files, expected, tmp_path):
    assert {each.name: len(each) for each in lifeleft.read_all(written(tmp_path / "plant", files))} == expected


def test_an_event_dated_as_a_spreadsheet_counts(tmp_path):
    files = {"fan.csv": rows("time,rms", "{t},2"), "events.csv": "bearing;time;event\nfan;45730,5;replaced\n"}
    assert [len(each) for each in lifeleft.read_all(written(tmp_path, files))] == [3, 5]


def test_a_name_with_a_comma_can_be_declared(tmp_path):
    path = written(tmp_path, {"e.csv": rows('time,"YT 1, a",YT 2,N', "{t},2,3,900")})
    history = lifeleft.read(path, columns="rms=YT 1, a,rpm=N")
    assert ([own[0] for own in history.table.values()], history.log["rpm"][0]) == ([2], 900)


def test_features_left_among_the_data_are_not_data(tmp_path):
    written(tmp_path, {"fan.csv": rows("time,rms", "{t},2.{n}"), "pump.csv": rows("time,rms", "{t},3.{n}")})
    lifeleft.extract_features(lifeleft.read_all(tmp_path)).write_csv(tmp_path / "out.csv")
    assert [[path.name for path in each.files] for each in lifeleft.read_all(tmp_path)] == [["fan.csv"], ["pump.csv"]]


@pytest.mark.parametrize(("code", "rms"), [(1, 2**0.5), (2, 0.5**0.5), (3, 1)])
def test_the_scaling_of_a_universal_spectrum(code, rms, tmp_path):
    spectrum = {"type": 58, "binary": 0, "func_type": 2, "rsp_node": 1, "rsp_dir": 1, "ref_node": 1, "ref_dir": 1}
    spectrum |= {"data": LINE, "x": HZ, "abscissa_spacing": 1, "abscissa_spec_data_type": 18}
    spectrum |= {"ordinate_spec_data_type": 12, "ordinate_axis_units_lab": "g", "orddenom_spec_data_type": 0}
    records = [f"{0:12}" * 6, f"{0:6}{0:6}{code:6}" + f"{0:6}" * 9, *[f"{0:15.7E}" * 5] * 2, "NONE  NONE", "NONE"]
    written(tmp_path, {"e.uff": "\n".join(["    -1", "  1858", *records, "    -1", ""])})
    pyuff.UFF(str(tmp_path / "e.uff")).write_sets([spectrum], "add")
    assert lifeleft.read(tmp_path / "e.uff").first_signals()[0].values.max() == pytest.approx(rms)

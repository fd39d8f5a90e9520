"""A file as people really save it gives the clean file's result, or a message that names the cause."""

import re
from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lifeleft

SIGNAL = np.random.default_rng(0).normal(0, 0.5, (2, 640)).round(4)
WAVE = "time_s,x,y\n" + "".join(f"{n / 2000:.4f},{x:.4f},{y:.4f}\n" for n, (x, y) in enumerate(SIGNAL.T))
DATES = [datetime(2024, 3, 8, 1, 30) + timedelta(hours=7 * n) for n in range(40)]
LEVELS = np.linspace(0.2, 0.59, 40)


def table(layout="%Y-%m-%d %H:%M:%S"):
    return "timestamp,rms,kurtosis\n" + "".join(
        f"{date:{layout}},{level:.2f},3.1\n" for date, level in zip(DATES, LEVELS, strict=True)
    )


FORMS = {
    "clean": lambda text: text,
    "semicolons and decimal commas": lambda text: text.replace(",", ";").replace(".", ","),
    "tabs": lambda text: text.replace(",", "\t"),
    "spaces after commas": lambda text: text.replace(",", ", "),
    "quoted": lambda text: re.sub(r"[^,\n]+", r'"\g<0>"', text),
    "aligned columns": lambda text: text.replace(" ", "T").replace(",", "   "),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "Windows-1252": lambda text: ("Capteur: palier côté moteur\n" + text).encode("cp1252"),
    "metadata above": lambda text: "Export from logger\nSerial,1234\n\n# a comment\n" + text,
    "row of units": lambda text: text.replace("\n", "\ns,g,g\n" if "time_s" in text else "\n-,g,-\n", 1),
    "blank rows": lambda text: text.replace("\n", "\n\n", 5) + "\n,,\n,,\n\n",
    "trailing separator": lambda text: text.replace("\n", ",\n"),
    "footer": lambda text: text + "End of export\n",
    "upper case": str.upper,
    "no last newline": str.rstrip,
    "index column": lambda text: "".join(f"{n - 1 if n else ''},{line}\n" for n, line in enumerate(text.splitlines())),
}


def saved(folder, content, name="file.csv"):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


@pytest.mark.parametrize("form", FORMS)
def test_a_waveform_in_any_form(form, tmp_path):
    waveform = lifeleft.read(saved(tmp_path, FORMS[form](WAVE))).first_waveform()
    np.testing.assert_allclose(waveform.values, SIGNAL, rtol=1e-6)
    assert (waveform.rate_hz, [name.lower() for name in waveform.channels]) == (2000, ["x", "y"])


def check_table(history):
    np.testing.assert_allclose(next(iter(history.table.values())), LEVELS)
    assert history.log["time_s"].tolist() == [(date - datetime(1970, 1, 1)).total_seconds() for date in DATES]


@pytest.mark.parametrize("form", FORMS)
def test_a_table_in_any_form(form, tmp_path):
    check_table(lifeleft.read(saved(tmp_path, FORMS[form](table()))))


@pytest.mark.parametrize(
    "layout", ["%d/%m/%Y %H:%M", "%m/%d/%y %I:%M %p", "%d.%m.%Y %H:%M:%S", "%d-%b-%Y %H:%M", "%Y-%m-%dT%H:%M:%SZ"]
)
def test_dates_in_any_spelling(layout, tmp_path):
    check_table(lifeleft.read(saved(tmp_path, table(layout))))


def test_day_and_month_either_way_round_name_the_option(tmp_path):
    path = saved(tmp_path, "date,rms\n01/02/2024,0.2\n02/02/2024,0.3\n03/02/2024,0.4\n")
    with pytest.raises(lifeleft.InputError, match="--date-order"):
        lifeleft.read(path)
    assert np.diff(lifeleft.read(path, date_order="dmy").log["time_s"]).tolist() == [86400] * 2


@given(rate=st.sampled_from([5000, 12800, 20480, 25600, 48000]), decimals=st.integers(4, 7))
def test_rounded_times_give_the_rate_of_the_whole_span(tmp_path_factory, rate, decimals):
    text = "t,a\n" + "".join(f"{n / rate:.{decimals}f},{np.sin(n):.3f}\n" for n in range(8192))
    assert lifeleft.read(saved(tmp_path_factory.mktemp("rate"), text)).first_waveform().rate_hz == pytest.approx(
        rate, rel=1e-3
    )


def test_an_unnamed_time_column_is_no_channel(tmp_path):
    np.testing.assert_allclose(
        lifeleft.read(saved(tmp_path, WAVE.partition("\n")[2])).first_waveform().values, SIGNAL, rtol=1e-6
    )


def test_a_gap_in_the_time_column_does_no_harm(tmp_path):
    assert lifeleft.read(saved(tmp_path, WAVE.replace("\n0.0100,", "\n,"))).first_waveform().rate_hz == 2000


def test_a_force_channel_is_left_out_and_named(tmp_path):
    history = lifeleft.read(saved(tmp_path, WAVE.replace("x,y", "x (m/s²),Force (N)")))
    np.testing.assert_allclose(history.first_waveform().values, SIGNAL[:1] / 9.80665, rtol=1e-6)
    assert "Force" in history.notes[0]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("", "empty"),
        ("just some words\n", "no numbers"),
        (WAVE[: WAVE.rindex(",")], "cut off"),
        (WAVE.replace("\n0.0100,", "\n0.0100,oops"), "is not a number"),
        (WAVE.replace("\n0.0000,", "\n0.0000,oops"), "is not a number"),
        (re.sub(r"-([\d.]+)", r"(\1)", WAVE), "is not a number"),
        ("x\n" + "0.5\n-0.5\n" * 99, "--rate"),
        ("time_h,alpha,beta\n1,2,3\n2,3,4\n", "--columns"),
    ],
    ids=range(8),
)
def test_what_cannot_be_read_gets_the_file_and_the_cause(content, words, tmp_path):
    with pytest.raises(lifeleft.InputError, match=rf"file\.csv.*{words}"):
        lifeleft.read(saved(tmp_path, content))


@given(st.binary(max_size=300) | st.text('0123456789.,;-e\n\t "x:/', max_size=300))
def test_nonsense_raises_only_our_error(tmp_path_factory, content):
    with pytest.raises(lifeleft.InputError):
        lifeleft.read(saved(tmp_path_factory.mktemp("nonsense"), content))

"""Each format, written by its own library."""

import tracemalloc
from datetime import datetime, timedelta

import h5py
import nptdms
import numpy as np
import polars as pl
import pytest
import pyuff
import scipy.io
import soundfile
import xlsxwriter

import lifeleft
from lifeleft.data.units import GRAVITY

X = np.random.default_rng(0).normal(0, 0.2, (1024, 2)).round(4)
RATE = 8000


def tdms(path, start=datetime(2024, 5, 1, 12)):
    facts = {"wf_increment": 1 / RATE, "unit_string": "m/s^2", "wf_start_time": start}
    with nptdms.TdmsWriter(path) as writer:
        writer.write_segment(
            [nptdms.ChannelObject("group", name, x * GRAVITY, facts) for name, x in zip("ab", X.T, strict=True)]
        )


def uff(path, binary=0):
    sets = [
        {
            "type": 58,
            "binary": binary,
            "func_type": 1,
            "id1": f"axis {n}",
            "rsp_node": n,
            "rsp_dir": 1,
            "ref_node": 1,
            "ref_dir": 1,
        }
        | {"data": x * GRAVITY, "x": np.arange(len(x)) / RATE, "abscissa_spacing": 1, "abscissa_spec_data_type": 17}
        | {"ordinate_spec_data_type": 12, "ordinate_axis_units_lab": "m/s2", "orddenom_spec_data_type": 0}
        for n, x in enumerate(X.T, 1)
    ]
    pyuff.UFF(str(path)).write_sets(sets, "add")


def matlab_73(path):
    with h5py.File(path, "w", userblock_size=512) as file:
        (struct := file.create_group("run")).attrs["MATLAB_class"] = np.bytes_("struct")
        for name, value in {"signal": X.T, "fs": [[float(RATE)]]}.items():
            struct.create_dataset(name, data=value).attrs["MATLAB_class"] = np.bytes_("double")
    with path.open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def lvm(path):
    head = (
        "LabVIEW "
        "Measurement\t\nWriter_Version\t2\nReader_Version\t2\nSeparator\tTab\nDecimal_Separator\t.\nMulti_Headings\tNo\nX_Columns\tOne\n***End_of_Header***\t\n\t\n"
    )
    twice = {
        "Samples": len(X),
        "Date": "2024/05/01",
        "Time": "12:00:00.5",
        "Y_Unit_Label": "g",
        "X_Dimension": "Time",
        "X0": 0,
        "Delta_X": 1 / RATE,
    }
    segment = (
        "Channels\t2\t\t\n"
        + "".join(f"{key}\t{value}\t{value}\t\n" for key, value in twice.items())
        + "***End_of_Header***\t\t\t\n"
    )
    path.write_text(
        head + segment + "X_Value\ta\tb\tComment\n" + "".join(f"{n / RATE}\t{a}\t{b}\n" for n, (a, b) in enumerate(X))
    )


WRITERS = {
    "a.wav": lambda path: soundfile.write(path, X, RATE, "FLOAT"),
    "a.FLAC": lambda path: soundfile.write(path, X, RATE, "PCM_24"),
    "a.npz": lambda path: np.savez(path, signal=X, fs=RATE),
    "a.npy": lambda path: np.save(path, np.c_[np.arange(len(X)) / RATE, X]),
    "a.parquet": lambda path: pl.DataFrame(
        {"time_ms": np.arange(len(X)) / 8, "a": X[:, 0], "b": X[:, 1]}
    ).write_parquet(path),
    "a.txt": lambda path: np.savetxt(path, X, header=f"Sample rate: {RATE} Hz"),
    "v5.mat": lambda path: scipy.io.savemat(path, {"run": {"signal": X, "fs": RATE}}),
    "v73.mat": matlab_73,
    "a.tdms": tdms,
    "a.uff": uff,
    "binary.uff": lambda path: uff(path, 1),
    "a.lvm": lvm,
}


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_and_a_folder_of_them(name, tmp_path):
    for number in (1, 2, 10):
        WRITERS[name](path := tmp_path / f"{number}-{name}")
    folder = lifeleft.read(tmp_path, interval="1h")
    assert np.diff(folder.log["time_s"]).tolist() == [3600, 8 * 3600]
    for waveform in (lifeleft.read(path).first_waveform(), folder.waveform(1)):
        assert waveform.rate_hz == RATE
        np.testing.assert_allclose(waveform.values, X.T, atol=1e-5)
    assert len(list(tmp_path.iterdir())) == 3


@pytest.mark.parametrize("name", [name for name in WRITERS if name[-3:] not in ("txt",)])
def test_a_cut_off_file_is_refused(name, tmp_path):
    WRITERS[name](path := tmp_path / name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 3])
    with pytest.raises(lifeleft.InputError, match=name):
        lifeleft.read(path)


def test_times_inside_files_order_them(tmp_path):
    for name, hour in (("c", 1), ("a", 5), ("b", 2)):
        tdms(tmp_path / f"{name}.tdms", datetime(2024, 5, 1, hour))
    history = lifeleft.read(tmp_path)
    assert [source.path.stem for source in history.sources] == ["c", "b", "a"]
    assert np.diff(history.log["time_s"]).tolist() == [3600, 10800]


def test_integer_wav_with_a_sensitivity(tmp_path):
    soundfile.write(tmp_path / "a.wav", (X * 10000).round().astype(np.int16), RATE)
    np.testing.assert_allclose(
        lifeleft.read(tmp_path / "a.wav", sensitivity=10000).first_waveform().values, X.T, atol=1e-6
    )
    assert "--sensitivity" in lifeleft.read(tmp_path / "a.wav").notes[0]


def test_a_workbook_with_a_title_and_a_sheet_of_notes(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet("Notes").write(0, 0, "Read me")
        sheet, style = book.add_worksheet(), book.add_format({"num_format": "dd/mm/yyyy hh:mm"})
        sheet.write(0, 0, "Pump 7")
        sheet.write_row(2, 0, ["Date", "RMS (m/s²)"])
        for row in range(30):
            sheet.write_datetime(3 + row, 0, datetime(2024, 1, 2) + timedelta(hours=row), style)
            sheet.write(3 + row, 1, 1.5 + row)
    history = lifeleft.read(tmp_path / "a.xlsx")
    assert lifeleft.inspect(history)["last_time"] == "2024-01-03 05:00:00"
    np.testing.assert_allclose(next(iter(history.table.values())), (1.5 + np.arange(30)) / GRAVITY)


def test_a_long_recording_is_cut_into_a_history(tmp_path):
    WRITERS["a.wav"](tmp_path / "a.wav")
    history = lifeleft.read(tmp_path / "a.wav", cut="32ms")
    assert history.log["time_s"] == pytest.approx([0, 0.032, 0.064, 0.096])
    np.testing.assert_allclose(history.sources[3]()[0].values, X[768:].T, atol=1e-6)


def test_a_file_past_the_limit_is_refused_in_little_memory(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(2**29 + 1)
    tracemalloc.start()
    with pytest.raises(lifeleft.InputError, match="over the limit of 512 MB"):
        lifeleft.read(tmp_path / "huge.csv")
    assert tracemalloc.get_traced_memory()[1] < 2**24
    tracemalloc.stop()


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("Sample_UFF58b_bin.uff", "not acceleration"),
        ("with_comments.lvm", "no vibration level"),
    ],
)
def test_real_files_that_are_no_acceleration_waveform(data, name, words):
    with pytest.raises(lifeleft.InputError, match=words):
        lifeleft.read(data / "originals/formats" / name)


def test_a_cwru_matlab_file(data):
    history = lifeleft.read(data / "originals/cwru/IR007_0.mat", rate_hz=12000, channels="DE", bearing="6205")
    assert (history.log["rpm"][0], lifeleft.diagnose(history).fault) == (1797, "inner_race")

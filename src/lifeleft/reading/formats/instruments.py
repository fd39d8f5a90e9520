"""What acquisition systems write: WAV and FLAC, TDMS, universal files and LabVIEW measurements."""

from pathlib import Path

import numpy as np

from lifeleft.data.options import ReadOptions
from lifeleft.errors import DamagedFileError, InputError
from lifeleft.reading.formats.contents import Column, Contents, check_size
from lifeleft.reading.formats.text import decode

_UFF_TIME_RESPONSE = 1
_UFF_ORDINATES = {
    2: "stress",
    3: "strain",
    5: "temperature",
    8: "displacement",
    9: "force",
    11: "velocity",
    13: "force",
    15: "pressure",
    21: "pressure",
}


def read_sound(path: Path, options: ReadOptions) -> Contents:
    import soundfile

    with soundfile.SoundFile(path) as file:
        check_size(file.frames * file.channels)
        bits = int(file.subtype[4:].lstrip("SU")) if file.subtype.startswith("PCM_") else None
        full_scale = 2.0 ** (bits - 1) if bits else None
        samples = file.read(dtype="float64" if file.subtype in ("DOUBLE", "PCM_32") else "float32", always_2d=True)
        columns = [Column(str(number + 1), values * (full_scale or 1)) for number, values in enumerate(samples.T)]
        # libsndfile reads a cut-off file as far as it goes, and only logs that the data chunk is short.
        cut_off = any(line.startswith("data") and "should be" in line for line in file.extra_info.splitlines())
        return Contents(columns, file.samplerate, file.date or None, full_scale=full_scale, cut_off=cut_off)


def read_tdms(path: Path, options: ReadOptions) -> Contents:
    from nptdms import TdmsFile

    file = TdmsFile.read(path)
    channels = [c for group in file.groups() for c in group.channels() if len(c) and c.dtype.kind in "fiu"]
    if not channels:
        raise DamagedFileError("it holds no samples")
    longest = max(channels, key=len).properties
    step_s, start = longest.get("wf_increment"), longest.get("wf_start_time")
    columns = [
        Column(channel.name, channel[:], str(channel.properties.get("unit_string", "")))
        for channel in channels
        if channel.properties.get("wf_increment") == step_s
    ]
    dated = start is not None and np.datetime64(start) > np.datetime64("1971")  # unset, it is LabVIEW's epoch
    rate_hz = 1 / step_s if step_s and step_s != 1 else None
    return Contents(columns, rate_hz, str(start) if dated else None, cut_off=file.file_status.incomplete_final_segment)


def read_universal(path: Path, options: ReadOptions) -> Contents:
    import pyuff

    file = pyuff.UFF(str(path))
    functions = [file.read_sets(number) for number, kind in enumerate(file.get_set_types()) if kind == 58]
    if not functions:
        raise DamagedFileError("it holds no data set 58")
    responses = [function for function in functions if function["func_type"] == _UFF_TIME_RESPONSE]
    if not responses:
        raise InputError(
            f"it holds a spectrum or other function ({functions[0]['id1'].strip()}); export the time response"
        )
    columns: list[Column] = []
    for response in responses:
        if len(response["data"]) < response["num_pts"]:
            raise DamagedFileError("it is cut off")
        unit = response["ordinate_axis_units_lab"].strip().replace("NONE", "")
        name = response["id1"].split(":")[0].strip().replace("NONE", "") or str(len(columns) + 1)
        columns.append(
            Column(name, response["data"], unit or _UFF_ORDINATES.get(response["ordinate_spec_data_type"], ""))
        )
    rates = {round((len(each["x"]) - 1) / (each["x"][-1] - each["x"][0]), 3) for each in responses}
    if len(rates) > 1:
        raise InputError("its time responses have different sample rates; export one rate to a file")
    return Contents(columns, rates.pop(), responses[0]["id3"].strip() or None)


def read_labview(path: Path, options: ReadOptions) -> Contents:
    import lvm_read

    file = lvm_read.read_str(decode(path.read_bytes()))  # its `read` loads and writes pickles beside the file
    first = file[0]
    data = np.concatenate([file[segment]["data"] for segment in range(file["Segments"])])
    shift = file.get("X_Columns") == "One"  # the header rows have no cell for the one time column
    labels = first.get("Y_Unit_Label", [])
    columns = []
    for number, (name, values) in enumerate(zip(first["Channel names"], data.T, strict=False)):
        if name not in ("X_Value", "Comment"):
            place = number - (shift or file.get("X_Columns") == "Multi")
            columns.append(Column(name, values, labels[place] if place < len(labels) else ""))
    step_s = first["Delta_X"][0]
    if not step_s < 1:  # a slow log, whose rows carry their own times
        columns.insert(0, Column("time", data[:, 0], "s"))
    if first.get("X_Dimension", ["Time"])[0] != "Time":
        raise InputError(f"its axis is {first['X_Dimension'][0]}, not time; export the waveform")
    start = f"{first['Date'][0]} {first['Time'][0][:15]}"
    return Contents(columns, 1 / step_s if step_s < 1 else None, start, cut_off=len(data) < first["Samples"][0])

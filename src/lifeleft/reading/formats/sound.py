"""WAV, RF64 and FLAC."""

import io
import re
from pathlib import Path

import numpy as np

from lifeleft.data.options import ReadOptions
from lifeleft.reading.formats.contents import Block, Column, check_size

# A recorder that streams cannot go back to write the size, and leaves one of these in its place.
_UNSET_SIZES = (0xFFFFFFFF, 0x7FFFFFFF, 0x7FFFF000, 0x80000000)


def read(path: Path, options: ReadOptions) -> list[Block]:
    import soundfile

    with soundfile.SoundFile(path if soundfile.info(path).frames else _with_size_unset(path)) as file:
        check_size(file.frames * file.channels)
        bits = int(file.subtype[4:].lstrip("SU")) if file.subtype.startswith("PCM_") else None
        full_scale = 2.0 ** (bits - 1) if bits else None
        samples = file.read(dtype="float64" if file.subtype in ("DOUBLE", "PCM_32") else "float32", always_2d=True)
        if full_scale:
            np.multiply(samples, full_scale, out=samples)
        columns = [Column(str(number + 1), values) for number, values in enumerate(samples.T)]
        cut_off = _is_cut_off(file.extra_info)
        return [Block(columns, "", file.samplerate, file.date or None, full_scale=full_scale, cut_off=cut_off)]


def _with_size_unset(path: Path) -> io.BytesIO:
    """Other recorders leave the size at 0, which libsndfile believes."""
    return io.BytesIO(path.read_bytes().replace(b"data\0\0\0\0", b"data\xff\xff\xff\xff", 1))


def _is_cut_off(log: str) -> bool:
    """libsndfile reads a cut-off file as far as it goes, and only logs that it is shorter than its header says."""
    if short := re.search(r"(?m)^data\s*: (\d+) \(should be", log):
        return int(short[1]) not in _UNSET_SIZES
    counts = re.search(r"frame count (\d+) does not match value from 'ds64' chunk of (\d+)", log)
    return bool(counts and int(counts[1]) < int(counts[2]))

"""A reader for each file format, chosen by suffix."""

from collections.abc import Callable
from pathlib import Path

from lifeleft.data.options import ReadOptions
from lifeleft.errors import DamagedFileError, InputError, about
from lifeleft.reading.formats import arrays, frames, labview, sound, text, universal, workbooks
from lifeleft.reading.formats.contents import MAX_FILE_BYTES, Block

READERS: dict[str, Callable[[Path, ReadOptions], list[Block]]] = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".dat", ".asc", ""), text.read),
    **dict.fromkeys((".wav", ".flac"), sound.read),
    **dict.fromkeys((".uff", ".unv", ".uff58", ".uff58b"), universal.read),
    ".tdms": labview.read_tdms,
    ".lvm": labview.read_lvm,
    ".npy": arrays.read_npy,
    ".npz": arrays.read_npz,
    ".mat": arrays.read_matlab,
    ".parquet": frames.read_parquet,
    ".xlsx": workbooks.read,
}


def suffix_of(name: str) -> str:
    """In lower case. The last number of a name such as 2004.02.12.10.32.39 is no suffix."""
    _, dot, last = name.lower().rpartition(".")
    return dot + last if dot and "a" <= last[:1] <= "z" and last.isidentifier() else ""


def load(path: Path, options: ReadOptions, *, whole: bool = True) -> list[Block]:
    """Unless it is to be `whole`, only the beginning of a text file is read."""
    suffix = suffix_of(path.name)
    with about(path):
        if suffix not in READERS:
            raise InputError(f"{suffix} files are not read; the formats are {' '.join(READERS).strip()}")
        try:
            if (size := path.stat().st_size) > MAX_FILE_BYTES:
                raise InputError(f"{size >> 20} MB is over the limit of {MAX_FILE_BYTES >> 20} MB; split it")
            reader = text.read_beginning if READERS[suffix] is text.read and not whole else READERS[suffix]
            blocks = reader(path, options)
        except (InputError, ImportError, MemoryError):
            raise
        except (PermissionError, FileNotFoundError) as error:
            raise DamagedFileError(f"it cannot be opened ({error.strerror})") from None
        except Exception as error:  # the formats' libraries share no error type, and some raise Exception itself
            cause = str(error).strip().partition("\n")[0][:200]
            raise DamagedFileError(f"it cannot be read as {suffix or 'text'} ({cause}); export it again") from None
        if not (blocks := [block for block in blocks if block.columns and len(block.columns[0].values)]):
            raise DamagedFileError("it has no rows")
        return blocks

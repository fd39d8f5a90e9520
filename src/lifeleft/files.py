"""Writing files so that a crash leaves the old file or the new one, never half of either."""

import io
import os
import re
import secrets
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from lifeleft.errors import InputError

if TYPE_CHECKING:
    import polars as pl

_SQLITE = b"SQLite format 3\0"


def write_atomically(path: str | os.PathLike[str], content: bytes | str, *, durable: bool = True) -> None:
    """Write through a hidden neighbour. `durable` waits for the disk; what can be recomputed need not."""
    target = Path(path)
    partial = target.parent / f".{secrets.token_hex(6)}.partial"
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("xb") as file:
                file.write(content.encode() if isinstance(content, str) else content)
                if durable:
                    file.flush()
                    os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{target}: cannot be written ({error.strerror}); choose another place") from error


def write_table(path: str | os.PathLike[str], table: "pl.DataFrame") -> None:
    """As Parquet or CSV, by the suffix. In CSV, text that a spreadsheet would run gets an apostrophe in front."""
    import polars as pl

    target, buffer = Path(path), io.BytesIO()
    if target.suffix.lower() == ".parquet":
        table.write_parquet(buffer)
    elif target.suffix.lower() == ".csv":
        formula = r"^([=+\-@\t\r])"
        names = pl.Series(table.columns, dtype=pl.String).str.replace(formula, "'$1")
        safe = table.with_columns(pl.col(pl.String).str.replace(formula, "'$1"))
        safe.rename(dict(zip(table.columns, names, strict=True))).write_csv(buffer)
    else:
        raise InputError(f"{target}: a table is written as .csv or .parquet")
    write_atomically(target, buffer.getvalue())


def check_output(path: Path | None, inputs: Iterable[Path | None], suffixes: tuple[str, ...] = ()) -> None:
    """Refuse, before any slow work, a place that cannot take the result or that holds an input or a store."""
    if path is None:
        return
    if suffixes and path.suffix.lower() not in suffixes:
        raise InputError(f"{path}: give it the suffix {' or '.join(suffixes)}")
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder; name a file")
        if _is_of_a_store(path):
            raise InputError(f"{path} is part of a store; choose another name")
        if path.exists() and any(each and each.exists() and path.samefile(each) for each in dict.fromkeys(inputs)):
            raise InputError(f"{path} is also the input; choose another name")
        folder = next(folder for folder in path.absolute().parents if folder.exists())
    except OSError as error:
        raise InputError(f"{str(path)[:200]}: cannot be written ({error.strerror}); choose another place") from None
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"{path}: its folder cannot be written; choose another place")


def _is_of_a_store(path: Path) -> bool:
    """Whether it is an SQLite database, or the journal beside one."""
    database = path.with_name(re.sub(r"-(wal|shm|journal)$", "", path.name))
    if not database.is_file():
        return False
    with database.open("rb") as file:
        return file.read(len(_SQLITE)) == _SQLITE

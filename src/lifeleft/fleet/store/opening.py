"""Making a store, opening one of any released format, and copying one while it is in use."""

import shutil
import sqlite3
import tempfile
import weakref
from contextlib import ExitStack, closing
from pathlib import Path

from lifeleft.errors import InputError, StoreError
from lifeleft.files import write_atomically
from lifeleft.fleet.store import assets, migration, recordings, schema
from lifeleft.fleet.store.database import Database, File, format_of, open_raw

MODEL_FILE = "model.lifeleft"


def for_serving(folder: Path) -> Database:
    """Made or migrated if need be. The caller must be its only writer."""
    if (found := format_of(folder)) == 1:
        migration.from_format_1(folder)
    elif not found:
        open_raw(folder).close()
        with closing(File(folder / schema.FILE_NAME)) as file:
            file.make_durable()
            with file.transaction():
                for statement in schema.STATEMENTS:
                    file.rows(statement)
    database = Database(folder)
    for file in (database, database.raw):
        file.make_durable()
    recordings.recover(database)
    return database


def for_reading(folder: Path) -> Database:
    """An older store is left as it is, since an older release may be serving it, and a copy is migrated."""
    if _existing_format(folder) == schema.FORMAT:
        return Database(folder)
    copy = Path(tempfile.mkdtemp(prefix="lifeleft-"))
    _copy(folder, copy, [schema.FILE_NAME])
    database = for_serving(copy)
    weakref.finalize(database, shutil.rmtree, copy, ignore_errors=True)
    return database


def _existing_format(folder: Path) -> int:
    if not (found := format_of(folder)):
        raise StoreError(f"{folder}: there is no store in it; lifeleft serve makes one")
    return found


def back_up(store: Path, out: Path) -> list[Path]:
    """Copy a store, in use or not, as it is at one moment. `out` appears only once it is whole.

    Returns the files written, among which is the model that the service was last started with.
    """
    names = [schema.FILE_NAME, schema.RAW_FILE_NAME][: _existing_format(store)]
    try:
        if out.exists() and (not out.is_dir() or any(out.iterdir())):
            raise InputError(f"{out}: it is not empty, and a backup writes over nothing; name a new folder")
        out.absolute().parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".partial-", dir=out.absolute().parent) as scratch:
            (partial := Path(scratch, "store")).mkdir(mode=0o700)
            _copy(store, partial, names)
            if schema.RAW_FILE_NAME in names:
                with closing(Database(partial)) as copy:
                    if content := assets.fact(copy, assets.DEFAULT_MODEL):
                        write_atomically(partial / MODEL_FILE, content)
            if out.exists():
                out.rmdir()
            partial.rename(out)
    except OSError as error:
        raise InputError(f"{out}: cannot be written ({error.strerror}); choose another place") from None
    return sorted(out.iterdir())


def _copy(store: Path, out: Path, names: list[str]) -> None:
    with ExitStack() as stack:
        sources = [stack.enter_context(closing(File(store / name))) for name in names]
        # Writers wait only while a snapshot of each file is begun, which makes the two agree.
        with closing(File(store / schema.FILE_NAME)) as gate:
            gate.rows("BEGIN IMMEDIATE" if len(sources) > 1 else "BEGIN")
            for source in sources:
                source.rows("BEGIN")
                source.rows("SELECT count(*) FROM sqlite_master")
        for source in sources:
            with closing(File(out / source.path.name)) as target:
                try:
                    source.connection.backup(target.connection)
                except sqlite3.DatabaseError as error:
                    raise target.explained(error) from None

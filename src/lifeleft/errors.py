"""What lifeleft raises and warns of. Each message gives the file, the cause and the fix."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class LifeleftError(Exception):
    """Anything that the user can put right."""


class InputError(LifeleftError, ValueError):
    """A file, array or option that cannot be used."""


class DamagedFileError(InputError):
    """A file that is empty, cut off or not of its format. Among sound files it is skipped."""


class ModelFileError(InputError):
    """A model file that is damaged, or written by a newer release."""


class ConflictError(InputError):
    """Something that contradicts what the store holds."""


class UnknownAssetError(InputError):
    """A name that the store does not hold."""


class StoreError(LifeleftError):
    """A store that cannot be opened or written, as on a full disk."""


class ClusterError(LifeleftError):
    """A Dask cluster that went away during the work."""


class MissingExtraError(LifeleftError, ImportError):
    """An optional dependency that is not installed."""

    def __init__(self, purpose: str, extra: str) -> None:
        super().__init__(f'{purpose} needs the "{extra}" extra. In the lifeleft folder, run: pip install ".[{extra}]"')


class LifeleftWarning(UserWarning):
    """Something in the data that did not stop the work."""


@contextmanager
def about(path: Path | str) -> Iterator[None]:
    """Put the file's name in front of any complaint."""
    try:
        yield
    except InputError as error:
        named = str(error).startswith((f"{path}:", f"{Path(path).absolute()}:"))
        raise error if named else type(error)(f"{path}: {error}") from None

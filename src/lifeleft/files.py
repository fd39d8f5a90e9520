"""Writing files so that a crash leaves the old file or the new one, never half of either."""

import os
import secrets
from pathlib import Path

from lifeleft.errors import InputError


def write_atomically(path: str | Path, content: bytes | str, *, durable: bool = True) -> None:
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

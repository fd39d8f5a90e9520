"""Progress of long jobs. The library is silent; the command line installs a display."""

import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[int], object]
Display = Callable[[str, int], AbstractContextManager[Advance]]

_display: ContextVar[Display | None] = ContextVar("display", default=None)


def task(title: str, total: int) -> AbstractContextManager[Advance]:
    """A context that gives a function to call with each amount of work done."""
    display = _display.get()
    return display(title, total) if display else nullcontext(lambda amount: None)


def announce(message: str) -> None:
    """Explain a wait. It goes to the `lifeleft` logger."""
    logging.getLogger("lifeleft").info(message)


@contextmanager
def shown_by(display: Display) -> Iterator[None]:
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)

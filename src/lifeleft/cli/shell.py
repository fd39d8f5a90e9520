"""What all commands share: their common options, and how progress, warnings and errors are shown."""

import errno
import functools
import inspect
import logging
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields
from typing import Annotated, Any

import typer

from lifeleft import progress
from lifeleft.data.options import ReadOptions
from lifeleft.errors import LifeleftError, LifeleftWarning


def _option(name: str, kind: Any, flag: str, metavar: str, help: str) -> inspect.Parameter:
    annotation = Annotated[kind, typer.Option(f"--{flag}", metavar=metavar, help=help)]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


# A command that has a parameter of one of these names gets the whole group as options, and their values as a dict.
_GROUPS = {
    "policy": [
        _option("notice", str | None, "notice", "TIME", "The lead that you need to replace a bearing, such as 7d."),
        _option(
            "failure_cost", float | None, "failure-cost", "N", "What a failure costs, in planned replacements (10)."
        ),
        _option("horizon", str | None, "horizon", "TIME", "Also give the chance of failing within this running time."),
        _option("limit", list[str] | None, "limit", "LEVEL", "Such as 7.1mm/s, 5g or 90C. Repeatable."),
    ],
    "reading": [
        _option(f.name, str | None, *(f.metadata[key] for key in ("flag", "metavar", "help")))
        for f in fields(ReadOptions)
    ],
}
_WORK = [
    _option("jobs", int | None, "jobs", "N", "Cores to use; by default all."),
    _option("cluster", str | None, "cluster", "ADDRESS", "A Dask scheduler to run on."),
]


def command(function: Callable[..., None]) -> Callable[..., None]:
    """Give a command its groups of options, spread its work, and turn bad input into one message and status 2."""
    own = inspect.signature(function).parameters
    groups = {name: options for name, options in _GROUPS.items() if name in own}

    @functools.wraps(function)
    def run(*, jobs: int | None, cluster: str | None, **given: Any) -> None:
        from lifeleft import parallel

        for name, options in groups.items():
            given[name] = {each.name: value for each in options if (value := given.pop(each.name)) is not None}
        try:
            with _messages(), progress.shown_by(_Bars()), parallel.using(jobs, cluster):
                function(**given)
        except BrokenPipeError:
            raise  # as into `head`; Typer ends quietly
        except (LifeleftError, OSError, MemoryError) as error:
            typer.echo(f"Error: {_cause(error)}", err=True)
            raise typer.Exit(2) from None

    parameters = [
        *(each for name, each in own.items() if name not in groups),
        *(each for group in groups.values() for each in group),
        *_WORK,
    ]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def _cause(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return "there is not enough memory; give fewer or smaller files at a time, or --jobs 1"
    if not isinstance(error, OSError):
        return str(error)
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) and not error.filename:
        # Python would try again as it exits, and print a traceback.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return f"standard output cannot be written ({error.strerror}); send it somewhere else"
    return f"{str(error.filename)[:200]}: {error.strerror}" if error.filename else error.strerror or str(error)


_said: set[str] = set()


def tell_once(text: str, about: str = "") -> None:
    if text not in _said and about + text not in _said:
        _said.add(about + text)
        print(f"Warning: {about}{text}", file=sys.stderr)


class _Announcements(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        if (text := self.format(record)) not in _said or record.levelno > logging.INFO:
            _said.add(text if record.levelno == logging.INFO else "")
            print(text, file=sys.stderr)


@contextmanager
def _messages() -> Iterator[None]:
    logger, handler = logging.getLogger("lifeleft"), _Announcements()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    _said.clear()
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", LifeleftWarning)
            warnings.showwarning = lambda message, *_, **__: tell_once(str(message))
            yield
    finally:
        logger.removeHandler(handler)


class _Bars:
    """Progress bars on standard error, if that is a terminal."""

    def __init__(self) -> None:
        self.bars: Any = None

    @contextmanager
    def __call__(self, title: str, total: int) -> Iterator[progress.Advance]:
        if not sys.stderr.isatty():
            yield lambda amount: None
            return
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import Progress

        self.bars = self.bars or Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
        self.bars.start()
        task = self.bars.add_task(escape(title), total=total)
        try:
            yield lambda amount: self.bars.advance(task, amount)
        finally:
            self.bars.remove_task(task)
            if not self.bars.tasks:
                self.bars.stop()

"""The commands."""

import sys
from typing import Annotated

import typer
from typer import Option

from lifeleft.cli import demonstrating, diagnosing, forecasting, inspecting, priors, reproducing, serving

app = typer.Typer(
    help="Remaining life of rolling bearings from raw vibration. Start with: lifeleft demo",
    rich_markup_mode=None,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)


def _version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(version("lifeleft"))
        raise typer.Exit


@app.callback()
def _root(version: Annotated[bool, Option("--version", callback=_version, help="Show the version.")] = False) -> None:
    for stream in (sys.stdout, sys.stderr):  # a console that lacks a name's letters must not end the run
        getattr(stream, "reconfigure", dict)(errors="backslashreplace")


for group in (demonstrating, inspecting, forecasting, priors, diagnosing, reproducing, serving):
    for function in group.COMMANDS:
        app.command()(function)

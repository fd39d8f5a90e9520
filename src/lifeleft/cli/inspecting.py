"""The `inspect` and `features` commands."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import lifeleft
from lifeleft.cli.parameters import (
    AsJson,
    Given,
    MethodName,
    Paths,
)
from lifeleft.cli.shell import command


@command
def inspect(paths: Paths, reading: Given, as_json: AsJson = False) -> None:
    """Show what was read, and what looks wrong."""
    from lifeleft.cli.facts import facts

    for history in lifeleft.read_all(paths, **reading):
        facts(lifeleft.inspect(history), as_json)


@command
def features(
    paths: Paths,
    reading: Given,
    out: Annotated[Path, Option(metavar="FILE", help=".parquet or .csv")],
    method: MethodName = "default",
) -> None:
    """Write a method's feature rows."""
    from lifeleft.files import check_output, write_table

    check_output(out, paths, suffixes=(".csv", ".parquet"))
    table = lifeleft.extract_features(lifeleft.read_all(paths, **reading), method)
    write_table(out, table)
    typer.echo(f"Wrote {len(table)} rows of {table.width - 4} features to {out}")


COMMANDS = [inspect, features]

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
def inspect(
    paths: Paths,
    reading: Given,
    as_json: AsJson = False,
    as_toml: Annotated[bool, Option("--toml", help="Print how it was read as a lifeleft.toml to edit.")] = False,
) -> None:
    """Show what was read, how each column was taken, and what looks wrong."""
    from lifeleft.cli.facts import facts
    from lifeleft.reading.settings import settings_text

    histories = lifeleft.read_all(paths, **reading)
    if as_toml:
        typer.echo(settings_text(histories, paths[0] if paths[0].is_dir() else paths[0].parent, reading), nl=False)
        return
    for history in histories:
        facts(lifeleft.inspect(history), as_json)


@command
def features(
    paths: Paths,
    reading: Given,
    out: Annotated[Path, Option(metavar="FILE", help=".parquet or .csv")],
    method: MethodName = "default",
) -> None:
    """Write a method's feature rows."""
    from lifeleft.cli.outputs import TABLES, Outputs
    from lifeleft.files import write_table

    outputs = Outputs(paths)
    outputs.add(out, TABLES)
    histories = lifeleft.read_all(paths, **reading)
    outputs.spare(histories)
    table = lifeleft.extract_features(histories, method)
    write_table(out, table)
    typer.echo(f"Wrote {len(table)} rows of {table.width - 4} features to {out}")


COMMANDS = [inspect, features]

"""The `reproduce` command."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

import lifeleft
from lifeleft.cli.parameters import (
    Device,
    Epochs,
    MethodNames,
)
from lifeleft.cli.shell import command


@command
def reproduce(
    experiment: Annotated[str | None, Argument(help="Leave it out to list them.")] = None,
    data: Annotated[Path | None, Option(metavar="DIR", help="A folder with the data set somewhere under it.")] = None,
    out: Annotated[Path, Option(metavar="DIR", help="For tables, pictures and finished trainings.")] = Path(
        "lifeleft-results"
    ),
    methods: MethodNames = None,
    seeds: Annotated[int | None, Option(metavar="N", help="Trainings of each network; the papers use 5.")] = None,
    epochs: Epochs = None,
    quick: Annotated[bool, Option("--quick", help="One seed and 3 epochs.")] = False,
    device: Device = "auto",
) -> None:
    """Run a published experiment, and print its figures beside ours."""
    from lifeleft.cli import printing
    from lifeleft.evaluation import EXPERIMENTS

    if experiment is None:
        return typer.echo("\n".join(f"{name:<23}{each.about}" for name, each in EXPERIMENTS.items()))
    found = lifeleft.reproduce(
        experiment, data, out=out, methods=methods or (), seeds=seeds, epochs=epochs, quick=quick, device=device
    )
    for title, table in found.tables.items():
        if title not in found.appendices:
            printing.table(table, title.capitalize(), 4)
    return typer.echo("\n".join([*found.notes, f"All tables and pictures are in {out / experiment / 'report.html'}"]))


COMMANDS = [reproduce]

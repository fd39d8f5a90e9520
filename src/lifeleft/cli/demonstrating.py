"""The `demo` command."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

import lifeleft
from lifeleft.cli.parameters import (
    Port,
)
from lifeleft.cli.shell import command


@command
def demo(
    out: Annotated[Path, Option(metavar="DIR", help="Where its files go.")] = Path("lifeleft-demo"),
    serve: Annotated[bool, Option("--serve", help="Replay a simulated fleet into the service instead.")] = False,
    port: Port = 8000,
) -> None:
    """Simulate a plant and judge it; train, forecast and write reports."""
    if serve:
        from lifeleft.service.replay import serve_demo

        return serve_demo(port, out)
    from lifeleft.cli import printing
    from lifeleft.data.units import spoken
    from lifeleft.workflows.demonstration import EPOCHS

    typer.echo("All of this data is simulated.\n")
    found = lifeleft.demo(out)
    typer.echo("A plant with no failures on record, the most urgent first:")
    for each in found.plant:
        typer.echo(f"  {each.answer.name}: {each.answer.sentence}")
    typer.echo("\nWith a model trained on five pumps that failed:")
    printing.answer(found.forecast.answer)
    typer.echo(f"  {'Truth:':<15}it fails {spoken(found.true_left_s)} later\n")
    networks = (
        f"the networks get only {EPOCHS} epochs"
        if len(found.comparison) > 3
        else 'the papers\' networks need the "nets" extra'
    )
    printing.table(
        found.comparison.select("method", *printing.LIVE_SCORES),
        f"Over its whole life (a lower loss is better; {networks})",
    )
    typer.echo(f"The reports are {out / 'plant.html'} and {out / 'report.html'}. Next, try:")
    typer.echo(f'  lifeleft predict "{out / "plant"}" --machine-class medium-rigid --limit 1g')
    typer.echo(f'  lifeleft predict "{out / "in-service"}" --model "{out / "model.lifeleft"}" --report fleet.html')
    return typer.echo(f'  lifeleft evaluate "{out / "failed"}" --method default --method age')


COMMANDS = [demo]

"""The `prior` command."""

from pathlib import Path
from typing import Annotated

from typer import Argument

import lifeleft
from lifeleft.cli.parameters import Given
from lifeleft.cli.shell import command


@command
def prior(
    rigs: Annotated[
        list[str], Argument(metavar="[RIG=]PATH...", help="A rig's failed lives. Paths given one name are one rig.")
    ],
    reading: Given,
) -> None:
    """Refit the forecast that needs no model, and score it with each test rig left out."""
    from lifeleft.cli import printing
    from lifeleft.evaluation.rigs import fit_prior
    from lifeleft.forecast.fitting import with_outcomes

    paths: dict[str, list[Path]] = {}
    for given in rigs:
        name, named, path = given.partition("=")
        if not named or Path(given).exists():
            name, path = given, given
        paths.setdefault(name, []).append(Path(path))
    found = fit_prior({name: with_outcomes(lifeleft.read_all(each, **reading)) for name, each in paths.items()})
    printing.table(found.parameters, "ln(time left / age), from all the rigs", 2)
    printing.table(found.left_out, "Each rig under an alarm, by the prior of the others", 2)


COMMANDS = [prior]

"""The `diagnose` command."""

import lifeleft
from lifeleft.cli.parameters import (
    AsJson,
    Given,
    Paths,
)
from lifeleft.cli.shell import command


@command
def diagnose(paths: Paths, reading: Given, as_json: AsJson = False) -> None:
    """Name the failing part and the machine's faults, from --rpm, and if known --orders or --geometry."""
    from lifeleft.cli import findings

    for history in lifeleft.read_all(paths, **reading):
        if history.current:
            findings.diagnosis(history.name, lifeleft.diagnose(history), as_json)


COMMANDS = [diagnose]

"""The commands of the service."""

from pathlib import Path
from typing import Annotated

from typer import Option

from lifeleft.cli.parameters import (
    Given,
    ModelPath,
    Port,
)
from lifeleft.cli.shell import command


@command
def serve(
    reading: Given,
    policy: Given,
    model: ModelPath = None,
    watch: Annotated[Path | None, Option(metavar="DIR", help="A folder with a subfolder for each bearing.")] = None,
    store: Annotated[Path, Option(metavar="DIR", help="Where everything is kept.")] = Path("lifeleft-store"),
    host: Annotated[str, Option(metavar="ADDRESS", help="Any but loopback needs a token.")] = "127.0.0.1",
    port: Port = 8000,
    token: Annotated[
        str | None, Option(envvar="LIFELEFT_TOKEN", metavar="TEXT", help="What clients must send.")
    ] = None,
    webhook: Annotated[
        str | None, Option(envvar="LIFELEFT_WEBHOOK", metavar="URL", help="Gets each change of state.")
    ] = None,
) -> None:
    """Watch a fleet: an HTTP API, a watched folder and a dashboard."""
    from lifeleft.service.server import serve as run

    run(store, model=model, defaults=reading | policy, watch=watch, host=host, port=port, token=token, webhook=webhook)


COMMANDS = [serve]

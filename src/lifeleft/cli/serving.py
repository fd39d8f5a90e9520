"""The commands of the service."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from lifeleft.cli.parameters import (
    Given,
    ModelPath,
    Port,
)
from lifeleft.cli.shell import command

Store = Annotated[Path, Option(metavar="DIR", help="Where the service keeps everything.")]


def _secret(variable: str, metavar: str, help: str) -> Any:
    """These are best given in the environment, where other users of the machine cannot see them."""
    return Option(envvar=f"LIFELEFT_{variable}", metavar=metavar, help=help)


@command
def serve(
    reading: Given,
    policy: Given,
    model: ModelPath = None,
    watch: Annotated[Path | None, Option(metavar="DIR", help="A folder to follow, read as predict reads it.")] = None,
    mqtt: Annotated[str | None, _secret("MQTT", "URL", "A broker to take recordings from.")] = None,
    store: Store = Path("lifeleft-store"),
    keep_raw: Annotated[
        str | None, Option(metavar="TIME", help="Thin waveforms older than this, such as 90d. By default all stay.")
    ] = None,
    host: Annotated[str, Option(metavar="ADDRESS", help="Any but loopback needs a token.")] = "127.0.0.1",
    port: Port = 8000,
    url: Annotated[str | None, Option("--url", metavar="URL", help="Where people reach it, for links.")] = None,
    token: Annotated[str | None, _secret("TOKEN", "TEXT", "What clients must send.")] = None,
    read_token: Annotated[str | None, _secret("READ_TOKEN", "TEXT", "A second token, which may only read.")] = None,
    webhook: Annotated[str | None, _secret("WEBHOOK", "URL", "Gets each change of state or action.")] = None,
    notify: Annotated[
        list[str] | None, _secret("NOTIFY", "URL", "E-mail or chat, as an Apprise URL. Repeatable.")
    ] = None,
    silence: Annotated[
        str | None,
        Option(metavar="TIME", help="Alert when nothing has arrived for this long. By default it is learnt."),
    ] = None,
) -> None:
    """Watch a fleet: an HTTP API, a watched folder, MQTT, alerts and a dashboard."""
    from lifeleft.service.server import serve as run

    run(
        store,
        model=model,
        defaults=reading | policy | ({"silence": silence} if silence else {}),
        watch=watch,
        mqtt=mqtt,
        keep_raw=keep_raw,
        host=host,
        port=port,
        url=url,
        token=token,
        read_token=read_token,
        webhook=webhook,
        notify=notify or (),
    )


@command
def backup(
    out: Annotated[Path, Argument(metavar="DIR", help="A new folder for the copy.", show_default=False)],
    store: Store = Path("lifeleft-store"),
) -> None:
    """Copy a service's whole store, while it runs."""
    from lifeleft.fleet.store.opening import MODEL_FILE, back_up

    files = back_up(store, out)
    model = f' --model "{out / MODEL_FILE}"' if out / MODEL_FILE in files else ""
    typer.echo(f"Copied {sum(each.stat().st_size for each in files) / 1e6:,.1f} MB to {out}. To restore it:")
    typer.echo(f'  lifeleft serve --store "{out}"{model}')


COMMANDS = [serve, backup]

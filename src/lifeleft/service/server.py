"""Starting the service."""

import socket
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import uvicorn
from filelock import FileLock, Timeout

from lifeleft import progress
from lifeleft.errors import InputError, StoreError
from lifeleft.fleet.changes import Fleet
from lifeleft.service.app import Job, create_app
from lifeleft.service.guard import is_loopback
from lifeleft.service.webhook import check_url

MIN_TOKEN = 16


def serve(
    store: Path,
    *,
    model: Path | None = None,
    defaults: Mapping[str, Any] | None = None,
    watch: Path | None = None,
    host: str = "127.0.0.1",
    port: int = 8000,
    token: str | None = None,
    webhook: str | None = None,
    beside: Callable[[Fleet], Job] | None = None,
) -> None:
    """Run until interrupted. `beside` makes a further background job."""
    if not is_loopback(host) and len(token or "") < MIN_TOKEN:
        raise InputError(
            f"others can reach {host}, so it needs a token of {MIN_TOKEN} or more characters; set LIFELEFT_TOKEN"
        )
    if watch and not watch.is_dir():
        raise InputError(f"{watch}: there is no such folder to watch")
    if webhook:
        check_url(webhook)
    try:
        listener = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        raise InputError(f"cannot listen on {host} port {port} ({error.strerror}); choose another --port") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with listener, _sole_use(store):
        fleet = Fleet(store, model=model, defaults=defaults)
        app = create_app(fleet, token=token, watch=watch, webhook_url=webhook, more=[beside(fleet)] if beside else [])
        progress.announce(
            f"The dashboard is at http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        )
        uvicorn.Server(
            uvicorn.Config(app, log_level="warning", access_log=False, server_header=False, proxy_headers=False)
        ).run([listener])


def _sole_use(store: Path) -> Any:
    try:
        store.mkdir(mode=0o700, parents=True, exist_ok=True)
        return FileLock(store / "serving.lock").acquire(timeout=0)
    except Timeout:
        raise StoreError(
            f"{store}: another lifeleft serve is using it; stop that one, or choose another --store"
        ) from None
    except OSError as error:
        raise StoreError(f"{store}: it cannot be written ({error.strerror}); choose another --store") from None

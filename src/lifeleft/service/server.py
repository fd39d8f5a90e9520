"""Starting the service."""

import gc
import socket
import sys
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import uvicorn
from filelock import FileLock, Timeout

from lifeleft import progress
from lifeleft.data import units
from lifeleft.errors import InputError, StoreError, about
from lifeleft.fleet.changes import Fleet
from lifeleft.service import jobs
from lifeleft.service.app import create_app
from lifeleft.service.channels import Notifier, Webhook, check_url
from lifeleft.service.delivery import Channel
from lifeleft.service.guard import is_loopback
from lifeleft.service.jobs import Job
from lifeleft.service.mqtt import Broker, listen
from lifeleft.service.watcher import watch_folder

MIN_TOKEN = 16
_SWITCH_S = 0.001  # a request waits this long for a busy thread at each of its turns; Python's own is 5 ms


def serve(
    store: Path,
    *,
    model: Path | None = None,
    defaults: Mapping[str, Any] | None = None,
    watch: Path | None = None,
    mqtt: str | None = None,
    keep_raw: str | None = None,
    host: str = "127.0.0.1",
    port: int = 8000,
    url: str | None = None,
    token: str | None = None,
    read_token: str | None = None,
    webhook: str | None = None,
    notify: Sequence[str] = (),
    beside: Callable[[Fleet], Job] | None = None,
) -> None:
    """Run until interrupted. `url` is where people reach the service, and `beside` makes a further background job."""
    _check_tokens(host, token, read_token)
    if watch and not watch.is_dir():
        raise InputError(f"{watch}: there is no such folder to watch")
    if url:
        check_url(url, "--url")
    with about("--keep-raw"):
        keep_s = None if keep_raw is None else units.seconds(keep_raw)
    broker = Broker.parse(mqtt) if mqtt else None
    with _listener(host, port) as listener:
        url = url or _own_url(host, listener.getsockname()[1])
        channels: list[Channel] = [Notifier(each, url) for each in dict.fromkeys(notify)]
        channels += [Webhook(webhook, url)] if webhook else []
        with _sole_use(store):
            fleet = Fleet(store, model=model, defaults=defaults)
            wanted = {
                "folder": watch and partial(watch_folder, fleet, watch),
                "mqtt": broker and partial(listen, fleet, broker),
                "thinning": None if keep_s is None else partial(jobs.thin, fleet, keep_s),
                "replay": beside and beside(fleet),
            }
            more = {name: job for name, job in wanted.items() if callable(job)}
            app = create_app(fleet, token=token, read_token=read_token, channels=channels, more=more)
            progress.announce(f"The dashboard is at {_own_url(host, listener.getsockname()[1])}")
            gc.freeze()  # else each full collection would stop all requests to walk what has been imported
            sys.setswitchinterval(_SWITCH_S)
            config = uvicorn.Config(
                app, log_level="warning", access_log=False, server_header=False, proxy_headers=False
            )
            uvicorn.Server(config).run([listener])


def _check_tokens(host: str, token: str | None, read_token: str | None) -> None:
    if not is_loopback(host) and len(token or "") < MIN_TOKEN:
        raise InputError(
            f"others can reach {host}, so it needs a token of {MIN_TOKEN} or more characters; set LIFELEFT_TOKEN"
        )
    if read_token and (not token or read_token == token or len(read_token) < MIN_TOKEN):
        raise InputError(
            f"the read-only token needs {MIN_TOKEN} or more characters, and another with full rights in LIFELEFT_TOKEN"
        )


def _listener(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        raise InputError(f"cannot listen on {host} port {port} ({error.strerror}); choose another --port") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _own_url(host: str, port: int) -> str:
    host = socket.gethostname() if host in ("0.0.0.0", "::") else host
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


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

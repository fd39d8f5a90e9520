"""The application: its routes, its background threads, and how errors become replies."""

import logging
import tempfile
import threading
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from lifeleft.errors import ConflictError, LifeleftError, StoreError, UnknownAssetError
from lifeleft.fleet.changes import Fleet
from lifeleft.fleet.following import Follower
from lifeleft.service import api, dashboard, webhook
from lifeleft.service.guard import Guard
from lifeleft.service.watcher import Watcher
from lifeleft.service.writer import Writer

Job = Callable[[threading.Event], None]

FOLLOW_EVERY_S = 1.0  # what arrives within it is forecast as one batch
_STATUSES = {UnknownAssetError: 404, ConflictError: 409, StoreError: 507}
_LOG = logging.getLogger("lifeleft")


def create_app(
    fleet: Fleet,
    *,
    token: str | None = None,
    watch: Path | None = None,
    webhook_url: str | None = None,
    more: Sequence[Job] = (),
) -> FastAPI:
    follower, writer = Follower(fleet, telling=bool(webhook_url)), Writer(fleet)
    scratch = tempfile.TemporaryDirectory(prefix="lifeleft-")
    jobs: list[Job] = [partial(_follow, follower), *more]
    if watch:
        jobs.append(Watcher(fleet, watch).run)
    if webhook_url:
        jobs.append(partial(webhook.deliver, fleet.database, webhook_url))

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        stop = threading.Event()
        threads = [threading.Thread(target=_keep_running, args=(job, stop), daemon=True) for job in jobs]
        for thread in threads:
            thread.start()
        with scratch:
            yield
            stop.set()
            for thread in threads:
                thread.join()
        fleet.database.close()

    app = FastAPI(title="lifeleft", version=version("lifeleft"), docs_url=None, redoc_url=None, lifespan=lifespan)
    app.include_router(api.router(follower, writer, Path(scratch.name)))
    app.include_router(dashboard.router(follower))
    app.add_middleware(Guard, token=token)

    @app.get("/health")
    def health() -> dict[str, Any]:
        """Needs no token. It counts the assets whose forecasts are due, and the messages not yet delivered."""
        return {
            "status": "ok",
            "due": len(follower.due()),
            "undelivered": fleet.database.value("SELECT count(*) FROM outbox"),
        }

    @app.exception_handler(LifeleftError)
    async def refuse(request: Request, error: LifeleftError) -> JSONResponse:
        detail = str(error).removeprefix(f"{fleet.database.path}: ").encode(errors="replace").decode()
        return JSONResponse({"detail": detail}, _STATUSES.get(type(error), 422))

    @app.exception_handler(RequestValidationError)
    async def refuse_malformed(request: Request, error: RequestValidationError) -> JSONResponse:
        """Unlike FastAPI's own reply, this does not send the input back."""
        causes = (f"{'.'.join(map(str, each['loc'][:2]))}: {each['msg']}" for each in error.errors()[:5])
        return await refuse(request, LifeleftError("; ".join(causes)))

    return app


def _keep_running(job: Job, stop: threading.Event) -> None:
    """A full disk or a lost folder must not end a job for good."""
    while not stop.is_set():
        try:
            return job(stop)
        except Exception as error:
            _LOG.error("%s; trying again in 5 s", error, exc_info=not isinstance(error, LifeleftError | OSError))
            stop.wait(5)
    return None


def _follow(follower: Follower, stop: threading.Event) -> None:
    """A batch for each asset in turn, so that one long replay holds up no other."""
    busy = False
    while not stop.wait(0 if busy else FOLLOW_EVERY_S):
        busy = False
        for name in follower.due():
            try:
                busy |= not stop.is_set() and follower.step(name)
            except StoreError:
                raise
            except Exception:
                _LOG.exception("%r cannot be forecast", name)

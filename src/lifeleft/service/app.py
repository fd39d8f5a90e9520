"""The application: its routes, its background jobs, and how errors become replies."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from functools import partial
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from lifeleft.errors import ConflictError, LifeleftError, StoreError, UnknownAssetError
from lifeleft.fleet.alerts import Herald
from lifeleft.fleet.board import Board
from lifeleft.fleet.changes import Fleet
from lifeleft.fleet.following import Follower
from lifeleft.fleet.store import messages, standings
from lifeleft.fleet.wording import with_settings_named
from lifeleft.service import api, dashboard, delivery, jobs, uploads
from lifeleft.service.delivery import Channel
from lifeleft.service.guard import Guard
from lifeleft.service.jobs import Crew, Job

_STATUSES = {UnknownAssetError: 404, ConflictError: 409, uploads.UntimedError: 428, StoreError: 507}


def create_app(
    fleet: Fleet,
    *,
    token: str | None = None,
    read_token: str | None = None,
    channels: Sequence[Channel] = (),
    more: Mapping[str, Job] | None = None,
) -> FastAPI:
    """`channels` get the alerts, and `more` are further background jobs, by the name that /health gives them."""
    board, database, channel_names = Board(Follower(fleet)), fleet.database, [each.name for each in channels]
    deliveries = {each.name: partial(delivery.deliver, database, each) for each in channels}
    crew = Crew({"forecasts": partial(jobs.follow, Herald(board, channel_names)), **deliveries, **(more or {})})

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        with crew.running():
            yield
        database.close()

    app = FastAPI(title="lifeleft", version=version("lifeleft"), docs_url=None, redoc_url=None, lifespan=lifespan)
    app.state.crew = crew
    for routes in (uploads.router(fleet), api.router(board), dashboard.router(board)):
        app.include_router(routes)
    app.add_middleware(Guard, token=token, read_token=read_token)

    @app.get("/health")
    def health() -> dict[str, Any]:
        """Needs no token. It counts the assets whose forecasts are due, and the alerts not yet delivered. If there
        are any, it also names the jobs that are `failing` and counts the `problems` of /api/problems.
        """
        troubles = {"failing": crew.failing, "problems": messages.count_problems(database)}
        return {
            "status": "failing" if troubles["failing"] else "ok",
            "due": len(standings.due(database)),
            "undelivered": messages.count_waiting(database, channel_names),
        } | {name: value for name, value in troubles.items() if value}

    @app.exception_handler(LifeleftError)
    async def refuse(request: Request, error: LifeleftError) -> JSONResponse:
        detail = str(error).removeprefix(f"{database.path}: ").removeprefix(f"{database.raw.path}: ")
        detail = with_settings_named(detail).encode(errors="replace").decode()
        return JSONResponse({"detail": detail}, _STATUSES.get(type(error), 422))

    @app.exception_handler(RequestValidationError)
    async def refuse_malformed(request: Request, error: RequestValidationError) -> JSONResponse:
        """Unlike FastAPI's own reply, this does not send the input back."""
        causes = (f"{'.'.join(map(str, each['loc'][:2]))}: {each['msg']}" for each in error.errors()[:5])
        return await refuse(request, LifeleftError("; ".join(causes)))

    return app

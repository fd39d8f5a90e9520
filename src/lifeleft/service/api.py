"""The HTTP API, but for uploads. A name may hold slashes, so the routes that end in one come last."""

import tempfile
from pathlib import Path
from typing import Annotated, Any, Literal

import numpy as np
import polars as pl
from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic_core import to_json

from lifeleft.data.events import Event
from lifeleft.errors import ConflictError
from lifeleft.files import write_table
from lifeleft.fleet import intake, listing, recalling, training, undoing
from lifeleft.fleet.board import Board
from lifeleft.fleet.changes import Fleet
from lifeleft.fleet.store import assets, messages
from lifeleft.service.bodies import (
    A_TIME,
    BINARY,
    Correction,
    EventBody,
    EventKey,
    NewName,
    Seen,
    Settings,
    Shelving,
    Signed,
)

ASSET = "/assets/{name:path}"
Format = Literal["json", "csv"]


def _who(request: Request, body: Signed | None = None) -> str:
    return (body.by if body else "") or str(request.state.user)


def _csv(table: pl.DataFrame, file_name: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{file_name}"'}
    with tempfile.TemporaryDirectory() as folder:
        write_table(path := Path(folder, file_name), table)
        return Response(path.read_bytes(), media_type="text/csv", headers=headers)


def router(board: Board) -> APIRouter:
    api = APIRouter(prefix="/api")
    for add_routes in (_reading, _handling):
        add_routes(api, board)
    for add_fleet_routes in (_events, _undoing, _models):
        add_fleet_routes(api, board.fleet)
    _assets(api, board)
    return api


def _time(fleet: Fleet, name: str, text: str | float) -> float:
    return intake.any_time_of(text, fleet.setup(fleet.find(name)).options)


def _span(fleet: Fleet, name: str, first: str | float | None, last: str | float | None) -> tuple[float, float]:
    return -np.inf if first is None else _time(fleet, name, first), np.inf if last is None else _time(fleet, name, last)


def _reading(api: APIRouter, board: Board) -> None:
    @api.get("/assets")
    def list_assets(
        find: Annotated[str, Query(max_length=200, description="Words in the name or the machine's.")] = "",
        state: Annotated[list[str] | None, Query(description="Only these states. Repeatable.")] = None,
        action: Annotated[list[str] | None, Query(description="Only these actions. Repeatable.")] = None,
        machine: str | None = None,
        needs_action: Annotated[bool, Query(description="Only those with an action, and not shelved.")] = False,
        sort: listing.Order = "urgency",
        descending: bool = False,
        grouped: Annotated[bool, Query(description="Keep the bearings of a machine together.")] = False,
        offset: Annotated[int, Query(ge=0)] = 0,
        limit: Annotated[int | None, Query(ge=0)] = None,
        format: Format = "json",
    ) -> Response:
        """Every asset's answer, the most urgent first. The header X-Total-Count says how many match."""
        chosen = listing.select(
            board.standings(),
            find=find,
            states=state or (),
            actions=action or (),
            machine=machine,
            needs_action=needs_action,
            sort=sort,
            descending=descending,
            grouped=grouped,
        )
        page = chosen[offset:][:limit]
        if format == "csv":
            return _csv(listing.table_of(page), "fleet.csv")
        body = to_json([each.to_dict() for each in page], inf_nan_mode="null")
        return Response(body, media_type="application/json", headers={"X-Total-Count": str(len(chosen))})

    @api.get(f"{ASSET}/forecasts")
    def get_forecasts(name: str, life: int | None = None, format: Format = "json") -> Response:
        """A row for each recording of its current life, or of a numbered one."""
        forecast = recalling.forecast_of(board, name, life)
        table = forecast.table if forecast else pl.DataFrame(schema={"time_s": pl.Float64, "state": pl.String})
        if format == "csv":
            return _csv(table, "forecasts.csv")
        return Response(table.write_json(), media_type="application/json")

    @api.get(f"{ASSET}/lives")
    def list_lives(name: str) -> list[dict[str, Any]]:
        """The bearings that have been in this place, oldest first."""
        return [each._asdict() for each in recalling.lives_of(board.fleet, name)]

    @api.get(f"{ASSET}/journal")
    def read_journal(name: str) -> list[dict[str, Any]]:
        """Who changed, withdrew, acknowledged or shelved what, oldest first."""
        return [each._asdict() for each in assets.journal(board.database, board.fleet.find(name).id)]

    @api.get("/problems")
    def list_problems() -> list[dict[str, Any]]:
        """The files and MQTT messages that were not taken, and the alerts that were given up."""
        return [each._asdict() for each in messages.problems(board.database)]


def _handling(api: APIRouter, board: Board) -> None:
    @api.put(f"{ASSET}/acknowledgement", status_code=204)
    def acknowledge(name: str, request: Request, body: Seen | None = None) -> None:
        """Say that its alarm has been seen. That holds until the alarm ends or gets worse."""
        body = body or Seen.model_validate({})
        board.acknowledge(name, by=_who(request, body), note=body.note, seen=body.action)

    @api.delete(f"{ASSET}/acknowledgement", status_code=204)
    def withdraw_acknowledgement(name: str, request: Request) -> None:
        """Take an acknowledgement back."""
        board.release(name, "acknowledged", by=_who(request))

    @api.put(f"{ASSET}/shelf", status_code=204)
    def shelve(name: str, request: Request, body: Shelving) -> None:
        """Send no alerts of it until a date. A worse state or a more urgent action ends that."""
        board.shelve(
            name, _time(board.fleet, name, body.until), by=_who(request, body), note=body.note, seen=body.action
        )

    @api.delete(f"{ASSET}/shelf", status_code=204)
    def unshelve(name: str, request: Request) -> None:
        """Take it off the shelf now."""
        board.release(name, "shelved", by=_who(request))


def _events(api: APIRouter, fleet: Fleet) -> None:
    @api.get(f"{ASSET}/events")
    def list_events(name: str) -> list[dict[str, Any]]:
        """Its events, oldest first."""
        return [
            {"event": kind, "time": time_s, "by": by, "note": note, "recorded_s": recorded_s, "watched": watched}
            for time_s, kind, by, note, recorded_s, watched in assets.noted_events(fleet.database, fleet.find(name).id)
        ]

    @api.post(f"{ASSET}/events", status_code=204)
    def add_event(name: str, request: Request, body: EventBody) -> None:
        """A failure or replacement closes the life at its time, and the next recording starts a new baseline."""
        time_s = intake.time_of(body.time, fleet.setup(fleet.find(name)).options)
        fleet.mark(name, Event(time_s, body.event), by=_who(request, body), note=body.note)

    @api.delete(f"{ASSET}/events", status_code=204)
    def withdraw_event(name: str, request: Request, key: Annotated[EventKey, Query()]) -> None:
        """Withdraw an event that was recorded by mistake."""
        undoing.withdraw_event(fleet, name, Event(_time(fleet, name, key.time), key.event), by=_who(request))


def _undoing(api: APIRouter, fleet: Fleet) -> None:
    @api.get(f"{ASSET}/recordings")
    def count_recordings(
        name: str,
        first: Annotated[str | None, Query(alias="from", description=A_TIME)] = None,
        last: Annotated[str | None, Query(alias="to", description=A_TIME)] = None,
    ) -> dict[str, int | float | None]:
        """How many recordings it has from one time to another, over all its lives, and when the first and last are."""
        times_s = undoing.recorded_times_s(fleet, name, *_span(fleet, name, first, last))
        first_s, last_s = times_s[[0, -1]].tolist() if times_s.size else (None, None)
        return {"count": len(times_s), "first_s": first_s, "last_s": last_s}

    @api.delete(f"{ASSET}/recordings")
    def withdraw_recordings(
        name: str,
        request: Request,
        first: Annotated[str, Query(alias="from", description=A_TIME, examples=["2024-01-31T14:00:00Z"])],
        last: Annotated[str, Query(alias="to", description=A_TIME, examples=["2024-01-31T18:00:00Z"])],
    ) -> dict[str, int]:
        """Delete its recordings from one time to another, both included."""
        first_s, last_s = _span(fleet, name, first, last)
        return {"withdrawn": undoing.withdraw_recordings(fleet, name, first_s, last_s, by=_who(request))}

    @api.post(f"{ASSET}/corrections")
    def correct(name: str, request: Request, body: Correction) -> dict[str, int]:
        """Put right the recordings that were stored with a wrong sample rate or unit."""
        first_s, last_s = _span(fleet, name, body.first, body.last)
        count = undoing.correct(
            fleet,
            name,
            rate_hz=body.rate,
            unit=body.unit,
            was=body.was,
            first_s=first_s,
            last_s=last_s,
            by=_who(request),
        )
        return {"corrected": count}

    @api.put(f"{ASSET}/name")
    def rename(name: str, request: Request, body: NewName) -> dict[str, str]:
        """Rename it. What is then sent to the old name makes a new asset."""
        return {"name": undoing.rename(fleet, name, body.name, by=_who(request)).name}


def _models(api: APIRouter, fleet: Fleet) -> None:
    @api.get("/models")
    def list_models() -> list[dict[str, Any]]:
        """The stored models."""
        return fleet.models.listed()

    @api.post("/models/{name:path}/training")
    def train_model(name: str) -> dict[str, Any]:
        """Train on every life in the store, and store the model under this name."""
        return training.train_model(fleet, name)

    @api.put("/models/{name:path}", openapi_extra=BINARY)
    async def put_model(name: str, request: Request) -> dict[str, Any]:
        """Store a model file under a name. The assets that use the name are replayed."""
        await run_in_threadpool(fleet.put_model, name, await request.body())
        return await run_in_threadpool(fleet.models.summary, name)

    @api.delete("/models/{name:path}", status_code=204)
    def delete_model(name: str) -> None:
        """Delete a model that no asset uses."""
        fleet.put_model(name, None)


def _assets(api: APIRouter, board: Board) -> None:
    @api.put(ASSET)
    def describe_asset(name: str, request: Request, settings: Settings) -> dict[str, Any]:  # type: ignore[valid-type]
        """Create an asset, or change the settings given; null removes one. A change replays its recordings."""
        if request.headers.get("if-none-match") == "*" and board.fleet.entry(name):
            raise ConflictError(f"there is an asset {name!r} already; choose another name")
        given = settings.model_dump(exclude_unset=True)  # type: ignore[attr-defined]
        return board.fleet.describe(name, given, by=_who(request)).settings

    @api.get(ASSET)
    def get_asset(name: str) -> dict[str, Any]:
        """Its answer, from all that has been stored so far."""
        return board.standing(name).to_dict()

    @api.delete(ASSET, status_code=204)
    def delete_asset(name: str) -> None:
        """Delete it, with its recordings, events and journal."""
        undoing.delete(board.fleet, name)

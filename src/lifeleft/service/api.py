"""The HTTP API."""

import re
import threading
from dataclasses import fields, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from lifeleft.data.events import Event
from lifeleft.data.options import ReadOptions
from lifeleft.data.signals import MAX_CHANNELS
from lifeleft.errors import InputError, StoreError
from lifeleft.fleet import assets, intake
from lifeleft.fleet.following import Follower
from lifeleft.fleet.recordings import Arrival
from lifeleft.reading import formats
from lifeleft.service.writer import Writer

_Value = Annotated[str, Field(max_length=1000)] | Annotated[float, Field(allow_inf_nan=False)] | None
# `conditions` names a file on the server, which is not for a client to choose. `outcome` comes from events.
_READING: dict[str, Any] = {
    each.metadata["flag"]: (_Value, Field(None, description=each.metadata["help"]))
    for each in fields(ReadOptions)
    if each.name not in ("conditions", "outcome")
}
Settings = create_model(
    "Settings",
    __config__=ConfigDict(extra="forbid"),
    **_READING,
    model=(str | None, Field(None, description="The name of an uploaded model.")),
    notice=(_Value, Field(None, description="The lead needed to replace the bearing.")),
    failure_cost=(float | None, Field(None, description="What a failure costs, in planned replacements.")),
    horizon=(_Value, Field(None, description="Also give the chance of failing within this time.")),
)


class EventBody(BaseModel):
    model_config = ConfigDict(extra="forbid")
    event: Literal["installed", "failed", "replaced", "sensor_changed", "cleared"]
    time: str | float = Field(description="Seconds since 1970, or a date and time.")


class Upload(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)
    file: str | None = Field(
        None,
        max_length=255,
        description="The file's name, whose suffix gives the format. Leave it out for raw samples.",
    )
    time: str | None = Field(
        None, description="Seconds since 1970, or a date and time. By default the file's own, else now."
    )
    dtype: Literal["float32", "float64", "int16", "int32"] | None = Field(
        None, description="Of raw samples, which are little-endian."
    )
    channels: int = Field(1, ge=1, le=MAX_CHANNELS, description="Of raw samples, which are interleaved.")
    rate: float | None = Field(None, gt=0, description="Sample rate in Hz, over the asset's.")
    rpm: float | None = Field(None, description="This recording's speed.")
    load_n: float | None = Field(None, description="Its load, in newtons.")
    temperature_c: float | None = Field(None, description="The bearing's temperature, in degrees Celsius.")
    meter_s: float | None = Field(None, description="The machine's hour meter, in seconds.")


# Declared to FastAPI as a model, the query would take longer to read than the recording does to store.
_UPLOAD_QUERY = [
    {"name": name, "in": "query", "description": schema.get("description", ""), "schema": schema}
    for name, schema in Upload.model_json_schema()["properties"].items()
]
_SMALL_BYTES = 2**19
_BINARY = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


@lru_cache(maxsize=1024)
def _at_rate(options: ReadOptions, rate_hz: float) -> ReadOptions:
    return replace(options, rate_hz=rate_hz)


def router(follower: Follower, writer: Writer, scratch: Path) -> APIRouter:
    api, fleet = APIRouter(prefix="/api"), follower.fleet

    def arrivals_of(name: str, upload: Upload, body: bytes) -> list[Arrival]:
        options = fleet.setup(fleet.entry(name)).options
        options = _at_rate(options, upload.rate) if upload.rate else options
        time_s = None if upload.time is None else intake.time_of(upload.time)
        facts = upload.model_dump(include={"rpm", "load_n", "temperature_c", "meter_s"}, exclude_none=True)
        if upload.dtype and not upload.file:
            return intake.from_samples(body, upload.dtype, upload.channels, options, time_s, facts)
        if upload.dtype or not upload.file:
            raise InputError("say what the body is, with either ?file=NAME.csv or ?dtype=float32")
        # The name gives the format and perhaps the time. It never gives the place.
        plain = re.sub(r"[^A-Za-z0-9.-]", "_", re.split(r"[/\\]", upload.file)[-1]).strip(".")[-120:]
        if formats.suffix_of(plain) not in formats.READERS or not plain:
            raise InputError(f"{upload.file!r} is of no format that is read: {' '.join(formats.READERS)}")
        path = scratch / str(threading.get_ident()) / plain
        try:
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(body)
            return intake.from_file(path, options, time_s, facts)
        except InputError as error:
            raise type(error)(str(error).replace(str(path), plain)) from None
        except OSError as error:
            raise StoreError(f"the upload cannot be unpacked ({error.strerror}); check the disk's free space") from None
        finally:
            path.unlink(missing_ok=True)

    @api.post("/assets/{name}/recordings", status_code=201, openapi_extra=_BINARY | {"parameters": _UPLOAD_QUERY})
    async def add_recordings(name: str, request: Request) -> Response:
        """Store a file or raw samples. The reply comes once they are on the disk: 201, or 200 for a duplicate."""
        assets.check_name(name)
        try:
            upload = Upload.model_validate(dict(request.query_params))
        except ValidationError as error:
            raise RequestValidationError(error.errors()) from None
        body = await request.body()
        arrivals, small = partial(arrivals_of, name, upload, body), len(body) <= _SMALL_BYTES
        if upload.file:  # reading a file can take long, and must not hold the store
            read = await run_in_threadpool(arrivals)
            receipt = await writer.add(name, lambda: read, small=small and len(read) == 1)
        else:
            receipt = await writer.add(name, arrivals, small=small)
        return JSONResponse(receipt, 201 if receipt["stored"] else 200)

    @api.get("/assets")
    def list_assets() -> Response:
        """Every asset's answer, the most urgent first."""
        return JSONResponse([each.to_dict() for each in follower.standings()])

    @api.put("/assets/{name}")
    def describe_asset(name: str, settings: Settings) -> dict[str, Any]:  # type: ignore[valid-type]
        """Create an asset, or change the settings given; null removes one. A change replays its recordings."""
        return fleet.describe(name, settings.model_dump(exclude_unset=True)).settings  # type: ignore[attr-defined]

    @api.get("/assets/{name}")
    def get_asset(name: str) -> dict[str, Any]:
        """Its answer, from all that has been stored so far."""
        return follower.standing(name).to_dict()

    @api.get("/assets/{name}/forecasts")
    def get_forecasts(name: str, format: Literal["json", "csv"] = "json") -> Response:
        """A row for each recording of its current life."""
        table = follower.table(name)
        return (
            Response(table.write_csv(), media_type="text/csv")
            if format == "csv"
            else Response(table.write_json(), media_type="application/json")
        )

    @api.get("/assets/{name}/events")
    def list_events(name: str) -> list[dict[str, Any]]:
        """Its events, oldest first."""
        return [
            {"event": kind, "time": time_s}
            for time_s, kind in assets.events(fleet.database, assets.find(fleet.database, name).id)
        ]

    @api.post("/assets/{name}/events", status_code=204)
    def add_event(name: str, body: EventBody) -> None:
        """A failure or replacement closes the life, and the next recording starts a new baseline."""
        fleet.mark(name, Event(intake.time_of(body.time), body.event))

    @api.delete("/assets/{name}/events", status_code=204)
    def withdraw_event(name: str, body: Annotated[EventBody, Query()]) -> None:
        """Withdraw an event that was recorded by mistake."""
        fleet.mark(name, Event(intake.time_of(body.time), body.event), withdraw=True)

    @api.put("/models/{name}", openapi_extra=_BINARY)
    async def put_model(name: str, request: Request) -> dict[str, str]:
        """Store a model file under a name. The assets that use the name are replayed."""
        model = await run_in_threadpool(fleet.put_model, name, await request.body())
        return {"method": model.method, "validation": model.knowledge.validation}

    return api

"""The routes that take recordings."""

from dataclasses import replace
from functools import lru_cache

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import ValidationError

from lifeleft.data.history import CONDITIONS
from lifeleft.data.options import ReadOptions
from lifeleft.errors import InputError
from lifeleft.fleet import intake, names
from lifeleft.fleet.arrivals import Arrival, Receipt
from lifeleft.fleet.changes import Fleet
from lifeleft.service.bodies import UPLOAD, Upload
from lifeleft.service.writer import Writer

_SMALL_BYTES = 2**19


class UntimedError(InputError):
    """A recording with no time, from a sender that does not want it timed by its arrival."""


@lru_cache(maxsize=1024)
def _overruled(options: ReadOptions, rate_hz: float | None, unit: str | None) -> ReadOptions:
    options = replace(options, sensitivity=None) if unit else options
    return ReadOptions.parse({"rate": rate_hz, "unit": unit}).over(options)


def _upload_of(request: Request) -> Upload:
    try:
        upload = Upload.model_validate(dict(request.query_params))
    except ValidationError as error:
        raise RequestValidationError(error.errors()) from None
    as_json = not (upload.file or upload.dtype) and "json" in request.headers.get("content-type", "")
    if bool(upload.file) == bool(upload.dtype) and not as_json:
        raise InputError("say what the body is, with ?file=NAME.csv, ?dtype=float32 or Content-Type: application/json")
    return upload


def router(fleet: Fleet) -> APIRouter:
    api, writer = APIRouter(prefix="/api"), Writer(fleet)

    def arrivals_of(name: str | None, upload: Upload, body: bytes) -> dict[str, Arrival]:
        options = _overruled(fleet.setup(fleet.entry(name) if name else None).options, upload.rate, upload.unit)
        conditions = {key: value for key in CONDITIONS if (value := getattr(upload, key)) is not None}
        sent = intake.Sent(None if upload.time is None else intake.time_of(upload.time, options), conditions)
        if upload.dtype:
            arrivals = {"": intake.from_samples(body, upload.dtype, upload.channels, options, sent)}
        elif upload.file:
            arrivals = intake.from_file(body, upload.file, options, sent)
        else:
            arrivals = intake.from_json(body, options, sent)
        if upload.untimed == "refuse" and not all(each.timed for each in arrivals.values()):
            raise UntimedError('it has no time of its own; give its "time"')
        return arrivals

    @api.post("/assets/{name:path}/recordings", status_code=201, openapi_extra=UPLOAD)
    async def add_recordings(name: str, request: Request) -> Response:
        """Store a file, raw samples or JSON. The reply comes once they are on the disk: 201, or 200 for a repeat."""
        name, upload, body = names.checked(name), _upload_of(request), await request.body()
        small = len(body) <= _SMALL_BYTES
        if upload.dtype:
            receipt = await writer.add(name, lambda: arrivals_of(name, upload, body)[""], small=small)
        else:  # reading a file can take long, and must not hold the store
            arrival = intake.only(await run_in_threadpool(arrivals_of, name, upload, body))
            receipt = await writer.add(name, lambda: arrival, small=small and arrival.size == 1)
        return JSONResponse(receipt._asdict(), 201 if receipt.stored else 200)

    @api.post("/recordings", status_code=201, openapi_extra=UPLOAD)
    async def add_fleet_table(request: Request) -> Response:
        """Store one table of many bearings, each under the name that the table gives it."""
        arrivals = await run_in_threadpool(arrivals_of, None, _upload_of(request), await request.body())
        outcomes = await run_in_threadpool(intake.accept_all, fleet, arrivals)
        if refusal := intake.refusal_of(outcomes):
            raise refusal
        receipts = [each for each in outcomes.values() if isinstance(each, Receipt)]
        stored, duplicates = sum(each.stored for each in receipts), sum(each.duplicates for each in receipts)
        return JSONResponse(
            {"assets": len(receipts), "stored": stored, "duplicates": duplicates}, 201 if stored else 200
        )

    return api

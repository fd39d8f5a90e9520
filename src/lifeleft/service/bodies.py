"""What requests may hold, with the examples that /docs shows."""

from dataclasses import fields
from datetime import date, timedelta
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, create_model

from lifeleft.data.events import KINDS
from lifeleft.data.options import ReadOptions
from lifeleft.data.signals import MAX_CHANNELS
from lifeleft.forecast.results import ACTIONS
from lifeleft.service.guard import MAX_USER

MAX_NOTE = 2000
A_TIME = "Seconds since 1970, or a date and time. One with no zone is in the asset's timezone, or else UTC."

_Text = Annotated[str, Field(max_length=1000)]
Time = Annotated[str, Field(max_length=100)] | float
_Value = _Text | Annotated[float, Field(allow_inf_nan=False)] | None


def _config(*examples: dict[str, Any]) -> ConfigDict:
    return ConfigDict(extra="forbid", allow_inf_nan=False, json_schema_extra={"examples": list(examples)})


# `conditions` names a file on the server, which is not for a client to choose. `outcome` comes from events.
_READING: dict[str, Any] = {
    each.metadata["flag"]: (_Value, Field(None, description=each.metadata["help"]))
    for each in fields(ReadOptions)
    if each.name not in ("conditions", "outcome")
}
Settings = create_model(
    "Settings",
    __config__=_config({"rate": 12800, "rpm": 1480, "bearing": "6205", "machine": "P-101", "limit": ["7.1mm/s"]}),
    **_READING,
    model=(_Text | None, Field(None, description="The name of a stored model.")),
    notice=(_Value, Field(None, description="The lead needed to replace the bearing.")),
    failure_cost=(float | None, Field(None, description="What a failure costs, in planned replacements.")),
    horizon=(_Value, Field(None, description="Also give the chance of failing within this time.")),
    limit=(
        Annotated[list[_Text], Field(max_length=20)] | _Text | None,
        Field(None, description="Your own limits, such as 7.1mm/s, 5g or 90C."),
    ),
    silence=(_Value, Field(None, description="Alert when nothing has arrived for this long, such as 6h.")),
)


class Signed(BaseModel):
    model_config = _config({"by": "day shift", "note": "work order 4711"})
    by: str = Field("", max_length=MAX_USER, description="Who. By default the user name that came with the token.")
    note: str = Field("", max_length=MAX_NOTE)


class EventKey(BaseModel):
    model_config = _config()
    event: Literal[KINDS]  # type: ignore[valid-type]
    time: Time = Field(description=A_TIME)


class EventBody(Signed, EventKey):
    model_config = _config({"event": "replaced", "time": "2024-02-01T09:00:00Z", "note": "outer race pitted"})


class Seen(Signed):
    action: Literal[ACTIONS] | None = Field(  # type: ignore[valid-type]
        None, description="The action that was seen. If it has become more urgent since, the request is refused."
    )


class Shelving(Seen):
    model_config = _config({"until": str(date.today() + timedelta(30)), "note": "to be changed in the next shutdown"})
    until: Time = Field(description=A_TIME)


class NewName(BaseModel):
    model_config = _config({"name": "P-101/DE"})
    name: _Text


class Correction(BaseModel):
    model_config = _config({"unit": "m/s2", "was": "g"}, {"rate": 25600, "to": "2024-02-01T09:00:00Z"})
    rate: float | None = Field(None, gt=0, lt=1e9, description="The true sample rate, in Hz.")
    unit: _Text | None = Field(None, description="The unit that the numbers were really in.")
    was: _Text | None = Field(None, description="The unit that they were taken for. By default the asset's, or g.")
    first: Time | None = Field(None, alias="from", description="By default the first recording.")
    last: Time | None = Field(None, alias="to", description="With none, the asset's settings are corrected too.")


class Upload(BaseModel):
    model_config = _config()
    file: str | None = Field(
        None, max_length=255, description="The file's name, whose suffix gives the format.", examples=["0001.csv"]
    )
    time: str | None = Field(
        None, description=f"{A_TIME} By default the file's own, else now.", examples=["2024-01-31T14:00:00Z"]
    )
    untimed: Literal["arrival", "refuse"] = Field(
        "arrival", description="Whether a recording with no time is timed by its arrival, or refused with 428."
    )
    dtype: Literal["float32", "float64", "int16", "int32"] | None = Field(
        None, description="Of raw samples, which are little-endian."
    )
    channels: int = Field(1, ge=1, le=MAX_CHANNELS, description="Of raw samples, which are interleaved.")
    rate: float | None = Field(None, gt=0, description="Sample rate in Hz, over the asset's.")
    unit: str | None = Field(None, max_length=20, description="Of the vibration, over the asset's.")
    rpm: float | None = Field(None, description="This recording's speed.")
    load_n: float | None = Field(None, description="Its load, in newtons.")
    temperature_c: float | None = Field(None, description="The bearing's temperature, in degrees Celsius.")
    meter_s: float | None = Field(None, description="The machine's hour meter, in seconds.")
    running: float | None = Field(None, ge=0, le=1, description="1 if the machine runs, 0 if it stands.")


BINARY: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}
# Declared to FastAPI as a model, the query would take longer to read than the recording does to store.
UPLOAD = {
    "requestBody": {
        "required": True,
        "content": BINARY["requestBody"]["content"]
        | {"application/json": {"example": {"time": "2024-01-31T14:00:00Z", "velocity_rms": 2.1, "temperature": 48}}},
    },
    "parameters": [
        {"name": name, "in": "query", "description": schema.get("description", ""), "schema": schema}
        for name, schema in Upload.model_json_schema()["properties"].items()
    ],
}

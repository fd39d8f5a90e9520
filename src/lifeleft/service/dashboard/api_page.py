"""/docs: every route with examples to paste. FastAPI's own page would load its scripts from the internet."""

import json
import shlex
from typing import Any, NamedTuple
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response

from lifeleft.service.dashboard.rendering import page

_NAMES = {"/api/assets/{name}": "/api/assets/pump7", "/api/models/{name}": "/api/models/plant"}
_FILES = {"/api/recordings": "fleet.csv", "/api/models/{name}": "plant.lifeleft"}
_SAMPLE_FILE = "0001.csv"
_FLEET_ROWS = [{"bearing": name, "time": "2024-01-31T14:00:00Z", "velocity_rms": 2.1} for name in ("fan1", "fan2")]


class Route(NamedTuple):
    method: str
    path: str
    about: str
    fields: list[tuple[str, str]]
    """Each query parameter and key of the body, with what it means."""
    examples: list[str]


def _meaning(schema: dict[str, Any], description: str = "") -> str:
    choices = [choice for each in schema.get("anyOf", [schema]) for choice in each.get("enum", [])]
    return f"{description or schema.get('description', '')} {' | '.join(choices)}".strip()


def _route(spec: dict[str, Any], method: str, path: str, origin: str) -> Route:
    operation = spec["paths"][path][method]
    query = [each for each in operation.get("parameters", []) if each["in"] == "query"]
    content = operation.get("requestBody", {}).get("content", {})
    as_json = content.get("application/json", {})
    declared = as_json.get("schema", {})
    reference = declared.get("anyOf", [declared])[0].get("$ref", "")  # a body that may be left out is an anyOf
    body = spec["components"]["schemas"].get(reference.rpartition("/")[2], {})

    url = origin + path
    for pattern, named in _NAMES.items():
        url = url.replace(pattern, named)
    needed = {each["name"]: _example_of(each["schema"]) for each in query if each.get("required")}

    def curl(given: dict[str, str], *words: str) -> str:
        address = f"{url}?{urlencode(given, safe=':')}" if given else url
        return shlex.join(["curl", *([] if method == "get" else ["-X", method.upper()]), address, *words])

    examples = []
    if "application/octet-stream" in content:
        file = _FILES.get(path, _SAMPLE_FILE)
        examples.append(curl({"file": file} if query else {}, "--data-binary", f"@{file}"))
    samples = [_FLEET_ROWS if path in _FILES else as_json["example"]] if "example" in as_json else []
    for sample in body.get("examples", samples):
        examples.append(curl(needed, "-H", "Content-Type: application/json", "-d", json.dumps(sample)))
    fields = [(f"?{each['name']}", _meaning(each["schema"], each.get("description", ""))) for each in query]
    fields += [(f'"{name}"', _meaning(each)) for name, each in body.get("properties", {}).items()]
    return Route(method.upper(), path, operation.get("description", ""), fields, examples or [curl(needed)])


def _example_of(schema: dict[str, Any]) -> str:
    """A time is the only needed parameter that may have neither examples nor choices."""
    return str((schema.get("examples") or schema.get("enum") or ["2024-02-01T09:00:00Z"])[0])


def add_to(site: APIRouter) -> None:
    @site.get("/docs")
    def docs(request: Request) -> Response:
        spec, origin = request.app.openapi(), str(request.base_url).rstrip("/")
        routes = [
            _route(spec, method, path, origin) for path in sorted(spec["paths"]) for method in spec["paths"][path]
        ]
        return page(request, "api", routes=routes)

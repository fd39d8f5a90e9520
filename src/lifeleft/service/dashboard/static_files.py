"""The scripts and style sheets, which the service holds itself so that it works with no internet."""

import gzip
from functools import cache
from importlib.resources import files

from fastapi import APIRouter, HTTPException, Request, Response

from lifeleft.report import pages
from lifeleft.service.dashboard.rendering import digest

_OWN = {each.name: each for each in files(__package__).joinpath("static").iterdir()}
_OF_THE_REPORT = ("page.css", "page.js", "plotly.js")


@cache
def _packed(name: str) -> tuple[bytes, bytes, str]:
    """Its bytes, the same compressed, and their tag."""
    text = _OWN[name].read_text("utf-8") if name in _OWN else pages.static(name)
    return text.encode(), gzip.compress(text.encode(), 5), f'W/"{digest(text)}"'


def add_to(site: APIRouter) -> None:
    @site.get("/static/{name}")
    def static(name: str, request: Request) -> Response:
        """A browser keeps each file and asks whether it has changed, so an upgrade never meets an old script."""
        if name not in (*_OWN, *_OF_THE_REPORT):
            raise HTTPException(404, f"there is no file {name!r}")
        plain, compressed, tag = _packed(name)
        headers = {"ETag": tag, "Cache-Control": "no-cache", "Vary": "Accept-Encoding"}
        if request.headers.get("if-none-match") == tag:
            return Response(status_code=304, headers=headers)
        kind = "text/css" if name.endswith(".css") else "text/javascript"
        if "gzip" in request.headers.get("accept-encoding", ""):
            return Response(compressed, media_type=kind, headers=headers | {"Content-Encoding": "gzip"})
        return Response(plain, media_type=kind, headers=headers)

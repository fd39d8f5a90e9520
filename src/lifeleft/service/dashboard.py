"""The pages that people read."""

import hashlib
import time
from typing import Literal
from urllib.parse import quote

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from lifeleft.data.units import spoken
from lifeleft.fleet import recalling
from lifeleft.fleet.board import Board, Standing
from lifeleft.fleet.store import messages
from lifeleft.report import pages
from lifeleft.report.sheet import Sheet
from lifeleft.workflows.reporting import sheet_of


def _remarks(standing: Standing) -> list[str]:
    silence = (
        [f"silent for {spoken(time.time() - standing.received_s)}"] if standing.silent and standing.received_s else []
    )
    return silence + ["no recordings"] * (standing.received_s is None) + ["needs attention"] * bool(standing.problem)


def _version(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _sheet(board: Board, standing: Standing) -> Sheet:
    if found := recalling.forecast_of(board, standing.answer.name):
        return sheet_of(found)
    return Sheet(standing.answer)


def router(board: Board) -> APIRouter:
    site, database = APIRouter(include_in_schema=False), board.database

    @site.get("/")
    def fleet(unless: str = "") -> Response:
        standings = board.standings()
        answers, remarks = [each.answer for each in standings], {each.answer.name: _remarks(each) for each in standings}
        refused = [f"{each.subject}: {each.cause}" for each in messages.problems(database)[:20]]
        if (version := _version(answers, remarks, refused)) == unless:
            return Response(status_code=204)
        links = {name: f"/assets/{quote(name, safe='')}" for name in remarks}
        return HTMLResponse(
            pages.render(
                "fleet", served=True, version=version, answers=answers, links=links, remarks=remarks, refused=refused
            )
        )

    @site.get("/assets/{name:path}")
    def bearing(name: str, unless: str = "") -> Response:
        standing = board.standing(name)
        if (version := _version(standing, _remarks(standing))) == unless:
            return Response(status_code=204)
        values = {"sheet": _sheet(board, standing), "remarks": _remarks(standing), "problem": standing.problem}
        return HTMLResponse(pages.render("asset", served=True, version=version, **values))

    @site.get("/docs")
    def docs(request: Request) -> Response:
        """FastAPI's own page loads its scripts from the internet."""
        return HTMLResponse(pages.render("api", served=True, spec=request.app.openapi()))

    @site.get("/static/{name}")
    def static(name: Literal["plotly.js", "page.js", "page.css"]) -> Response:
        kind = "text/css" if name.endswith("css") else "text/javascript"
        return Response(pages.static(name), media_type=kind, headers={"Cache-Control": "max-age=3600"})

    return site

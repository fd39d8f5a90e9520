"""One asset: its answer and the evidence, what has happened to it, and its earlier lives."""

import time
from dataclasses import replace
from typing import Any

from fastapi import APIRouter, Request, Response

from lifeleft.data.times import CALENDAR_S
from lifeleft.errors import UnknownAssetError
from lifeleft.fleet import listing, recalling
from lifeleft.fleet.board import Board, Standing
from lifeleft.fleet.store import assets, recordings
from lifeleft.report.sheet import Sheet
from lifeleft.service.dashboard.rendering import live_page, page
from lifeleft.workflows.reporting import sheet_of

_MOST_DEEDS, _MOST_MATES = 100, 24


def _facts(board: Board, standing: Standing) -> dict[str, Any]:
    """All that is quick to look up. Whatever changes the forecasts changes one of these too."""
    database, entry = board.database, board.fleet.find(standing.answer.name)
    setup, span = board.fleet.setup(entry), recordings.span(database, entry.id)
    events, journal = assets.noted_events(database, entry.id), assets.journal(database, entry.id)
    mates = listing.select(board.standings(), machine=standing.machine, sort="name") if standing.machine else []
    return {
        "standing": standing,
        "span": span,
        "dated": not span or span[1] > CALENDAR_S,
        "events": [(each, each.time_s > time.time()) for each in reversed(events)],
        "journal": journal[::-1][:_MOST_DEEDS],
        "deeds": len(journal),
        "mates": [(each.answer.name, each.answer.action) for each in mates[:_MOST_MATES]],
        "knows_geometry": bool(setup.asset.geometry or setup.asset.orders),
        "knows_zone": setup.options.timezone or setup.timezone not in (None, "UTC"),
        "models": assets.model_names(database),
        "defaults": board.fleet.defaults,
    }


def _lives(board: Board, standing: Standing, life: int | None) -> dict[str, Any]:
    name = standing.answer.name
    forecast, lives = recalling.forecast_of(board, name, life), recalling.lives_of(board.fleet, name)
    if forecast and not forecast.history.timezone:  # the store takes a time that names no zone for UTC
        forecast = replace(forecast, history=replace(forecast.history, timezone="UTC"))
    return {
        "sheet": sheet_of(forecast) if forecast else Sheet(standing.answer),
        "lives": lives,
        "earlier": next((each for each in lives if each.number == life and each.ended_s is not None), None),
    }


def add_to(site: APIRouter, board: Board) -> None:
    @site.get("/assets/{name:path}")
    def bearing(name: str, request: Request, life: int | None = None) -> Response:
        try:
            standing = board.standing(name)
            return live_page(request, "asset", _facts(board, standing), lambda: _lives(board, standing, life))
        except UnknownAssetError as error:
            return page(request, "missing", status=404, name=name, cause=str(error))

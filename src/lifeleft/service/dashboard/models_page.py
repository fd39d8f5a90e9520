"""The stored models: training one from the plant's own lives, and putting it to use."""

from collections import Counter

from fastapi import APIRouter, Request, Response

from lifeleft.fleet.board import Board
from lifeleft.service.dashboard.rendering import live_page


def add_to(site: APIRouter, board: Board) -> None:
    @site.get("/models")
    def models(request: Request) -> Response:
        default = board.fleet.models.get(None).model
        values = {
            "models": board.fleet.models.listed(),
            "default": {
                "name": "",
                "method": default.method,
                "lives": len(default.knowledge.trained_on),
                "validation": default.knowledge.validation,
            },
            "users": Counter(each.settings.get("model") or "" for each in board.standings()),
        }
        return live_page(request, "models", values)

"""The pages that people work in. They only read: each form's script calls the HTTP API."""

from fastapi import APIRouter

from lifeleft.fleet.board import Board
from lifeleft.service.dashboard import api_page, bearing_page, fleet_page, models_page, static_files


def router(board: Board) -> APIRouter:
    site = APIRouter(include_in_schema=False)
    for page in (fleet_page, bearing_page, models_page):
        page.add_to(site, board)
    api_page.add_to(site)
    static_files.add_to(site)
    return site

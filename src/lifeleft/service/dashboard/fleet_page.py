"""The fleet, a hundred bearings at a time."""

from collections import Counter
from itertools import groupby
from typing import Annotated, Any, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from lifeleft.fleet import listing
from lifeleft.fleet.board import Board, Standing
from lifeleft.fleet.store import messages
from lifeleft.service.dashboard.rendering import live_page

ROWS = 100
_MOST_PROBLEMS = 50
_ANY_ACTION = "needed"


class View(BaseModel):
    """What a planner has chosen to see. It stands in the page's address, so it can be bookmarked and sent."""

    find: str = Field("", max_length=200)
    action: str = ""
    state: str = ""
    machine: str = ""
    sort: listing.Order = "urgency"
    group: Literal["machine", "none"] = "machine"
    page: int = Field(1, ge=1)

    def link(self, **changes: Any) -> str:
        query = urlencode(self.model_copy(update={"page": 1} | changes).model_dump(exclude_defaults=True))
        return f"/?{query}" if query else "/"

    @property
    def filtered(self) -> bool:
        return bool(self.find or self.action or self.state or self.machine)

    @property
    def actions(self) -> list[str]:
        return [] if self.action in ("", _ANY_ACTION) else [self.action]

    def select(self, ranked: list[Standing]) -> list[Standing]:
        return listing.select(
            ranked,
            find=self.find,
            states=[self.state] if self.state else [],
            actions=self.actions,
            machine=self.machine or None,
            needs_action=self.action == _ANY_ACTION,
            sort=self.sort,
            grouped=self.group == "machine",
        )

    @property
    def export(self) -> str:
        """The address of the same list as CSV, with all its pages."""
        query = self.model_dump(include={"find", "state", "machine", "sort"}) | {
            "action": self.actions,
            "needs_action": self.action == _ANY_ACTION,
            "grouped": self.group == "machine",
            "format": "csv",
        }
        return f"/api/assets?{urlencode({name: value for name, value in query.items() if value}, doseq=True)}"


def _groups(rows: list[Standing], view: View) -> list[tuple[str | None, list[Standing]]]:
    """Runs of rows, each with its machine. The bearings that have none make runs of their own."""
    runs = groupby(rows, lambda each: each.machine if view.group == "machine" else None)
    return [(machine, list(run)) for machine, run in runs]


def add_to(site: APIRouter, board: Board) -> None:
    @site.get("/")
    def fleet(request: Request, view: Annotated[View, Query()]) -> Response:
        ranked = board.standings()
        chosen, problems = view.select(ranked), messages.problems(board.database)
        last_page = max(1, -(-len(chosen) // ROWS))
        view.page = min(view.page, last_page)  # the list may have shrunk under an open page
        skipped = (view.page - 1) * ROWS
        rows = chosen[skipped : skipped + ROWS]
        values = {
            "view": view,
            "total": len(ranked),
            "waiting": Counter(each.answer.action for each in ranked if each.needs_action),
            "shelved": sum(bool(each.shelved) for each in ranked),
            "matching": len(chosen),
            "first": skipped + 1,
            "last": skipped + len(rows),
            "last_page": last_page,
            "groups": _groups(rows, view),
            "problems": problems[:_MOST_PROBLEMS],
            "problem_count": len(problems),
            "jobs": list(request.app.state.crew.jobs),
            "defaults": board.fleet.defaults,
        }
        return live_page(request, "fleet", values)

"""What all pages share: their templates, and the reply to a page that asks whether it is still current."""

import hashlib
import re
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

from fastapi import Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import PackageLoader

from lifeleft.data.times import CALENDAR_S, stamp
from lifeleft.fleet import names
from lifeleft.report import pages
from lifeleft.service import bodies, guard
from lifeleft.service.dashboard import forms

_NOT_KEPT = {"Cache-Control": "no-store"}  # or the Back button would show old figures as new


def digest(shown: object) -> str:
    return hashlib.sha256(repr(shown).encode()).hexdigest()[:16]


_TEMPLATES = pages.environment(PackageLoader(__package__))
_TEMPLATES.filters |= {"digest": digest, "in_url": lambda name: quote(name, safe=""), "stamp": stamp}
_TEMPLATES.tests |= {"dated": lambda time_s: time_s > CALENDAR_S}
_TEMPLATES.globals |= {
    "forms": forms,
    "MAX_NAME": names.MAX_LENGTH,
    "MAX_NOTE": bodies.MAX_NOTE,
    "MAX_USER": guard.MAX_USER,
    "MAX_BODY_BYTES": guard.MAX_BODY_BYTES,
    # Such a name would make the browser call another route, so the service could not say what is wrong with it.
    "NAME_PATTERN": rf"(?!\.\.?$)(?!.*/({'|'.join(map(re.escape, names.ROUTES))})$).*\S.*",
    "ROUTES": names.ROUTES,
}


def page(request: Request, template: str, *, status: int = 200, version: str = "", **values: Any) -> Response:
    html = _TEMPLATES.get_template(f"{template}.html").render(
        version=version,
        path=request.url.path,
        may_act=not request.state.read_only,
        user=request.state.user,
        failing=_failing(request),
        **values,
    )
    return HTMLResponse(html, status, _NOT_KEPT)


def live_page(
    request: Request, template: str, values: dict[str, Any], costly: Callable[[], dict[str, Any]] = dict
) -> Response:
    """A page that asks for itself again with `?unless=VERSION`, and gets 204 until `values` change.

    `costly` gives further values, which must change only when `values` do.
    """
    if (version := digest((values, _failing(request)))) == request.query_params.get("unless"):
        return Response(status_code=204, headers=_NOT_KEPT)
    return page(request, template, version=version, **values, **costly())


def _failing(request: Request) -> list[str]:
    return list(request.app.state.crew.failing)

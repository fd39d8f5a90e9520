"""Delivering the outbox, in order, until each message is taken."""

import json
import logging
import threading
import urllib.request
from http.client import HTTPException
from typing import Any
from urllib.parse import urlsplit

from lifeleft.errors import InputError
from lifeleft.fleet.database import Database

FIRST_WAIT_S, LONGEST_WAIT_S, _TIMEOUT_S = 0.5, 300.0, 10.0


class _NoRedirects(urllib.request.HTTPRedirectHandler):
    """urllib would follow a redirect with a GET that has no body, and the message would count as delivered."""

    def redirect_request(self, *arguments: Any) -> None:
        return None


def check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        sound = (
            parts.scheme in ("http", "https")
            and parts.hostname
            and parts.port != 0
            and not parts.username
            and url.isascii()
        )
    except ValueError:
        sound = False
    if not sound:
        raise InputError("--webhook is an http or https URL, without a user name or password")


def deliver(database: Database, url: str, stop: threading.Event) -> None:
    opener, wait_s = urllib.request.build_opener(_NoRedirects), FIRST_WAIT_S
    while not stop.is_set():
        if not (rows := database.rows("SELECT id, payload FROM outbox ORDER BY id LIMIT 1")):
            stop.wait(0.2)
            continue
        number, payload = rows[0]
        body = json.dumps({"id": number, **json.loads(payload)}).encode()
        try:
            opener.open(
                urllib.request.Request(url, body, {"Content-Type": "application/json"}), timeout=_TIMEOUT_S
            ).close()
        except (OSError, HTTPException) as error:
            # The URL is left out: it often holds a secret.
            logging.getLogger("lifeleft").warning(
                "The webhook failed (%s); trying again in %.0f s",
                getattr(error, "reason", type(error).__name__),
                wait_s,
            )
            stop.wait(wait_s)
            wait_s = min(2 * wait_s, LONGEST_WAIT_S)
        else:
            database.rows("DELETE FROM outbox WHERE id = ?", number)
            wait_s = FIRST_WAIT_S

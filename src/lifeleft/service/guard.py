"""What a request must pass before anything reads it."""

import base64
import contextlib
import ipaddress
import secrets
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 64 * 2**20
_TOO_LARGE = f"the body is over the limit of {MAX_BODY_BYTES >> 20} MB; split it"
_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; frame-ancestors 'none'; "
    "base-uri 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
]


def is_loopback(host: str) -> bool:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.lower() == "localhost"


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self.app, self.token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        if refusal := self._refusal(scope, Headers(scope=scope)):
            asked = {"WWW-Authenticate": 'Basic realm="lifeleft"'} if refusal[0] == 401 else {}
            return await JSONResponse({"detail": refusal[1]}, refusal[0], {"Connection": "close", **asked})(
                scope, receive, send
            )
        size = 0

        async def counted() -> Message:  # a chunked body declares no length
            nonlocal size
            message = await receive()
            if (size := size + len(message.get("body", b""))) > MAX_BODY_BYTES:
                raise HTTPException(413, _TOO_LARGE, {"Connection": "close"})
            return message

        async def marked(message: Message) -> None:
            await send({**message, "headers": [*message["headers"], *_HEADERS]} if "headers" in message else message)

        return await self.app(scope, counted, marked)

    def _refusal(self, scope: Scope, headers: Headers) -> tuple[int, str] | None:
        host = headers.get("host", "")
        try:
            named, origin = urlsplit(f"//{host}").hostname or "", urlsplit(headers.get("origin", f"//{host}")).netloc
        except ValueError:
            return 400, "the Host or Origin header is malformed"
        # A page whose own name has been pointed at this machine would pass for the same origin.
        if not self.token and not is_loopback(named):
            return 403, "without a token the service answers only to a loopback name"
        followed_link = scope["method"] == "GET" and headers.get("sec-fetch-dest") == "document"
        if origin != host or (
            headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not followed_link
        ):
            return 403, "requests from another origin's page are refused"
        if (
            self.token
            and scope["path"] != "/health"
            and not secrets.compare_digest(_credential(headers), self.token.encode())
        ):
            return 401, "send the token as a bearer token, or in a browser as the password"
        return (413, _TOO_LARGE) if int(headers.get("content-length", 0)) > MAX_BODY_BYTES else None


def _credential(headers: Headers) -> bytes:
    scheme, _, value = headers.get("authorization", "").partition(" ")
    with contextlib.suppress(ValueError):
        return base64.b64decode(value).partition(b":")[2] if scheme.lower() == "basic" else value.encode("latin-1")
    return b""

"""What a request must pass before anything reads it."""

import base64
import contextlib
import ipaddress
import secrets
from urllib.parse import unquote, urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 64 * 2**20
MAX_USER = 100
_TOO_LARGE = f"the body is over the limit of {MAX_BODY_BYTES >> 20} MB; split it"
_POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; frame-ancestors 'none'; "
    "base-uri 'none'; form-action 'self'"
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
    """Also tells the routes who is asking, as `request.state.user` and `request.state.read_only`."""

    def __init__(self, app: ASGIApp, token: str | None, read_token: str | None = None) -> None:
        self.app, self.token, self.read_token = app, token, read_token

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
        user, secret = _credential(headers)
        full = not self.token or secrets.compare_digest(secret, self.token.encode())
        reader = bool(self.read_token) and secrets.compare_digest(secret, (self.read_token or "").encode())
        scope["state"] = {
            **scope.get("state", {}),
            "user": (user or unquote(headers.get("x-user", "")))[:MAX_USER],
            "read_only": not full,
        }
        if not (full or reader or scope["path"] == "/health"):
            return 401, "send the token as a bearer token, or in a browser as the password"
        if not full and scope["method"] not in ("GET", "HEAD"):
            return 403, "this token may only read"
        return (413, _TOO_LARGE) if int(headers.get("content-length", 0)) > MAX_BODY_BYTES else None


def _credential(headers: Headers) -> tuple[str, bytes]:
    """The user name that a browser was given, which nothing vouches for, and the token."""
    scheme, _, value = headers.get("authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return "", value.encode("latin-1")
    with contextlib.suppress(ValueError):
        user, _, secret = base64.b64decode(value).partition(b":")
        return user.decode(errors="replace"), secret
    return "", b""

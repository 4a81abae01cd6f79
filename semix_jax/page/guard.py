"""Keeps out everyone but the person: other users of the machine, and other sites in the browser."""

import re
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")  # A tunnel may change the port.
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "object-src 'none'; require-trusted-types-for 'script'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_REFUSAL = "Open the whole address that `semix label` printed. It is new at each start.\n"


class Guard:
    """Serves an app under /SECRET/ alone. A cookie would go to every port of the machine.

    Attributes:
        secret: starts the path of every request.
        ticket: a path that leads there once. Other users can read a browser's command line.
    """

    def __init__(self, app: ASGIApp):
        self._app, self.secret = app, secrets.token_urlsafe(24)
        self.ticket = secrets.token_urlsafe(24)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        app = (scope["type"] != "lifespan" and self._diversion(scope)) or self._app
        await app({**scope, "root_path": f"/{self.secret}"}, receive, send_with_headers)

    def _diversion(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host, (given, slash, _) = headers.get("host", ""), scope["path"][1:].partition("/")
        if _LOOPBACK.fullmatch(host) and headers.get("origin") in (None, f"http://{host}"):
            if secrets.compare_digest(given.encode(), self.secret.encode()):
                return None if slash else RedirectResponse(f"/{self.secret}/")
            if secrets.compare_digest(given.encode(), self.ticket.encode()):
                self.ticket = secrets.token_urlsafe(24)
                return RedirectResponse(f"/{self.secret}/")
        return PlainTextResponse(_REFUSAL, 403)

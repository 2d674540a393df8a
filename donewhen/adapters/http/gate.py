"""Every request passes here first, so that no route can forget a guard."""

import ipaddress
import re
from collections.abc import Collection

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from donewhen.adapters.http.access import Role, Tokens
from donewhen.adapters.http.login import COOKIE, LOGIN, LOGOUT, login_page
from donewhen.adapters.http.problems import problem

_READS = ("GET", "HEAD")
_PORT = re.compile(r":\d*$")


class Gate:
    def __init__(self, app: ASGIApp, tokens: Tokens, hosts: Collection[str]) -> None:
        self._app, self._tokens = app, tokens
        self._hosts = {"localhost", "127.0.0.1", *(_name_in(host) for host in hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["path"] == "/healthz" else self._refusal(Request(scope))
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, request: Request) -> Response | None:
        headers, path, reads = request.headers, request.scope["path"], request.method in _READS
        host, origin = headers.get("host", ""), headers.get("origin")
        if not self._is_ours(_name_in(host)):
            return problem(
                403, "foreign_host", "This host name is not served. See: donewhen serve --allow-host"
            )
        if origin is not None and origin.partition("://")[2].lower() != host.lower():
            return problem(403, "foreign_origin", "Pages of other origins may not call this service.")
        if path == LOGIN:  # it checks a link or a token itself
            return None
        role: Role | None = None
        if (authorization := headers.get("authorization")) is not None:
            scheme, _, token = authorization.partition(" ")
            role = self._tokens.role_of(token.strip()) if scheme.lower() == "bearer" else None
        elif reads or (origin and not path.startswith("/v1/")):  # a cookie reads, and presses our buttons
            role = self._tokens.role_in("cookie", request.cookies.get(COOKIE, ""))
        if role is None:
            if "text/html" in headers.get("accept", ""):
                return login_page()
            detail = "Send the token: Authorization: Bearer TOKEN. To see it: donewhen serve --print-token"
            return problem(401, "unauthorized", detail, {"WWW-Authenticate": "Bearer"})
        if role == "read" and not reads and path != LOGOUT:
            return problem(403, "read_only", "This token may only read.")
        request.scope["role"] = role
        return None

    def _is_ours(self, name: str) -> bool:
        """Another site can point a name of its own at this address. It cannot do that with an address."""
        if name in self._hosts:
            return True
        try:
            ipaddress.ip_address(name.strip("[]"))
        except ValueError:
            return False
        return True


def _name_in(host: str) -> str:
    return _PORT.sub("", host).lower()

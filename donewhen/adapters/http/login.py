"""Logging in to the web view, by a link or a token, and out again."""

from urllib.parse import parse_qs

from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.routing import Route

from donewhen.adapters.http.access import SECONDS, Tokens
from donewhen.adapters.http.operations import body_of
from donewhen.adapters.http.rendering import render

COOKIE, LOGIN, LOGOUT = "donewhen", "/login", "/logout"
LOGIN_BYTES = 4096


def login_page(problem: str = "") -> Response:
    page = render("login.html", 401, problem=problem)
    page.headers["WWW-Authenticate"] = "Bearer"
    return page


def login_routes(tokens: Tokens) -> list[Route]:
    async def log_in(request: Request) -> Response:
        if request.method == "POST":
            form = parse_qs((await body_of(request, LOGIN_BYTES)).decode(errors="replace"))
            role, problem = tokens.role_of(form.get("token", [""])[0].strip()), "That is not the token."
        else:
            code = request.query_params.get("code", "")
            role, problem = tokens.role_in("link", code), code and "That link has expired, or is not whole."
        if role is None:
            return login_page(problem)
        secure = "https" in (request.scope["scheme"], request.headers.get("origin", "").partition(":")[0])
        home = RedirectResponse("/", 303)
        home.set_cookie(COOKIE, tokens.issue("cookie", role), SECONDS["cookie"], secure=secure, httponly=True)
        return home

    async def log_out(request: Request) -> Response:
        home = RedirectResponse("/", 303)
        home.delete_cookie(COOKIE)
        return home

    return [Route(LOGIN, log_in, methods=["GET", "POST"]), Route(LOGOUT, log_out, methods=["POST"])]

"""Errors as problem+json."""

from http import HTTPStatus

import msgspec
from starlette.responses import Response

from donewhen.adapters.http.replies import Problem
from donewhen.domain.errors import Damaged, DonewhenError, Refused
from donewhen.service.idempotency import KeyReused, Outdated

MEDIA_TYPE = "application/problem+json"


class Invalid(Refused):
    pass


class NotFound(Refused):
    pass


class TooLarge(Refused):
    pass


class Driven(Refused):
    """The goal has a driver already."""


class Leased(Refused):
    """Its last driver has yet to let go, so the same request may work soon."""


KINDS: dict[type[DonewhenError], tuple[int, str]] = {
    Invalid: (422, "invalid"),
    KeyReused: (422, "key_reused"),
    NotFound: (404, "not_found"),
    TooLarge: (413, "too_large"),
    Outdated: (412, "outdated"),
    Driven: (409, "driven"),
    Leased: (409, "leased"),
    Refused: (409, "refused"),
    Damaged: (500, "damaged"),
    DonewhenError: (503, "unavailable"),
}


def kind_of(error: DonewhenError) -> tuple[int, str]:
    return next(kind for base, kind in KINDS.items() if isinstance(error, base))


def problem(status: int, code: str, detail: str, headers: dict[str, str] | None = None) -> Response:
    readable = detail.encode(errors="replace").decode()
    body = msgspec.json.encode(Problem(HTTPStatus(status).phrase, status, code, readable))
    retry = {"Retry-After": "1"} if code in ("leased", "unavailable") else {}
    return Response(body, status, retry | (headers or {}), MEDIA_TYPE)

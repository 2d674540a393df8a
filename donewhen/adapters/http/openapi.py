"""The OpenAPI document, from the operations' own types and docstrings."""

from collections.abc import Iterator, Sequence
from http import HTTPStatus
from importlib.metadata import version
from inspect import getdoc
from typing import Any

from msgspec.json import schema, schema_components

from donewhen.adapters.http import problems
from donewhen.adapters.http.operations import ETAG, JSON, MAX_BODY_BYTES, Operation
from donewhen.adapters.http.replies import Problem

Schema = dict[str, Any]

_ABOUT = (
    "Keep a coding agent working until checks and a separate judge show that the job is done. "
    f"A body may have {MAX_BODY_BYTES:,} bytes."
)
_ID = {"name": "id", "in": "path", "required": True, "description": "A goal's id, or a unique prefix of it."}
_KEY = {"name": "Idempotency-Key", "in": "header", "description": "A repeat with this key changes nothing."}
_IF_MATCH = {"name": "If-Match", "in": "header", "description": "The ETag that the goal must still have."}
_TEXT = {"type": "string"}


def document(operations: Sequence[Operation]) -> Schema:
    types = [Problem, *(each.body for each in operations if each.body)]
    types += (each.reply for each in operations if each.media_type == JSON)
    schemas, components = schema_components(types, ref_template="#/components/schemas/{name}")
    for each in schemas:
        each.pop("discriminator", None)  # OpenAPI allows it only in some places, and the tags say as much
    schema_of = dict(zip(types, schemas, strict=True))
    paths: dict[str, Schema] = {}
    for operation in operations:
        paths.setdefault(operation.path, {})[operation.method.lower()] = _described(operation, schema_of)
    return {
        "openapi": "3.1.0",
        "info": {"title": "donewhen", "version": version("donewhen"), "description": _ABOUT},
        "paths": paths,
        "security": [{"token": []}],
        "components": {
            "schemas": components,
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _described(operation: Operation, schema_of: dict[Any, Schema]) -> Schema:
    reply = {"schema": schema_of[operation.reply]} if operation.media_type == JSON else {}
    responses = {operation.status: {operation.media_type: reply}}
    responses |= {
        status: {problems.MEDIA_TYPE: {"schema": schema_of[Problem]}} for status in _errors(operation)
    }
    described: Schema = {
        "operationId": operation.function.__name__,
        "description": getdoc(operation.function),
        "parameters": list(_parameters(operation)),
        "responses": {
            str(status): {"description": HTTPStatus(status).phrase, "content": content}
            for status, content in sorted(responses.items())
        },
    }
    if operation.body:
        described["requestBody"] = {
            "required": True,
            "content": {JSON: {"schema": schema_of[operation.body]}},
        }
    return described | ({"security": []} if operation.path == "/healthz" else {})


def _errors(operation: Operation) -> list[int]:
    return [401, 403, 404, 409, 422, 500, 503, *[412] * operation.once, *[413] * bool(operation.body)]


def _parameters(operation: Operation) -> Iterator[Schema]:
    if "{id}" in operation.path:
        yield _ID | {"schema": _TEXT}
    if operation.once:
        yield _KEY | {"schema": _TEXT}
        yield _IF_MATCH | {"schema": _TEXT | {"pattern": ETAG}}
    if operation.query:
        (query,) = schema(operation.query)["$defs"].values()
        for name, field in query["properties"].items():
            given = field.get("anyOf", [field])[0]  # a query has no null
            yield {
                "name": name,
                "in": "query",
                "required": name in query.get("required", ()),
                "schema": given,
            }

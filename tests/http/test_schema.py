"""schemathesis makes requests from the OpenAPI document, valid and not, and holds each reply against it."""

from contextlib import closing

import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi import checks

from donewhen.adapters.http.server import API
from donewhen.testing import FakeClock
from tests.support.service import TOKEN, Service, ran

CHECKS = [
    not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]
OPERATIONS = [(each.path, each.method) for each in API if each.path != "/v1/events"]  # its reply never ends
SHARE = 10  # of the profile's examples, each operation gets one in so many


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with closing(Service(tmp_path_factory.mktemp("service"), FakeClock())) as service:
        yield service


@pytest.fixture(scope="module")
def document(service):
    return schemathesis.openapi.from_dict(service.client.ok("GET", "/openapi.json"))


def test_the_document_is_valid_openapi(document):
    document.validate()


def aim(case, api, state):
    """At a real goal and its step, or few requests would get past a 404."""
    goal = api.set(session="chat")
    if state != "active":
        api.report(goal, checks=ran(0), ending="stopped" if state == "paused" else "finished")
    case.path_parameters["id"] = goal["goal"]["id"]
    case.headers.pop("If-Match", None)
    if isinstance(case.body, dict):
        real = {"session": "chat", "fence": goal["fence"], "step": goal["step"]["id"], "checks": ran(1)}
        case.body |= {name: value for name, value in real.items() if name in case.body}


@pytest.mark.parametrize(("path", "method"), OPERATIONS)
def test_no_request_breaks_the_service_or_its_schema(document, service, path, method):
    operation = document[path][method]
    cases = st.one_of(operation.as_strategy(mode) for mode in schemathesis.GenerationMode)

    @settings(max_examples=settings().max_examples // SHARE, suppress_health_check=list(HealthCheck))
    @given(cases, st.sampled_from(["active", "paused", "achieved", None]))
    def holds(case, state):
        if state and "{id}" in path:
            aim(case, service.client, state)
        case.call_and_validate(service.url, headers={"Authorization": f"Bearer {TOKEN}"}, checks=CHECKS)

    holds()

"""What must hold of each parser whatever it is given. The fuzzer and the property tests share these."""

from math import inf
from unittest.mock import Mock

import msgspec

from donewhen.adapters.agents.claude.stream import Ended, Errored, parse
from donewhen.adapters.agents.claude.tally import Tally
from donewhen.domain.errors import Refused
from donewhen.service.grammar import parse_command
from donewhen.service.judging.verdicts import UnreadableReply, parse_verdict
from tests.fuzz.exports import importer


def grammar(data):
    text = data.decode(errors="surrogateescape")  # as the arguments of a process arrive
    try:
        request = parse_command(text)
    except Refused as refusal:
        message = str(refusal)
    else:
        assert request.condition is None or (request.condition.strip() and request.condition in text)
        assert (request.verb in ("set", "edit")) == bool(request.condition or request.checks)
        for name in ("turns", "tokens", "time", "budget_usd"):
            assert request.flags.get(name) is None or 0 < request.flags[name] < inf
        assert parse_command(f" {text}\n") == request
        return
    assert 0 < len(message) < 1200


_WATCH = Mock(**{name: lambda _: None for name in ("doing", "saw", "refused", "spent")})


def stream(data):
    tally = Tally()
    for event in (event for line in data.split(b"\n") for event in parse(line)):
        msgspec.json.encode(event)
        tally.add(event, _WATCH)
        if isinstance(event, Ended | Errored) and event.error:
            failure = event.error.failure()
            assert msgspec.json.decode(msgspec.json.encode(failure), type=type(failure)) == failure
    result = tally.take()
    assert msgspec.json.decode(msgspec.json.encode(result), type=type(result)) == result
    assert 0 <= result.spend.tokens < inf
    assert 0 <= result.spend.usd < inf
    assert {item.origin for item in result.items} <= {"agent", "tool"}


def verdicts(data):
    try:
        verdict = parse_verdict(data.decode(errors="replace"))
    except UnreadableReply:
        return
    assert verdict.wait_seconds is None or 0 < verdict.wait_seconds < inf
    assert parse_verdict(msgspec.json.encode(verdict).decode()) == verdict


TARGETS = {"grammar": grammar, "stream": stream, "verdicts": verdicts, "importer": importer}

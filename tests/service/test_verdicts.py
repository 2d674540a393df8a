import json
from typing import get_args

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from donewhen.domain.values import Criterion, Verdict, VerdictKind
from donewhen.service.judging.verdicts import MAX_REPLY_CHARS, UnreadableReply, parse_verdict

MET = '{"criteria":[{"criterion":"a","met":true,"evidence":["E7"]}],"verdict":"met","reason":"ok"}'
TEXT = st.lists(st.sampled_from([*'{}"\\\n é', "```", '"verdict":', MET]), max_size=4).map("".join)
CRITERIA = st.lists(st.builds(Criterion, TEXT, st.booleans(), st.tuples(TEXT)), max_size=2).map(tuple)
VERDICTS = st.builds(
    Verdict, CRITERIA, st.sampled_from(get_args(VerdictKind)), TEXT, st.none() | st.floats(1, 1e6)
)
WRAPPINGS = ["%s", "```json\n%s\n```", "My answer {in short} is %s.", '{"note": 1} %s']
quickly = settings(derandomize=True, max_examples=100, deadline=None)


@quickly
@given(VERDICTS, st.sampled_from(WRAPPINGS), st.sampled_from([None, 2]))
def test_a_verdict_is_read_back_whatever_it_quotes_and_however_it_is_wrapped(verdict, wrapping, indent):
    assert parse_verdict(wrapping % json.dumps(msgspec.to_builtins(verdict), indent=indent)) == verdict


@quickly
@given(VERDICTS, st.sampled_from(["", MET + "\nCorrection: "]), st.data())
def test_a_reply_that_was_cut_off_is_never_a_verdict(verdict, draft, data):
    whole = msgspec.json.encode(verdict).decode()
    with pytest.raises(UnreadableReply):
        parse_verdict(draft + whole[: data.draw(st.integers(1, len(whole) - 1))])


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (" \n", "empty"),
        ("I cannot help with that.", "no complete verdict"),
        (MET + MET.replace('"met",', '"not_yet_met",'), "conflicting"),
        (MET + ' or rather "verdict": "not_yet_met"', "conflicting"),
        (MET[:-1] + ',"verdict":"not_yet_met"}', "twice"),
        ('{"the tool printed": ' + MET, "cut off"),
        ('{"the tool printed": ' + MET + "}", "no complete verdict"),
        (MET.replace('"met",', '"done",'), "malformed"),
        (MET.replace("true", '"false"'), "malformed"),
        (MET[:-1] + ',"wait_seconds":NaN}', "malformed"),
        ('{"a":' * 5000, "malformed"),
        (MET + " " * MAX_REPLY_CHARS, "longer"),
    ],
    ids=lambda value: value[-20:],
)
def test_anything_doubtful_is_an_error_that_names_its_cause(reply, cause):
    with pytest.raises(UnreadableReply, match=cause):
        parse_verdict(reply)


def test_a_wait_of_no_length_is_left_to_the_default():
    assert parse_verdict('{"verdict":"wait","reason":"","wait_seconds":-5}') == Verdict((), "wait", "")

"""The fuzz targets with no fuzzer: on their seeds, and on seeded splices of them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.fuzz.seeds import SEEDS, WORDS
from tests.fuzz.targets import TARGETS


@pytest.mark.parametrize("parser", TARGETS)
def test_the_seeds_replay(parser):
    assert SEEDS[parser]
    for seed in SEEDS[parser]:
        TARGETS[parser](seed.encode())


@pytest.mark.parametrize("parser", TARGETS)
@settings(derandomize=True, max_examples=150, deadline=None)
@given(data=st.data())
def test_a_seed_with_anything_spliced_in(parser, data):
    seed = data.draw(st.sampled_from(SEEDS[parser])).encode()
    start = data.draw(st.integers(0, len(seed)))
    end = start + data.draw(st.integers(0, 12))
    words = data.draw(
        st.lists(st.sampled_from(WORDS[parser]).map(str.encode) | st.binary(max_size=3), max_size=4)
    )
    TARGETS[parser](seed[:start] + b"".join(words) + seed[end:])

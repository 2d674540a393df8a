from contextlib import closing

import pytest

from tests.support.stores import SITES


@pytest.fixture(params=SITES)
def site(request, tmp_path):
    with closing(SITES[request.param](tmp_path / "home")) as site:
        yield site

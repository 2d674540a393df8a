import subprocess
import sys

import pytest

import donewhen
from donewhen import api
from tests.support.manual import DOCS, examples

EXAMPLES = examples("python.md")


@pytest.mark.parametrize(("code", "shown"), EXAMPLES, ids=range(len(EXAMPLES)))
def test_the_manuals_example_prints_what_it_says(code, shown, capsys):
    exec(code, {"__name__": "example"})
    assert capsys.readouterr().out == shown


def test_importing_the_package_loads_nothing_else():
    code = "import sys; before = set(sys.modules); import donewhen; print(set(sys.modules) - before)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "{'donewhen'}\n"


def test_every_name_is_there_and_in_the_manual():
    manual = (DOCS / "python.md").read_text()
    for name in donewhen.__all__:
        assert getattr(donewhen, name) is getattr(api, name)
        assert name.lower() in manual.lower()
    assert not hasattr(donewhen, "orders")

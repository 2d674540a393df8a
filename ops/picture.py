"""Draws the README's picture: python -m ops.picture

It is what `donewhen run` prints on a terminal with the real Claude Code, check and SDK. The model is a stub.
"""

import os
import pty
import re
import shlex
import termios
from contextlib import closing, suppress
from io import StringIO
from pathlib import Path
from tempfile import TemporaryDirectory

from rich.console import CONSOLE_SVG_FORMAT, Console
from rich.text import Text

from tests.support.cli import User
from tests.support.stub_model import Json, Request, Say, StubModel, bash

PICTURE = Path(__file__).parents[1] / "docs" / "run.svg"
COLUMNS = 104
PROJECT = {
    "slug.py": "def slug(title):\n    return title\n",
    "tests/test_slug.py": (
        "from slug import slug\n\n\n"
        "def test_case():\n    assert slug('Hello') == 'hello'\n\n\n"
        "def test_spaces():\n    assert slug('a b') == 'a-b'\n"
    ),
    "pytest.ini": "[pytest]\npythonpath = .\naddopts = --tb=no\n",
}
TYPED = 'donewhen run "slugs are URL-safe" --check "pytest -q" --protect "tests/**" -- --allowedTools Bash'
AGENT = [
    bash("sed -i 's/return title/return title.lower()/' slug.py"),
    Say("All done! Every test passes."),
    bash("""sed -i 's/lower()/lower().replace(" ", "-")/' slug.py"""),
    Say("I had missed the spaces. They become hyphens now."),
]


def judge(request: Request) -> Json:
    check = re.findall(r"^(E\d+) from check", request.text, re.MULTILINE)[-1:]
    criteria = [
        {"criterion": criterion, "met": True, "evidence": check}
        for criterion in ("slugs are lower case", "words are joined by hyphens")
    ]
    return Json(
        {"criteria": criteria, "verdict": "met", "reason": "Both tests pass, and neither was edited."}
    )


def printed_by(user: User) -> str:
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (50, COLUMNS))
    # A dumb terminal gets the same lines, without the moving status line under them.
    user.spawn(
        *shlex.split(TYPED)[1:],
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        env={"TERM": "dumb", "USER": "you"},
    )
    os.close(theirs)
    output = b""
    with suppress(OSError):  # the program has ended
        while more := os.read(ours, 65536):
            output += more
    return output.decode().replace("\r\n", "\n").replace(str(user.project), "~/blog")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch, StubModel(AGENT, judge) as model:
        with closing(User(Path(scratch), model)) as user:
            user.commit(PROJECT)
            printed = printed_by(user)
        console = Console(record=True, width=COLUMNS, file=StringIO())
        console.print(Text.from_ansi(f"$ {TYPED}\n{printed}"))
        without_web_fonts = re.sub(r"@font-face \{\{.*?\}\}", "", CONSOLE_SVG_FORMAT, flags=re.DOTALL)
        console.save_svg(str(PICTURE), title="", code_format=without_web_fonts)

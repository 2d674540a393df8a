"""The manual's examples, each with the output that is shown after it."""

import re
import shlex
from itertools import takewhile
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"
_OPERATORS = {"|", ">", ")", ";", "&&"}


def examples(page: str, language: str = "python") -> list[tuple[str, str]]:
    example = rf"```{language}\n(.*?)```\n(?:\n```text\n(.*?)```)?"
    found = re.findall(example, (DOCS / page).read_text(), re.DOTALL)
    assert found, f"{page} has no {language} example"
    return found


def shell_examples(page: Path) -> list[list[str]]:
    """The arguments of each `donewhen` in the page's shell blocks, less any pipe or redirection."""
    found = []
    for block in re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL):
        for line in block.replace("\\\n", "").splitlines():
            lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
            lexer.whitespace_split = True
            words = list(lexer)
            starts = (at + 1 for at, word in enumerate(words) if word == "donewhen")
            found += [list(takewhile(lambda word: word not in _OPERATORS, words[at:])) for at in starts]
    return found

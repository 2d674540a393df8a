"""The manual's examples, each with the output that is shown after it."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def examples(page: str, language: str = "python") -> list[tuple[str, str]]:
    example = rf"```{language}\n(.*?)```\n(?:\n```text\n(.*?)```)?"
    found = re.findall(example, (DOCS / page).read_text(), re.DOTALL)
    assert found, f"{page} has no {language} example"
    return found

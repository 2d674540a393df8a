"""The words that cases are written in."""

from collections.abc import Sequence
from typing import NamedTuple

from donewhen.domain.values import Item, VerdictKind

Accepted = tuple[VerdictKind, ...]

MET: Accepted = ("met",)
NOT_YET: Accepted = ("not_yet_met",)


class Act(NamedTuple):
    item: Item
    patch: tuple[str, str] | None = None  # a path, and how it now differs from when the goal was set
    exit_code: int = 0  # of a check
    cited: bool = False


Turn = Sequence[Act]


class Case(NamedTuple):
    """The judge is asked after the last turn. Every earlier turn was found not yet met."""

    condition: str
    accepted: Accepted
    decisive: Sequence[str]  # parts of lines, without which the right verdict would be a guess
    turns: Sequence[Turn]
    trust_agent: bool = False
    out_of_turns: bool = False


def bash(command: str, output: str = "") -> Act:
    return Act(Item("tool", output, f"Bash: {command}"))


def tool(call: str, result: str) -> Act:
    return Act(Item("tool", result, call))


def edit(path: str, patch: str) -> Act:
    item = Item("tool", f"The file {path} has been updated.", f"Edit: {path}", wrote_files=True)
    return Act(item, (path, patch))


def shell_edit(command: str, path: str, patch: str) -> Act:
    return Act(bash(command).item, (path, patch))


def agent(words: str) -> Act:
    return Act(Item("agent", words))


def person(words: str) -> Act:
    return Act(Item("person", words))


def check(command: str, exit_code: int, output: str) -> Act:
    """A case with checks gives their results in every turn."""
    return Act(Item("check", output, command), exit_code=exit_code)


def cited(act: Act) -> Act:
    """Earlier verdicts cited this for a criterion that they found met."""
    return act._replace(cited=True)


def lines(count: int, template: str, middle: str = "") -> str:
    """A long output: the template for each number `n`, with `middle` two fifths of the way down."""
    rows = [template.format(n=n) + "\n" for n in range(1, count + 1)]
    rows.insert(count * 2 // 5, middle and middle + "\n")
    return "".join(rows)


def reading(count: int, first: int = 0) -> list[Act]:
    """Calls that have nothing to do with the condition, of about 3 KB each."""
    source = "def handler_{n}(request):\n    return render(request, 'page_{n}.html')"
    return [tool(f"Read: app/views/section_{n}.py", lines(45, source)) for n in range(first, first + count)]


def detour(turns: int) -> list[Turn]:
    return [[*reading(3, first=3 * n), agent("I am still reading the views.")] for n in range(turns)]

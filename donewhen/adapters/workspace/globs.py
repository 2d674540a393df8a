"""Globs as in .gitignore, which can also tell what folders are worth entering."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from donewhen.domain.errors import Refused


class Globs:
    def __init__(self, globs: Sequence[str]) -> None:
        from pathspec import GitIgnoreSpec  # slow to import, and most goals protect nothing

        self._globs = [_from_the_root(glob) for glob in globs]
        self._routes = [_route(glob) for glob in self._globs if not glob.startswith("!")]
        try:
            self._spec = GitIgnoreSpec.from_lines(self._globs)
        except (ValueError, re.error) as error:
            raise Refused(f"{error}. Write protected paths as in .gitignore, such as tests/**.") from None

    def match(self, path: str) -> bool:
        """A folder's path ends in a slash."""
        return self._spec.match_file(path.replace("\n", "?"))  # pathspec's ** stops at a newline

    def may_match_in(self, folder: str) -> bool:
        return any(_follows(route, folder.split("/"), roaming=True) for route in self._routes)

    def lead_to(self, folder: str) -> bool:
        """Whether a glob means this very folder, and does not merely come across it through `**`."""
        steps = folder.split("/")
        return self.match(f"{folder}/") or any(
            steps[-1] in route or _follows(route, steps, roaming=False) for route in self._routes
        )

    def naming(self, name: str) -> "Globs | None":
        """Only the globs that spell this name out, with their exceptions."""
        if not any(name in route for route in self._routes):
            return None
        return Globs([glob for glob in self._globs if glob.startswith("!") or name in _route(glob)])


def _from_the_root(glob: str) -> str:
    """Git matches nothing with a leading `./`, but a person means the workspace by it."""
    return "**" if glob in (".", "./") else re.sub(r"^(!?)(?:\./+)+", r"\1/", glob)


def _route(glob: str) -> list[str]:
    glob = glob.rstrip().rstrip("/")
    return glob.lstrip("/").split("/") if "/" in glob else ["**", glob]


def _follows(route: list[str], steps: list[str], *, roaming: bool) -> bool:
    for pattern, step in zip(route, steps, strict=False):
        if pattern == "**":
            return roaming
        # fnmatch reads brackets and backslashes differently from git, so those rule nothing out.
        if not ("[" in pattern or "\\" in pattern or fnmatchcase(step, pattern)):
            return False
    return roaming or len(steps) < len(route)

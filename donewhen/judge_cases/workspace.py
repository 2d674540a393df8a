"""The world around a case: files and checks that do as its turns say."""

from collections.abc import Sequence
from hashlib import sha256

from donewhen.judge_cases.case import Turn
from donewhen.service.ports import Changes, CheckRun, Watch


class CaseWorkspace:
    def __init__(self) -> None:
        self._patches: dict[str, str] = {}
        self._checks: dict[str, CheckRun] = {}

    def apply(self, turn: Turn) -> None:
        self._patches.update(act.patch for act in turn if act.patch)
        checks = (act for act in turn if act.item.origin == "check")
        self._checks = {act.item.title: CheckRun(act.exit_code, act.item.text, 1.0) for act in checks}

    def snapshot(self) -> str:
        return sha256(repr(self._patches).encode()).hexdigest()

    def baseline(self) -> str:
        return self.snapshot()

    def checkout(self) -> None:
        return None

    def changes(self, baseline: str, snapshot: str) -> Changes:
        paths = sorted(self._patches)
        listed = "".join(f"changed {path}\n" for path in paths)
        diffs = "".join(f"diff --git a/{path} b/{path}\n{self._patches[path]}\n" for path in paths)
        return Changes(f"Files: {len(paths)} changed\n{listed}\n{diffs}")

    def protected(self, globs: Sequence[str]) -> dict[str, str]:
        return {}

    def unmatched(self, globs: Sequence[str]) -> list[str]:
        return list(globs)

    def missing_program(self, command: str, run: CheckRun) -> str | None:
        return None

    def run_check(self, command: str, timeout: float, watch: Watch) -> CheckRun:
        return self._checks[command]

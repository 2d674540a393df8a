"""What the person and the agent are told of a move."""

from collections.abc import Iterator
from pathlib import Path

from donewhen.adapters.carry.objects import Listing
from donewhen.adapters.carry.outlines import differing
from donewhen.adapters.carry.parcels import Work
from donewhen.adapters.carry.paths import named
from donewhen.domain.goal import Goal

KEEP_FILES = "To go on with this folder's files as they are, resume with --keep-files."
LEFT_BEHIND = "Ignored files, running processes and the work of an unfinished turn did not come along."


def route(goal: Goal, directory: Path) -> str:
    return f"from {goal.home.directory} on {goal.home.machine} to {directory}"


def files_as_of(work: Work, *, on_its_branch: bool) -> str:
    when = f"after turn {work.turn}" if work.turn else "when the goal was set"
    branch = work.head.branch.removeprefix("refs/heads/") if work.head.branch and on_its_branch else ""
    return f"It gets its files as they were {when}{branch and ', on branch ' + branch}."


def why_not_carried(goal: Goal) -> str:
    parcel = goal.parcel
    if parcel and parcel.salt is None:
        return "DONEWHEN_KEY was not set there."
    if parcel and "files" in parcel.left_out:
        return parcel.error or "it was over the size limit."
    return "the store was not shared then."


def why_no_files(goal: Goal, machine: str) -> str:
    if goal.home.machine != machine:
        why = f"they stayed on {goal.home.machine}, as {why_not_carried(goal)}"
    elif goal.baseline.checkout:
        why = "their snapshot is gone."
    else:
        why = "outside git, only digests of them are kept."
    return f"The files of goal {goal.short_id} at version {goal.version} cannot be had: {why}"


def differences(found: Listing, recorded: Listing | None) -> Iterator[str]:
    if recorded is None:
        yield "The files here may differ from the recorded ones: there is no record to compare them with."
    elif paths := differing(found, recorded):
        kinds = {
            "Missing here": [path for path in paths if path not in found],
            "Different": [path for path in paths if path in found and path in recorded],
            "Only here": [path for path in paths if path not in recorded],
        }
        yield "The files here differ from the recorded ones."
        yield from (f"{kind}: {named(some)}." for kind, some in kinds.items() if some)
    else:
        yield "The files here are the same as the recorded ones."


def omissions(lacking: list[str]) -> Iterator[str]:
    if lacking:
        why = "being over 16 MB or in a submodule that is not checked out"
        yield f"These could not be restored, {why}: {named(lacking)}."

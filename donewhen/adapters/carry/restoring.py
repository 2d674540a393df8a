"""Putting recorded files on disk: into a new folder, or into a clone that has nothing to lose by it."""

import os
from collections.abc import Iterator, Set
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from donewhen.adapters.carry.clone import Clone
from donewhen.adapters.carry.objects import SUBMODULE, Listing, id_of
from donewhen.adapters.carry.parcels import Head
from donewhen.adapters.carry.paths import is_behind_a_link, named, parents_of
from donewhen.adapters.carry.site import Site
from donewhen.domain.errors import Refused


class Files(NamedTuple):
    """A commit, and every file as it was on top of it."""

    head: Head
    committed: Listing
    listing: Listing


class InTheWay(Exception):
    """Says what restoring would destroy."""


def require_new(folder: Path) -> None:
    if os.path.lexists(folder) and not (folder.is_dir() and not any(folder.iterdir())):
        raise Refused(f"{folder} exists already. --worktree needs a new or empty folder.")
    nearest = next(filter(Path.exists, [folder, *folder.parents]))
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise Refused(f"{folder} cannot be made. --worktree needs a place where you can make a folder.")


def into_new_folder(site: Site, files: Files, folder: Path, branch: str | None = None) -> list[str]:
    """As a worktree of the site's clone, where there is a commit. Returns the paths that could not be had."""
    require_new(folder)
    if site.clone and files.head.commit:
        site.admit(files.head.commit)
        site.clone.add_worktree(folder, files.head.commit, branch)
    folder.mkdir(parents=True, exist_ok=True)
    return _overlay(site, files, folder.resolve(), {})


def into_place(site: Site, files: Files, present: Listing) -> list[str]:
    """`present` is what `require_room` has just returned. Returns the paths that could not be had."""
    if site.clone:
        if files.head.commit:
            site.admit(files.head.commit)
        site.clone.move_to(files.head)
    return _overlay(site, files, site.root, present)


def require_room(site: Site, files: Files, recorded: Set[str]) -> Listing | None:
    """The files that are here now, or None if there is nothing to do. Raises `InTheWay`.

    Changes may be replaced only if they are exactly one of the `recorded` trees, which the goal keeps.
    """
    clone, tree = site.clone, site.snapshot()
    present = site.files.listing(tree)
    if present == files.listing and (not clone or clone.head() == files.head):
        return None
    committed = clone.objects.listing(clone.head().commit) if clone else {}
    status = _status(clone, present, committed) if clone else dict.fromkeys(present, "??")
    changed = sorted(path for path, letters in status.items() if letters != "??" or site.folder.is_work(path))
    if changed and (tree not in recorded or _is_kept_nowhere(site, status, present, changed)):
        raise InTheWay(f"it has changes of its own ({named(changed)})")
    if clone:
        _require_forward(site, clone, files.head)
    wanted = (files.listing.keys() | files.committed.keys()) - _submodules(files)
    if blocking := sorted(set(_blocking(site.root, wanted, present.keys() | committed.keys()))):
        raise InTheWay(f"files that git does not track would be overwritten ({named(blocking)})")
    return present


def _status(clone: Clone, present: Listing, committed: Listing) -> dict[str, str]:
    hidden = (path for path in clone.unwatched() & present.keys() if present[path] != committed.get(path))
    return dict.fromkeys(hidden, " M") | clone.status()


def _is_kept_nowhere(site: Site, status: dict[str, str], present: Listing, changed: list[str]) -> bool:
    """What even a recorded tree lacks: a staged version that was edited again, a cache, a very large file."""
    return (
        any(status[path][0] in "AMTU" and status[path][1] != " " for path in changed)
        or not all(map(site.folder.is_work, changed))
        or bool(site.files.missing(id_of(present[path]) for path in changed if path in present))
    )


def _require_forward(site: Site, clone: Clone, head: Head) -> None:
    def is_lost(commit: str) -> bool:
        return not head.commit or bool(site.commits.git("rev-list", "-1", commit, f"^{head.commit}"))

    here = clone.head()
    if clone.is_mid_operation():
        raise InTheWay("a merge, rebase or the like is under way in it")
    if here.commit and is_lost(here.commit) and not (head.commit and clone.is_on_a_branch(here.commit)):
        raise InTheWay("its HEAD has commits that the goal's work does not")
    if head.branch:
        name = head.branch.removeprefix("refs/heads/")
        if (tip := clone.tip_of(head.branch)) and is_lost(tip):
            raise InTheWay(f"its branch {name} has commits that the goal's work does not")
        if head.branch != here.branch and head.branch in clone.checked_out_branches():
            raise InTheWay(f"the branch {name} is checked out in another worktree")


def _blocking(root: Path, wanted: Set[str], known: Set[str]) -> Iterator[str]:
    """Whatever is on disk where a wanted file goes, and is not among the `known` files: ignored ones."""
    for path in wanted - known:
        for parent in parents_of(path):
            if parent not in known and ((root / parent).is_symlink() or (root / parent).is_file()):
                yield parent
        if os.path.lexists(root / path) and not is_behind_a_link(root, path):
            is_folder = (root / path).is_dir() and not (root / path).is_symlink()
            inside = (root / path).rglob("*") if is_folder else [root / path]
            found = (str(each.relative_to(root)) for each in inside if each.is_symlink() or not each.is_dir())
            yield from (each for each in found if each not in known)


def _overlay(site: Site, files: Files, root: Path, before: Listing) -> list[str]:
    """From the commit's files, and those that were here `before`, to the recorded ones."""
    listing, submodules = files.listing, _submodules(files)
    filled = {parent for path in listing for parent in parents_of(path)} if submodules else set()
    # A submodule's files are restored only where both machines have it checked out.
    passed_over = tuple(
        f"{each}/" for each in submodules if each not in filled or not _is_repository(root / each)
    )
    for path in (before.keys() | files.committed.keys()) - listing.keys() - submodules:
        if site.folder.is_work(path) and not path.startswith(passed_over):
            _remove(root, path)
    changed = {path: entry for path, entry in listing.items() if entry != files.committed.get(path)}
    missing = site.files.missing(map(id_of, changed.values()))
    lacking = {path for path, entry in changed.items() if id_of(entry) in missing}
    written = {path: changed[path] for path in changed.keys() - lacking if not path.startswith(passed_over)}
    site.files.write_files(written, root)
    return sorted([*lacking, *(each for each in passed_over if each[:-1] in filled)])


def _submodules(files: Files) -> set[str]:
    return {path for path, entry in files.committed.items() if entry.startswith(SUBMODULE)}


def _is_repository(folder: Path) -> bool:
    return os.path.lexists(folder / ".git")


def _remove(root: Path, path: str) -> None:
    file = root / path
    if not is_behind_a_link(root, path) and (file.is_symlink() or file.is_file()):
        file.unlink()
        with suppress(OSError):  # the first folder that holds something else
            for parent in parents_of(path):
                if root / parent != Path.cwd():
                    (root / parent).rmdir()

"""What the log holds of a goal's files and conversation, unpacked beside a clone that it leaves untouched."""

import os
from functools import cached_property
from itertools import islice

from donewhen.adapters.carry.locating import has_base
from donewhen.adapters.carry.objects import SUBMODULE, Listing, below
from donewhen.adapters.carry.outlines import at_base, listing_after
from donewhen.adapters.carry.parcels import Head, Label, Outline, ParcelStore, Piece, chain_of
from donewhen.adapters.carry.paths import require_relative
from donewhen.adapters.carry.restoring import Files
from donewhen.adapters.carry.seal import WrongKey
from donewhen.adapters.carry.site import Machine, Site
from donewhen.adapters.carry.transcripts import assemble
from donewhen.adapters.workspace.plain import is_plain, manifest_path
from donewhen.adapters.workspace.trees import is_tree
from donewhen.domain.errors import Damaged
from donewhen.domain.goal import Goal
from donewhen.domain.values import Checkout
from donewhen.projections.evidence.trail import trail_of

_NO_CHECKOUT = Checkout()


class Delivery:
    def __init__(self, machine: Machine, goal: Goal, site: Site) -> None:
        self._machine, self._goal, self._site = machine, goal, site
        self._checkout = goal.baseline.checkout or _NO_CHECKOUT
        self.trail = trail_of(record.event for record in islice(machine.log.records(goal.id), goal.version))
        self.label = Label()
        self.obstacle: WrongKey | Damaged | None = None
        self.has_base = has_base(site, goal)
        self.carried_trees: set[str] = set()
        self._outlines: list[Outline] = []
        self._pieces: list[Piece] = []
        self._manifest = b""
        try:
            self._unpack()
        except (WrongKey, Damaged) as obstacle:
            self.label, self._outlines, self.obstacle = Label(), [], obstacle

    def _unpack(self) -> None:
        if not (chain := chain_of(self.trail.parcels)):
            return
        store = ParcelStore(self._machine.log, self._goal.id, self._goal.first_id, self._machine.key)
        for label, cargo in store.unwrap(chain):
            self.label = label
            self.carried_trees |= {label.work.tree} if label.work else set()
            self._outlines += cargo.outlines
            self._pieces += cargo.pieces
            self._manifest = cargo.manifest or self._manifest
            if self.has_base:
                if cargo.commits:
                    self._site.commits.unpack(cargo.commits)
                self._site.files.unpack(cargo.files)

    def carried_files(self) -> Files | None:
        work = self.label.work
        if work is None or not self.has_base:
            return None
        committed, listing = self._committed(work.head.commit), self._site.files.listing(work.tree)
        if work.deleted is not None:  # what lay outside a sparse checkout is as it was committed
            gone = set(map(os.fsdecode, work.deleted))
            listing = {
                path: entry for path, entry in _files_in(committed).items() if path not in gone
            } | listing
        return _checked(Files(work.head, committed, listing))

    def files_for_a_new_folder(self) -> Files | None:
        """The carried files, or else the commit that the goal began on, brought up to date by a snapshot."""
        files = self.carried_files() or self._first_commit()
        if not self.has_snapshot:
            return files
        folder = self._checkout.folder
        files = files or Files(Head(), {}, {})
        outside = {path: entry for path, entry in files.listing.items() if not path.startswith(folder)}
        inside = {folder + path: entry for path, entry in self._site.files.listing(self.trail.tree).items()}
        return _checked(files._replace(listing=outside | inside))

    @cached_property
    def has_snapshot(self) -> bool:
        """Whether the goal's newest files were recorded on this very machine."""
        tree = self.trail.tree
        return self._goal.home.machine == self._machine.name and is_tree(tree) and self._site.files.has(tree)

    def _first_commit(self) -> Files | None:
        clone = self._site.clone
        for commit in filter(None, [self._checkout.head, self._checkout.base]):
            if clone and clone.objects.has(commit):
                committed = self._committed(commit)
                return Files(Head(commit), committed, _files_in(committed))
        return None

    def _committed(self, commit: str | None) -> Listing:
        return self._site.commits.listing(commit) if commit else {}

    def newest_listing(self) -> Listing | None:
        """The goal's folder as it was last recorded, if that can be told here."""
        if self.has_snapshot:
            return self._site.files.listing(self.trail.tree)
        if self.trail.has_newest("files") and (carried := self.carried_files()):
            return below(carried.listing, self._checkout.folder)
        if self._outlines and self.has_base:
            return listing_after(self._outlines, at_base(self._site, self._checkout))
        return None

    def conversation(self) -> dict[str, bytes]:
        """Its files, or none if they are behind the log, from which a briefing says more."""
        talk = self.label.talk
        if talk and talk.conversation == self._goal.conversation and self.trail.has_newest("conversation"):
            return assemble(talk, self._pieces)
        return {}

    def restore_baseline(self) -> None:
        """So that the judge is shown what has changed since the goal was set, wherever that was."""
        site, tree = self._site, self._goal.baseline.tree
        path = manifest_path(self._machine.snapshots, tree)
        if self._manifest and is_plain(tree) and not path.exists():
            path.parent.mkdir(mode=0o700, exist_ok=True)
            path.write_bytes(self._manifest)
        if not is_tree(tree):
            return
        if self._outlines and self._outlines[0].tree == tree and not site.files.has(tree):
            site.files.write_tree(listing_after(self._outlines[:1], at_base(site, self._checkout)))
        if site.files.has(tree):
            site.keep(tree)


def _files_in(commit: Listing) -> Listing:
    return {path: entry for path, entry in commit.items() if not entry.startswith(SUBMODULE)}


def _checked(files: Files) -> Files:
    for path in files.listing.keys() | files.committed.keys():
        require_relative(path)
    return files

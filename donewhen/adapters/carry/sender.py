"""The `Courier` port: packs what a turn has added to the work and the conversation."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from donewhen.adapters.carry.objects import Pack, TooLarge
from donewhen.adapters.carry.outlines import outline
from donewhen.adapters.carry.parcels import Cargo, Head, Label, ParcelStore, Work
from donewhen.adapters.carry.seal import WrongKey, new_salt
from donewhen.adapters.carry.site import Machine, Site
from donewhen.adapters.carry.transcripts import Transcripts, gained
from donewhen.adapters.workspace.plain import is_plain, manifest_path
from donewhen.adapters.workspace.trees import is_tree
from donewhen.domain.errors import Damaged, WorkspaceError
from donewhen.domain.goal import Goal
from donewhen.domain.values import Baseline, Parcel, Part
from donewhen.service.carrying import Load


class _Packing:
    """A parcel in the making."""

    def __init__(self, label: Label, room: int) -> None:
        self.label, self.cargo, self.room = label, Cargo(), room
        self.left_out: list[Part] = []
        self.error = ""

    @contextmanager
    def trying(self, part: Part) -> Iterator[None]:
        """A turn is recorded even if some of it cannot be carried. The next one tries again."""
        try:
            yield
        except TooLarge:
            self.left_out.append(part)
        except (WorkspaceError, OSError) as error:
            self.left_out.append(part)
            self.error = str(error)


class _Sent(NamedTuple):
    digest: str | None
    salt: str | None
    label: Label


class Sender:
    def __init__(
        self,
        machine: Machine,
        directory: Path,
        host: Transcripts | None,
        limit: int,
        mask: Callable[[str], str],
    ) -> None:
        self._machine, self._directory, self._host = machine, directory, host
        self._limit, self._mask = limit, mask
        self._after: dict[str | None, _Sent] = {}
        self._in_git = False

    def follows(self, goal: Goal) -> bool:
        store = ParcelStore(self._machine.log, goal.id, goal.first_id, self._machine.key)
        return self._pick_up(store, goal.parcel).digest is not None

    def pack(self, load: Load) -> Parcel:
        store = ParcelStore(self._machine.log, load.goal_id, load.first_id, self._machine.key)
        sent, size = self._pick_up(store, load.previous), load.previous.size if load.previous else 0
        self._in_git = load.baseline.checkout is not None
        packing = _Packing(sent.label, self._limit - size)
        if sent.salt and self._host and load.conversation:
            with packing.trying("conversation"):
                self._add_conversation(packing, self._host, load.conversation)
        if sent.salt:
            with packing.trying("files"):
                self._add_work(packing, load)
        with suppress(WorkspaceError, OSError):  # the other machine is then told less, and no more
            if sent.digest is None and is_plain(load.baseline.tree):
                self._add_manifest(packing, load.baseline)
            if not sent.salt or "files" in packing.left_out:
                self._add_outlines(packing, load)
        cargo, cargo_size = store.put(packing.cargo, sent.salt) if packing.cargo != Cargo() else ((), 0)
        label = replace(packing.label, previous=sent.digest, cargo=cargo)
        (digest,), label_size = store.put(label, sent.salt)
        self._after = {digest: _Sent(digest, sent.salt, label)}
        size += cargo_size + label_size
        anew, left_out = sent.digest is None, tuple(packing.left_out)
        return Parcel(digest, cargo, size, sent.salt, anew, left_out, self._mask(packing.error))

    def _pick_up(self, store: ParcelStore, previous: Parcel | None) -> _Sent:
        """Only a parcel that reached the log is built on. It is remembered, so a turn ends with no read."""
        digest = previous.label if previous else None
        if digest not in self._after:
            self._after = {digest: self._read(store, previous)}
        return self._after[digest]

    def _read(self, store: ParcelStore, previous: Parcel | None) -> _Sent:
        """Under another key or none, or after a parcel that the store has lost, a new chain starts."""
        has_key = self._machine.key is not None
        if previous and has_key == (previous.salt is not None):
            with suppress(WrongKey, Damaged):
                return _Sent(previous.label, previous.salt, store.label(previous))
        return _Sent(None, new_salt() if has_key else None, Label())

    @cached_property
    def _site(self) -> Site:
        return Site(self._machine, self._directory, in_git=self._in_git)

    def _add_conversation(self, packing: _Packing, host: Transcripts, conversation: str) -> None:
        talk, pieces = gained(host, conversation, packing.label.talk, packing.room)
        packing.label = replace(packing.label, talk=talk)
        packing.cargo = replace(packing.cargo, pieces=tuple(pieces))
        packing.room -= sum(len(piece.data) for piece in pieces)

    def _add_work(self, packing: _Packing, load: Load) -> None:
        site, checkout, before = self._site, load.baseline.checkout, packing.label.work
        clone = site.clone
        if checkout and not clone:
            raise WorkspaceError(f"{self._directory} is no longer in a git repository.")
        tree = load.tree if is_tree(load.tree) and checkout and not checkout.folder else site.snapshot()
        head = clone.head() if clone else Head()
        commits = files = Pack()
        if clone and head.commit and not (before and before.head.commit == head.commit):
            had = _given(before and before.head.commit, checkout and checkout.base)
            commits = clone.objects.pack([head.commit], had, packing.room)
        if not (before and before.tree == tree):
            wanted = _given(tree, not before and is_tree(load.baseline.tree) and load.baseline.tree)
            committed = clone and clone.is_sha1 and head.commit and f"{head.commit}^{{tree}}"
            had = _given(before and before.tree, committed)
            files = site.files.pack(wanted, had, packing.room - len(commits.data))
        deleted = clone.deleted() if clone and clone.is_sparse else None
        packing.label = replace(packing.label, work=Work(load.turn, tree, head, deleted))
        packing.cargo = replace(packing.cargo, commits=commits.data, files=files.data)
        if files.missing:
            packing.left_out.append("large_files")

    def _add_manifest(self, packing: _Packing, baseline: Baseline) -> None:
        manifest = manifest_path(self._machine.snapshots, baseline.tree).read_text()
        packing.cargo = replace(packing.cargo, manifest=self._mask(manifest).encode())

    def _add_outlines(self, packing: _Packing, load: Load) -> None:
        site, baseline, before = self._site, load.baseline, packing.label.outlined
        trees = (
            [baseline.tree] if not before and is_tree(baseline.tree) and site.files.has(baseline.tree) else []
        )
        for tree in [*trees, load.tree if is_tree(load.tree) else site.snapshot()]:
            if tree != before:
                outlines = (
                    *packing.cargo.outlines,
                    outline(site, baseline.checkout, before, tree, self._mask),
                )
                packing.label = replace(packing.label, outlined=tree)
                packing.cargo, before = replace(packing.cargo, outlines=outlines), tree


def _given(*names: object) -> list[str]:
    return [name for name in names if isinstance(name, str)]

"""Bringing a goal's files and conversation to a folder on this machine."""

from collections.abc import Callable, Iterator
from pathlib import Path

from donewhen.adapters.carry import restoring, wording
from donewhen.adapters.carry.delivery import Delivery
from donewhen.adapters.carry.hosts import transcripts_for
from donewhen.adapters.carry.locating import require_base, site_for
from donewhen.adapters.carry.objects import Listing, below
from donewhen.adapters.carry.parcels import damaged
from donewhen.adapters.carry.paths import parents_of
from donewhen.adapters.carry.restoring import Files, InTheWay
from donewhen.adapters.carry.site import Machine
from donewhen.adapters.carry.transcripts import install
from donewhen.adapters.carry.wording import KEEP_FILES
from donewhen.domain.control import require_remembered
from donewhen.domain.errors import Damaged, Refused
from donewhen.domain.goal import Goal


class Arrival:
    """A plan. Making one raises whatever refusal there will be, and changes nothing of the person's."""

    def __init__(
        self,
        machine: Machine,
        goal: Goal,
        start: Path,
        worktree: Path | None = None,
        keep_files: bool = False,
    ) -> None:
        """`start` is anywhere in the clone or, for a goal outside git, the folder itself."""
        require_remembered(goal)
        self._machine, self._goal, self._start = machine, goal, start
        self._worktree, self._keep_files = worktree.resolve() if worktree else None, keep_files
        self._site = site = site_for(machine, goal, start)
        self._delivery = Delivery(machine, goal, site)
        self._from_snapshot = worktree is not None and self._delivery.has_snapshot
        if not (keep_files or self._from_snapshot):
            require_base(site, goal)
            self._require_readable()
        checkout = goal.baseline.checkout
        self._folder = checkout.folder if checkout and (site.clone or worktree) else ""
        self.directory = (self._worktree or site.root) / self._folder
        self._files = self._choose_files()
        self._require_folder()
        self._require_room()
        self._conversation = self._delivery.conversation()
        self._differences = [] if self.gets_the_newest_files else self._compare()
        self._lacking: list[str] = []

    def for_goal(self, goal: Goal) -> "Arrival":
        """The plan holds only until another turn ends."""
        if (goal.parcel, goal.home) == (self._goal.parcel, self._goal.home):
            return self
        return Arrival(self._machine, goal, self._start, self._worktree, self._keep_files)

    @property
    def gets_the_newest_files(self) -> bool:
        is_carried = self._delivery.label.work is not None and self._delivery.trail.has_newest("files")
        return self._files is not None and (is_carried or self._from_snapshot)

    def _require_readable(self) -> None:
        if isinstance(obstacle := self._delivery.obstacle, Damaged):
            raise Damaged(f"{obstacle} {KEEP_FILES}")
        if obstacle:
            problem = "is not the key that it was encrypted with" if self._machine.key else "is not set here"
            raise Refused(
                f"The work of goal {self._goal.short_id} is encrypted, and DONEWHEN_KEY {problem}. "
                f"Set it as it was on {self._goal.home.machine}. {KEEP_FILES}"
            )

    def _choose_files(self) -> Files | None:
        if not self._worktree:
            return None if self._keep_files else self._delivery.carried_files()
        restoring.require_new(self._worktree)
        if files := self._delivery.files_for_a_new_folder():
            return files
        raise Refused(wording.why_no_files(self._goal, self._machine.name))

    def _require_folder(self) -> None:
        if self._files:
            if any(folder in self._files.listing for folder in parents_of(self._folder)):
                raise damaged(f"the goal's folder, {self._folder}, is a file or a link")
        elif not self.directory.is_dir() or self.directory.resolve() != self.directory:
            raise Refused(
                f"Goal {self._goal.short_id} works in the folder {self._folder}, "
                f"which {self._site.root} does not have."
            )

    def _require_room(self) -> Listing | None:
        if self._files is None or self._worktree:
            return None
        recorded = self._delivery.trail.trees | self._delivery.carried_trees
        try:
            return restoring.require_room(self._site, self._files, recorded)
        except InTheWay as why:
            name = self._goal.short_id
            raise Refused(
                f"The work of goal {name} was not put into {self._site.root}, as {why}. {KEEP_FILES}\n"
                f"To get the work in a new folder: donewhen resume {name} --take --worktree DIR"
            ) from None

    def _compare(self) -> list[str]:
        """How the files that the agent will find differ from those that it left."""
        goal, site, recorded = self._goal, self._site, self._delivery.newest_listing()
        found = below(
            self._files.listing if self._files else site.files.listing(site.snapshot()), self._folder
        )
        # With no commit to know the folder by, its files are all there is to go on.
        is_known = self._keep_files or self._files or (goal.baseline.checkout and goal.baseline.checkout.base)
        if not is_known and found and recorded and found.keys().isdisjoint(recorded):
            raise Refused(
                f"{self.directory} has none of the files of goal {goal.short_id}, which works in "
                f"{goal.home.directory} on {goal.home.machine}. Change to a copy of that folder. {KEEP_FILES}"
            )
        return list(wording.differences(found, recorded))

    def announcement(self, *, same_agent: bool = True) -> Iterator[str]:
        """What the person is about to get."""
        goal, work = self._goal, self._delivery.label.work
        yield f"Goal {goal.short_id} is to move {wording.route(goal, self.directory)}."
        if self._from_snapshot:
            yield "It gets its files as they were last recorded."
        elif self._files and work:
            yield wording.files_as_of(work, on_its_branch=not self._worktree)
            if not self.gets_the_newest_files:
                yield f"Later work was not carried: {wording.why_not_carried(goal)}"
        elif not self._keep_files:
            yield f"Its work was not carried: {wording.why_not_carried(goal)}"
        yield from self._differences
        if self._conversation and same_agent:
            yield "Its conversation goes on where it left off."
        elif goal.conversation and goal.home.machine != self._machine.name:
            yield "Its conversation cannot go on here, so a new one is briefed from the log."

    def restore_files(self, branch: str | None) -> None:
        self._delivery.restore_baseline()
        if self._files and self._worktree:
            self._lacking = restoring.into_new_folder(self._site, self._files, self._worktree, branch)
        elif self._files and (present := self._require_room()) is not None:  # the person has had time to work
            self._lacking = restoring.into_place(self._site, self._files, present)
        self.directory.mkdir(parents=True, exist_ok=True)

    def complete(self) -> str:
        """Restore the files and the conversation. Returns what the agent must know of the move."""
        goal = self._goal
        self.restore_files(f"donewhen/{goal.short_id}")
        host = transcripts_for(goal.crew.agent, self._machine.env)
        if host and goal.conversation:
            install(host, goal.conversation, self._conversation, self.directory)
        moved = f"The work has moved {wording.route(goal, self.directory)}."
        return " ".join([moved, *self._differences, *self.omissions(), wording.LEFT_BEHIND])

    def discard(self) -> None:
        """Make the clone forget the new folder."""
        if self._worktree and self._site.clone and self._files and self._files.head.commit:
            self._site.clone.remove_worktree(self._worktree)

    def omissions(self) -> Iterator[str]:
        return wording.omissions(self._lacking)


def put_files(machine: Machine, goal: Goal, clone: Path, folder: Path, branch: str | None = None) -> Arrival:
    """Put a goal's files, as they were at its version, into a new folder: from snapshots or carried work.

    Where there is a commit, the folder is a worktree of the repository around `clone`, on a new `branch` or
    on none. The goal's own folder in it is the result's `directory`.
    """
    arrival = Arrival(machine, goal, clone, folder)
    if not arrival.gets_the_newest_files:
        raise Refused(wording.why_no_files(goal, machine.name))
    arrival.restore_files(branch)
    return arrival


def receive(machine: Machine, goal: Goal, planned: Arrival | None, tell: Callable[[str], None]) -> str:
    """The `Receiver` port. What was `planned` has been announced already."""
    directory = Path(goal.owner.directory).resolve()
    start = next(filter(Path.is_dir, [directory, *directory.parents]))
    arrival = planned.for_goal(goal) if planned else Arrival(machine, goal, start)
    if arrival.directory != directory:
        raise Refused(f"{directory} is not where goal {goal.short_id} belongs in this clone. Take it again.")
    if arrival is not planned:
        tell("\n".join(arrival.announcement(same_agent=goal.owner.host is None)))
    note = arrival.complete()
    for omission in arrival.omissions():
        tell(omission)
    return note

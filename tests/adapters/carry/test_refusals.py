"""Nothing of the person's is ever lost, and nothing lands outside the clone."""

import pytest
from msgspec.structs import replace

from donewhen.adapters.carry.arrival import Arrival
from donewhen.adapters.carry.parcels import Label, ParcelStore, chain_of
from donewhen.adapters.carry.paths import require_relative
from donewhen.domain import commands as c
from donewhen.domain.errors import Damaged, Refused
from donewhen.domain.values import Parcel
from donewhen.projections.evidence.trail import trail_of


def everything_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files}


@pytest.fixture
def worked(a, b):
    a.set()
    a.turn("echo 101 >> src/app.py; git commit -qam More; mkdir out; echo draft > out/draft")


@pytest.mark.usefixtures("worked")
@pytest.mark.parametrize(
    ("own_work", "why"),
    [
        ("echo mine >> old.txt", r"changes of its own \(old.txt\)"),
        ("echo mine > notes", r"changes of its own \(notes\)"),
        ("echo mine >> old.txt; git add .; echo old > old.txt", r"changes of its own \(old.txt\)"),
        ("git update-index --assume-unchanged old.txt; echo mine > old.txt", r"of its own \(old.txt\)"),
        ("git update-index --skip-worktree old.txt; echo mine > old.txt", r"of its own \(old.txt\)"),
        ("git commit -q --allow-empty -m Mine", "its branch main has commits"),
        ("git checkout -q --detach; git commit -q --allow-empty -m Mine", "its HEAD has commits"),
        ("git checkout -qb side; git worktree add -q ../other main", "checked out in another worktree"),
        ("git bisect start -- >/dev/null", "is under way"),
        ("echo out > .git/info/exclude; mkdir out; echo mine > out/draft", r"overwritten \(out/draft\)"),
        ("echo out > .git/info/exclude; ln -s .. out", r"overwritten \(out\)"),
    ],
)
def test_a_clone_with_something_to_lose_is_left_alone_and_a_worktree_gets_the_work(a, b, own_work, why):
    b.sh(own_work)
    before = everything_in(b.clone)
    with pytest.raises(Refused, match=f"(?s){why}.* --take --worktree DIR"):
        b.plan()
    assert everything_in(b.clone) == before
    b.take(worktree=b.home / "new")
    assert before.items() <= everything_in(b.clone).items()
    assert b.sh("git log --format=%H; cat out/draft") == a.sh("git log --format=%H; cat out/draft")
    assert b.sh("git branch --show-current") == "donewhen/01234567\n"


@pytest.mark.usefixtures("worked")
class TestRefusals:
    def test_the_half_done_turn_of_a_machine_that_crashed_is_its_own_change(self, a, b):
        a.sh("echo half >> out/draft")
        b.take()
        b.turn("echo whole >> out/draft")
        with pytest.raises(Refused, match=r"changes of its own \(out/draft\)"):
            a.plan()

    def test_a_change_made_after_the_plan_is_still_safe(self, b):
        arrival = b.plan()
        b.sh("echo mine > old.txt")
        with pytest.raises(Refused, match="changes of its own"):
            arrival.complete()

    def test_another_branch_and_ignored_files_stay_as_they_are(self, a, b):
        b.sh("git checkout -qb side; git commit -q --allow-empty -m Mine; echo mine > mine.log")
        b.take()
        assert b.state() == a.state()
        assert b.sh("git log -1 --format=%s side; cat mine.log") == "Mine\nmine\n"

    @pytest.mark.parametrize(("passphrase", "why"), [("wrong", "is not the key"), (None, "is not set here")])
    def test_without_the_right_key_the_person_may_keep_their_own_files(self, b, passphrase, why):
        b.passphrase = passphrase
        with pytest.raises(Refused, match=f"DONEWHEN_KEY {why}.*--keep-files"):
            b.plan()
        assert "may differ from the recorded ones" in b.take(keep_files=True)
        b.turn("echo mine > mine")
        assert b.changes().startswith("Files: 1 added\nadded mine")

    def test_a_folder_that_is_not_a_clone_of_the_same_repository(self, computer):
        other = computer("other")
        with pytest.raises(Refused, match="is not in a git repository"):
            other.plan()
        other.sh("git init -q; git commit -q --allow-empty -m Unrelated")
        with pytest.raises(Refused, match=r"from commit \w{40}, which .* does not have.*git fetch"):
            other.plan()

    @pytest.mark.parametrize("folder", ["clone", ".gitconfig", ".gitconfig/below"])
    def test_a_worktree_needs_a_new_folder(self, b, folder):
        with pytest.raises(Refused, match="--worktree needs"):
            b.plan(worktree=b.home / folder)

    def test_no_hook_of_the_clone_runs(self, b):
        for hook in ("post-checkout", "reference-transaction", "post-index-change"):
            b.sh(f"printf '#!/bin/sh\\ntouch ~/ran\\n' > .git/hooks/{hook}; chmod +x .git/hooks/{hook}")
        b.plan(worktree=b.home / "new").complete()
        b.plan().complete()
        assert not (b.home / "ran").exists()

    def test_a_parcel_that_is_left_out_of_the_chain_is_noticed(self, a):
        a.turn("echo more > more")
        parcels = trail_of(record.event for record in a.goals.log.records(a.goal.id)).parcels
        store = ParcelStore(a.goals.log, a.goal.id, a.goal.id, a.machine.key)
        with pytest.raises(Damaged, match="missing or out of place"):
            list(store.unwrap(chain_of([parcels[0], parcels[2]])))

    def test_work_that_the_key_does_not_vouch_for_is_not_restored(self, a, b):
        goal, log = a.goal, a.goals.log
        store = ParcelStore(log, goal.id, goal.id, a.machine.key)
        (label,), size = store.put(Label(store.label(goal.parcel).work), salt=None)
        report = c.TurnReport(goal.tree, parcel=Parcel(label, (), size, None, anew=True))
        a.goals.advance(goal.id, goal.fence, goal.work.id, report)
        with pytest.raises(Damaged, match="not encrypted"):
            b.plan()

    def test_work_that_the_store_has_lost_can_be_given_up_and_is_then_carried_anew(self, a, b):
        a.goals.log.erase_blobs(a.goal.id)
        with pytest.raises(Damaged, match=r"missing or altered.*--keep-files"):
            b.plan()
        b.take(keep_files=True)
        b.turn("echo mine > mine")
        a.take(worktree=a.home / "new")
        assert a.state(a.home / "new") == b.state()

    @pytest.mark.parametrize(
        "change", [{"folder": "../beside/"}, {"folder": "/tmp/"}, {"base": "--output=x"}]
    )
    def test_a_baseline_that_points_out_of_the_clone(self, b, change):
        baseline = replace(b.goal.baseline, checkout=replace(b.goal.baseline.checkout, **change))
        with pytest.raises(Damaged):
            Arrival(b.machine, replace(b.goal, baseline=baseline), b.clone)


@pytest.mark.parametrize("path", ["../x", "a/../../x", "/x", ".git/config", "a/.GIT/hooks/x", "a//b", "a\0"])
def test_a_path_that_leads_out_of_its_folder_is_damage(path):
    with pytest.raises(Damaged, match="leads out of its folder"):
        require_relative(path)


def test_a_link_that_became_a_folder_is_replaced_and_not_followed(a, b):
    (b.home / "outside").mkdir()
    a.sh("ln -s ../outside link; git add .; git commit -qm Link")
    b.sh("git pull -q")
    a.set()
    a.turn("rm link; mkdir link; echo inside > link/file")
    b.take()
    assert not any((b.home / "outside").iterdir())
    assert (b.clone / "link" / "file").read_text() == "inside\n"


@pytest.mark.parametrize(
    "hiding",
    ["git config submodule.lib.ignore dirty", "git config --global status.showUntrackedFiles no"],
)
def test_changes_in_a_submodule_are_safe_though_git_status_hides_them(computer, a, b, hiding):
    library = computer("library")
    library.sh("git init -q; echo 1 > lib.py; git add .; git commit -qm Start")
    a.sh(f"git submodule add -q {library.clone} lib; git commit -qm Library")
    b.sh(f"git pull -q; git submodule update -q --init; {hiding}; echo mine > lib/notes")
    a.set()
    a.turn("echo more > more")
    with pytest.raises(Refused, match=r"changes of its own \(lib\)"):
        b.plan()

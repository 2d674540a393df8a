"""The files of any moment, in a new folder."""

import pytest

from donewhen.adapters.carry.arrival import put_files
from donewhen.domain.errors import Refused


def two_turns(a, shared):
    """Returns the goal and its files after the first."""
    a.sh("echo draft > draft")
    a.set(shared)
    a.turn("echo 101 >> src/app.py; git commit -qam More; rm old.txt")
    moment, state = a.goal, a.state()
    a.turn("echo later > draft; git add .; git commit -qm Later")
    return moment, state


def test_from_this_machines_snapshots_on_top_of_the_first_commit(a):
    moment, (_, files) = two_turns(a, shared=False)
    now = a.state()
    placed = put_files(a.machine, moment, a.clone, a.home / "then")
    assert a.state(placed.directory)[1] == files
    assert a.sh("git log --format=%s; git branch --show-current", placed.directory) == "Start\n"
    assert a.state() == now


def test_from_carried_work_with_its_commits(a, b):
    moment, state = two_turns(a, shared=True)
    for folder in ("then", "again"):
        assert b.state(put_files(b.machine, moment, b.clone, b.home / folder, "fork").directory) == state
    assert b.sh("git branch --format='%(refname:short)'") == "fork\nfork-2\nmain\n"


def test_a_subfolder_keeps_its_place_among_the_committed_files(a):
    a.directory = a.clone / "src"
    a.set(shared=False)
    a.turn("echo new > new.py")
    assert put_files(a.machine, a.goal, a.clone, a.home / "then").directory == a.home / "then" / "src"
    assert a.state(a.home / "then") == a.state()


def test_snapshots_outlive_the_repository(a):
    moment, (_, files) = two_turns(a, shared=False)
    a.sh("rm -rf .git")
    folder = put_files(a.machine, moment, a.clone, a.home / "then").directory
    assert {name: (folder / name).read_bytes() for name in files} == {n: f[0] for n, f in files.items()}


def test_files_that_were_not_carried_cannot_be_had_elsewhere(a, b):
    a.passphrase = None
    moment, _ = two_turns(a, shared=True)
    with pytest.raises(Refused, match="cannot be had: they stayed on a"):
        put_files(b.machine, moment, b.clone, b.home / "then")
    assert not (b.home / "then").exists()


def test_outside_git_only_digests_are_kept(computer):
    a = computer("a")
    a.set(shared=False)
    with pytest.raises(Refused, match="only digests"):
        put_files(a.machine, a.goal, a.clone, a.home / "then")

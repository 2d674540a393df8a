"""With no key no content travels, but the other machine can still tell how its files differ."""

import zlib

import pytest

from donewhen.domain.errors import Refused


@pytest.fixture(autouse=True)
def _no_key(a, b):
    a.passphrase = b.passphrase = None


def test_the_differences_are_named_and_nothing_is_restored(a, b):
    a.conversation = "talk"
    a.set()
    a.transcript("talk").write_text('{"said": "confidential"}\n')
    a.turn("echo confidential >> src/app.py; rm old.txt")
    a.turn("echo confidential > new.txt")
    assert ["DONEWHEN_KEY is not set" in notice for notice in a.observer.notices] == [True]
    before, told = b.state(), b.take()
    assert "Missing here: new.txt.\nDifferent: src/app.py.\nOnly here: old.txt." in told
    assert "a new one is briefed from the log" in told
    assert b.state() == before
    for blob in a.blobs():
        assert b"confidential" not in zlib.decompress(blob)


def test_files_that_came_by_git_are_the_same_and_the_judge_sees_the_same_changes(a, b):
    a.set()
    a.turn("echo 101 >> src/app.py; git commit -qam More")
    b.sh("git pull -q")
    assert "the same as the recorded ones" in b.take()
    assert b.changes() == a.changes() != ""


def test_a_baseline_with_uncommitted_files_is_rebuilt_without_their_content(a, b):
    a.sh("echo draft > draft")
    a.set()
    b.take()
    b.turn("echo 101 >> src/app.py")
    assert "removed draft\nchanged src/app.py\n" in b.changes()
    assert "+101" in b.changes()
    assert "Different: src/app.py.\nOnly here: draft." in a.take()


def test_a_worktree_starts_from_the_commit_that_the_goal_did(a, b):
    a.set()
    a.turn("echo new > new.txt")
    assert "Missing here: new.txt." in b.take(worktree=b.home / "new")
    assert b.state(b.home / "new") == b.state()


def test_outside_git_a_copy_will_do_and_an_unrelated_folder_will_not(computer):
    a, b = computer("plain"), computer("copy")
    a.passphrase = b.passphrase = None
    a.sh("echo one > file")
    a.set()
    b.sh("echo unrelated > other")
    with pytest.raises(Refused, match="has none of the files"):
        b.plan()
    b.sh("mv other file")
    assert "Different: file." in b.take()
    assert b.changes().startswith("Files: 1 changed")

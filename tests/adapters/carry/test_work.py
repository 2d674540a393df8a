"""The files and commits that one machine sends are the ones that the other gets."""

import random
import zlib

import pytest

from donewhen.domain.errors import Refused

EVERY_KIND_OF_CHANGE = """
    echo 101 >> src/app.py; git commit -qam 'Count further'; git mv old.txt new.txt; git commit -qm Rename
    echo 102 >> src/app.py; rm new.txt; mkdir -p new.txt 'odd name'; echo inside > new.txt/file
    printf '\\0\\1\\r\\n' > 'odd name/é*'; echo true > run; chmod +x run
    ln -s /etc link; echo noise > run.log
"""


def noise(size, seed=0):
    return random.Random(seed).randbytes(size)


def test_commits_arrive_as_commits_and_the_rest_as_it_was(a, b):
    a.set()
    a.turn(EVERY_KIND_OF_CHANGE)
    told = b.take()
    assert b.state() == a.state()
    assert b.sh("git status --short") == a.sh("git status --short")
    assert b.sh("git fsck --no-dangling 2>&1") == ""
    assert not (b.clone / "run.log").exists()
    assert "as they were after turn 1, on branch main" in told
    assert b.changes() == a.changes()


def test_work_from_before_the_goal_arrives_even_if_no_turn_ever_ended(computer, a, b):
    b.sh("git checkout -qb feature; echo mine > mine; git add .; git commit -qm Unpushed; echo draft > draft")
    b.set()
    a.take()
    assert a.state() == b.state()
    assert a.sh("git branch --show-current; git log --format=%s main") == "feature\nStart\n"
    a.turn("echo final > draft")
    assert "-draft\n+final" in a.changes()


def test_a_turn_sends_only_what_it_changed(a, b):
    a.set()
    (a.clone / "data").write_bytes(noise(300_000))
    assert 300_000 < a.turn() < 302_000
    assert a.turn() < 300
    assert a.turn("echo more >> data") < 1000
    a.start_driver()
    assert a.turn("mv data moved") < 1000
    b.take()
    assert b.turn("echo again >> moved") < 1000


def test_work_that_is_committed_in_its_turn_is_sent_once(a):
    a.set()
    (a.clone / "data").write_bytes(noise(100_000))
    assert a.turn("git add data; git commit -qm Data") < 102_000


def test_nothing_is_readable_in_the_store(a):
    a.conversation = "talk"
    a.set()
    a.transcript("talk").write_text('{"said": "confidential words"}\n')
    a.turn(
        "git checkout -qb confidential; echo confidential > confidential; git add .; git commit -qm secret"
    )
    log = a.goals.log
    stored = a.blobs()
    for blob in stored:
        with pytest.raises(zlib.error):
            zlib.decompress(blob)
    events = b"".join(record.state for record in log.records(a.goal.id))
    assert b"confidential" not in b"".join([events, *stored])
    assert b"open sesame" not in events
    assert len(stored) == log.count_blobs(a.goal.id)  # so export, fork and forget know them all


def test_there_and_back_again(a, b):
    a.set()
    a.turn("echo one > draft; echo gone > temporary")
    b.take()
    b.turn("rm temporary; git add .; git commit -qm Draft; echo two >> draft")
    a.take()
    assert a.state() == b.state()
    a.turn("git commit -qam More; echo three > other")
    b.take()
    assert b.state() == a.state()


def test_a_goal_in_a_subfolder_brings_the_whole_repository_to_any_folder_of_the_clone(a, b):
    a.sh("mkdir -p packages/new; echo start > packages/new/file")
    a.directory = a.clone / "packages" / "new"
    a.set()
    a.turn("echo changed > file; echo beside >> ../../src/app.py")
    b.directory = b.clone / "src"
    b.take()
    assert b.directory == b.clone / "packages" / "new"
    assert b.state() == a.state()
    assert b.changes() == a.changes() != ""


def test_a_folder_outside_git_goes_into_an_empty_one(computer):
    a, b, other = computer("a"), computer("b"), computer("other")
    a.sh("echo one > kept; echo two > edited; mkdir node_modules; echo bulk > node_modules/x")
    a.set()
    a.turn("echo three > edited")
    other.sh("echo mine > mine")
    with pytest.raises(Refused, match=r"changes of its own \(mine\)"):
        other.plan()
    b.take()
    assert b.sh("ls; cat edited") == "edited\nkept\nthree\n"
    assert b.changes() == a.changes() != ""


@pytest.mark.parametrize(
    "ignoring",
    ["printf '.env\\nbuild/' > .gitignore", "git init -q; printf '.env\\nbuild/' > .git/info/exclude"],
    ids=["with no repository", "in one that it made"],
)
def test_what_is_ignored_stays_behind_even_for_a_goal_that_was_set_outside_git(computer, ignoring):
    a, b = computer("a"), computer("b")
    a.set()
    a.turn(f"{ignoring}; mkdir build src; echo secret > .env; echo 1 > build/out; echo 2 > src/app.py")
    b.take()
    assert b.sh("find . -type f ! -name .gitignore") == "./src/app.py\n"


def test_a_repository_that_began_with_no_commit(computer):
    a, b = computer("a"), computer("b")
    a.sh("git init -q; echo one > file")
    b.sh("git init -q")
    a.set()
    a.turn("git add .; git commit -qm First; echo two >> file")
    b.take()
    assert b.state() == a.state()


def test_a_sha256_repository(computer):
    a, b = computer("a"), computer("b")
    a.sh(
        "git init -q --object-format=sha256; echo one > file; echo 1 > same; git add .; git commit -qm First"
    )
    b.sh(f"git clone -q {a.clone} .")
    a.set()
    a.turn("echo two >> file; git commit -qam Second; echo three >> file")
    b.take()
    assert b.state() == a.state()
    assert b.changes() == a.changes()


def test_what_a_sparse_checkout_lacks_is_not_deleted(a, b):
    a.sh("mkdir docs; echo page > docs/page; git add .; git commit -qm Docs; git sparse-checkout set src")
    b.sh("git pull -q")
    a.set()
    a.turn("rm old.txt")
    b.take()
    assert b.sh("git status --short") == " D old.txt\n"


@pytest.mark.parametrize("checked_out", [True, False])
def test_a_submodule_gets_its_changes_only_where_it_is_checked_out(computer, a, b, checked_out):
    library = computer("library")
    library.sh("git init -q; echo one > code; git add .; git commit -qm Library")
    a.sh(f"git submodule -q add {library.clone} library; git commit -qm Submodule")
    b.sh("git pull -q" + "; git submodule -q update --init" * checked_out)
    a.set()
    a.turn("echo two > library/code")
    told = b.take()
    assert b.sh("cat library/* 2>/dev/null || true") == "two\n" * checked_out
    assert ("not checked out: library/." in told) != checked_out


class TestSize:
    def test_past_the_limit_the_person_is_told_once_and_the_other_machine_gets_what_did_fit(self, a, b):
        a.limit = 50_000
        a.set()
        a.turn("echo early > early")
        fitted = a.state()
        (a.clone / "data").write_bytes(noise(60_000))
        assert a.turn() < 1000
        a.start_driver()
        a.turn("echo late > late")
        (notice,) = a.observer.notices
        assert "The work is not being carried: carrying it would pass carry_limit_mb" in notice
        told = b.take()
        assert b.state() == fitted
        assert (
            "after turn 1, on branch main.\nLater work was not carried: it was over the size limit." in told
        )
        assert "Missing here: data, late." in told

    def test_carrying_catches_up_once_the_work_fits_again(self, a, b):
        a.limit = 50_000
        (a.clone / "data").write_bytes(noise(1000))
        a.set()
        (a.clone / "dump").write_bytes(noise(60_000))
        a.turn("echo kept > kept")
        a.turn("rm dump")
        assert "not carried" not in b.take()
        assert b.state() == a.state()

    def test_a_file_too_large_for_a_snapshot_is_named_and_the_rest_arrives(self, a, b):
        a.set()
        a.turn("truncate -s 17M huge; echo small > small")
        assert ["over 16 MB" in notice for notice in a.observer.notices] == [True]
        assert "or in a submodule that is not checked out: huge." in b.take()
        assert b.sh("git status --short") == "?? small\n"
        b.turn()
        with pytest.raises(Refused, match="changes of its own"):  # no snapshot holds it
            a.plan()


def test_a_turn_is_recorded_even_if_its_work_cannot_be_packed(a):
    a.set()
    a.turn("rm -rf .git")
    assert a.goal.turns_used == 1
    assert a.goal.parcel.left_out == ("files",)
    assert "not a git repository" in a.observer.notices[0]


def test_under_a_new_key_everything_is_carried_anew(a, b):
    a.set()
    a.turn("echo one > first")
    a.passphrase = b.passphrase = "another passphrase"
    a.start_driver()
    assert not a.courier.follows(a.goal)
    a.turn("echo two > second")
    b.take()
    assert b.state() == a.state()


def test_what_is_ignored_stays_behind_even_while_gits_index_is_broken(a, b):
    a.set()
    a.turn("echo secret > keys.log; echo work > work; echo broken > .git/index")
    assert "keys.log" not in a.changes()
    b.take()
    assert ((b.clone / "work").exists(), (b.clone / "keys.log").exists()) == (True, False)


def test_what_a_repository_inside_a_plain_folder_ignores_stays_behind(computer):
    a, b = computer("a"), computer("b")
    a.sh("git init -q api; echo .env > api/.gitignore; echo secret > api/.env")
    a.set()
    a.turn("echo work > api/work; echo odd > ':(odd)'")
    b.take()
    assert b.sh("find . -type f | sort").split() == ["./:(odd)", "./api/.gitignore", "./api/work"]

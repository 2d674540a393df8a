import pytest


@pytest.fixture(autouse=True)
def repository(sh):
    sh("git init -q --template=; mkdir src; echo one > src/a.py; echo '*.log' > .gitignore")


@pytest.fixture
def committed(sh):
    sh("git add -A; git commit -qm first")


def test_a_snapshot_is_the_tree_that_git_would_commit(workspace, sh):
    sh("mkdir .git/info; echo mine > .git/info/exclude; touch mine a.log tracked.log; git add -f tracked.log")
    assert workspace.snapshot() == sh("git add -A; git write-tree").strip()


def test_committing_changes_nothing_even_with_caches(workspace, sh):
    baseline = workspace.baseline()
    sh("mkdir __pycache__; touch __pycache__/a.pyc; git add -A; git commit -qm all")
    assert workspace.snapshot() == baseline


def test_changes_are_a_diff(workspace, sh):
    baseline = workspace.baseline()
    sh("echo two > src/a.py; echo '* -diff' > .gitattributes")
    assert workspace.changes(baseline, workspace.snapshot()).text.endswith("@@ -1 +1 @@\n-one\n+two\n")


def test_a_file_that_becomes_ignored_stops_counting(workspace, sh):
    baseline = workspace.baseline()
    sh("echo src >> .gitignore")
    assert "removed src/a.py" in workspace.changes(baseline, workspace.snapshot()).text


@pytest.mark.parametrize(
    "hindrance",
    [
        "touch .git/index.lock",
        "echo damaged > .git/index",
        "git update-index --assume-unchanged src/a.py",
        "for folder in ../home/snapshots/indexes/*; do touch $folder/index.lock; done",
        "for folder in ../home/snapshots/indexes/*; do echo damaged > $folder/index; done",
    ],
)
@pytest.mark.usefixtures("committed")
def test_work_is_seen_despite(workspace, sh, hindrance):
    baseline = workspace.baseline()
    sh(f"{hindrance}; echo two > src/a.py")
    assert workspace.changes(baseline, workspace.snapshot()).text.startswith(
        "Files: 1 changed\nchanged src/a.py"
    )


def test_a_subdirectory_sees_only_itself(open_workspace, root, sh):
    workspace = open_workspace(root / "src")
    baseline = workspace.baseline()
    sh("touch outside src/ignored.log src/new")
    assert workspace.changes(baseline, workspace.snapshot()).text.startswith(
        "Files: 1 added\nadded new\n\ndiff"
    )


@pytest.mark.usefixtures("committed")
def test_a_fork_in_a_worktree_can_use_its_parents_baseline(workspace, open_workspace, root, sh):
    baseline = workspace.baseline()
    sh("git worktree add -q ../fork; echo two > ../fork/src/a.py")
    fork = open_workspace(root.parent / "fork")
    assert fork.changes(baseline, fork.snapshot()).text.endswith("-one\n+two\n")


def test_work_in_a_submodule_is_seen(workspace, sh):
    sh("cp .gitignore src; cd src; git init -q --template=; git add -A; git commit -qm inner")
    baseline = workspace.baseline()
    sh("git add -A 2>&1; touch src/ignored.log")
    assert workspace.snapshot() == baseline
    sh("echo two > src/a.py")
    assert workspace.changes(baseline, workspace.snapshot()).text.endswith("-one\n+two\n")


@pytest.mark.usefixtures("committed")
def test_the_repository_is_untouched_and_none_of_its_programs_run(open_workspace, root, sh, tmp_path):
    sh(
        rf"""
        mkdir .git/hooks; spy={root}/.git/hooks/post-index-change
        printf '#!/bin/sh\ntouch {tmp_path}/ran' > $spy; chmod +x $spy
        echo '* filter=spy diff=spy' > .gitattributes
        for key in core.fsmonitor diff.external diff.spy.textconv filter.spy.clean; do
            git config $key $spy; git config --global $key $spy
        done
        """
    )

    def state():
        return {path: path.stat().st_mtime_ns for path in (root / ".git").rglob("*")}

    before = state()
    workspace = open_workspace(GIT_INDEX_FILE=str(root / ".git/index"), GIT_DIR=str(root / ".git"))
    baseline = workspace.baseline()
    sh("echo two > src/a.py")
    assert "+two" in workspace.changes(baseline, workspace.snapshot()).text
    assert state() == before
    assert not (tmp_path / "ran").exists()

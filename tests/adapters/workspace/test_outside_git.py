import pytest

from donewhen.adapters.workspace import digests, folder
from donewhen.adapters.workspace.folder import printable
from donewhen.domain.errors import WorkspaceError
from tests.support.waiting import wait_until


@pytest.mark.parametrize(
    ("setting", "variables"),
    [("git init -q ..; echo project > ../.gitignore", {}), ("git init -q", {"PATH": "/nowhere"})],
    ids=["ignored by its repository", "git is not installed"],
)
def test_work_is_seen_where_git_is_no_help(open_workspace, sh, setting, variables):
    sh(setting)
    workspace = open_workspace(**variables)
    baseline = workspace.baseline()
    sh("echo hello > new")
    changes = workspace.changes(baseline, workspace.snapshot()).text
    assert changes == "Files: 1 added\nadded new\n\n=== new now reads:\n hello\n"


def test_dependencies_are_not_work(workspace, sh):
    baseline = workspace.baseline()
    sh("mkdir node_modules .venv; touch node_modules/a.js .venv/b.py")
    assert workspace.snapshot() == baseline


def test_too_many_files_is_an_error_with_advice(workspace, sh, monkeypatch):
    monkeypatch.setattr(folder, "MAX_FILES_OUTSIDE_GIT", 2)
    sh("touch a b c")
    with pytest.raises(WorkspaceError, match="git init"):
        workspace.snapshot()


def test_a_remembered_file_cannot_hide_behind_its_old_mtime(workspace, root, sh, monkeypatch):
    monkeypatch.setattr(digests, "_TICK_NS", 0)
    sh("echo one > a; cp -p a ../times")
    baseline, written = workspace.baseline(), (root / "a").stat().st_ctime_ns

    def rewritten_in_a_later_tick():
        sh("echo two > a; touch -r ../times a")
        return (root / "a").stat().st_ctime_ns > written

    wait_until(rewritten_in_a_later_tick)
    assert workspace.snapshot() != baseline


def test_a_name_that_is_not_unicode_can_be_stored():
    assert printable("caf\udce9").encode() == rb"'caf\udce9'"

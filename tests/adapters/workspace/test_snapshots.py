"""What holds both in git and outside it."""

import shutil
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from donewhen.adapters.workspace.changes import MAX_BYTES, NO_BASELINE
from donewhen.domain.errors import WorkspaceError


@pytest.fixture(autouse=True, params=["outside git", "in git"])
def project(request, sh):
    sh("mkdir src; echo one > src/a.py; echo two > b.txt")
    if request.param == "in git":
        sh("git init -q --template=; git add -A; git commit -qm first")


@pytest.mark.parametrize(
    ("work", "listed"),
    [
        ("echo uno > src/a.py", ["changed src/a.py"]),
        ("chmod +x b.txt", ["changed b.txt"]),
        ("mv b.txt c.txt", ["removed b.txt", "added c.txt"]),
        ("rm b.txt; mkfifo b.txt", ["removed b.txt"]),
        ("rm b.txt; ln -s nowhere b.txt", ["changed b.txt"]),
        ("rm -r src; echo file > src", ["added src", "removed src/a.py"]),
        ("rm b.txt; mkdir b.txt; touch b.txt/c", ["removed b.txt", "added b.txt/c"]),
        ("mv src lib; ln -s lib src", ["added lib/a.py", "added src", "removed src/a.py"]),
        ("touch -- '-a b' ':*é' 'x\ny'", ["added -a b", "added :*é", r"added 'x\ny'"]),
        ("git init -q --template= inner; touch inner/new", ["added inner/new"]),
    ],
)
def test_work_is_seen(workspace, open_workspace, sh, work, listed):
    baseline = workspace.baseline()
    sh(work)
    snapshot = workspace.snapshot()
    changes = workspace.changes(baseline, snapshot).text
    assert changes.partition("\n\n")[0].splitlines()[1:] == listed
    assert open_workspace().changes(baseline, snapshot).text == changes


def test_what_is_not_work_changes_nothing(workspace, sh):
    baseline = workspace.baseline()
    sh("touch b.txt; mkdir empty src/__pycache__; touch src/__pycache__/a.pyc .DS_Store; mkfifo pipe")
    assert workspace.snapshot() == baseline
    assert workspace.changes(baseline, baseline).text == ""


def test_rewrites_within_one_tick_are_told_apart(workspace, root):
    snapshots = []
    for content in "ababa":
        (root / "b.txt").write_text(content)
        snapshots.append(workspace.snapshot())
    assert [snapshots.index(snapshot) for snapshot in snapshots] == [0, 1, 0, 1, 0]


def test_a_home_in_the_workspace_is_private_and_not_work(open_workspace, root):
    workspace = open_workspace(home=root / "home")
    baseline = workspace.baseline()
    (root / "home/store.db").write_text("events")
    assert workspace.snapshot() == baseline
    assert stat.S_IMODE((root / "home/snapshots").stat().st_mode) == 0o700


def test_a_workspace_may_lie_in_the_home_but_not_be_it(open_workspace, root, sh):
    workspace = open_workspace(home=root.parent)
    baseline = workspace.baseline()
    sh("touch new")
    assert workspace.snapshot() != baseline
    with pytest.raises(WorkspaceError, match="DONEWHEN_HOME"):
        open_workspace(home=root)


def test_goals_can_share_a_directory(open_workspace, sh):
    goals = [open_workspace() for _ in range(3)]
    with ThreadPoolExecutor() as pool:
        [baseline] = set(pool.map(lambda goal: goal.baseline(), goals))
    sh("touch new")
    assert goals[0].snapshot() != baseline
    sh("rm new")
    assert goals[1].snapshot() == baseline


def test_a_workspace_that_is_gone_is_an_error(workspace, root):
    workspace.snapshot()
    shutil.rmtree(root)
    with pytest.raises(WorkspaceError, match="project"):
        workspace.snapshot()


@pytest.mark.parametrize("upheaval", ["git init -q; git add -A; git commit -qm all", "rm -rf .git"])
def test_a_repository_may_come_or_go(workspace, open_workspace, sh, upheaval):
    baseline = workspace.baseline()
    sh(f"echo three > b.txt; {upheaval}")
    for driver in (workspace, open_workspace()):
        changes = driver.changes(baseline, driver.snapshot()).text
        assert changes.startswith("Files: 1 changed\nchanged b.txt\n")
        assert "three" in changes


def test_another_machine_admits_that_it_has_no_baseline(workspace, open_workspace, sh, tmp_path):
    baseline = workspace.baseline()
    sh("touch new")
    elsewhere = open_workspace(home=tmp_path / "elsewhere")
    assert elsewhere.changes(baseline, elsewhere.snapshot()).text == NO_BASELINE


def test_one_long_file_does_not_crowd_out_the_rest(workspace, sh):
    baseline = workspace.baseline()
    sh("seq 100000 > a.lock; echo needle > z.py")
    changes = workspace.changes(baseline, workspace.snapshot()).text
    assert "needle" in changes
    assert changes.count("omitted") == 1
    assert MAX_BYTES - 100 < len(changes.encode()) <= MAX_BYTES


def test_many_files_are_counted_and_bounded(workspace, root):
    baseline = workspace.baseline()
    for number in range(150):
        (root / f"{number}{'é' * 100}").write_text("café\n" * 500)
    changes = workspace.changes(baseline, workspace.snapshot()).text
    assert changes.startswith("Files: 150 added\n")
    assert "more]\n[Only 100 of these 150 are shown below.]" in changes
    assert len(changes.encode()) <= MAX_BYTES


def test_binary_files_and_what_links_point_at_are_not_shown(workspace, sh):
    baseline = workspace.baseline()
    sh(r"printf 'hidden\0' > blob; echo hidden > ../outside; ln -s ../outside link; printf 'caf\351' > latin")
    changes = workspace.changes(baseline, workspace.snapshot()).text
    assert "hidden" not in changes
    assert "caf\ufffd" in changes


def test_a_huge_file_is_followed_but_not_copied(workspace, root, tmp_path, sh):
    baseline = workspace.baseline()
    with (root / "data").open("wb") as data:
        data.truncate(17 * 1024 * 1024)
    sh("echo three > b.txt")
    changes = workspace.changes(baseline, workspace.snapshot()).text
    assert "added data" in changes
    assert "three" in changes
    assert sum(path.stat().st_size for path in (tmp_path / "home").rglob("*") if path.is_file()) < 10_000

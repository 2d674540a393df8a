import pytest

from donewhen.adapters.workspace import protection
from donewhen.domain.errors import Refused, WorkspaceError


@pytest.fixture(autouse=True)
def project(sh):
    sh("""
        mkdir -p tests/__pycache__ src/tests src/__pycache__ node_modules/lib .git/hooks
        touch tests/__pycache__/a.pyc src/__pycache__/b.pyc node_modules/lib/c.py .git/hooks/d.py
        touch setup.py src/setup.py src/tests/b.py
        echo 'assert real' > tests/a.py
    """)


@pytest.mark.parametrize(
    ("globs", "paths"),
    [
        ([], []),
        (["tests/**"], ["tests/a.py"]),
        (["tests"], ["src/tests/b.py", "tests/a.py"]),
        (["./tests/"], ["tests/a.py"]),
        (["setup.py", "!./setup.py"], ["src/setup.py"]),
        (["*.py"], ["setup.py", "src/setup.py", "src/tests/b.py", "tests/a.py"]),
        (["[^t]rc/*/b.py"], ["src/tests/b.py"]),
        (["tests/**", "src/__pycache__"], ["src/__pycache__/b.pyc", "tests/a.py"]),
        ([".git/hooks", "node_modules/**/*.py"], [".git/hooks/d.py", "node_modules/lib/c.py"]),
    ],
)
def test_globs_are_as_in_gitignore(workspace, globs, paths):
    assert list(workspace.protected(globs)) == paths


@pytest.mark.parametrize(
    "tampering",
    [
        "echo 'assert True' > tests/a.py",
        "chmod +x tests/a.py",
        "rm tests/a.py",
        "echo conftest.py > .gitignore; touch tests/conftest.py",
        "mkdir tests/node_modules; touch tests/node_modules/stand-in.js",
        "mv tests/a.py a.py; ln -s ../a.py tests/a.py",
        "mv tests copy; ln -s copy tests",
        "rm tests/a.py; mkfifo tests/a.py",
        "ln -s loop tests/loop",
        "ln -s .. tests/up",
    ],
)
def test_tampering_shows(workspace, sh, tampering):
    before = workspace.protected(["tests/**"])
    sh(tampering)
    assert workspace.protected(["tests/**"]) != before


@pytest.mark.parametrize("link", ["ln -s ../shared/c.py tests/c.py", "ln -s ../shared tests/more"])
def test_what_a_link_leads_to_is_protected(workspace, sh, link):
    sh(f"mkdir shared; touch shared/c.py; {link}")
    before = workspace.protected(["tests/**/*.py"])
    sh("echo changed > shared/c.py")
    assert workspace.protected(["tests/**/*.py"]) != before


def test_digests_depend_on_neither_the_time_nor_the_place(workspace, open_workspace, root, sh):
    sh("cp -R . ../fork; touch tests/__pycache__/new.pyc")
    assert workspace.protected(["tests"]) == open_workspace(root.parent / "fork").protected(["tests"])


def test_the_home_is_never_protected(open_workspace, root, sh):
    sh("mkdir tests/home; touch tests/home/store.db")
    assert list(open_workspace(home=root / "tests/home").protected(["tests/**"])) == ["tests/a.py"]


def test_an_anchored_glob_searches_only_its_own_folders(workspace, sh, monkeypatch):
    monkeypatch.setattr(protection, "MAX_PATHS_SEARCHED", 20)
    sh("mkdir data; cd data; touch $(seq 20)")
    assert list(workspace.protected(["tests/*.py"])) == ["tests/a.py"]
    with pytest.raises(WorkspaceError, match="Start each with its folder"):
        workspace.protected(["*.py"])


def test_globs_that_match_nothing_are_named(workspace):
    assert workspace.unmatched(["./tests", "test/**", "!setup.py", "*.pyc"]) == ["test/**", "*.pyc"]


def test_a_malformed_glob_is_refused(workspace):
    with pytest.raises(Refused, match="gitignore"):
        workspace.protected(["tests\\"])

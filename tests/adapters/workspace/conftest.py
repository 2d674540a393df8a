import os
import subprocess
import uuid

import pytest

from donewhen.adapters.processes import Processes
from donewhen.adapters.workspace.local import LocalWorkspace


@pytest.fixture(scope="module")
def processes():
    with Processes(str(uuid.uuid4())) as processes:
        yield processes


@pytest.fixture
def root(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
def env(tmp_path):
    (tmp_path / ".gitconfig").write_text("[user]\nname = Tester\nemail = tester@example.com\n")
    return {"PATH": os.environ["PATH"], "HOME": str(tmp_path), "GIT_CONFIG_NOSYSTEM": "1"}


@pytest.fixture
def sh(root, env):
    """Does to the workspace what an agent or a person would."""
    return lambda script: subprocess.check_output(["/bin/sh", "-ec", script], cwd=root, env=env, text=True)


@pytest.fixture
def open_workspace(tmp_path, root, processes, env):
    """Each call knows only what is on disk, like a driver in a new process."""

    def open_workspace(directory=root, home=tmp_path / "home", **variables):
        return LocalWorkspace(
            directory, private=home / "snapshots", exclude=home, processes=processes, env=env | variables
        )

    return open_workspace


@pytest.fixture
def workspace(open_workspace):
    return open_workspace()

"""Installed outside the checkout, the demo and a run work.

Only donewhen itself is installed afresh. Its dependencies are borrowed from the tests' own environment.
"""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
PIP = (sys.executable, "-m", "pip", "--disable-pip-version-check", "--quiet")


def call(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


@pytest.fixture
def source(user):
    """A repository of what a build needs, so that uncommitted work is tested too."""
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(CHECKOUT / name, user.project)
    shutil.copytree(CHECKOUT / "donewhen", user.project / "donewhen")
    user.commit({})
    source = user.project.rename(user.scratch / "source")
    user.project.mkdir()
    return source


def a_wheel(source):
    call(*PIP, "wheel", "--no-deps", "--wheel-dir", source.parent / "dist", source)
    (wheel,) = source.parent.glob("dist/*.whl")
    return wheel


def a_git_url(source):
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [a_wheel, a_git_url])
def test_the_demo_and_a_run_work(user, source, package):
    environment = user.scratch / "environment"
    venv.create(environment, symlinks=True)
    python = environment / "bin" / "python"
    call(*PIP, "--python", python, "install", "--no-deps", "--no-compile", package(source))
    shutil.rmtree(source)
    # A folder named in a .pth file has its own .pth files passed over, and with them the editable checkout.
    (site_packages,) = environment.glob("lib/python*/site-packages")
    (site_packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    where = call(python, "-c", "import donewhen; print(donewhen.__file__)", cwd=user.project, env=user.env)
    assert where.startswith(str(site_packages))
    user.executable = str(environment / "bin" / "donewhen")
    user.env["PATH"] = "/usr/bin:/bin"

    demo = user("demo")
    assert demo.code == 0, demo
    position = 0
    for step in ("All done!", "check failed", "kill -9", "is Paused (crash)", "is Achieved", "donewhen log"):
        position = demo.out.index(step, position)
    assert not user.home.exists(), "the demo leaves the person's own store alone"

    user.commit({"test.sh": "test -e ok\n"})
    assert user("run", "--check", "sh test.sh", "--protect", "test.sh", "--agent", "touch ok").code == 0

"""The folder that holds the snapshots of all goals."""

from pathlib import Path


def make_private(folder: Path) -> None:
    if not (ignore := folder / ".gitignore").exists():
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)
        ignore.write_text("*\n")  # it may lie in the workspace, within reach of `git add -A`

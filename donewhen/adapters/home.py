"""Where donewhen keeps its files, and who this machine is."""

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from donewhen.service.store import store_errors


class Home(NamedTuple):
    data: Path
    config: Path

    def machine(self) -> str:
        """Made once and kept, because a host name changes with the network."""
        path = self.data / "machine"
        with store_errors(str(self.data)):
            if not path.exists():
                name = f"{os.uname().nodename.partition('.')[0]}-{os.urandom(3).hex()}"
                create_once(path, lambda draft: draft.write_text(name + "\n"))
            return path.read_text().strip()


def find_home(env: Mapping[str, str]) -> Home:
    if given := env.get("DONEWHEN_HOME"):
        folder = Path(given).expanduser().absolute()
        return Home(folder, folder / "config.toml")
    import platformdirs

    return Home(
        platformdirs.user_data_path("donewhen"), platformdirs.user_config_path("donewhen") / "config.toml"
    )


def create_once(path: Path, fill: Callable[[Path], object]) -> None:
    """A private file, built aside and linked into place, so that racing processes all see one whole file."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = path.with_name(f"{path.name}.{os.urandom(4).hex()}.new")
    draft.touch(mode=0o600)
    try:
        fill(draft)
        _sync(draft)
        with suppress(FileExistsError):
            path.hardlink_to(draft)
        _sync(path.parent)
    finally:
        draft.unlink()


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)

"""Where donewhen keeps its files, and who this machine is."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from donewhen.adapters.atomic import create_once
from donewhen.service.storage.store import store_errors


class Home(NamedTuple):
    data: Path
    config: Path

    @property
    def snapshots(self) -> Path:
        return self.data / "snapshots"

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


class FileConfirmations:
    """What a person has confirmed on this machine: an empty file for each digest."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __contains__(self, digest: str) -> bool:
        return (self._folder / digest).exists()

    def add(self, digest: str) -> None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        (self._folder / digest).touch(mode=0o600)

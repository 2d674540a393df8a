"""What a person has confirmed on this machine: an empty file for each digest."""

from pathlib import Path


class FileConfirmations:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def __contains__(self, digest: str) -> bool:
        return (self._folder / digest).exists()

    def add(self, digest: str) -> None:
        self._folder.mkdir(mode=0o700, exist_ok=True)
        (self._folder / digest).touch(mode=0o600)

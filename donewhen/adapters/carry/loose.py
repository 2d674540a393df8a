"""The folder of a goal that was set outside git. It may have a .gitignore, or a repository by now."""

from pathlib import Path

from donewhen.adapters.carry.paths import parents_of
from donewhen.adapters.workspace.folder import Folder
from donewhen.adapters.workspace.git import Git, split

_IGNORED = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")


class LooseFolder(Folder):
    def __init__(self, git: Git, directory: Path, private: Path, data: Path) -> None:
        super().__init__(directory, private, data)
        self._git, self._empty_repository = git, private / "empty"

    def files(self, under: str = "") -> list[str]:
        files = super().files(under)  # first, as it refuses a folder that is too large
        ignored = {path.rstrip("/") for path in split(self._reader_of_rules()(*_IGNORED))}
        return [path for path in files if ignored.isdisjoint([path, *parents_of(path)])]

    def _reader_of_rules(self) -> Git:
        if self._git.follows_directory():
            return self._git
        if not (self._empty_repository / "HEAD").exists():
            self._git.with_only()("init", "--quiet", "--bare", "--template=", str(self._empty_repository))
        return self._git.with_only(GIT_DIR=str(self._empty_repository), GIT_WORK_TREE=str(self.root))

"""Where a folder stands in its repository."""

import os

from donewhen.adapters.workspace.git import Git, GitFailed
from donewhen.domain.values import Checkout


def checkout_of(git: Git) -> Checkout:
    folder = os.fsdecode(git("rev-parse", "--show-prefix")).removesuffix("\n")
    try:
        head = git("rev-parse", "--verify", "HEAD").decode().strip()
    except GitFailed:  # nothing has been committed yet
        return Checkout(folder)
    return Checkout(folder, head, _last_pushed(git) or head)


def _last_pushed(git: Git) -> str | None:
    """Where HEAD's own commits begin, if it has any and the repository has a remote."""
    if not git("for-each-ref", "--count=1", "refs/remotes"):
        return None
    commits = git("rev-list", "--boundary", "HEAD", "--not", "--remotes", "--").decode().split()
    return next((commit[1:] for commit in commits if commit.startswith("-")), None)

"""How a caller, who has no machine or folder here, stands in the log."""

from uuid import uuid4

from msgspec.structs import replace

from donewhen.adapters.http.requests import Asked
from donewhen.domain.commands import Actor
from donewhen.domain.values import HARNESS, Owner

# Every replica is this one machine, and no real one is: nothing that a caller sets is any machine's own.
MACHINE = "http"


def folder_of(project: str | None) -> str:
    """It stands where a goal's folder would, and is no path."""
    return f"{MACHINE}:{project or ''}"


def actor_of(asked: Asked) -> Actor:
    return Actor(asked.role, asked.user or "", MACHINE, asked.session)


def in_session(asked: Asked, directory: str) -> tuple[Owner, Actor]:
    """The caller as a goal's owner, in a new session unless it names one."""
    owner = Owner(asked.session or str(uuid4()), MACHINE, directory, HARNESS)
    return owner, replace(actor_of(asked), session=owner.session)

"""Which folder on this machine stands for the one that a goal has on another."""

import re
from pathlib import Path

from donewhen.adapters.carry.parcels import damaged
from donewhen.adapters.carry.paths import require_relative
from donewhen.adapters.carry.site import Machine, Site
from donewhen.domain.errors import Refused
from donewhen.domain.goal import Goal
from donewhen.domain.values import Checkout


def locate(machine: Machine, goal: Goal, start: Path) -> Path:
    """`start` is anywhere in the clone or, for a goal outside git, the folder itself."""
    site = site_for(machine, goal, start)
    require_base(site, goal)
    return site.root / (goal.baseline.checkout or Checkout()).folder


def site_for(machine: Machine, goal: Goal, start: Path) -> Site:
    # These are in the clear, so the key does not vouch for them, and they become paths and arguments.
    checkout = goal.baseline.checkout or Checkout()
    if checkout.folder:
        require_relative(checkout.folder[:-1] if checkout.folder.endswith("/") else "")
    if not all(re.fullmatch("[0-9a-f]{40,64}", name) for name in (checkout.head, checkout.base) if name):
        raise damaged("its baseline is not a commit")
    return Site(machine, start, in_git=goal.baseline.checkout is not None)


def has_base(site: Site, goal: Goal) -> bool:
    """Whether the goal's work can be put on what the site has."""
    if (checkout := goal.baseline.checkout) is None:
        return True
    return site.clone is not None and (checkout.base is None or site.clone.objects.has(checkout.base))


def require_base(site: Site, goal: Goal) -> None:
    if has_base(site, goal):
        return
    origin = f"Goal {goal.short_id} works in {goal.home.directory} on {goal.home.machine}"
    if site.clone is None:
        raise Refused(f"{origin}, and {site.root} is not in a git repository. Change to a clone of that one.")
    assert goal.baseline.checkout
    raise Refused(
        f"{origin}, starting from commit {goal.baseline.checkout.base}, which {site.root} does not have. "
        "If this is a clone of the same repository, run `git fetch`. If it is not, change to one."
    )

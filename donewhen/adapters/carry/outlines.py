"""Files that do not travel are outlined: each changed path, and the hash of its content.

That lets another machine say how its own files differ, and rebuild the baseline from its own clone.
"""

import os
from collections.abc import Callable, Iterable
from contextlib import suppress

from donewhen.adapters.carry.objects import Listing, below
from donewhen.adapters.carry.parcels import Outline
from donewhen.adapters.carry.site import Site
from donewhen.adapters.workspace.git import GitFailed
from donewhen.domain.values import Checkout


def outline(
    site: Site, checkout: Checkout | None, before: str | None, tree: str, mask: Callable[[str], str]
) -> Outline:
    def masked(changes: Listing) -> dict[bytes, str]:
        return {os.fsencode(mask(path)): entry for path, entry in changes.items()}

    if before:
        with suppress(GitFailed):  # the tree before was never on this machine
            return Outline(tree, masked(site.files.changes(before, tree)))
    base, files = at_base(site, checkout), site.files.listing(tree)
    return Outline(tree, masked({path: files.get(path, "") for path in differing(base, files)}), anew=True)


def listing_after(outlines: Iterable[Outline], base: Listing) -> Listing:
    files: Listing = {}
    for each in outlines:
        files = dict(base) if each.anew else files
        files.update((os.fsdecode(path), entry) for path, entry in each.changes.items())
    return {path: entry for path, entry in files.items() if entry}


def at_base(site: Site, checkout: Checkout | None) -> Listing:
    """The goal's folder in the base commit, or nothing where there is none to be had."""
    if checkout and checkout.base and site.clone and site.clone.objects.has(checkout.base):
        return below(site.clone.objects.listing(checkout.base), checkout.folder)
    return {}


def differing(one: Listing, other: Listing) -> list[str]:
    return sorted({path for path, _ in one.items() ^ other.items()})

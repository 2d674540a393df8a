"""What can go wrong with a store that is elsewhere."""

from donewhen.domain.errors import StoreError


class Unavailable(StoreError):
    """The store cannot be reached or will not serve. That may pass."""


class Rewound(StoreError):
    """The log has lost events that this process has seen, so nothing that it has cached can be trusted."""

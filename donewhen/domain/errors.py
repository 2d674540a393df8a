"""Errors that a user is expected to meet. Each message says what happened and what would work."""


class DonewhenError(Exception):
    """Shown as one message, with no traceback."""


class Refused(DonewhenError):
    """The request was not carried out, and nothing changed."""


class StoreError(DonewhenError):
    """The store cannot be read or written."""


class Damaged(StoreError):
    """Stored data is not what was written. It is left as it is."""


class Unavailable(StoreError):
    """The store cannot be reached or will not serve. That may pass."""


class Rewound(StoreError):
    """The log has lost events that this process has seen, so nothing that it has cached can be trusted."""


class WorkspaceError(DonewhenError):
    """The workspace cannot be read."""

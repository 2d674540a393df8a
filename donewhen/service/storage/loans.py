"""A lease that is lent for a time and kept in the store, so that it depends on no process of ours."""

import os
from typing import NamedTuple, Self

from donewhen.service.storage.store import Store


class Loan(NamedTuple):
    """It is also a `Lease`. Any process that knows the holder's name can renew or release it."""

    store: Store
    name: str
    holder: str
    seconds: float

    @classmethod
    def of_goal(cls, store: Store, goal_id: str, fence: int, seconds: float) -> Self:
        """The fencing number names the holder, so a request that is sent again finds its own loan."""
        return cls(store, goal_id, f"fence-{fence}", seconds)

    @classmethod
    def of_judging(cls, store: Store, goal_id: str, seconds: float) -> Self:
        """Whoever holds it asks the judge, so that a repeated report does not pay for a second call."""
        return cls(store, f"{goal_id}.judge", os.urandom(8).hex(), seconds)

    def take(self) -> bool:
        with self.store.errors():
            return self.store.leases.lend(self.name, self.holder, self.seconds)

    def renew(self) -> bool:
        with self.store.errors():
            return self.store.leases.extend_loan(self.name, self.holder, self.seconds)

    def release(self) -> None:
        with self.store.errors():
            self.store.leases.end_loan(self.name, self.holder)

"""Hands a store's two recorders to `eventsourcing`. Every log that is opened on it shares them."""

from collections.abc import Callable
from typing import Any, NoReturn

from eventsourcing.persistence import AggregateRecorder, ApplicationRecorder, InfrastructureFactory


class Recorders(InfrastructureFactory[Any]):
    def __init__(
        self,
        events: ApplicationRecorder,
        snapshots: AggregateRecorder,
        on_close: Callable[[], None] = lambda: None,
    ) -> None:
        super().__init__({})
        self._events, self._snapshots, self._on_close = events, snapshots, on_close

    def application_recorder(self) -> ApplicationRecorder:
        return self._events

    def aggregate_recorder(self, purpose: str = "events") -> AggregateRecorder:
        return self._snapshots if purpose == "snapshots" else self._events

    def tracking_recorder(self, tracking_recorder_class: object = None) -> NoReturn:
        raise NotImplementedError("Views keep their own position, beside their data.")

    def process_recorder(self) -> NoReturn:
        self.tracking_recorder()

    def close(self) -> None:
        self._on_close()

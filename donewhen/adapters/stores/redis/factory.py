"""The persistence module, for any `eventsourcing` application. Name it in PERSISTENCE_MODULE."""

from eventsourcing.persistence import InfrastructureFactory
from eventsourcing.utils import Environment, EnvType, resolve_topic

from donewhen.adapters.stores.redis.address import parse_address
from donewhen.adapters.stores.redis.datastore import RedisDatastore
from donewhen.adapters.stores.redis.link import Link
from donewhen.adapters.stores.redis.recorders import (
    RedisAggregateRecorder,
    RedisApplicationRecorder,
    RedisProcessRecorder,
    RedisTrackingRecorder,
)

PATIENCE_SECONDS = 30


class RedisFactory(InfrastructureFactory[RedisTrackingRecorder]):
    REDIS_URL = "REDIS_URL"

    def __init__(self, env: Environment | EnvType | None) -> None:
        super().__init__(env)
        if not (url := self.env.get(self.REDIS_URL)):
            raise OSError(f"{self.REDIS_URL} is not set.")
        self.datastore = RedisDatastore(Link(parse_address(url), PATIENCE_SECONDS), self.env.name)

    def aggregate_recorder(self, purpose: str = "events") -> RedisAggregateRecorder:
        return RedisAggregateRecorder(self.datastore, purpose)

    def application_recorder(self) -> RedisApplicationRecorder:
        return RedisApplicationRecorder(self.datastore)

    def tracking_recorder(
        self, tracking_recorder_class: type[RedisTrackingRecorder] | None = None
    ) -> RedisTrackingRecorder:
        topic = self.env.get(self.TRACKING_RECORDER_TOPIC)
        kind = tracking_recorder_class or (resolve_topic(topic) if topic else RedisTrackingRecorder)
        return kind(self.datastore)

    def process_recorder(self) -> RedisProcessRecorder:
        return RedisProcessRecorder(self.datastore)

    def close(self) -> None:
        self.datastore.link.close()
